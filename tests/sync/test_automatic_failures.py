"""When an automatic sync tries again, and what it tells, by a clock that the test moves."""

import io
import json
import socket
from dataclasses import replace

import pytest

from mdbrain.hosts.bridge import serve
from mdbrain.store.layout import Layout
from mdbrain.store.state.auto_sync import may_sync_now, remind_of_failure
from mdbrain.store.state.notices import take_notices
from mdbrain.store.store import Store
from mdbrain.sync.automatic import Attempt
from tests.support import git, problems, write

NOW, DAY = 2_000_000_000, 86400


@pytest.fixture(autouse=True)
def started(pair, brain, monkeypatch):
    """The syncs that would have been started."""
    jobs = []
    monkeypatch.setattr("mdbrain.store.state.background.start_job", lambda _, name: jobs.append(name))
    brain.configure({"sync.auto": True})
    return lambda: jobs.count("sync")


@pytest.fixture
def attempt(store):
    """Sync at a time, and return what the user is told of it."""

    def run(now):
        layout = Layout(store)
        Attempt(replace(Store(layout), clock=lambda: now)).run()
        remind_of_failure(layout, now)
        return take_notices(layout)

    return run


@pytest.fixture
def offline(store):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        git(store, "remote", "set-url", "origin", f"http://me:dummy@127.0.0.1:{closed.getsockname()[1]}/remote")
        yield


def test_the_wait_doubles_with_each_failure_and_retries_end(store, attempt, offline, started):
    now = NOW
    for gap in (60, 120, 240, 480, 900, 900):
        assert attempt(now) == ""
        now += gap
        assert not may_sync_now(Layout(store), now - 1) and may_sync_now(Layout(store), now)
    assert started() == 4


def test_syncs_are_half_a_minute_apart_and_start_no_other(store, pair, attempt, started):
    pair[1].remember("Tea at four.")
    pair[1].sync()
    write(store, "global/coffee.md", "Coffee at ten.\n")
    assert attempt(NOW) == ""
    assert [may_sync_now(Layout(store), NOW + later) for later in (29, 30, -5)] == [False, True, True]
    assert started() == 0


def test_a_day_offline_is_told_once(brain, attempt, offline):
    told = [attempt(NOW + later) for later in (0, DAY - 1, DAY + 1, 2 * DAY)]
    assert ["keeps failing" in line for line in told] == [False, False, True, False]
    assert "Sync has failed since" in problems(brain)
    assert "dummy" not in told[2] + problems(brain)


def test_a_failure_that_lasts_is_told_again_each_week(attempt, offline):
    told = [attempt(NOW + days * DAY) for days in (0, 2, 8, 10, 11, 18)]
    assert ["still failing" in line for line in told] == [False, False, False, True, False, True]


def test_a_broken_remote_is_told_at_the_third_try(remote, attempt):
    (remote / "objects").rename(remote / "lost")
    assert ["keeps failing" in attempt(NOW + step * 1000) for step in range(4)] == [False, False, True, False]


def test_a_store_with_no_remote_says_so(brain, store, attempt):
    git(store, "remote", "remove", "origin")
    assert "no remote" in problems(brain)
    assert "no remote" in attempt(NOW) and attempt(NOW + DAY) == ""


@pytest.mark.parametrize("content", ["", "[]", '{"failures": "many", "tried_at": null}'])
def test_a_damaged_record_stops_nothing(brain, store, attempt, content):
    write(store, ".git/mdbrain/auto-sync/record.json", content)
    assert may_sync_now(Layout(store), NOW) and attempt(NOW) == ""
    assert brain.status().auto_sync.last_success.timestamp() == NOW


def test_a_host_that_asks_at_every_step_syncs_once_for_a_chat(store, project, started):
    request = {"id": 1, "method": "standing", "params": {"session": "chat", "cwd": str(project)}}
    serve(Layout(store), None, io.BytesIO(f"{json.dumps(request)}\n".encode() * 4), io.BytesIO())
    assert started() == 1
