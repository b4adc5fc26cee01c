"""Commits hand edits as they happen. An event only wakes the scan that every command runs."""

import os
import threading
import time
from collections.abc import Callable

from filelock import FileLock, Timeout
from watchdog import events

from mdbrain.errors import StoreError
from mdbrain.store.cache.scan import UNTRUSTED, Listing, list_areas, scan
from mdbrain.store.layout import Layout
from mdbrain.store.state.faults import cause_of, record_fault
from mdbrain.store.state.names import WATCH_LOCK
from mdbrain.store.store import Store, is_settled
from mdbrain.store.watches import CHANGES, new_observer

# An editor's save is over when the files have stood still for this long.
_QUIET_S = 0.4
_MAX_WAIT_FOR_QUIET_S = 10
# Events can be lost without a word, as on network folders.
_RESCAN_S = 15
_STOP_POLL_S = 0.2


class _Waker(events.FileSystemEventHandler):
    def __init__(self, root: str) -> None:
        self.woken = threading.Event()
        self._git = os.path.join(root, ".git")

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if not os.fsdecode(event.src_path).startswith(self._git):
            self.woken.set()


def _lock(layout: Layout) -> FileLock:
    return FileLock(layout.state_file(WATCH_LOCK), timeout=0)


def is_watched(layout: Layout) -> bool:
    try:
        with _lock(layout):
            return False
    except Timeout:
        return True
    except OSError:
        return False


def watch(
    store: Store, stop: threading.Event, report: Callable[[str], None], when_idle: Callable[[], None] = lambda: None
) -> None:
    """Commit each save until `stop` is set, and `report` what happens."""
    while not stop.is_set():
        store.inspect(is_settled)
        try:
            # The wait lets a `status` that is only trying the lock get out of the way.
            with _lock(store.layout).acquire(timeout=0.5):
                _watch_folder(store, stop, report, when_idle)
        except Timeout:
            raise StoreError(f"{store.layout.root} is already being watched.", "One watcher is enough.") from None
        while not os.path.isdir(store.layout.git) and not stop.wait(_STOP_POLL_S):
            pass


def _watch_folder(
    store: Store, stop: threading.Event, report: Callable[[str], None], when_idle: Callable[[], None]
) -> None:
    """Watch until stopped, or until the folder is moved or replaced, which the observer does not notice."""
    layout = store.layout
    identity = _identity(layout)
    root = os.path.realpath(layout.root)  # inotify would watch a link, and not the folder behind it
    waker = _Waker(root)
    observer = new_observer()
    observer.schedule(waker, root, recursive=True, event_filter=CHANGES)
    try:
        observer.start()
    except OSError as error:
        report(f"Changes cannot be watched ({error.strerror}), so they are looked for every {_RESCAN_S} seconds.")
    report(f"Watching {layout.root}. Press Ctrl-C to stop.")
    try:
        scanned = -float(_RESCAN_S)
        while not stop.is_set() and _identity(layout) == identity:
            was_woken = waker.woken.wait(_STOP_POLL_S)
            if was_woken or time.monotonic() - scanned > _RESCAN_S:
                waker.woken.clear()
                _commit_when_quiet(store, stop, report)
                if not (was_woken or waker.woken.is_set() or stop.is_set()):
                    when_idle()
                scanned = time.monotonic()
    finally:
        observer.stop()
        if observer.is_alive():
            observer.join()


def _identity(layout: Layout) -> int | None:
    try:
        return os.stat(layout.state).st_ino
    except OSError:
        return None


def _commit_when_quiet(store: Store, stop: threading.Event, report: Callable[[str], None]) -> None:
    layout = store.layout
    try:
        deadline = time.monotonic() + _MAX_WAIT_FOR_QUIET_S
        listing = _snapshot(layout)
        while not stop.wait(_QUIET_S) and time.monotonic() < deadline:
            listing, earlier = _snapshot(layout), listing
            if listing == earlier and UNTRUSTED not in listing.values():
                break
        head = layout.head()
        if head and not store.inspect(is_settled):
            store.settle()
        if layout.head() != head:
            report(f"Committed a hand edit as {layout.head()[:8]}.")
    except Exception as error:  # noqa: BLE001 (one bad scan must not end the watch)
        record_fault(layout, store.clock(), "watch", cause_of(error))
        report(cause_of(error))


def _snapshot(layout: Layout) -> Listing:
    return {path: signature for area in list_areas(layout) for path, signature in scan(layout, area).items()}
