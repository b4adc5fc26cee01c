"""Waits for what happens in the background."""

import os
import time
from contextlib import suppress
from pathlib import Path

PATIENCE_S = 60


def until(condition, what):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.05)


def processes_on(store):
    """Return the arguments, by id, of each process that was given this store as one. Without /proc, none is seen."""
    found = {}
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            arguments = os.fsdecode(file.read_bytes()).split("\0")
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
