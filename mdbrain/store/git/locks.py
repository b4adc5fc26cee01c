"""Clears the lock files that a killed git leaves behind, which would otherwise stop every later write.

Such a file does not say who made it, and git does not keep it open. So it counts as abandoned when no program is seen
at work in the repository or, where that cannot be seen, when it is far older than git ever keeps one.
"""

import glob
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from dulwich.file import FileLocked

from mdbrain.store.disk import read_file, remove_file

_Result = TypeVar("_Result")

# Any program may be about to finish with a lock that is younger than this.
_GRACE_S = 2.0
_POLL_S = 0.02
# A ref is locked for an instant, but the index for as long as someone types a commit's message.
_LONGEST_S = 60
_LONGEST_FOR_INDEX_S = 86400


def clear_if_abandoned(lock: str, repository: str | None) -> None:
    """`repository` is the folder that its holder would work in, or None if that may be on another machine."""
    with suppress(FileNotFoundError):
        found = os.stat(lock)
        age_s = abs(time.time() - found.st_mtime)
        longest_s = _LONGEST_FOR_INDEX_S if os.path.basename(lock) == "index.lock" else _LONGEST_S
        if age_s > longest_s or (age_s >= _GRACE_S and repository and not _may_be_held(lock, repository)):
            still = os.stat(lock)
            if (still.st_ino, still.st_mtime_ns) == (found.st_ino, found.st_mtime_ns):
                remove_file(lock)


def despite_locks(write: Callable[[], _Result], repository: str | None) -> _Result:
    """Write with dulwich, giving a lock in the way a moment to go or to prove abandoned."""
    deadline = time.monotonic() + _GRACE_S
    while True:
        is_late = time.monotonic() > deadline
        try:
            return write()
        except FileLocked as error:
            lock = os.fsdecode(error.lockfilename)
            # A pack is named by its content, so only a killed run of this same write can have left it locked.
            if lock.endswith(".idx.lock"):
                remove_file(lock)
            elif is_late:  # not sooner, since another machine's clock can make a new lock look old
                clear_if_abandoned(lock, repository)
                if os.path.exists(lock):
                    raise
        time.sleep(_POLL_S)


def _may_be_held(lock: str, repository: str) -> bool:
    """Return whether a git runs in the repository or any program has the lock open. Only Linux can say no."""
    if not os.path.exists("/proc/self/cwd"):
        return True
    lock, inside = os.path.realpath(lock), os.path.join(os.path.realpath(repository), "")
    for process in glob.glob("/proc/[0-9]*"):
        with suppress(OSError):  # it has ended, or is another user's
            if (read_file(f"{process}/comm") or b"").startswith(b"git"):
                told = os.fsdecode(read_file(f"{process}/cmdline") or b"")
                if os.path.join(os.readlink(f"{process}/cwd"), "").startswith(inside) or f"{inside}.git" in told:
                    return True
            if any(_leads_to(f"{process}/fd/{name}") == lock for name in os.listdir(f"{process}/fd")):
                return True
    return False


def _leads_to(link: str) -> str:
    try:
        return os.readlink(link)
    except OSError:
        return ""
