"""The store's own background work. Each chore runs in one process at a time, and never makes a store that has gone.

Usage: python -m mdbrain.store.chores DATA_DIR CHORE
"""

import os
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

from mdbrain.store.cache.backlog import read_the_rest
from mdbrain.store.cache.database import despite_damage
from mdbrain.store.layout import Layout
from mdbrain.store.state.background import release_claim
from mdbrain.store.state.faults import cause_of, record_fault
from mdbrain.store.state.names import CHORE_LOCKS, EXCHANGE_LOCK, REPACKING_LOCK
from mdbrain.store.state.schedule import is_packing_due
from mdbrain.store.store import BusyError, Store

_LOCK_WAIT_S = 30
_LOCK_POLL_S = 0.002
_DELETION_S = 1.0


def _index(layout: Layout) -> bool:
    despite_damage(layout, lambda: read_the_rest(layout))
    return True


def _pack(layout: Layout) -> bool:
    if not is_packing_due(layout):
        return True
    from mdbrain.store.git.objects import Git
    from mdbrain.store.git.packs import repack

    # The sign that a sync waits on goes last, so that it finds the other lock free.
    with ExitStack() as sign, ExitStack() as locks:
        wanted = ((EXCHANGE_LOCK, locks), (REPACKING_LOCK, sign))
        if not all(_take_lock(layout, name, stack) for name, stack in wanted):
            return False
        with closing(Git(layout)) as git:
            repack(git, layout)
        return not is_packing_due(layout)


def _take_lock(layout: Layout, name: str, locks: ExitStack) -> bool:
    """Wait for one of the store's locks, but only while the store is there: each try would make its folder again."""
    deadline = time.monotonic() + _LOCK_WAIT_S
    while _is_there(layout) and time.monotonic() < deadline:
        try:
            locks.enter_context(Store(layout).locked(wait=False, name=name))
        except BusyError:
            time.sleep(_LOCK_POLL_S)
        else:
            return True
    return False


# Each returns whether it left nothing to do.
_CHORES: dict[str, Callable[[Layout], bool]] = {"indexing": _index, "packing": _pack}


def run_chore(layout: Layout, name: str, *, wait_s: float = 0) -> None:
    """Do a chore unless another process is at it. No one is waiting for this, so a failure can only leave a record."""
    from filelock import FileLock, Timeout

    try:
        if _is_there(layout):
            with FileLock(layout.state_file(CHORE_LOCKS[name]), timeout=wait_s):
                if _CHORES[name](layout):
                    release_claim(layout, name)
    except Timeout:
        pass
    except Exception as error:  # noqa: BLE001 (see above)
        # A store that is being deleted makes a chore fail before all of it has gone. A record would bring it back.
        time.sleep(_DELETION_S)
        if _is_there(layout):
            record_fault(layout, time.time(), name, cause_of(error))


def _is_there(layout: Layout) -> bool:
    return os.path.isdir(layout.state)


if __name__ == "__main__":
    run_chore(Layout(sys.argv[1]), sys.argv[2])
