"""Every background job, and the moments at which those that are due are started. A new job is one row of `JOBS`.

The hook reads this table, so each function here imports what it needs only when it is called.
"""

from __future__ import annotations

import os

from mdbrain.store.chats.turns import queue_length
from mdbrain.store.state import background
from mdbrain.store.state.names import FOLLOWED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from mdbrain.store.layout import Layout
    from mdbrain.store.store import Store
    from mdbrain.store.view import View

# The moments: a chat starts, ends a turn or is compacted, or `mdbrain watch` has nothing to do.
START, TURN, COMPACTION, IDLE = "start", "turn", "compaction", "idle"
STANDBY = "standby"


class Job:
    """Work that no one waits for. It is run at one of its moments if it `is_due`, and whenever it is started by name.

    `run` may return False to say that it could not finish, which puts off its next start by name. The runner keeps it
    to one process at a time, unless it `locks_itself`. One that `runs_apart` shares its process with no other.
    """

    def __init__(
        self,
        name: str,
        is_due: Callable[[View, str], object],
        run: Callable[[Store, str], object],
        *,
        at: tuple[str, ...] = (TURN, COMPACTION, IDLE),
        locks_itself: bool = False,
        runs_apart: bool = False,
    ) -> None:
        self.name = name
        self.is_due = is_due
        self.run = run
        self.at = at
        self.locks_itself = locks_itself
        self.runs_apart = runs_apart


def _index(store: Store, _: str) -> None:
    from mdbrain.store.cache.backlog import read_the_rest
    from mdbrain.store.cache.database import despite_damage

    despite_damage(store.layout, lambda: read_the_rest(store.layout))


def _learn(store: Store, _: str) -> None:
    from mdbrain.jobs.learning import drain

    drain(store)


def _has_source_changed(view: View, _: str) -> bool:
    if not os.path.isdir(view.layout.state_file(FOLLOWED)):
        return False
    from mdbrain.store.state.followed import followed_sources

    return any(followed.has_changed for followed in followed_sources(view.layout))


def _follow(store: Store, _: str) -> None:
    from mdbrain.transfer.refreshing import refresh_sources

    refresh_sources(store)


def _consolidate(store: Store, moment: str) -> None:
    from mdbrain.consolidation.applying import run_if_due

    run_if_due(store, moment)


def _is_embedding_due(view: View, _: str) -> bool:
    from mdbrain.store.cache.vectors import is_embedding_due

    return is_embedding_due(view)


def _embed(store: Store, _: str) -> None:
    from mdbrain.operations.upkeep import embed

    embed(store)


def _pack(store: Store, _: str) -> bool:
    from mdbrain.jobs.packing import pack

    return pack(store.layout)


def _is_sync_due(view: View, moment: str) -> bool:
    """At a chat's start there may be something to receive. Later, only something to send is a reason."""
    if not view.settings.flag("sync.auto") or view.is_disabled:
        return False
    from mdbrain.store.state.auto_sync import load_record

    record = load_record(view.layout)
    has_reason = moment == START or record.head != view.layout.head() or view.catalog.outside_changes()
    return bool(has_reason) and not record.is_paused


def _sync(store: Store, _: str) -> None:
    from mdbrain.jobs.sync import sync_and_exit

    sync_and_exit(store.layout)


def _is_reminder_due(view: View, _: str) -> bool:
    if not view.settings.flag("sync.auto"):
        return False
    from mdbrain.store.state.auto_sync import is_reminder_due

    return is_reminder_due(view.layout, view.now)


def _remind(store: Store, _: str) -> None:
    from mdbrain.store.state.auto_sync import remind_of_failure

    remind_of_failure(store.layout, store.clock())


# Those that share a process run in this order. Indexing has no moment: a prompt that runs out of time starts it.
JOBS = (
    Job("indexing", lambda *_: False, _index, at=()),
    Job("learning", lambda view, _: queue_length(view.layout), _learn, at=(TURN, COMPACTION), locks_itself=True),
    Job("following", _has_source_changed, _follow, at=(START, TURN, IDLE)),
    Job("consolidation", lambda view, _: not background.why_not_due(view), _consolidate),
    Job("embedding", _is_embedding_due, _embed),
    Job("packing", lambda view, _: background.is_packing_due(view.layout), _pack),
    Job("sync", _is_sync_due, _sync, at=(START, TURN), locks_itself=True, runs_apart=True),
    Job("sync-reminder", _is_reminder_due, _remind, at=(START, TURN)),
)


def start_due_jobs(view: View, moment: str) -> None:
    """Start a process for each job that is due and runs apart, and one for all the others. Nothing waits for them."""
    jobs = [job for job in JOBS if moment in job.at]
    for job in jobs:
        if job.runs_apart and job.is_due(view, moment):
            background.start_job(view.layout, job.name)
    if any(job.is_due(view, moment) for job in jobs if not job.runs_apart):
        start_worker(view.layout, moment)


def start_worker(layout: Layout, moment: str = TURN, *, standby: bool = False) -> None:
    """Start the process that runs a moment's jobs. On `standby` it first lets a host's own process learn."""
    background.start_runner(layout, moment, *([STANDBY] if standby else []))
