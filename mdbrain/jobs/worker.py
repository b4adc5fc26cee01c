"""The background worker: one for a store, which drains the learning queue, does any upkeep that is due, and exits.

Usage: python -m mdbrain.jobs.worker DATA_DIR TRIGGER [standby]
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from mdbrain.errors import InputError, StoreError
from mdbrain.store.cache.vectors import is_embedding_due
from mdbrain.store.chats.turns import NOT_LEARNED, Turn, next_turn, queue_length, report_failure
from mdbrain.store.chores import run_chore
from mdbrain.store.layout import Layout, read_file, remove_file, replace_file, safe_name
from mdbrain.store.state.background import start_detached
from mdbrain.store.state.faults import cause_of, record_fault
from mdbrain.store.state.names import LEARNED_TURNS, WORKER_LOCK
from mdbrain.store.store import BusyError, Store

if TYPE_CHECKING:
    from mdbrain.model import HostModel

_DONE_KEPT = 1000
# Longer than a model may be given to answer.
_STANDBY_WAIT_S = 150
_INDEXING_WAIT_S = 120


def start_worker(layout: Layout, trigger: str = "turn", *, standby: bool = False) -> None:
    """Start a worker that outlives the host and holds none of its pipes. On `standby` it waits for its turn."""
    start_detached(layout, "mdbrain.jobs.worker", trigger, *(["standby"] if standby else []))


def drain(
    store: Store,
    *,
    wait_s: float = 0,
    host_for: Callable[[Turn], HostModel | None] = lambda _: None,
    on_start: Callable[[], None] = lambda: None,
) -> None:
    """Learn every queued turn, unless another worker is doing so."""
    from filelock import FileLock, Timeout

    lock = FileLock(store.layout.state_file(WORKER_LOCK), timeout=wait_s)
    try:
        # A turn queued just as the lock is released started a worker that found it taken, so look once more.
        while queue_length(store.layout):
            with lock:
                on_start()
                while turn := next_turn(store.layout):
                    _learn_once(store, turn, host_for(turn))
    except Timeout:
        pass
    except Exception as error:  # noqa: BLE001 (the turn stays queued for the next worker)
        report_failure(store.layout, store.clock(), "Learning is held up, and will be tried again", cause_of(error))


def _learn_once(store: Store, turn: Turn, host: HostModel | None) -> None:
    from mdbrain.learning.learner import learn
    from mdbrain.operations.notices import announce_lesson

    done_file = store.layout.state_file(LEARNED_TURNS)
    done = (read_file(done_file) or b"").split()
    name = safe_name(turn.id).encode()
    try:
        if name not in done:
            # Noted before the call, so that a crash cannot lead to a second one.
            may_ask, turn.asked = not turn.asked, True
            turn.save()
            with suppress(InputError):  # learning has been turned off since the turn was queued
                there = replace(store, directory=turn.directory, is_unattended=turn.unattended)
                outcome = learn(
                    there,
                    turn.text,
                    turn_id=turn.id,
                    saved=turn.saved,
                    may_ask=may_ask,
                    host=host,
                    is_wanted=lambda: os.path.exists(turn.file),
                )
                for lesson in outcome.lessons:
                    if lesson.commit:
                        announce_lesson(there, lesson)
            replace_file(done_file, b"\n".join([*done, name][-_DONE_KEPT:]))
    except (StoreError, OSError):
        raise
    except Exception as error:  # noqa: BLE001 (this turn would only fail again, and must not hold up the others)
        report_failure(store.layout, store.clock(), NOT_LEARNED, cause_of(error))
    remove_file(turn.file)


def do_upkeep(store: Store, trigger: str) -> None:
    """Consolidate, embed and pack, each if it is due. No one is waiting, so a failure can only leave a record."""
    from mdbrain.consolidation.applying import run_if_due
    from mdbrain.operations.upkeep import embed

    chores: dict[str, Callable[[], object]] = {
        "consolidation": lambda: run_if_due(store, trigger),
        "embedding": lambda: embed(store) if store.inspect(is_embedding_due) else None,
        "packing": lambda: run_chore(store.layout, "packing"),
    }
    for name, chore in chores.items():
        try:
            chore()
        except BusyError:
            continue
        except Exception as error:  # noqa: BLE001 (see above)
            record_fault(store.layout, store.clock(), name, cause_of(error))


if __name__ == "__main__":
    # Learning would otherwise fill a cold cache in one long transaction, of which prompts see nothing until it ends.
    run_chore(Layout(sys.argv[1]), "indexing", wait_s=_INDEXING_WAIT_S)
    drain(Store(Layout(sys.argv[1])), wait_s=_STANDBY_WAIT_S if sys.argv[3:] else 0)
    do_upkeep(Store(Layout(sys.argv[1])), sys.argv[2])
