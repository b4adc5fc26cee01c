"""The record that the hook and background work leave for `doctor`. It holds causes, never memory text."""

from __future__ import annotations

import json
import os

from mdbrain.errors import BrainError
from mdbrain.store.cache.database import CacheError
from mdbrain.store.disk import read_file, replace_file
from mdbrain.store.layout import Layout
from mdbrain.store.state.names import FAULTS
from mdbrain.text.privacy.off_record import is_switched_off

_KEPT = 50


def cause_of(error: BaseException) -> str:
    if isinstance(error, BrainError):
        return str(error)
    if isinstance(error, OSError):
        return f"{type(error).__name__}: {error.strerror}"
    if isinstance(error, CacheError):
        return f"The cache failed: {getattr(error, 'sqlite_errorname', type(error).__name__)}"
    # Any other error's message could quote a memory or a prompt, so only its place is kept.
    place = ""
    trace = error.__traceback__
    while trace:
        place = f" in {trace.tb_frame.f_globals.get('__name__')} line {trace.tb_lineno}"
        trace = trace.tb_next
    return f"Unexpected {type(error).__name__}{place}"


def record_fault(layout: Layout, now: float, where: str, cause: str) -> None:
    """Note a failure, replacing an earlier one with the same cause. If even that fails, there is no one to tell."""
    if is_switched_off():
        return
    try:
        # Nothing is written into a folder that is not ours, or below one that is missing, such as an unplugged disk.
        if not layout.check() and not os.path.isdir(os.path.dirname(layout.root)):
            return
        layout.make_state_folder()
        earlier = [fault for fault in read_faults(layout) if fault[1:] != (where, cause)]
        lines = [json.dumps(fault) + "\n" for fault in (*earlier, (int(now), where, cause))]
        replace_file(layout.state_file(FAULTS), "".join(lines[-_KEPT:]).encode())
    except (BrainError, OSError):
        pass


def read_faults(layout: Layout) -> list[tuple[int, str, str]]:
    """Return (time, where, cause), oldest first."""
    try:
        lines = (read_file(layout.state_file(FAULTS)) or b"").splitlines()
        return [(int(time), str(where), str(cause)) for time, where, cause in map(json.loads, lines)]
    except (ValueError, TypeError):
        return []
