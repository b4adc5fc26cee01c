"""A background job is one row of the table, and what it has to tell waits in the one queue of notices."""

import time

import pytest

from mdbrain.jobs import runner, table
from mdbrain.store.layout import Layout
from mdbrain.store.state import background, notices
from mdbrain.store.store import Store
from tests.support import problems


@pytest.fixture
def layout(brain, store):
    brain.remember("Tea at four.")
    return Layout(store)


def test_a_new_row_is_started_and_run_when_due_whatever_fails_before_it(brain, layout, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    ran = []
    jobs = (
        table.Job("failing", lambda *_: True, fail),
        table.Job("resting", lambda *_: False, lambda *_: ran.append("resting")),
        table.Job("new", lambda *_: True, lambda _, moment: ran.append(moment)),
    )
    monkeypatch.setattr(table, "JOBS", jobs)
    monkeypatch.setattr(runner, "_DELETION_S", 0)
    monkeypatch.setattr(background, "start_runner", lambda layout, *arguments: runner.main(layout.root, *arguments))
    monkeypatch.setattr(runner, "run_job", lambda *_, **__: None)
    for moment in (table.START, table.TURN):
        Store(layout).inspect(lambda view, moment=moment: table.start_due_jobs(view, moment))
    assert ran == [table.TURN]
    assert "No space left" in problems(brain)


def test_a_lasting_notice_waits_for_a_person_until_it_is_withdrawn(layout, monkeypatch):
    for topic in ("merged", "mended", ""):
        notices.add_notice(layout, f"About {topic}", lasts_as=topic)
    assert notices.take_notices(layout, since=1) == "mdbrain: About"
    notices.withdraw_notices(layout, "mended")
    next_week = time.time_ns() + 7 * 86400 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: next_week)
    count, *lines = notices.take_notices(layout).splitlines()
    assert "1 earlier notice" in count and lines == ["mdbrain: About merged"]
