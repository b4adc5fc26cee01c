"""Lines for the user alone. Any process adds one, and the next event of a host that can show it takes it.

Each is a file named for the time it was made, so adding needs no lock and only one taker can remove it.
"""

from __future__ import annotations

import os
import time

from mdbrain.store.layout import Layout, read_file, remove_file, replace_file
from mdbrain.store.state.files import NOTICES

MAX_WAITING = 50
MAX_SHOWN = 5
_MAX_CHARS = 1000
_KEPT_NS = 86400 * 10**9
_STAMP_DIGITS = 20


def add_notice(layout: Layout, text: str) -> None:
    """Leave one line for the user. A notice is never worth a failure, so one that cannot be written is dropped."""
    line = " ".join("".join(char if char.isprintable() else " " for char in text[:_MAX_CHARS]).split())
    name = f"{time.time_ns():0{_STAMP_DIGITS}}-{os.urandom(3).hex()}.txt"
    try:
        if line and os.path.isdir(layout.state):
            replace_file(layout.state_file(NOTICES, name), line.encode())
            for old in _waiting(layout)[:-MAX_WAITING]:
                remove_file(layout.state_file(NOTICES, old))
    except OSError:
        pass


def has_notices(layout: Layout) -> bool:
    return bool(_waiting(layout))


def take_notices(layout: Layout, since: float = 0) -> str:
    """Remove and return the lines made since a time, oldest first. Those past `MAX_SHOWN` wait for the next event."""
    lines: list[str] = []
    for name in _waiting(layout):
        made_ns = int(name[:_STAMP_DIGITS])
        if made_ns < since * 10**9:
            continue
        if len(lines) == MAX_SHOWN:
            break
        file = layout.state_file(NOTICES, name)
        try:
            line = (read_file(file) or b"").decode("utf-8", "replace")
            os.unlink(file)
        except OSError:  # another chat took it, or the store is read-only
            continue
        if line not in lines:
            lines.append(line)
    return "\n".join(f"mdbrain: {line}" for line in lines)


def _waiting(layout: Layout) -> list[str]:
    """Return the names of the notices, oldest first, having removed those that expired."""
    try:
        names = sorted(os.listdir(layout.state_file(NOTICES)))
        names = [name for name in names if name.endswith(".txt") and name[:_STAMP_DIGITS].isdecimal()]
        expired = [name for name in names if time.time_ns() - int(name[:_STAMP_DIGITS]) > _KEPT_NS]
        for name in expired:
            remove_file(layout.state_file(NOTICES, name))
    except OSError:
        return []
    return names[len(expired) :]
