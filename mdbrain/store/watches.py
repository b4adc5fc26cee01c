"""Tells a process that stays up that nothing in a folder has changed, without reading the folder.

A watch only ever saves a scan. Where its events could be incomplete, there is no watch.
"""

import os
import re
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver, ObservedWatch

from mdbrain.store.disk import read_file
from mdbrain.store.projects.project import ancestors

# Reading a file makes events too, which would wake the scan that read it. EventsLostEvent must be asked for.
CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileAttribEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]
# Linux's file systems on which every change passes through this machine's kernel.
_LOCAL = rb"ext[234]|xfs|btrfs|zfs|f2fs|bcachefs|tmpfs|overlay"
_MAX_WATCHES = 32
_RETRY_S = 60
# On macOS watchdog does not say when the system has dropped events, so a scan is trusted for only so long.
_TRUST_S = 15.0 if sys.platform == "darwin" else None

# Two equal marks of a folder mean that no change in it was noticed between them.
Mark = tuple[object, ...]


def new_observer() -> BaseObserver:
    if sys.platform == "win32":
        from watchdog.observers import read_directory_changes, winapi

        # By default, Windows reports a file that was only read as modified.
        changes = winapi.WATCHDOG_FILE_NOTIFY_FLAGS & ~winapi.FILE_NOTIFY_CHANGE_LAST_ACCESS
        return read_directory_changes.WindowsApiObserver(notify_filter=changes)
    return Observer()


class _Watch(events.FileSystemEventHandler):
    """One folder's events. It is `spent` once they may be incomplete."""

    def __init__(self, identity: tuple[int, int], on_change: Callable[[], None]) -> None:
        self.identity = identity
        self.started = time.monotonic()
        self.scheduled: ObservedWatch | None = None
        self.changes = 0
        self.is_spent = False
        self._on_change = on_change

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        # Watchdog only logs that it cannot watch a new sub-folder, whereas starting afresh raises an error.
        if event.is_directory or isinstance(event, events.EventsLostEvent):
            self.is_spent = True
        self.changes += 1
        self._on_change()


class Watches:
    """Watches folders from the first time that each is asked about. `on_change` is called on another thread."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._lock = threading.Lock()
        self._observer: BaseObserver | None = None
        self._watches: dict[bytes, _Watch] = {}

    def mark(self, folder: bytes) -> Mark | None:
        """Return a folder's mark, or None if only a scan can tell what has changed there."""
        try:
            status = os.stat(folder)
        except FileNotFoundError:
            return ()
        except OSError:
            return None
        # The observer follows a folder that is moved away, and never hears of the one that takes its place.
        identity = (status.st_dev, status.st_ino)
        with self._lock:
            watch = self._watches.get(folder)
            if watch is None or watch.identity != identity or not self._is_usable(watch):
                watch = self._start(folder, identity)
        period = (time.monotonic() - watch.started) // _TRUST_S if _TRUST_S else 0
        # The folder's own time shows a file that was added or removed there before its event arrives.
        return (watch, watch.changes, period, status.st_ctime_ns, status.st_mtime_ns) if watch.scheduled else None

    def close(self) -> None:
        with self._lock:
            self._stop()

    def _is_usable(self, watch: _Watch) -> bool:
        if watch.scheduled is None:
            return time.monotonic() - watch.started < _RETRY_S
        observer = self._observer
        threads = [observer, *observer.emitters] if observer else []
        return not watch.is_spent and all(thread.is_alive() for thread in threads)

    def _start(self, folder: bytes, identity: tuple[int, int]) -> _Watch:
        earlier = self._watches.pop(folder, None)
        if (earlier and earlier.scheduled) or len(self._watches) >= _MAX_WATCHES:
            self._stop()
        watch = _Watch(identity, self._on_change)
        real = os.path.realpath(os.fsdecode(folder))  # inotify would watch a link, and not the folder behind it
        try:
            if is_local(real):
                if self._observer is None:
                    self._observer = new_observer()
                    self._observer.start()
                watch.scheduled = self._observer.schedule(watch, real, recursive=True, event_filter=CHANGES)
        except (OSError, RuntimeError):  # the system has no more watches, or no more threads
            self._stop()
        self._watches[folder] = watch
        return watch

    def _stop(self) -> None:
        """End every watch. Each starts again when its folder is next asked about."""
        observer, self._observer = self._observer, None
        self._watches = {folder: watch for folder, watch in self._watches.items() if watch.scheduled is None}
        if len(self._watches) >= _MAX_WATCHES:
            self._watches.clear()
        self._on_change()
        if observer:
            with suppress(OSError, RuntimeError):
                observer.stop()


def is_local(folder: str) -> bool:
    """Return whether a folder, given by its real path, is surely on a disk that no other machine writes to."""
    if sys.platform == "linux":
        return is_mounted_locally(folder, read_file("/proc/self/mounts") or b"")
    has_events = sys.platform in ("darwin", "win32")
    return has_events and os.stat(folder).st_dev == os.stat(tempfile.gettempdir()).st_dev


def is_mounted_locally(folder: str, mounts: bytes) -> bool:
    """Judge by Linux's table of mounts: the one that a folder lies on, and any below it."""
    kinds = {}
    for line in mounts.splitlines():
        _, place, kind, *_ = line.split(b" ")
        kinds[os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), place))] = kind
    own = next((kinds[above] for above in ancestors(folder) if above in kinds), b"")
    below = [kind for place, kind in kinds.items() if place.startswith(folder + os.sep)]
    return all(re.fullmatch(_LOCAL, kind) for kind in (own, *below))
