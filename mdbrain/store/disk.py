"""Names, reads, replaces and removes plain files, so that a reader with no lock never sees part of one."""

from __future__ import annotations

import os
import zlib

from mdbrain.store.sharing import when_free

# A rename is over at once, and a prompt must not wait long for a file that it may never read.
_READ_WAIT_S = 0.05


def safe_name(given: str) -> str:
    """Return a file name for an id that came from a host."""
    readable = "".join(char for char in given[:80] if char.isascii() and char.isalnum())
    return f"{readable}-{zlib.crc32(given.encode('utf-8', 'replace')):08x}"


def is_unlinked(file: bytes) -> bool:
    """Return whether an absolute path leads straight to its place, through no link."""
    return os.path.normcase(os.path.realpath(file)) == os.path.normcase(file)


def read_file(file: str | bytes) -> bytes | None:
    try:
        with when_free(lambda: open(file, "rb"), _READ_WAIT_S) as stream:
            return stream.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def owner_only(file: str | os.PathLike[str], flags: int) -> int:
    """An `opener` for new files that no one else may read."""
    return os.open(file, flags, 0o600)


def replace_file(file: str, data: bytes, *, durably: bool = False) -> None:
    """Write a file so that a reader sees the old bytes or the new, never a part. A new one is owner-only.

    `durably` is for what cannot be made again: it then survives a power cut.
    """
    os.makedirs(os.path.dirname(file), mode=0o700, exist_ok=True)
    draft = f"{file}.{os.urandom(4).hex()}.tmp"
    mode = os.stat(file).st_mode & 0o777 if os.path.exists(file) else 0o600
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(data)
            if durably:
                stream.flush()
                os.fsync(stream.fileno())
        if mode & ~os.stat(draft).st_mode:  # the umask has taken some of it away
            os.chmod(draft, mode)
        when_free(lambda: os.replace(draft, file))
    finally:
        remove_file(draft)
    if durably:
        from mdbrain.store.flushing import flush

        flush([os.path.dirname(file)])


def remove_file(file: str | bytes) -> None:
    try:  # noqa: SIM105 (contextlib is too slow an import for the hook)
        when_free(lambda: os.unlink(file))
    except FileNotFoundError:
        pass
