"""Shares the rules out among the hooks of a host that limits each, and names those that a block leaves out.

The hooks run at the same time and cannot ask each other, so the parts follow from the rules alone.
"""

from __future__ import annotations

import zlib

from mdbrain.recall.block import Block, Entry
from mdbrain.recall.budget import HOOK_JSON_BYTES, Budget
from mdbrain.store.cache.catalog import Row
from mdbrain.store.chats.sent import WHOLE, Sent

# How many hooks it takes to carry the rules' room.
PARTS = 5
# A host that takes all that it is given has no parts.
NO_LIMIT = 0
# What a hook says of such a host, and what each hook says of a host that needs them all.
ALL = "all"
EACH = tuple(f"{number}/{PARTS}" for number in range(1, PARTS + 1))

# The first part also holds the rest of the block, and if not every rule fits into it, their names.
_ONLY_PART_BYTES = HOOK_JSON_BYTES * 85 // 100
_FIRST_PART_BYTES = HOOK_JSON_BYTES * 62 // 100
_NAMES_BYTES = HOOK_JSON_BYTES // 4
# Claude Code takes 10,000 UTF-16 units from a hook, of which the block's frame and headings take some.
_FURTHER_PART_UNITS = 9550
_LEFT_OUT = "Rules left out here, which still hold (brain_read gives each): {}.\n"


def split(rules: list[Entry], parts: int) -> list[list[Entry]]:
    """Return the rules of each part, and last those that fit into none."""
    if parts == NO_LIMIT or sum(rule.size[-1] for rule in rules) <= _ONLY_PART_BYTES:
        return [rules, *([] for _ in range(max(parts, 1)))]
    shared: list[list[Entry]] = [[] for _ in range(parts + 1)]
    first = Budget(json_bytes=_FIRST_PART_BYTES)
    further = dict.fromkeys(range(1, parts), _FURTHER_PART_UNITS)
    for rule in rules:
        if not first.lacks(rule.size) or (not shared[0] and rule.size[-1] <= _ONLY_PART_BYTES):
            first.spend(rule.size)
            shared[0].append(rule)
            continue
        units = len(rule.line.encode("utf-16-le", "replace")) // 2
        place = next((place for place, room in further.items() if units <= room), parts)
        if place in further:
            further[place] -= units
        shared[place].append(rule)
    return shared


def add_names(block: Block, rows: list[Row], sent: Sent, name: str) -> None:
    """Name the rules that are left out, unless the chat has been told of just these under this `name`."""
    version = zlib.crc32(" ".join([row.path for row in rows]).encode("utf-8", "replace"))
    if rows and sent.version(name) != version and not block.add(_naming(block, rows)):
        sent.note(name, version, WHOLE)


def _naming(block: Block, rows: list[Row]) -> Entry:
    """Return the line that names rules. It leaves some of the block's room, and counts the rules beyond that."""
    room = Budget(**{name: min(getattr(block.budget, name), getattr(block.overall, name)) for name in Budget.__slots__})
    json_bytes = min(room.json_bytes * 3 // 4, _NAMES_BYTES)
    room = room.share(50)
    room.json_bytes = json_bytes
    room.spend(Entry("left out", _LEFT_OUT + " and 10000 more").size)
    named = []
    for name in (f"[{row.told_id}]" for row in rows):
        size = Entry("left out", name + " ").size
        if room.lacks(size):
            break
        room.spend(size)
        named.append(name)
    if more := len(rows) - len(named):
        named.append(f"and {more} more" if named else f"{more} in all")
    return Entry("left out", _LEFT_OUT.format(" ".join(named)))
