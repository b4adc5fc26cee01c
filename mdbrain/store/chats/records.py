"""How what is kept of chats is named, loaded, listed, locked and expired. A new kind of record is one `Folder` here.

A record is a plain object whose attributes are its fields and their defaults. Its file is replaced whole, so a reader
needs no lock. A purge erases a folder unless `state/names.py` lists it as holding no text.
"""

from __future__ import annotations

import json
import os

from mdbrain.store.disk import read_file, remove_file, replace_file, safe_name
from mdbrain.store.layout import Layout
from mdbrain.store.state import names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from filelock import FileLock

_DAY_S = 86400
_DRAFT_ENDING = ".tmp"
_LOCK_WAIT_S = 2
_LOCK_POLL_S = 0.002


class Folder:
    """One kind of record: a file for each chat or turn, which expires `kept_s` after it was last written."""

    def __init__(self, name: str, kept_s: float, ending: str = ".json") -> None:
        self.name = name
        self.kept_s = kept_s
        self.ending = ending

    def file(self, layout: Layout, key: str, prefix: str = "") -> str:
        return layout.state_file(self.name, prefix + safe_name(key) + self.ending)

    def files(self, layout: Layout, prefix: str = "") -> list[str]:
        """Return the records' files in order of name. A folder can be long, so a prompt does not ask for this."""
        found = (name for name in self._names(layout) if name.startswith(prefix) and name.endswith(self.ending))
        return [layout.state_file(self.name, name) for name in sorted(found) if not name.endswith(_DRAFT_ENDING)]

    def lock(self, layout: Layout, key: str) -> FileLock:
        """Return the lock to hold from loading a record to saving it. Waiting too long for it raises an OSError."""
        from filelock import FileLock

        return FileLock(self.file(layout, key) + names.LOCK_ENDING, timeout=_LOCK_WAIT_S, poll_interval=_LOCK_POLL_S)

    def expire(self, layout: Layout, now: float, prefix: str = "", most: int | None = None) -> bool:
        """Remove files that are too old or beyond the newest `most`, locks and drafts too. Return whether any were."""
        ages = {}
        endings = (self.ending, names.LOCK_ENDING, _DRAFT_ENDING)
        found = (name for name in self._names(layout) if name.startswith(prefix) and name.endswith(endings))
        for file in (layout.state_file(self.name, name) for name in found):
            try:
                ages[file] = now - os.stat(file).st_mtime
                if ages[file] < -self.kept_s:  # one clock or the other is wrong, so its time starts again
                    os.utime(file)
            except FileNotFoundError:
                continue
        newest = sorted((file for file in ages if file.endswith(self.ending)), key=ages.__getitem__)
        expired = {file for file in ages if ages[file] > self.kept_s}.union(newest[most:] if most else ())
        for file in expired:
            remove_file(file)
        return bool(expired)

    def clear(self, layout: Layout) -> None:
        try:
            for file in self.files(layout):
                remove_file(file)
        except OSError:  # a read-only store has none that it could keep current
            pass

    def _names(self, layout: Layout) -> list[str]:
        try:
            return os.listdir(layout.state_file(self.name))
        except FileNotFoundError:
            return []


# A purge keeps these two.
MARKS = Folder(names.CHAT_MARKS, 90 * _DAY_S, ending="")
PROMPTS = Folder(names.PROMPTS, 2 * _DAY_S, ending="")
# It erases the rest.
SENT = Folder(names.CHATS, 30 * _DAY_S)
TYPED = Folder(names.TYPED, 2 * _DAY_S, ending="")
OPEN_TURNS = Folder(names.OPEN_TURNS, _DAY_S)
QUEUE = Folder(names.QUEUE, float("inf"))
HANDOFFS = Folder(names.HANDOFFS, 14 * _DAY_S)
HANDOFF_ORDER = Folder(names.HANDOFF_ORDER, 14 * _DAY_S, ending="")
GUARDED = Folder(names.GUARDED, 30 * _DAY_S)
# This one is kept by directory, and not by chat.
GUARD_LISTS = Folder(names.GUARD_LISTS, 2 * _DAY_S)

# Handoffs have their own sweep, since what was quoted from one goes with it.
_SWEPT = (MARKS, PROMPTS, SENT, TYPED, OPEN_TURNS, HANDOFF_ORDER, GUARDED, GUARD_LISTS)


def expire_records(layout: Layout, now: float) -> None:
    for folder in _SWEPT:
        folder.expire(layout, now)


def load_fields(record: object, file: str) -> bool:
    """Fill a record from a file, and return whether there was one that can be read.

    A field that is missing, or not of its default's type, keeps its default. One whose default is None takes anything.
    """
    try:
        saved = json.loads(read_file(file) or "")
    except ValueError:
        return False
    if not isinstance(saved, dict):
        return False
    for name, default in _fields(record).items():
        value = saved.get(name)
        if isinstance(default, list) and isinstance(value, list):
            setattr(record, name, list(map(str, value)))
        elif default is None or type(value) is type(default) or (type(default), type(value)) == (float, int):
            setattr(record, name, value)
    return True


def save_fields(record: object, file: str, errors: str = "backslashreplace") -> None:
    """`errors` is for what is not Unicode, such as some file names. By default it comes back as it was."""
    replace_file(file, json.dumps(_fields(record), ensure_ascii=False).encode("utf-8", errors))


def _fields(record: object) -> dict[str, object]:
    """A record may know its own `file`, which is not saved: the store can be moved."""
    return {name: value for name, value in vars(record).items() if name != "file"}
