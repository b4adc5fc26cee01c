"""The job for `sync.auto`: waits until the rate allows, syncs once, and ends with every program that it started.

It is a process of its own, so that learning never waits for the network and a time-out can end all of it. At most one
waits and one syncs. No other is started meanwhile, since the one that waits will see the same changes.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress

from filelock import FileLock, Timeout

from mdbrain.store.disk import read_file, remove_file
from mdbrain.store.layout import CONFIG_FILE, Layout
from mdbrain.store.state.auto_sync import MAX_GAP_S, SYNC, load_record, may_sync_now
from mdbrain.store.state.background import claim_file
from mdbrain.store.state.faults import cause_of, record_fault
from mdbrain.store.state.names import EXCHANGE_LOCK, LOCK_ENDING, REPACKING_LOCK
from mdbrain.store.store import BusyError, Store
from mdbrain.store.view import View

# No longer than a person's own sync or purge will wait for this one.
_TIME_LIMIT_S = 120.0
_POLL_S = 0.5
_MAX_WAIT_S = 2 * MAX_GAP_S
# The process has no terminal. These keep ssh, git and credential helpers from asking in a window.
_NO_QUESTIONS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    # On Windows there is a hidden console, in which ssh would wait. So it asks a program that always declines.
    "SSH_ASKPASS": "false",
    "SSH_ASKPASS_REQUIRE": "force",
    "GCM_INTERACTIVE": "never",
}
_WAYS_TO_ASK = ("DISPLAY", "WAYLAND_DISPLAY")


def sync_and_exit(layout: Layout) -> None:
    os.environ.update(_NO_QUESTIONS)
    for name in _WAYS_TO_ASK:
        os.environ.pop(name, None)
    try:
        with ExitStack() as sign, ExitStack() as exchanging:
            if _wait_for_turn(layout, exchanging):
                # As with packing, this tells a person's sync or purge that the wait is worth it.
                sign.enter_context(Store(layout).locked(name=REPACKING_LOCK))
                _sync(layout)
    except Exception as error:  # noqa: BLE001 (no one is waiting, so a failure can only leave a record)
        if os.path.isdir(layout.state):
            record_fault(layout, time.time(), "automatic sync", cause_of(error))
    if sys.platform != "win32":
        _end_with_children()


def _wait_for_turn(layout: Layout, exchanging: ExitStack) -> bool:
    """Take the exchange lock once a sync is allowed. Return False if another worker waits, or none is wanted now."""
    if not os.path.isdir(layout.state):
        return False
    try:
        with FileLock(layout.state_file(SYNC + LOCK_ENDING), timeout=0):
            is_wanted = _wait_for_gap(layout, exchanging)
    except Timeout:
        return False
    # A change made from here on may come too late for this sync, and so starts the next.
    remove_file(claim_file(layout, SYNC))
    return is_wanted


def _wait_for_gap(layout: Layout, exchanging: ExitStack) -> bool:
    config: bytes | None = None
    for _ in range(int(_MAX_WAIT_S / _POLL_S)):
        earlier, config = config, read_file(layout.file(CONFIG_FILE))
        if not config or not os.path.isdir(layout.state) or load_record(layout).is_paused:
            return False
        if config != earlier and not _is_turned_on(layout):
            return False
        if may_sync_now(layout, time.time()):
            with suppress(BusyError):
                exchanging.enter_context(Store(layout).locked(wait=False, name=EXCHANGE_LOCK))
                # The sync that held the lock may have ended only just now.
                if may_sync_now(layout, time.time()):
                    return True
                exchanging.close()
        with suppress(FileNotFoundError):
            os.utime(claim_file(layout, SYNC))
        time.sleep(_POLL_S)
    return False


def _is_turned_on(layout: Layout) -> bool:
    with View(layout, None, time.time()) as view:
        return view.settings.flag("sync.auto")


def _sync(layout: Layout) -> None:
    from mdbrain.sync.automatic import Attempt

    attempt = Attempt(Store(layout))

    def give_up() -> None:
        try:
            attempt.time_out(_TIME_LIMIT_S)
        finally:
            _end_with_children()

    # One limit covers whatever can hang: ssh, a name server, a credential helper, a slow drip or a network drive.
    timer = threading.Timer(_TIME_LIMIT_S, give_up)
    timer.daemon = True
    timer.start()
    attempt.run()


def _end_with_children() -> None:
    """Kill this process and those that it started. A store survives that at any step."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(os.getpid())], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError):  # it was not started detached, so it leads no group
            os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)
