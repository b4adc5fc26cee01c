"""How each memory reaches an agent: it stands in every chat, it can be recalled, or it is left out."""

import json
from dataclasses import dataclass

from mdbrain.errors import Said
from mdbrain.memory.reasons import as_said
from mdbrain.operations.read.lookup import find_memory
from mdbrain.recall.block import RULE_PARTS
from mdbrain.recall.context import compose, left_out, why_silent
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.chats.sent import WHOLE
from mdbrain.store.view import View

STANDS, RECALLED, LEFT_OUT = "stands", "recalled", "left out"

_STATE_REASONS = {
    "invalid": Said("it is invalid"),
    "expired": Said("it has expired"),
    "pending": Said("it is waiting for review"),
}
# By whether a memory is a rule, and whether it stands whole.
_STANDING_REASONS = {
    (True, True): Said("it is a rule, so every chat gets all of it"),
    (True, False): Said("it is a rule, so every chat gets it, though without its reasons"),
    (False, True): Said("it is one of the newest notes, so every chat gets all of it"),
    (False, False): Said("it is one of the newest notes, so every chat gets one line on it"),
}


@dataclass(frozen=True)
class Reach:
    """One of the three ways, and a clause that says why."""

    way: str
    reason: str


def why_hidden(view: View, row: Row) -> str:
    """Return why no prompt at all can bring a memory, or ""."""
    if reason := why_silent(view):
        return reason
    if reason := _STATE_REASONS.get(row.state(view.now), ""):
        is_explained = row.invalid and row.invalid_reason
        return Said("it is invalid ({reason})", reason=as_said(row.invalid_reason)) if is_explained else reason
    if row.rowid in view.catalog.outdated:
        return Said("the file that it was imported from no longer has it")
    return Said("learned feedback on style acts only through the personality") if row.is_feedback else ""


def for_its_paths(row: Row) -> str:
    return Said("it comes with files that match its paths ({paths})", paths=", ".join(json.loads(row.paths)))


def _overridden(view: View) -> set[str]:
    kept, with_them = Filter.injectable(view.roots), Filter.injectable(view.roots)
    with_them.overridden_in = ()
    if view.catalog.count(kept) == view.catalog.count(with_them):
        return set()
    return {row.path for row in view.catalog.each(with_them)} - {row.path for row in view.catalog.each(kept)}


class Reaches:
    """Judges memories by the block that a new chat in this view would really get."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._refusals: dict[str, str] = {}
        block = compose(view, "", reasons=self._refusals)
        self._standing = {entry.row.path: entry for entry in block.entries if entry.row}
        self._said = {entry.row.fingerprint for entry in block.entries if entry.row and entry.told == WHOLE}
        self._crowded_out = {row.path for row in left_out(view)}
        self._overridden = _overridden(view)

    def of(self, row: Row) -> Reach:
        if reason := why_hidden(self._view, row):
            return Reach(LEFT_OUT, reason)
        if row.path in self._overridden:
            return Reach(LEFT_OUT, Said("another memory overrides it here"))
        if entry := self._standing.get(row.path):
            return Reach(STANDS, _STANDING_REASONS[entry.part in RULE_PARTS, entry.told == WHOLE])
        if row.path in self._crowded_out:
            reason = self._refusals.get(row.path, Said("the standing part has no room for more rules"))
            return Reach(LEFT_OUT, Said("{reason}, so this rule comes only when a prompt matches it", reason=reason))
        if row.path_pattern and self._view.settings.flag("context.tools"):
            return Reach(RECALLED, Said("{reason}, or when a prompt matches it", reason=for_its_paths(row)))
        if row.text_terms and row.fingerprint in self._said:
            return Reach(LEFT_OUT, Said("a memory that stands says the same"))
        return Reach(RECALLED, Said("it comes when a prompt matches it"))


def reaches_of(view: View, memory_ids: list[str]) -> list[Reach]:
    reaches = Reaches(view)
    return [reaches.of(find_memory(view, memory_id)) for memory_id in memory_ids]
