"""The standing part: what every chat is told, in the same bytes whatever the prompt.

Every rule gets a line before any rule gets its whole text, and other notes get what room is left. The team's rules
get their lines after the user's own have had both, and their whole texts last of all.
"""

from __future__ import annotations

from mdbrain.errors import Said
from mdbrain.recall.block import SHORTENED, Block, Entry, memory_entry
from mdbrain.recall.budget import Budget, shorten, size_of
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import OTHER_TIER, Filter
from mdbrain.store.chats.sent import NAMED, WHOLE
from mdbrain.store.scopes import is_team
from mdbrain.store.view import View

# How much of each limit the standing part may fill: with rules, with their whole texts, and with other notes.
# The rest is left for what a prompt recalls.
_RULES_PERCENT = 88
_WHOLE_RULES_PERCENT = 75
_INDEX_PERCENT = 55
_KEPT_FOR_RECALL = 3
_INDEX_LINE_CHARS = 160
# A rule that is not pinned stands whole only up to this length.
_WHOLE_RULE_CHARS = 1200
# A short line may fit where a long one did not, so this many may fail before the rest are left out.
_TRIES = 5
_LEFT_OUT = "Not shown here: {}. brain_search finds them.\n"


def room_of(is_project: bool) -> str:
    """Return the setting that gives a scope its room."""
    return "context.index_bytes" if is_project else "context.profile_bytes"


class Standing:
    """Fills a block with the standing part. `reasons` says why a memory that was tried is not in it, by path."""

    def __init__(self, view: View, block: Block) -> None:
        self._view = view
        self._block = block
        self.reasons: dict[str, str] = {}
        rooms = {is_project: Budget(bytes=view.settings.number(room_of(is_project))) for is_project in (False, True)}
        self._scopes = {scope.root: scope for scope in view.scopes if rooms[scope.is_project].bytes}
        self._rooms = {root: rooms[scope.is_project] for root, scope in self._scopes.items()}
        self._said: set[str] = set()
        # Memories whose text is in the block under another id.
        self._repeats: list[Row] = []

        shares = [block.budget.share(percent) for percent in (_RULES_PERCENT, _WHOLE_RULES_PERCENT, _INDEX_PERCENT)]
        shares[0].spend(size_of(_LEFT_OUT * 2, memories=0))
        shares[0].memories = block.budget.memories - min(_KEPT_FOR_RECALL, block.budget.memories // _KEPT_FOR_RECALL)
        self._fill(shares, [root for root, scope in self._scopes.items() if scope.is_in_store], rules=True)
        self._lengthen_rules(shares, "rules")
        self._fill(shares, [root for root, scope in self._scopes.items() if not scope.is_in_store], rules=True)
        self._fill(shares[::-1], list(self._scopes), rules=False)
        self._lengthen_rules(shares, "team rules")
        self._count_the_rest()

    def _among(self, roots: list[str], *, rules: bool) -> Filter:
        among = Filter.injectable(roots)
        among.rules, among.overridden_in = rules, list(self._scopes)
        return among

    def _fill(self, shares: list[Budget], roots: list[str], *, rules: bool) -> None:
        """Add lines while they fit the first share, charging the others too. Scopes take turns, so none starves."""
        limit = max(0, shares[0].memories) + _TRIES
        queue = [
            (row.tier, turn, row)
            for root in roots
            for turn, row in enumerate(self._view.catalog.each(self._among([root], rules=rules), "standing", limit))
        ]
        failures = dict.fromkeys(roots, 0)
        for _, _, row in sorted(queue, key=lambda item: item[:2]):
            if row.fingerprint in self._said and row.text_terms:
                self.reasons[row.path] = Said("another memory in the block says the same")
                self._repeats.append(row)
            elif failures[row.scope] < _TRIES and (reason := self._add(self._line(row), shares)):
                self.reasons[row.path] = Said("there is no room in the standing part ({reason})", reason=reason)
                failures[row.scope] += 1

    def _line(self, row: Row) -> Entry:
        if row.tier != OTHER_TIER:
            part, shown = "rules", row.point
        else:
            part = "index" if row.home.is_project else "profile"
            shown = shorten(row.point, _INDEX_LINE_CHARS, "")
        if is_team(row.path):
            part = f"team {part}"
        if row.is_short and shown == row.point:
            return memory_entry(self._view, part, row, shown, WHOLE)
        return memory_entry(self._view, part, row, shown.rstrip(".…") + SHORTENED, NAMED)

    def _add(self, entry: Entry, shares: list[Budget]) -> str:
        """Add an entry and return "", or return the setting that keeps it out."""
        assert entry.row
        room, cost = self._rooms[entry.row.scope], self._block.cost(entry)
        if room.lacks(entry.size):
            return room_of(entry.row.home.is_project)
        if limit := self._block.add(entry, shares[0]):
            return limit
        room.spend(entry.size)
        for share in shares[1:]:
            share.spend(cost)
        self._said.add(entry.row.fingerprint)
        return ""

    def _lengthen_rules(self, shares: list[Budget], part: str) -> None:
        """Give one part's shortened rules their whole text while there is room; pinned ones first."""
        entries = self._block.entries
        share = shares[1]
        for place, entry in enumerate(entries):
            row = entry.row
            if not row or entry.part != part or entry.told == WHOLE or share.chars <= 0:
                continue
            if row.chars - len(row.point) > share.chars or (row.chars > _WHOLE_RULE_CHARS and not row.pinned):
                continue
            whole = memory_entry(self._view, entry.part, row, self._view.catalog.wording(row), WHOLE)
            extra = tuple(after - before for after, before in zip(whole.size, entry.size, strict=True))
            budgets = (self._block.budget, self._rooms[row.scope])
            if not any(budget.lacks(extra) for budget in (*budgets, share)):
                entries[place] = whole
                for budget in (*budgets, *shares):
                    budget.spend(extra)

    def _covered(self) -> list[Row]:
        return [*(entry.row for entry in self._block.entries if entry.row), *self._repeats]

    def _count_the_rest(self) -> None:
        counts = []
        for noun, rules in (("rule", True), ("other note", False)):
            covered = sum((row.tier != OTHER_TIER) == rules for row in self._covered())
            if count := self._view.catalog.count(self._among(list(self._scopes), rules=rules)) - covered:
                counts.append(f"{count} {noun}{'s' * (count > 1)}")
        if counts:
            self._block.add(Entry("left out", _LEFT_OUT.format(" and ".join(counts))))

    def left_out(self) -> list[Row]:
        """Return the rules that did not fit. A scope that has been given no room at all is meant to be left out."""
        covered = {row.path for row in self._covered()}
        rules = self._view.catalog.each(self._among(list(self._scopes), rules=True), "standing")
        return [row for row in rules if row.path not in covered]
