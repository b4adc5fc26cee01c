"""Waits for what happens in the background."""

import os
import time
from contextlib import suppress
from pathlib import Path

PATIENCE_S = 60
# Under Wine a look takes so long that frequent ones would starve what is waited for.
_PAUSE_S = 0.3 if os.name == "nt" else 0.05
# Under Wine, the drive Z: is the Linux machine, which lists Windows programs too.
PROCESSES = Path("Z:/proc" if os.name == "nt" else "/proc")


def until(condition, what):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(_PAUSE_S)


def processes_on(store):
    """Return the arguments, by id, of each process that was given this store as one. Without /proc, none is seen."""
    found = {}
    for file in (folder / "cmdline" for folder in PROCESSES.glob("[0-9]*")):
        with suppress(OSError):
            arguments = file.read_bytes().decode("utf-8", "replace").split("\0")
            if str(store) in arguments:
                found[int(file.parent.name)] = arguments
    return found


def wait_for_workers(store):
    until(lambda: not processes_on(store), "the workers to exit")


def learned(brain, store):
    """Return the text of every memory, once the queue is drained and its workers have gone."""
    wait_for_workers(store)
    until(lambda: not brain.status().learning.queued, "the queue to drain")
    return sorted(memory.text for memory in brain.list())
