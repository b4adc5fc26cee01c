"""The job that packs git's loose objects, while no sync or purge holds objects that no branch reaches yet."""

import os
import time
from contextlib import ExitStack, closing

from mdbrain.store.git import packs
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import Layout
from mdbrain.store.state.background import is_packing_due
from mdbrain.store.state.names import EXCHANGE_LOCK, REPACKING_LOCK
from mdbrain.store.store import BusyError, Store

_LOCK_WAIT_S = 30
_LOCK_POLL_S = 0.002


def pack(layout: Layout) -> bool:
    """Return whether nothing is left to pack."""
    if not is_packing_due(layout):
        return True
    # The sign that a sync waits on goes last, so that it finds the other lock free.
    with ExitStack() as sign, ExitStack() as locks:
        wanted = ((EXCHANGE_LOCK, locks), (REPACKING_LOCK, sign))
        if not all(_take_lock(layout, name, stack) for name, stack in wanted):
            return False
        with closing(Git(layout)) as git:
            packs.repack(git, layout)
        return not is_packing_due(layout)


def _take_lock(layout: Layout, name: str, locks: ExitStack) -> bool:
    """Wait for one of the store's locks, but only while the store is there: each try would make its folder again."""
    deadline = time.monotonic() + _LOCK_WAIT_S
    while os.path.isdir(layout.state) and time.monotonic() < deadline:
        try:
            locks.enter_context(Store(layout).locked(wait=False, name=name))
        except BusyError:
            time.sleep(_LOCK_POLL_S)
        else:
            return True
    return False
