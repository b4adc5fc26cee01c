"""The store's own background work. Each chore runs in one process at a time, and never makes a store that has gone.

Usage: python -m mdbrain.store.chores DATA_DIR CHORE
"""

import os
import sys
import time
from collections.abc import Callable

from mdbrain.store.background import release_claim
from mdbrain.store.backlog import read_the_rest
from mdbrain.store.faults import cause_of, record_fault
from mdbrain.store.layout import Layout
from mdbrain.store.view import despite_damage

_DELETION_S = 1.0


def _index(layout: Layout) -> bool:
    despite_damage(layout, lambda: read_the_rest(layout))
    return True


# Each returns whether it left nothing to do.
_CHORES: dict[str, Callable[[Layout], bool]] = {"indexing": _index}


def run_chore(layout: Layout, name: str, *, wait_s: float = 0) -> None:
    """Do a chore unless another process is at it. No one is waiting for this, so a failure can only leave a record."""
    from filelock import FileLock, Timeout

    try:
        if _is_there(layout):
            with FileLock(layout.state_file(f"{name}.lock"), timeout=wait_s):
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
