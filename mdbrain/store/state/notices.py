"""Lines for the user alone. Any process adds one, and the next event of a host that can show it takes it.

Each is a file named for the time it was made, so adding needs no lock and only one taker can remove it.
"""

from __future__ import annotations

import os
import time

from mdbrain.store.disk import owner_only, read_file, replace_file
from mdbrain.store.layout import Layout
from mdbrain.store.state.names import NOTICES

MAX_WAITING = 50
MAX_SHOWN = 5
_MAX_CHARS = 1000
_KEPT_NS = 86400 * 10**9
_STAMP_DIGITS = 20
# A byte for each notice that was dropped unseen, so that any process can count one by appending.
_MISSED = "missed"
# The ending of a notice that a script has been given.
_SCRIPTED = ".scripted.txt"
# The ending of one that waits for a person, however long that takes.
_LASTING = ".lasting.txt"


def add_notice(layout: Layout, text: str, *, lasts_as: str = "") -> None:
    """Leave one line for the user. A notice is never worth a failure, so one that cannot be written is dropped.

    Work that no one watches names a topic, `lasts_as`. Its line does not expire over a weekend, or go to a script.
    """
    line = " ".join("".join(char if char.isprintable() else " " for char in text[:_MAX_CHARS]).split())
    ending = f".{lasts_as}{_LASTING}" if lasts_as else ".txt"
    name = f"{time.time_ns():0{_STAMP_DIGITS}}-{os.urandom(3).hex()}{ending}"
    try:
        if line and os.path.isdir(layout.state):
            replace_file(layout.state_file(NOTICES, name), line.encode())
            _waiting(layout)
    except OSError:
        pass


def withdraw_notices(layout: Layout, topic: str) -> None:
    for name in _waiting(layout):
        if name.endswith(f".{topic}{_LASTING}"):
            _take(layout, name)


def has_notices(layout: Layout) -> bool:
    return bool(_waiting(layout)) or os.path.exists(layout.state_file(NOTICES, _MISSED))


def take_notices(layout: Layout, since: float = 0) -> str:
    """Remove and return the lines that wait, oldest first. Those past `MAX_SHOWN` wait for the next event.

    A script gives the time `since` which it has run. It gets only newer lines, and each of them goes on waiting for a
    person, because no one may be reading its output.
    """
    names = _waiting(layout)
    if since:
        names = [name for name in names if not name.endswith((_SCRIPTED, _LASTING))]
        names = [name for name in names if int(name[:_STAMP_DIGITS]) >= since * 10**9]
    lines: list[str] = []
    if not since and (missed := len(_take(layout, _MISSED))):
        count = "1 earlier notice was" if missed == 1 else f"{missed} earlier notices were"
        lines.append(f"{count} not shown. `mdbrain history` lists every change, and `mdbrain review` what waits.")
    for name in names:
        if len(lines) == MAX_SHOWN:
            break
        line = _take(layout, name, kept_as=name.removesuffix(".txt") + _SCRIPTED if since else "")
        if line and line not in lines:
            lines.append(line)
    return "\n".join(f"mdbrain: {line}" for line in lines)


def _take(layout: Layout, name: str, kept_as: str = "") -> str:
    """Return a file's text if this call is the one that removed or renamed it, and otherwise ""."""
    file = layout.state_file(NOTICES, name)
    try:
        data = read_file(file) or b""
        if kept_as:
            os.rename(file, layout.state_file(NOTICES, kept_as))
        else:
            os.unlink(file)
    except OSError:  # another chat took it, or the store is read-only
        return ""
    return data.decode("utf-8", "replace")


def _waiting(layout: Layout) -> list[str]:
    """Return the names of the notices, oldest first. Of those that are too old or too many, only a count is kept."""
    try:
        names = sorted(os.listdir(layout.state_file(NOTICES)))
        names = [name for name in names if name.endswith(".txt") and name[:_STAMP_DIGITS].isdecimal()]
        lasting = [name for name in names if name.endswith(_LASTING)]
        passing = [name for name in names if not name.endswith(_LASTING)]
        recent = [name for name in passing if time.time_ns() - int(name[:_STAMP_DIGITS]) <= _KEPT_NS]
        kept = sorted(lasting[-MAX_WAITING:] + recent[-MAX_WAITING:])
        for name in set(names).difference(kept):
            if _take(layout, name):
                with open(layout.state_file(NOTICES, _MISSED), "ab", opener=owner_only) as tally:
                    tally.write(b".")
    except OSError:
        return []
    return kept
