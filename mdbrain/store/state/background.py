"""Starts background processes. Whoever starts one never waits for it, and a chore that cannot start fails nothing."""

from __future__ import annotations

import os
import subprocess
import sys
import threading
import time

from mdbrain.store.layout import Layout, remove_file
from mdbrain.store.state.names import CHORE_CLAIMS

# A chore that failed or was killed leaves its claim behind, and is started again only after this long.
_CLAIM_S = 60


def start_detached(layout: Layout, module: str, *arguments: str) -> None:
    """Run a module on a store, in a process that outlives this one and holds none of its pipes."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    process = subprocess.Popen(
        # -P keeps the current folder off the import path.
        [sys.executable, "-P", "-m", module, layout.root, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=layout.root,
        start_new_session=True,
        creationflags=flags,
    )
    # A program that runs for long would otherwise be left with a zombie.
    threading.Thread(target=process.wait, daemon=True).start()


def start_chore(layout: Layout, name: str) -> None:
    """Start one of `chores.py`'s chores, unless it was started a moment ago and has not finished."""
    start_claimed(layout, _claim_file(layout, name), "mdbrain.store.chores", name)


def start_claimed(layout: Layout, claim: str, module: str, *arguments: str) -> None:
    """Start a module unless there is a fresh claim file, which it is for that module to remove."""
    try:
        if os.path.exists(claim) and abs(time.time() - os.path.getmtime(claim)) > _CLAIM_S:
            remove_file(claim)
        os.close(os.open(claim, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        start_detached(layout, module, *arguments)
    except (OSError, RuntimeError):
        pass  # it is claimed already, the store is read-only, or the system has no room for a process or a thread


def release_claim(layout: Layout, name: str) -> None:
    remove_file(_claim_file(layout, name))


def _claim_file(layout: Layout, name: str) -> str:
    return layout.state_file(CHORE_CLAIMS[name])
