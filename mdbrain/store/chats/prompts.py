"""Each chat's latest prompt, and checksums of what its person has typed, by which the chat's tool calls are judged.

The prompt, the tool call and the end of the turn may each reach a different process. These files hold no text: a
checksum has two bytes, which is enough to recognise words that an agent repeats.
"""

from __future__ import annotations

import os
import re
import zlib

from mdbrain.store import gate
from mdbrain.store.chats.records import PROMPTS, TYPED, load_fields, save_fields
from mdbrain.store.disk import owner_only, read_file, replace_file
from mdbrain.store.layout import Layout
from mdbrain.text.privacy.off_record import asks_not_to_save, on_the_record, without_private
from mdbrain.text.terms import word_terms

TURNED_OFF = "The user has turned memory off in this project."
# A turn that is interrupted never ends, so it lapses. After one that ends, its sub-agents may work on for a while.
_OPEN_SECONDS = 6 * 3600
_ENDED_SECONDS = 3600
# What a person types around a paste is at one of its ends.
_END_CHARS = 8000
_MAX_TYPED_BYTES = 256 * 1024
_MAX_PRIVATE_WORDS = 400


class Prompt:
    """A chat's latest prompt. `turn` is the host's id for its turn, or ""."""

    def __init__(self, chat: str) -> None:
        self.chat = chat
        self.turn = ""
        self.time = 0.0
        self.is_open = True
        # The root of the project that the chat works in, or "", and the directory that it is answered from.
        self.place = ""
        self.directory = ""
        # Why its tools get no memory where its agent is now, or "".
        self.refusal = ""
        # The whole message is off the record, or a span of it is.
        self.is_withheld = False
        self.has_private_span = False
        # Its tool calls say which chat they are from, so it need not be guessed.
        self.names_itself = False
        # Its host can show the person a notice.
        self.shows_notices = True
        # Checksums of the words that the chat has had only off the record.
        self.private: list[str] = []

    def save(self, layout: Layout) -> None:
        save_fields(self, PROMPTS.file(layout, self.chat))

    def is_recent(self, now: float) -> bool:
        return abs(now - self.time) < (_OPEN_SECONDS if self.is_open else _ENDED_SECONDS)

    def echoes_private(self, text: str) -> bool:
        """Return whether a text repeats what was off the record: by one word in that turn, and by two later on."""
        enough = 1 if self.is_open and self.has_private_span else min(2, (len(self.private) + 1) // 2)
        return bool(self.private) and len(_word_sums(text).intersection(self.private)) >= enough


def _load(file: str) -> Prompt | None:
    prompt = Prompt("")
    return prompt if load_fields(prompt, file) and prompt.chat else None


def latest_prompt(layout: Layout, chat: str) -> Prompt | None:
    return _load(PROMPTS.file(layout, chat))


def recent_prompts(layout: Layout, now: float) -> list[Prompt]:
    """Return the latest prompt of each chat that may still be at work."""
    prompts = map(_load, PROMPTS.files(layout))
    return [prompt for prompt in prompts if prompt and prompt.is_recent(now)]


def note_prompt(layout: Layout, prompt: Prompt, typed: str) -> None:
    """Record a prompt, of which the person `typed` this much."""
    earlier = latest_prompt(layout, prompt.chat) or Prompt(prompt.chat)
    public = on_the_record(typed)
    prompt.is_withheld = bool(typed) and not public
    prompt.has_private_span = without_private(typed) != typed
    # A second message within one turn does not take back the first.
    if earlier.is_open and (not typed or (prompt.turn and prompt.turn == earlier.turn)):
        prompt.is_withheld |= earlier.is_withheld
        prompt.has_private_span |= earlier.has_private_span
    private = set(earlier.private)
    if public != typed and (prompt.has_private_span or asks_not_to_save(typed)):
        private |= _word_sums(typed)
    prompt.private = sorted(private - _word_sums(public))[:_MAX_PRIVATE_WORDS] if private else []
    prompt.save(layout)
    if typed:
        _add_typed(TYPED.file(layout, prompt.chat), _phrase_sums(gate.to_keep(_ends(public), is_typed=False)))


def _add_typed(file: str, sums: str) -> None:
    """Append a line, so that a long chat's prompt costs no more than its first. Now and then the oldest are cut."""
    os.makedirs(os.path.dirname(file), mode=0o700, exist_ok=True)
    with open(file, "ab", opener=owner_only) as stream:
        stream.write(f"\n{sums}".encode())
        is_long = stream.tell() > 2 * _MAX_TYPED_BYTES
    if is_long:
        replace_file(file, (read_file(file) or b"")[-_MAX_TYPED_BYTES:])


def end_turn(layout: Layout, chat: str, now: float) -> None:
    if prompt := latest_prompt(layout, chat):
        prompt.is_open, prompt.time = False, now
        prompt.save(layout)


def was_typed(layout: Layout, chat: str, quote: str, *, in_latest: bool = False) -> bool:
    """Return whether the person typed these words in a chat. Case and punctuation may differ, and "…" skips words."""
    typed = (read_file(TYPED.file(layout, chat)) or b"").decode("ascii", "replace")
    if in_latest:
        typed = typed.rpartition("\n")[2]
    phrases = [_phrase_sums(part) for part in re.split(r"…|\.\.\.", quote)]
    return any(phrases) and all(phrase in typed for phrase in phrases)


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _END_CHARS else f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}"


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode('utf-8', 'replace')) & 0xFFFF:04x}"


def _word_sums(text: str) -> set[str]:
    # A Chinese character is a term too, but any two sentences share some. Words are pairs of them.
    words = (term for term in word_terms(_ends(text)) if term != "privat" and (len(term) > 1 or term.isascii()))
    return set(map(_checksum, words))


def _phrase_sums(text: str) -> str:
    """Return a checksum for each pair of words in turn. Code blocks and quoted lines are someone else's words."""
    lines = "\n".join(text.lower().split("```")[::2]).splitlines()
    words = re.findall(r"[0-9a-z]+|[^\W_]", "\n".join(line for line in lines if not line.lstrip().startswith(">")))
    return "".join(f"{_checksum(f'{word} {words[at + 1]}')} " for at, word in enumerate(words[:-1]))
