"""The words of what was forgotten lately, by which a handoff leaves it out. A purge erases them with the handoffs.

A tombstone knows only the exact text, and a chat will have said it in other words.
"""

from __future__ import annotations

import json
import os

from mdbrain.store.disk import read_file, replace_file
from mdbrain.store.gate import sentences
from mdbrain.store.layout import Layout
from mdbrain.store.state.names import HANDOFFS
from mdbrain.text.terms import word_terms

_FILE = "forgotten"
_KEPT_SECONDS = 30 * 86400
_MAX_SENTENCES = 2000
# Memories and summaries both speak of the person so, whatever they are about.
_ANYWHERE = "user 用户"

# When it was forgotten, its tombstone, and the words of one of its sentences.
_Entry = tuple[float, str, list[str]]


def note_forgotten(layout: Layout, now: float, texts: dict[str, str]) -> None:
    """Record some texts, each under the path of its tombstone."""
    entries = [entry for entry in _load(layout) if now - entry[0] <= _KEPT_SECONDS]
    common = set(word_terms(_ANYWHERE))
    for tombstone, text in texts.items():
        worded = (set(word_terms(sentence)) - common for sentence in sentences(text))
        entries += [(now, tombstone, sorted(words)) for words in worded if words]
    replace_file(layout.state_file(HANDOFFS, _FILE), json.dumps(entries[-_MAX_SENTENCES:]).encode())


def forgotten_since(layout: Layout, moment: float) -> list[set[str]]:
    """Return the words of each sentence that was forgotten after a moment, and has not been brought back."""
    later = (entry for entry in _load(layout) if entry[0] >= moment)
    return [set(words) for _, tombstone, words in later if os.path.exists(layout.file(tombstone))]


def _load(layout: Layout) -> list[_Entry]:
    try:
        saved = json.loads(read_file(layout.state_file(HANDOFFS, _FILE)) or "[]")
        return [(float(time), str(tombstone), list(map(str, words))) for time, tombstone, words in saved]
    except (ValueError, TypeError):
        return []
