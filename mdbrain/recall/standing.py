"""The standing part: what every chat is told, in the same bytes whatever the prompt."""

from __future__ import annotations

from mdbrain.recall.block import PREVIEW_CHARS, SHORTENED, Block, Entry, memory_entry
from mdbrain.recall.budget import Budget, shorten
from mdbrain.store.cache.catalog import GUIDANCE_TIER, OTHER_TIER, Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.scopes import GLOBAL
from mdbrain.store.view import View

# Unless they are pinned, standing memories leave the rest of each limit for those that a prompt recalls.
STANDING_PERCENT = 70
MAX_LEARNED = 3
_INDEX_LINE_CHARS = 160
# How many more than can fit are tried, since a short one may fit where a long one did not.
_SPARE_CANDIDATES = 10


def add_standing(view: View, block: Block, reasons: dict[str, str]) -> None:
    """Add the user's profile and the project's index. Past the pinned ones the scopes take turns, so none starves."""
    settings = view.settings
    share = block.budget.share(STANDING_PERCENT)
    learned = Budget(memories=MAX_LEARNED, tokens=settings.number("context.max_tokens") // 3)
    rooms = {part: Budget(bytes=settings.number(f"context.{part}_bytes")) for part in ("profile", "index")}
    parts = {scope.root: "index" if scope.is_project else "profile" for scope in view.scopes}
    queue = [
        (not row.pinned, turn, part, row)
        for root, part in parts.items()
        if rooms[part].bytes
        for turn, row in enumerate(_candidates(view, root, block.budget.memories + _SPARE_CANDIDATES))
    ]
    said = set()
    for _, _, part, row in sorted(queue, key=lambda item: item[:2]):
        if row.fingerprint in said:
            reasons[row.path] = "another memory in the block says the same"
            continue
        if share.memories <= 0 and not row.pinned:
            continue
        entry = _entry(view, part, row, rooms[part])
        is_learned = _is_capped(row)
        if rooms[part].lacks(entry.line):
            reasons[row.path] = f"no room in the standing part (context.{part}_bytes)"
        elif is_learned and learned.lacks(entry.line):
            reasons[row.path] = f"at most {MAX_LEARNED} learned memories stand unless they are pinned"
        elif limit := block.add(entry) if row.pinned else block.add(entry, share):
            reasons[row.path] = f"no room in the standing part (context.max_{limit})"
        else:
            said.add(row.fingerprint)
            rooms[part].spend(entry.line)
            if row.pinned:
                share.spend(entry.line)
            if is_learned:
                learned.spend(entry.line)


def _candidates(view: View, root: str, limit: int) -> list[Row]:
    rows = []
    learned = 0
    for row in view.catalog.each(Filter.injectable([root]), "standing"):
        learned += _is_capped(row)
        if not _is_capped(row) or learned <= _SPARE_CANDIDATES:
            rows.append(row)
        if len(rows) >= limit:
            break
    if learned <= MAX_LEARNED:
        return rows
    # "Reply in Chinese" matches no prompt, so it works only by standing. It must not give way to later likings.
    among = Filter.injectable([root])
    among.tier = GUIDANCE_TIER
    among.kind = "instruction"
    among.source = "learned"
    orders = view.catalog.select(among, limit=MAX_LEARNED)
    chosen = {row.path for row in orders}
    others = [row for row in rows if row.path not in chosen]
    first = next(place for place, row in enumerate(rows) if _is_capped(row))
    return others[:first] + orders + others[first:]


def _is_capped(row: Row) -> bool:
    return row.scope == GLOBAL and row.source == "learned" and not row.pinned


def _entry(view: View, part: str, row: Row, room: Budget) -> Entry:
    text = view.catalog.wording(row)
    if row.pinned and len(text) <= room.bytes // 2:
        whole = memory_entry(view, part, row, text, text)
        if not room.lacks(whole.line):
            return whole
    if part == "index" and row.tier == OTHER_TIER and len(text) > _INDEX_LINE_CHARS:
        description = shorten(row.description.removesuffix("…"), _INDEX_LINE_CHARS, "")
        return memory_entry(view, part, row, text, description + SHORTENED)
    return memory_entry(view, part, row, text, shorten(text, PREVIEW_CHARS, SHORTENED))
