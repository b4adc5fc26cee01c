"""The text of the context block. A memory's text stays inside its own entry, whatever it holds."""

from __future__ import annotations

import re
import zlib

from mdbrain.recall.budget import Budget
from mdbrain.store.cache.catalog import Row
from mdbrain.store.view import View
from mdbrain.template import read_template

PREVIEW_CHARS = 400
SHORTENED = "… [shortened]"
OPENING = "<mdbrain-memory>"
CLOSING = "</mdbrain-memory>"

# The parts of a block, in order.
HEADINGS = {
    "personality": "## Style\n",
    "profile": "## About the user\n",
    "index": "## Notes on this project\n",
    "withdrawn": "## Sent earlier, and no longer true\n",
    "changed": "## Sent earlier, and since changed to\n",
    "recalled": "## Relevant to this request\n",
    "unread": "",
}
STANDING_PARTS = ("personality", "profile", "index")

_DAY_SECONDS = 86400
# Claude Code wraps hook output in a system-reminder tag, which a memory must not close either.
_TAG = r"(?i)<(?=\s*/?\s*(?:mdbrain|system-reminder))"
_CONTROLS = dict.fromkeys({*range(32), *range(127, 160)} - {9, 10}, " ") | {0x2028: "\n", 0x2029: "\n"}


class Entry:
    """One line of a block, with its continuation lines. `complete` says that there is no more to send of it."""

    __slots__ = ("complete", "line", "part", "path", "row", "shown", "version")

    def __init__(self, part: str, path: str, line: str) -> None:
        self.part = part
        self.path = path
        self.line = line
        self.row: Row | None = None
        self.shown = ""
        self.version = 0
        self.complete = True


def version_of(row: Row, text: str) -> int:
    return zlib.crc32(f"{row.description}\0{text}".encode())


def list_item(text: str) -> str:
    """Return text as one list item: it can neither close the block nor start a heading or another item."""
    lines = (line.rstrip() for line in text.translate(_CONTROLS).split("\n"))
    item = "\n  ".join(line for line in lines if line)
    return f"- {defuse(item)}\n"


def defuse(text: str) -> str:
    return re.sub(_TAG, "‹", text) if "<" in text else text


def memory_entry(view: View, part: str, row: Row, text: str, shown: str) -> Entry:
    """Return the entry that shows `shown` out of a memory's whole `text`."""
    stale_after_days = view.settings.number("context.stale_after_days")
    days = int(view.now - row.updated) // _DAY_SECONDS
    age = f" ({days} days old)" if 0 < stale_after_days <= days else ""
    entry = Entry(part, row.path, list_item(f"[{row.id}]{age} {shown}"))
    entry.row = row
    entry.shown = shown
    entry.version = version_of(row, text)
    entry.complete = part not in STANDING_PARTS or shown == text
    return entry


class Block:
    """Entries gathered within a budget. With `frames=2` it leaves room to be sent as two blocks."""

    def __init__(self, budget: Budget, frames: int = 1) -> None:
        self.entries: list[Entry] = []
        self.budget = budget
        self._preamble = f"{OPENING}\n{read_template('context.txt')}"
        budget.spend((self._preamble + CLOSING) * frames, memories=0)

    def add(self, entry: Entry, *shares: Budget) -> str:
        """Add an entry and return "", or return the limit that keeps it out. `shares` must hold it too."""
        is_first = all(other.part != entry.part for other in self.entries)
        text = HEADINGS[entry.part] + entry.line if is_first else entry.line
        memories = 1 if entry.row else 0
        for budget in (self.budget, *shares):
            if limit := budget.lacks(text, memories):
                return limit
        for budget in (self.budget, *shares):
            budget.spend(text, memories)
        self.entries.append(entry)
        return ""

    def ids(self, *, standing: bool) -> list[str]:
        ordered = sorted(self.entries, key=lambda entry: list(HEADINGS).index(entry.part))
        return [entry.row.id for entry in ordered if entry.row and (entry.part in STANDING_PARTS) == standing]

    def text(self, *, standing: bool | None = None) -> str:
        """Return the block, or only its standing or its recalled part; "" if that is empty."""
        sections = []
        for part, heading in HEADINGS.items():
            lines = [entry.line for entry in self.entries if entry.part == part]
            if lines and standing in (None, part in STANDING_PARTS):
                sections += [heading, *lines]
        return "".join([self._preamble, *sections, CLOSING]) if sections else ""
