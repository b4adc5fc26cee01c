"""Runs background jobs. No one is waiting, so a failure only leaves a record, and a store that has gone stays gone.

Usage: python -m mdbrain.jobs.runner DATA_DIR JOB
       python -m mdbrain.jobs.runner DATA_DIR MOMENT [standby]
"""

import os
import sys
import time

from filelock import FileLock, Timeout

from mdbrain.jobs import table
from mdbrain.jobs.learning import stand_by
from mdbrain.store.cache.database import despite_damage
from mdbrain.store.disk import remove_file
from mdbrain.store.layout import Layout
from mdbrain.store.state.background import claim_file
from mdbrain.store.state.faults import cause_of, record_fault
from mdbrain.store.state.names import LOCK_ENDING
from mdbrain.store.store import BusyError, Store
from mdbrain.store.view import View

_DELETION_S = 1.0
_INDEXING_WAIT_S = 120


def run_job(layout: Layout, name: str, *, wait_s: float = 0) -> None:
    """Run one job, due or not, unless another process is at it."""
    _run(Store(layout), next(job for job in table.JOBS if job.name == name), "", wait_s)


def run_due_jobs(store: Store, moment: str) -> None:
    for job in table.JOBS:
        if moment in job.at and not job.runs_apart:
            _run(store, job, moment, 0)


def _run(store: Store, job: table.Job, moment: str, wait_s: float) -> None:
    layout = store.layout

    def is_due() -> object:
        with View(layout, store.directory, store.clock()) as view:
            return job.is_due(view, moment)

    try:
        if not os.path.isdir(layout.state) or (moment and not despite_damage(layout, is_due)):
            return
        if job.locks_itself:
            job.run(store, moment)
            return
        with FileLock(layout.state_file(job.name + LOCK_ENDING), timeout=wait_s):
            if job.run(store, moment) is not False:
                remove_file(claim_file(layout, job.name))
    except (Timeout, BusyError):
        pass
    except Exception as error:  # noqa: BLE001 (one job's failure must not hold up the others)
        # A store that is being deleted makes a job fail before all of it has gone. A record would bring it back.
        time.sleep(_DELETION_S)
        if os.path.isdir(layout.state):
            record_fault(layout, store.clock(), job.name, cause_of(error))


def main(data_dir: str, job_or_moment: str, *options: str) -> None:
    layout = Layout(data_dir)
    if any(job.name == job_or_moment for job in table.JOBS):
        run_job(layout, job_or_moment)
        return
    # Another job would fill a cold cache in one long transaction, of which prompts see nothing until it ends.
    run_job(layout, "indexing", wait_s=_INDEXING_WAIT_S)
    if table.STANDBY in options and os.path.isdir(layout.state):
        stand_by(layout)
    run_due_jobs(Store(layout), job_or_moment)


if __name__ == "__main__":
    main(*sys.argv[1:])
