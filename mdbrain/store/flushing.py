"""Makes what was written survive a power cut. A file's bytes and its name in a folder are flushed separately."""

import errno
import os
import sys
from collections.abc import Iterable
from contextlib import suppress

from mdbrain.store.sharing import when_free

# The system serves flushes that wait together with one write to its journal.
_AT_ONCE = 32
# Windows opens no folder, and some network disks flush none. A path that has gone needs no flush.
_NOT_FLUSHABLE = (errno.EACCES, errno.EPERM, errno.EINVAL, errno.EBADF, errno.ENOTSUP, errno.ENOENT, errno.ENOTDIR)


def flush(paths: Iterable[str | bytes]) -> None:
    """Return once these files' bytes, and the names in these folders, are on the disk."""
    places = list(dict.fromkeys(map(os.fsencode, paths)))
    if len(places) > _AT_ONCE:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(_AT_ONCE) as threads:
            list(threads.map(_flush, places[:-1]))
        del places[:-1]
    for place in places:
        _flush(place, is_last=place == places[-1])


def _flush(place: bytes, *, is_last: bool = False) -> None:
    try:
        # Windows flushes only what is open for writing.
        if sys.platform == "win32" and os.path.isfile(place):
            descriptor = when_free(lambda: os.open(place, os.O_RDWR))
        else:
            descriptor = os.open(place, os.O_RDONLY)
        try:
            os.fsync(descriptor)
            if is_last:
                _empty_drive_cache(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in _NOT_FLUSHABLE:
            raise


def _empty_drive_cache(descriptor: int) -> None:
    """On macOS, fsync only hands the bytes to the drive. This has it write out all that it was handed."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # not every disk can
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def folders_above(file: str | bytes) -> list[bytes]:
    """Return a file's folder and, while that is missing, those above it: the ones that change when it is made."""
    folders = [os.path.dirname(os.fsencode(file))]
    while not os.path.isdir(folders[-1]) and os.path.dirname(folders[-1]) != folders[-1]:
        folders.append(os.path.dirname(folders[-1]))
    return folders
