"""The standing part: what every chat is told, in the same bytes whatever the prompt and the machine.

Every rule's order comes first, in a room of its own. Reasons and other notes then get what the orders leave of the
ordinary budget, so that only orders make a block larger than that.
"""

from __future__ import annotations

from mdbrain.errors import Said
from mdbrain.recall.block import Block, Entry, as_shortened, memory_entry
from mdbrain.recall.budget import RULES_CHARS, UNLIMITED, Budget, lowered, shorten, size_of
from mdbrain.recall.orders import rule_entries
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.chats.sent import NAMED, WHOLE
from mdbrain.store.scopes import is_team
from mdbrain.store.view import View, checkout_folders

# A limit's name, how much of it is used, and its size.
Meter = tuple[str, int, int]

# How much of each limit the standing part may fill: with orders, with their reasons, and with other notes.
# The rest is left for what a prompt recalls.
_ORDERS_PERCENT = 88
_REASONS_PERCENT = 75
_INDEX_PERCENT = 55
_KEPT_FOR_RECALL = 3
_INDEX_LINE_CHARS = 160
_TEAM_LINE_CHARS = 280
# A rule must fit into one hook's output, and what stands is the same for every host.
_RULE_CHARS = 9500
# A short note may fit where a long one did not, so this many may fail before the rest are left out.
_TRIES = 5
# Likewise for a scope's rules, in a row. A store may have thousands, and making each one's order takes time.
_RULE_TRIES = 20


def room_of(is_project: bool) -> str:
    """Return the setting that gives a scope its room."""
    return "context.index_bytes" if is_project else "context.profile_bytes"


def rules_chars(view: View) -> int:
    """Return the size of the rules' own room. It grows with a budget that is set above it."""
    return max(RULES_CHARS, view.settings.number("context.max_chars") * _ORDERS_PERCENT // 100)


class Standing:
    """Chooses the `rules` and `notes` that stand, given a block that has only the personality and no host's limit.

    `left_out` are the rules that did not fit, and `reasons` says why a memory that was tried does not stand, by path.
    A scope that has been given no room at all is meant to be left out, and is not counted.
    """

    def __init__(self, view: View, block: Block) -> None:
        self.rules: list[Entry] = []
        self.notes: list[Entry] = []
        self.left_out: list[Row] = []
        self.reasons: dict[str, str] = {}
        self._view = view
        self._block = block
        self._roots = [scope.root for scope in view.scopes if view.settings.number(room_of(scope.is_project))]
        self._said: set[str] = set()
        self._reasons_share = block.budget.share(_REASONS_PERCENT)
        self._index_share = block.budget.share(_INDEX_PERCENT)
        self._rooms = {kind: Budget(bytes=view.settings.number(room_of(kind))) for kind in (False, True)}
        self._index_room = block.budget.share(_INDEX_PERCENT)

        # What is left for orders: of their own room, and of the budgets that were lowered.
        self._chars = rules_chars(view)
        self._orders_share = block.overall.share(_ORDERS_PERCENT)
        most = block.overall.memories
        self._orders_share.memories = most - min(_KEPT_FOR_RECALL, most // _KEPT_FOR_RECALL)
        self._orders_rooms = {kind: Budget(bytes=lowered(view.settings, room_of(kind))) for kind in (False, True)}
        self._orders: list[Entry] = []

        wholes = self._add_orders()
        self._add_reasons(wholes, "rules")
        self._add_notes()
        self._add_reasons(wholes, "team rules")

    def rule_meters(self) -> list[Meter]:
        """Return the rules' own room, and their part of each budget that was lowered."""
        memories, chars, tokens = (sum(order.size[place] for order in self._orders) for place in range(3))
        share = self._orders_share
        rooms = [
            ("rules", chars, min(self._chars, share.chars)),
            ("max_memories", memories, share.memories),
            ("max_tokens", tokens, share.tokens),
        ]
        for kind, room in self._orders_rooms.items():
            used = lowered(self._view.settings, room_of(kind)) - room.bytes
            rooms.append((room_of(kind).removeprefix("context."), used, room.bytes))
        return [(name, used, used + max(0, left)) for name, used, left in rooms if left < UNLIMITED // 2]

    def note_meters(self) -> list[Meter]:
        """Return what keeps a note from standing. Rules come first, so they count here and may run over."""
        meters = []
        for kind, room in self._rooms.items():
            limit = self._view.settings.number(room_of(kind))
            meters.append((room_of(kind).removeprefix("context."), limit - room.bytes, limit))
        shares = ((getattr(self._index_share, name), getattr(self._index_room, name)) for name in Budget.__slots__)
        percent = max(100 - 100 * left // room if room > 0 else 100 for left, room in shares)
        return [*meters, ("standing", min(percent, 100), 100)]

    def _among(self, roots: list[str], *, rules: bool) -> Filter:
        among = Filter.injectable(roots)
        among.rules, among.overridden_in = rules, self._roots
        return among

    def _rules_in_turn(self) -> list[Row]:
        """The user's come before the team's, and scopes take turns.

        Rules from files keep their order there. Times differ by machine, so ids order the rest, which come first.
        """
        queue = []
        here, in_files = self._rules_for_folder(), self._view.order_in_files()
        for root in self._roots:
            rows = self._view.catalog.select(self._among([root], rules=True), "standing")
            rows += [row for row in here if row.scope == root]
            rows.sort(key=lambda row: (row.tier, in_files.get(row.path, 0), row.key, row.path))
            queue += [(self._view.is_teams(row.path), row.tier, turn, row) for turn, row in enumerate(rows)]
        return [item[-1] for item in sorted(queue, key=lambda item: item[:-1])]

    def _rules_for_folder(self) -> list[Row]:
        if len(checkout_folders(self._view)) < 2:  # at a project's top, which is where most chats are
            return []
        from mdbrain.recall.at_files import rules_for_folder

        return rules_for_folder(self._view)

    def _notes_in_turn(self) -> list[Row]:
        limit = max(0, self._index_share.memories) + _TRIES
        queue: list[tuple[int, Row]] = []
        for root in self._roots:
            among = self._among([root], rules=False)
            queue += enumerate(self._view.catalog.each(among, "dated" if is_team(root) else "standing", limit))
        return [row for _, row in sorted(queue, key=lambda item: item[0])]

    def _add_orders(self) -> list[Entry]:
        """Add each order that fits, and return the same rules with their reasons."""
        wholes = []
        failures = dict.fromkeys(self._roots, 0)
        last_reasons: dict[str, str] = {}
        for row in self._rules_in_turn():
            if self._is_repeat(row):
                continue
            if failures[row.scope] >= _RULE_TRIES:
                self.reasons[row.path] = last_reasons[row.scope]
                self.left_out.append(row)
                continue
            order, whole = rule_entries(self._view, "team rules" if self._view.is_teams(row.path) else "rules", row)
            room = self._orders_rooms[row.home.is_project]
            if len(order.line) > _RULE_CHARS:
                self._refuse(row, Said("one rule may have {count} characters", count=_RULE_CHARS))
            elif len(order.line) > self._chars:
                self._refuse(row, Said("the room for rules"))
            elif self._add(order, self._orders_share, room):
                self._chars -= len(order.line)
                self._orders.append(order)
                room.spend(order.size)
                self.rules.append(order)
                wholes.append(whole)
                failures[row.scope] = 0
                continue
            failures[row.scope] += len(order.line) <= _RULE_CHARS
            last_reasons[row.scope] = self.reasons[row.path]
            self.left_out.append(row)
        return wholes

    def _add_reasons(self, wholes: list[Entry], part: str) -> None:
        """Give one part's rules their reasons while there is room, unless that room was denied to a rule."""
        for place, whole in enumerate(wholes if not self.left_out else ()):
            order = self.rules[place]
            if whole is order or whole.part != part or not whole.row or len(whole.line) > _RULE_CHARS:
                continue
            extra = tuple(after - before for after, before in zip(whole.size, order.size, strict=True))
            limits = (self._reasons_share, self._rooms[whole.row.home.is_project])
            if not any(budget.lacks(extra) for budget in limits):
                self.rules[place] = whole
                for budget in (*limits, self._index_share):
                    budget.spend(extra)

    def _add_notes(self) -> None:
        failures = dict.fromkeys(self._roots, 0)
        unshown = self._view.catalog.count(self._among(self._roots, rules=False))
        for row in self._notes_in_turn():
            if self._is_repeat(row):
                unshown -= 1
            elif failures[row.scope] < _TRIES:
                line = self._line(row)
                if self._add(line, self._index_share, self._rooms[row.home.is_project]):
                    self.notes.append(line)
                    unshown -= 1
                else:
                    failures[row.scope] += 1
        if unshown:
            count = f"{unshown} other note{'s' * (unshown > 1)}"
            self.notes.append(Entry("left out", f"Not shown here: {count}. brain_search finds them.\n"))

    def _line(self, row: Row) -> Entry:
        part = "team index" if is_team(row.path) else "index" if row.home.is_project else "profile"
        shown = shorten(row.point, _INDEX_LINE_CHARS, "")
        if row.is_short and shown == row.point:
            return memory_entry(self._view, part, row, shown, WHOLE)
        return memory_entry(self._view, part, row, as_shortened(shown), NAMED)

    def _is_repeat(self, row: Row) -> bool:
        if is_repeat := bool(row.text_terms) and row.fingerprint in self._said:
            self.reasons[row.path] = Said("another memory in the block says the same")
        return is_repeat

    def _add(self, entry: Entry, share: Budget, room: Budget) -> bool:
        """Add an entry if it fits a share of the block and its scope's room, and charge what comes after it."""
        assert entry.row
        is_project, cost = entry.row.home.is_project, self._block.cost(entry)
        if limit := room_of(is_project) if room.lacks(entry.size) else self._block.add(entry, share):
            self._refuse(entry.row, limit)
            return False
        self._reasons_share.spend(cost)
        # However long a team's rule is, it takes no more than a line from the user's notes.
        line = size_of(entry.line[:_TEAM_LINE_CHARS]) if entry.is_teams else None
        self._rooms[is_project].spend(line or entry.size)
        if share is not self._index_share:
            self._index_share.spend(line if line and len(entry.line) > _TEAM_LINE_CHARS else cost)
        self._said.add(entry.row.fingerprint)
        return True

    def _refuse(self, row: Row, limit: str) -> None:
        self.reasons[row.path] = Said("there is no room in the standing part ({reason})", reason=limit)
