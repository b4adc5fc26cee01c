"""The job that learns the queued turns: one process at a time, and each turn once."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from mdbrain.errors import InputError, StoreError
from mdbrain.settings import model_route
from mdbrain.store.chats.turns import NOT_LEARNED, Turn, next_turn, queue_length, report_failure
from mdbrain.store.disk import read_file, remove_file, replace_file, safe_name
from mdbrain.store.layout import Layout
from mdbrain.store.state.faults import cause_of
from mdbrain.store.state.names import LEARNED_TURNS, WORKER_LOCK
from mdbrain.store.store import Store

if TYPE_CHECKING:
    from mdbrain.model import HostModel

_DONE_KEPT = 1000
# Longer than a model may be given to answer.
_STANDBY_WAIT_S = 150


def stand_by(layout: Layout) -> None:
    """Wait while a host's own process learns, so as to take over if the host ends it."""
    with suppress(Timeout), FileLock(layout.state_file(WORKER_LOCK), timeout=_STANDBY_WAIT_S):
        pass


def drain(
    store: Store,
    *,
    host_for: Callable[[Turn], HostModel | None] = lambda _: None,
    on_start: Callable[[], None] = lambda: None,
) -> None:
    """Learn every queued turn, unless another worker is doing so."""
    lock = FileLock(store.layout.state_file(WORKER_LOCK), timeout=0)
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


def _spends_quota(store: Store) -> bool:
    """An agent is asked only at the person's command. In a chat, its own model is nudged to save anyway."""
    return store.inspect(lambda view: model_route(view.settings)) == "agent"


def _learn_once(store: Store, turn: Turn, host: HostModel | None) -> None:
    from mdbrain.learning.learner import learn
    from mdbrain.operations.notices import announce_lesson

    done_file = store.layout.state_file(LEARNED_TURNS)
    done = (read_file(done_file) or b"").split()
    name = safe_name(turn.id).encode()
    try:
        if name not in done:
            # Noted before the call, so that a crash cannot lead to a second one.
            may_ask, turn.asked = not (turn.asked or _spends_quota(store)), True
            turn.save()
            with suppress(InputError):  # learning has been turned off since the turn was queued
                there = replace(store, directory=turn.directory or None, is_unattended=turn.unattended)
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
