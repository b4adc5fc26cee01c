"""Background jobs as the store sees them: when its own are due, and how any of `jobs/table.py` is started.

Whoever starts a job never waits for it, and one that cannot start fails nothing.
"""

from __future__ import annotations

import os
import sys
import time

from mdbrain.store.disk import read_file, remove_file, replace_file
from mdbrain.store.layout import Layout
from mdbrain.store.state.names import CLAIM_ENDING, LAST_CONSOLIDATION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mdbrain.store.view import View

# A job that failed or was killed leaves its claim behind, and is started again only after this long.
_CLAIM_S = 60
# Objects are spread evenly over 256 folders, so one folder in this many tells of them all.
_SAMPLE_STEP = 4
_MAX_LOOSE_BYTES = 2_500_000
# In a very wide folder a single write can pass the limit on bytes, and packing after each would be waste.
_MIN_LOOSE_OBJECTS = 64
_BLOCK_BYTES = 4096
_MAX_PACKS = 30


def start_runner(layout: Layout, *arguments: str) -> None:
    """Start the job runner, in a process that outlives this one and holds none of its pipes."""
    import subprocess
    import threading

    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    process = subprocess.Popen(
        # -P keeps the current folder off the import path.
        [sys.executable, "-P", "-m", "mdbrain.jobs.runner", layout.root, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=layout.root,
        start_new_session=True,
        creationflags=flags,
    )
    # A program that runs for long would otherwise be left with a zombie.
    threading.Thread(target=process.wait, daemon=True).start()


def start_job(layout: Layout, name: str) -> None:
    """Start one job in a process of its own, unless it was started a moment ago and has not finished."""
    claim = claim_file(layout, name)
    try:
        if os.path.exists(claim) and abs(time.time() - os.path.getmtime(claim)) > _CLAIM_S:
            remove_file(claim)
        os.close(os.open(claim, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        start_runner(layout, name)
    except (OSError, RuntimeError):
        pass  # it is claimed already, the store is read-only, or the system has no room for a process or a thread


def claim_file(layout: Layout, name: str) -> str:
    return layout.state_file(name + CLAIM_ENDING)


def why_not_due(view: View) -> str:
    """Return why no automatic consolidation is due. Whatever would start one, they all share this clock."""
    if not view.settings.flag("consolidation.auto") or view.setting_errors:
        return "consolidation.auto is off"
    last_ms = (read_file(view.layout.state_file(LAST_CONSOLIDATION)) or b"").strip()
    # A last run in the future means that the clock was put back.
    is_recent = last_ms.isdigit() and 0 <= view.now * 1000 - int(last_ms) < view.settings.number(
        "consolidation.min_interval_ms"
    )
    return "the last run was within consolidation.min_interval_ms" if is_recent else ""


def note_run(view: View) -> None:
    replace_file(view.layout.state_file(LAST_CONSOLIDATION), b"%d" % (view.now * 1000))


def is_packing_due(layout: Layout) -> bool:
    """Estimate whether loose objects or packs have piled up. Every write asks, so this looks at only a sample."""
    objects = os.path.join(layout.git, "objects")
    count = size = 0
    for number in range(0, 256, _SAMPLE_STEP):
        for file_size in _sizes(os.path.join(objects, f"{number:02x}")):
            count += _SAMPLE_STEP
            size += _SAMPLE_STEP * -(-file_size // _BLOCK_BYTES) * _BLOCK_BYTES
        if size > _MAX_LOOSE_BYTES and count >= _MIN_LOOSE_OBJECTS:
            return True
    return len(_sizes(os.path.join(objects, "pack"), ".pack")) > _MAX_PACKS


def _sizes(folder: str, ending: str = "") -> list[int]:
    try:
        return [entry.stat().st_size for entry in list(os.scandir(folder)) if entry.name.endswith(ending)]
    except OSError:  # there is no such folder, or it is being packed this moment
        return []
