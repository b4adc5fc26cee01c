"""Composes what an agent is told at a prompt."""

from __future__ import annotations

import json
import zlib

from mdbrain.recall.block import PREVIEW_CHARS, SHORTENED, Block, Entry, list_item, memory_entry, version_of
from mdbrain.recall.budget import UNLIMITED, Budget, estimate_tokens, shorten
from mdbrain.recall.personality import guidance
from mdbrain.recall.preview import passage
from mdbrain.recall.query import Query
from mdbrain.recall.ranking import Ranking
from mdbrain.recall.relevance import BAR, Relevance
from mdbrain.recall.standing import add_standing
from mdbrain.store.cache.filter import Filter
from mdbrain.store.layout import PERSONALITY_FILE, Layout, id_of, read_file, replace_file
from mdbrain.store.state.chats import Sent
from mdbrain.store.state.files import LAST_CONTEXT
from mdbrain.store.view import View

_SPARE_MATCHES = 10
_SHARE_OF_BEST_SCORE = 0.3


def why_silent(view: View) -> str:
    """Return why no memory reaches any prompt here, or ""."""
    if view.is_disabled:
        return "this workspace is disabled (`mdbrain workspace enable` turns it on)"
    for name in ("context.memories", "context.max_tokens", "context.max_chars", "context.max_memories"):
        if not view.settings.value(name):
            return f"{name} is {str(view.settings.value(name)).lower()}"
    return ""


def compose(
    view: View,
    prompt: str,
    *,
    sent: Sent | None = None,
    max_bytes: int = UNLIMITED,
    frames: int = 1,
    reasons: dict[str, str] | None = None,
) -> Block:
    """Return the block for a prompt.

    `sent` is what the chat already holds: that is not repeated, and it is updated with what this block adds.
    `reasons` is filled with why memories were or were not chosen, by path.
    """
    reasons = {} if reasons is None else reasons
    sent = {} if sent is None else sent
    standing, block = (Block(_budget(view, max_bytes), frames) for _ in range(2))
    if not view.is_disabled:
        _add_personality(view, standing, block, sent)
    if why_silent(view):
        return block
    if view.unread:
        block.add(Entry("unread", "", f"Notes not read yet, and so left out here: {len(view.unread)}.\n"))
    add_standing(view, standing, reasons)
    _add_corrections(view, block, sent)
    for entry in standing.entries:
        if entry.row and entry.path not in sent and not block.add(entry):
            sent[entry.path] = (entry.version, entry.complete)
    _add_recalled(view, block, prompt, {entry.path: entry for entry in standing.entries}, sent, reasons)
    return block


def _budget(view: View, max_bytes: int) -> Budget:
    number = view.settings.number
    return Budget(
        chars=number("context.max_chars"),
        tokens=number("context.max_tokens"),
        memories=number("context.max_memories"),
        bytes=max_bytes,
    )


def _add_personality(view: View, standing: Block, block: Block, sent: Sent) -> None:
    text = guidance(view)
    entry = Entry("personality", PERSONALITY_FILE, list_item(text or "The earlier note on style no longer applies."))
    version = zlib.crc32(text.encode())
    if text:
        standing.add(entry)
    if version != sent.get(PERSONALITY_FILE, (0, True))[0] and not block.add(entry):
        sent[PERSONALITY_FILE] = (version, True)


def _add_corrections(view: View, block: Block, sent: Sent) -> None:
    """Tell the chat of each memory that it was sent and that has since changed or gone."""
    if not sent:
        return
    among = Filter.injectable(None)
    among.paths = list(sent)
    rows = {row.path: row for row in view.catalog.select(among)}
    for path, (version, _) in list(sent.items()):
        if path == PERSONALITY_FILE or path in view.unread:
            continue
        row = rows.get(path)
        if row is None or row.scope not in view.roots:
            if not block.add(Entry("withdrawn", path, list_item(f"[{id_of(path)}]"))):
                del sent[path]
            continue
        text = view.catalog.wording(row)
        if version_of(row, text) != version:
            entry = memory_entry(view, "changed", row, text, shorten(text, PREVIEW_CHARS, SHORTENED))
            if not block.add(entry):
                sent[path] = (entry.version, entry.shown == text)


def _add_recalled(
    view: View, block: Block, prompt: str, standing: dict[str, Entry], sent: Sent, reasons: dict[str, str]
) -> None:
    query = Query(prompt)
    if not query.terms:
        return
    ranking = Ranking(view, query, Filter.injectable(view.roots))
    relevance = Relevance(ranking)
    matches = ranking.best(view.settings.number("context.max_memories") + _SPARE_MATCHES)
    said = {entry.row.fingerprint for entry in standing.values() if entry.row and entry.complete}
    for match in matches:
        row = match.row
        relevant = relevance.of(match)
        facts = f"(relevance {relevant:.2f}, of {BAR} needed; {match.described()})"
        if relevant < BAR:
            reasons[row.path] = f"too weak a match {facts}"
        elif match.score < matches[0].score * _SHARE_OF_BEST_SCORE:
            reasons[row.path] = f"too far behind the best match {facts}"
        elif sent.get(row.path, (0, False))[1] or row.fingerprint in said:
            reasons[row.path] = f"matches the prompt, and its text is already in the block {facts}"
        elif block.budget.memories <= 0:
            reasons[row.path] = f"matches the prompt, but there is no room: context.max_memories {facts}"
        else:
            opening = standing[row.path].shown.removesuffix(SHORTENED) if row.path in standing else ""
            shown = passage(view, match, PREVIEW_CHARS, SHORTENED, opening)
            entry = memory_entry(view, "recalled", row, view.catalog.wording(row), shown)
            if shown and (full := block.add(entry)):
                reasons[row.path] = f"matches the prompt, but there is no room: context.max_{full} {facts}"
            else:
                reasons[row.path] = f"matches the prompt {facts}"
                sent[row.path] = (entry.version, True)
            said.add(row.fingerprint)


def note_injection(view: View, block: Block) -> None:
    """Record the size of a block that was handed to an agent, for `status`."""
    if text := block.text():
        memories = sum(1 for entry in block.entries if entry.row)
        size = {"time": int(view.now), "memories": memories, "chars": len(text), "tokens": estimate_tokens(text)}
        replace_file(view.layout.state_file(LAST_CONTEXT), json.dumps(size).encode())


def last_injection(layout: Layout) -> dict[str, int]:
    try:
        return dict(json.loads(read_file(layout.state_file(LAST_CONTEXT)) or "{}"))
    except (ValueError, TypeError):
        return {}
