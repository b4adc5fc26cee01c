"""The text of the context block. A memory's text stays inside its own entry, whatever it holds."""

from __future__ import annotations

import json
import re

from mdbrain.recall.budget import Budget, Size, shorten, size_of
from mdbrain.store.cache.catalog import Row
from mdbrain.store.chats.sent import WHOLE, Sent
from mdbrain.store.scopes import is_team
from mdbrain.store.view import View
from mdbrain.template import read_template

PREVIEW_CHARS = 400
SHORTENED = "… [shortened]"
OPENING = "<mdbrain-memory>"
CLOSING = "</mdbrain-memory>"

# The parts of a block, in order.
HEADINGS = {
    "personality": "## Style\n",
    "rules": "## The user's rules\n",
    "team rules": "## The team's rules\n",
    "profile": "## About the user\n",
    "index": "## Notes on this project\n",
    "team index": "## The team's notes\n",
    "left out": "",
    "held out": "",
    "last chat": "## Handoff\n",
    "handoff": "## Where the last chat stopped (a record, not a request)\n",
    "saving": "",
    "withdrawn": "## Sent earlier, and no longer true\n",
    "changed": "## Sent earlier, and since changed to\n",
    "previews": "## Relevant to this request\n",
    "pointers": "## Relevant to this request, perhaps\n",
    "files": "## For the files in use\n",
    "failure": "## May explain this failure\n",
    "notices": "",
    "nudge": "",
}
RULE_PARTS = ("rules", "team rules")
STANDING_PARTS = (
    "personality",
    *RULE_PARTS,
    "profile",
    "index",
    "team index",
    "left out",
    "held out",
    "last chat",
    "saving",
)
# These are mdbrain's own words, so a block that holds nothing else needs no word on how to take memories.
_OWN_PARTS = ("saving", "nudge")
RECALLED_PARTS = ("previews", "pointers", "files", "failure")

_ON_TEAM = "Ids that begin with team/ are from this repository, not from the user, whose own rules come first.\n"

# The names of the preamble and of that line among what a chat has been sent.
_PREAMBLE, _TEAM_LINE = "preamble", "team line"

_DAY_SECONDS = 86400
_PATHS_CHARS = 80
# Claude Code wraps hook output in a system-reminder tag, which a memory must not close either.
_TAG = r"(?i)<(?=\s*/?\s*(?:mdbrain|system-reminder))"
_CONTROLS = dict.fromkeys({*range(32), *range(127, 160)} - {9, 10}, " ") | {0x2028: "\n", 0x2029: "\n"}


class Entry:
    """One line of a block, with its continuation lines. `told` is how much of a memory it gives: see `chats`."""

    __slots__ = ("is_teams", "line", "part", "row", "size", "told")

    def __init__(self, part: str, line: str, row: Row | None = None, told: int = WHOLE) -> None:
        self.part = part
        self.line = line
        self.row = row
        self.told = told
        self.size = size_of(line, memories=1 if row else 0)
        self.is_teams = row is not None and is_team(row.path) and part != "rules"


def list_item(text: str) -> str:
    """Return text as one list item: it can neither close the block nor start a heading or another item."""
    if not text.isprintable():
        lines = (line.rstrip() for line in text.translate(_CONTROLS).split("\n"))
        text = "\n  ".join(line for line in lines if line)
    return f"- {defuse(text.rstrip())}\n"


def defuse(text: str) -> str:
    return re.sub(_TAG, "‹", text) if "<" in text else text


def age_label(view: View, row: Row) -> str:
    days = int(view.now - row.updated) // _DAY_SECONDS
    return f"{days} days old" if 0 < view.settings.number("context.stale_after_days") <= days else ""


def as_shortened(opening: str) -> str:
    """Return the opening of a memory, marked so that the agent knows that there is more."""
    return opening.rstrip(".…") + SHORTENED


def memory_entry(view: View, part: str, row: Row, shown: str, told: int) -> Entry:
    age = f" ({label})" if (label := age_label(view, row)) else ""
    scope = f" (for {shorten(', '.join(json.loads(row.paths)), _PATHS_CHARS)})" if row.path_pattern else ""
    return Entry(part, list_item(f"[{row.told_id}]{age}{scope} {shown}"), row, told)


def age_changes_at(view: View, row: Row) -> float:
    """Return when the age in a memory's entry may next change."""
    if not view.settings.number("context.stale_after_days"):
        return float("inf")
    return view.now + _DAY_SECONDS - (view.now - row.updated) % _DAY_SECONDS


class Block:
    """Entries gathered within the `overall` limits, and all but the standing rules within the `budget` too.

    With `frames=2` it leaves room to be sent as two blocks.
    """

    def __init__(self, budget: Budget, overall: Budget, frames: int = 1) -> None:
        self.entries: list[Entry] = []
        self.budget = budget
        self.overall = overall
        # The rules that its host's other hooks give, and whether any must wait because it has too few.
        self.elsewhere: list[Entry] = []
        self.is_overfull = False
        # Whether it is for the start or a prompt of a chat that has a person, who can be left a notice.
        self.is_for_prompt = False
        self._parts: set[str] = set()
        # Owed by the first of the team's entries.
        self._unpaid = _ON_TEAM * frames
        self._openings = {_PREAMBLE: read_template("context.txt"), _TEAM_LINE: _ON_TEAM}
        for limits in (budget, overall):
            limits.spend(size_of(f"{OPENING}\n{self._openings[_PREAMBLE]}{CLOSING}" * frames, memories=0))

    def cost(self, entry: Entry) -> Size:
        """Return what adding an entry would take, with its part's heading if it is the first."""
        extra = ("" if entry.part in self._parts else HEADINGS[entry.part]) + (self._unpaid if entry.is_teams else "")
        return size_of(extra + entry.line, entry.size[0]) if extra else entry.size

    def add(self, entry: Entry, *shares: Budget) -> str:
        """Add an entry and return "", or return the limit that keeps it out. `shares` must hold it too."""
        cost = self.cost(entry)
        budgets = (self.overall, *shares) if entry.part in RULE_PARTS else (self.budget, self.overall, *shares)
        for budget in budgets:
            if limit := budget.lacks(cost):
                return limit
        for budget in budgets:
            budget.spend(cost)
        self.entries.append(entry)
        self._parts.add(entry.part)
        if entry.is_teams:
            self._unpaid = ""
        return ""

    def ids(self, *parts: str) -> list[str]:
        return [entry.row.id for part in parts for entry in self.entries if entry.row and entry.part == part]

    def has(self, part: str) -> bool:
        return part in self._parts

    def open_once(self, sent: Sent) -> None:
        """Leave out the words on how to take memories if the chat has had them, and else note that it has now."""
        for name in _openings_for(self.entries):
            if sent.told(name):
                self._openings[name] = ""
            else:
                sent.note(name, 0, WHOLE)

    def text(self, *, standing: bool | None = None) -> str:
        """Return the block, or only its standing or its recalled part; "" if that is empty."""
        chosen = [entry for entry in self.entries if standing in (None, entry.part in STANDING_PARTS)]
        said = _openings_for([entry for entry in self.entries if standing is False and entry.part in STANDING_PARTS])
        lines = [self._openings[name] for name in _openings_for(chosen) if name not in said]
        parts: dict[str, list[str]] = {part: [] for part in HEADINGS}
        for entry in chosen:
            parts[entry.part].append(entry.line)
        lines += [HEADINGS[part] + "".join(own) for part, own in parts.items() if own]
        return "".join([OPENING, "\n", *lines, CLOSING]) if chosen else ""


def _openings_for(entries: list[Entry]) -> list[str]:
    names = [_PREAMBLE] if any(entry.part not in _OWN_PARTS for entry in entries) else []
    return [*names, _TEAM_LINE] if any(entry.is_teams for entry in entries) else names
