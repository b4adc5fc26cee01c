"""How often each memory was given to an agent, or stopped one. It holds checksums of names, and no text.

Each event is one appended line, so chats need no lock. Whoever finds the log long folds it into the totals.
"""

from __future__ import annotations

import json
import os
import zlib

from mdbrain.store.disk import read_file, remove_file, replace_file
from mdbrain.store.layout import id_of
from mdbrain.store.scopes import is_team
from mdbrain.store.state.names import USAGE_LOG, USAGE_TOTALS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from mdbrain.store.view import View

_FOLD_AT_BYTES = 64 * 1024
_STOPS = "stops of "


class Use:
    """A chat counts once. `recalled` of those times, it came for a prompt, a file or a failure. Times are seconds."""

    __slots__ = ("chat", "first", "last", "recalled", "times")

    def __init__(self, times: int = 0, recalled: int = 0, first: int = 0, last: int = 0, chat: int = 0) -> None:
        self.times, self.recalled, self.first, self.last, self.chat = times, recalled, first, last, chat


class Usage:
    """The record as it stands. Asked for a scope's root, it counts the chats that saw the scope."""

    def __init__(self, view: View, log: str = USAGE_LOG) -> None:
        self._view = view
        try:
            self._totals: dict[str, list[int]] = dict(json.loads(read_file(self._file(USAGE_TOTALS)) or "{}"))
        except (ValueError, TypeError):
            self._totals = {}
        counted: set[tuple[int, str]] = set()
        for line in (read_file(self._file(log)) or b"").splitlines():
            try:
                self._take(json.loads(line), counted)
            except (ValueError, TypeError, LookupError):  # cut short by a kill
                continue

    def _file(self, name: str) -> str:
        return self._view.layout.state_file(name)

    def _take(self, event: dict[str, list[int]], counted: set[tuple[int, str]]) -> None:
        if "moved" in event:
            old, new = map(str, event["moved"])
            self._totals |= {
                kind + new: self._totals[kind + old] for kind in ("", _STOPS) if kind + old in self._totals
            }
            return
        if "stop" in event:
            checksum, is_overridden = event["stop"]
            self._totals.setdefault(f"{_STOPS}{checksum}", [0, 0])[is_overridden] += 1
            return
        time, chat = event["at"]
        for kind in ("recalled", "given"):
            for name in map(str, event[kind]):
                use = Use(*self._totals.get(name, ()))
                is_new = not chat or (chat != use.chat and (chat, name) not in counted)
                counted.add((chat, name))
                recalled = use.recalled + (is_new and kind == "recalled")
                self._totals[name] = [use.times + is_new, recalled, use.first or time, max(use.last, time), chat]

    def of(self, path: str) -> Use:
        return Use(*self._totals.get(str(_checksum(self._view, path)), ()))

    def stops(self, path: str) -> tuple[int, int]:
        """Return how many calls a memory's guard has stopped, and how many of those were repeated and went ahead."""
        stopped, overridden = self._totals.get(f"{_STOPS}{_checksum(self._view, path)}", (0, 0))
        return stopped, overridden

    def save(self) -> None:
        replace_file(self._file(USAGE_TOTALS), json.dumps(self._totals).encode())


def _checksum(view: View, path: str) -> int:
    """A team note has one count in all of a project's checkouts."""
    name = f"{view.workspace.scope}//{id_of(path)}" if view.workspace and is_team(path) else path
    return zlib.crc32(name.encode("utf-8", "replace"))


def note_given(view: View, chat: str, given: Iterable[str], recalled: Iterable[str] = ()) -> None:
    """Record the paths that a chat was given. With no chat's name, each call counts."""
    event = {"at": [int(view.now), zlib.crc32(chat.encode("utf-8", "replace"))]}
    event["given"] = [_checksum(view, path) for path in given]
    event["recalled"] = [_checksum(view, path) for path in recalled]
    _append(view, event)


def note_stop(view: View, path: str, *, is_overridden: bool) -> None:
    _append(view, {"stop": [_checksum(view, path), int(is_overridden)]})


def note_moved(view: View, old: str, new: str) -> None:
    _append(view, {"moved": [_checksum(view, old), _checksum(view, new)]})


def _append(view: View, event: dict[str, list[int]]) -> None:
    """A count is not worth a failure: the store may be read-only, or another process folding the log."""
    log = view.layout.state_file(USAGE_LOG)
    try:
        with open(log, "ab", buffering=0) as stream:
            stream.write(b"\n" + json.dumps(event, separators=(",", ":")).encode())
            is_long = stream.tell() > _FOLD_AT_BYTES
        if is_long:
            taken = f"{USAGE_LOG}.{os.getpid()}"
            os.rename(log, view.layout.state_file(taken))
            Usage(view, taken).save()
            remove_file(view.layout.state_file(taken))
    except OSError:
        pass
