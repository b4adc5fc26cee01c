"""Remembers what each chat has been sent, for hosts whose injected context stays in the chat."""

from __future__ import annotations

import json
import os

from mdbrain.store.chats.records import SENT
from mdbrain.store.disk import read_file, remove_file, replace_file
from mdbrain.store.layout import Layout

_BEFORE_TURN = " before this turn"

# How much of a memory has been told: all of it, its line in the standing part, a pointer, or from 1 up, that section.
WHOLE, NAMED, POINTED = -2, -1, 0
# Or a rule without its reasons.
ORDER = -3


class Sent:
    """What a chat holds: for each memory's path, or the name of a notice, a version and the parts of it told."""

    def __init__(self, saved: dict[str, list[int]] | None = None) -> None:
        self.items = saved or {}

    def told(self, name: str) -> set[int]:
        return set(self.items.get(name, [0])[1:])

    def told_of(self, name: str, version: int) -> set[int]:
        """Return the parts told of a memory as it is now: none, if it has changed since."""
        return self.told(name) if self.version(name) == version else set()

    def version(self, name: str) -> int | None:
        return self.items[name][0] if name in self.items else None

    def note(self, name: str, version: int, part: int) -> None:
        if self.version(name) != version:
            self.items[name] = [version]
        self.items[name].append(part)


def load_sent(layout: Layout, chat: str) -> Sent:
    try:
        saved = json.loads(read_file(SENT.file(layout, chat)) or "{}")
        return Sent({name: [int(version), *map(int, told)] for name, (version, *told) in saved["told"].items()})
    except (ValueError, TypeError, AttributeError, LookupError):
        return Sent()


def save_sent(layout: Layout, chat: str, sent: Sent) -> None:
    replace_file(SENT.file(layout, chat), json.dumps({"told": sent.items}).encode())


def part_name(chat: str, part: int) -> str:
    """Return the name of the record that a further hook keeps. Hooks run side by side, so they cannot share one."""
    return f"{chat} part {part}"


def take_in_parts(layout: Layout, chat: str, sent: Sent, parts: int) -> None:
    """Add to a chat's record what its further hooks have given. What one of them failed to give is then still due."""
    for name in (part_name(chat, part) for part in range(2, parts + 1)):
        if given := load_sent(layout, name).items:
            sent.items = given | sent.items
            save_sent(layout, chat, sent)
            forget_sent(layout, name)


def open_revocable_turn(layout: Layout, chat: str, *, is_empty: bool = False) -> None:
    """Begin a turn that its host may take back out of the chat. An earlier one that was not closed has been."""
    before = chat + _BEFORE_TURN
    if is_empty:
        save_sent(layout, before, Sent())
    elif os.path.exists(SENT.file(layout, before)):
        save_sent(layout, chat, load_sent(layout, before))
    else:
        save_sent(layout, before, load_sent(layout, chat))


def close_revocable_turn(layout: Layout, chat: str) -> None:
    remove_file(SENT.file(layout, chat + _BEFORE_TURN))


def forget_sent(layout: Layout, chat: str) -> None:
    remove_file(SENT.file(layout, chat))
