"""History packs itself in the background, and no write, reader or deleted store suffers for it."""

import os
import shutil
import subprocess
import threading
import time
from contextlib import closing

import pytest

from mdbrain.jobs import packing, runner, table
from mdbrain.jobs.runner import run_due_jobs, run_job
from mdbrain.store.git import packs
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import Layout
from mdbrain.store.state import background
from mdbrain.store.state.names import EXCHANGE_LOCK
from mdbrain.store.store import Store
from tests.e2e.rig.waiting import wait_for_workers
from tests.support import assert_clean, git, not_on_windows, problems


@pytest.fixture
def started(monkeypatch):
    """Make any loose object reason enough to pack, and collect the processes that would have been started."""
    calls = []
    monkeypatch.setattr(background, "start_runner", lambda layout, *arguments: calls.append(arguments))
    for name, value in {"_SAMPLE_STEP": 1, "_MAX_LOOSE_BYTES": 0, "_MIN_LOOSE_OBJECTS": 1}.items():
        monkeypatch.setattr(background, name, value)
    return calls


def loose(store):
    return list(store.glob(".git/objects/??/*"))


def test_a_small_history_is_left_alone(brain, store):
    brain.remember("tea")
    assert not background.is_packing_due(Layout(store))


def test_a_write_starts_a_process_that_packs_without_the_git_program(brain, store, monkeypatch):
    brain.remember("tea", key="drink")
    with closing(Git(Layout(store))) as repository:
        for number in range(6):
            files = {f"global/{number}-{file}.md": b"%d %d" % (number, file) for file in range(60)}
            files = {
                path: data + b" ".join(b"%d" % hash((number, word)) for word in range(1500))
                for path, data in files.items()
            }
            repository.write_commit([], files, "user", "import", (0, 0))
    before = git(store, "cat-file", "--batch-all-objects", "--batch-check").splitlines()
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        brain.update("drink", "coffee")
    wait_for_workers(store)
    assert loose(store) == []
    assert set(before) < set(git(store, "cat-file", "--batch-all-objects", "--batch-check").splitlines())
    assert_clean(store)
    brain.undo()
    assert (brain.show("drink").text, problems(brain)) == ("tea", "")


def test_many_writes_start_one_process_until_it_has_finished(brain, store, started):
    for drink in ("tea", "coffee", "milk"):
        brain.remember(drink)
    assert started == [("packing",)]
    run_job(Layout(store), "packing")
    brain.remember("water")
    assert len(started) == 2


def test_a_failure_shows_in_doctor_and_is_tried_again_only_later(brain, store, started, monkeypatch):
    def fail(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(packs, "repack", fail)
    monkeypatch.setattr(runner, "_DELETION_S", 0)
    brain.remember("tea")
    run_job(Layout(store), "packing")
    brain.remember("coffee")
    assert "No space left" in problems(brain)
    assert len(started) == 1
    os.utime(store / ".git/mdbrain/packing.started", (0, 0))
    brain.remember("milk")
    assert len(started) == 2


def test_a_write_succeeds_when_no_process_can_be_started(brain, monkeypatch):
    def refuse(*_, **__):
        raise BlockingIOError

    monkeypatch.setattr(background, "_MAX_PACKS", -1)
    monkeypatch.setattr(subprocess, "Popen", refuse)
    brain.remember("tea", key="drink")
    assert brain.show("drink").text == "tea"


@pytest.mark.parametrize("lock", [EXCHANGE_LOCK, "packing.lock"])
def test_nothing_is_packed_during_a_sync_or_other_packing(brain, store, started, monkeypatch, lock):
    brain.remember("tea")
    before = loose(store)
    monkeypatch.setattr(packing, "_LOCK_WAIT_S", 0.05)
    with Store(Layout(store)).locked(name=lock):
        run_job(Layout(store), "packing")
    assert loose(store) == before != []


def test_a_write_goes_on_during_packing_and_a_sync_waits_for_it(brain, store, started, monkeypatch, tmp_path):
    brain.configure({"store.lock_timeout_ms": 0})
    brain.remember("tea")
    is_packing, is_waiting = threading.Event(), threading.Event()
    sleep = time.sleep
    monkeypatch.setattr(packs, "repack", lambda *_: (is_packing.set(), is_waiting.wait(60)))
    packer = threading.Thread(target=run_job, args=(Layout(store), "packing"))
    packer.start()
    is_packing.wait(60)
    brain.remember("coffee", key="drink")
    monkeypatch.setattr(time, "sleep", lambda seconds: (is_waiting.set(), sleep(seconds)))
    assert brain.sync(tmp_path / "remote").pushed
    packer.join()
    assert brain.show("drink").text == "coffee"


@not_on_windows("Windows deletes no file that is open")
def test_a_store_deleted_while_packing_waits_stays_deleted(brain, store, started, monkeypatch):
    brain.remember("tea")
    monkeypatch.setattr(time, "sleep", lambda _: shutil.rmtree(store))
    with Store(Layout(store)).locked(name=EXCHANGE_LOCK):
        run_job(Layout(store), "packing")
    assert not store.exists()


def test_a_reader_with_the_repository_open_carries_on(brain, store, started):
    layout = Layout(store)
    brain.remember("tea")
    run_job(layout, "packing")
    brain.remember("coffee")
    with closing(Git(layout)) as early, closing(Git(layout)) as idle:
        history = early.walk(layout.head())
        assert idle.repo.object_store.packs  # listed, and not yet opened
        run_job(layout, "packing")
        assert early.walk(layout.head()) == idle.walk(layout.head()) == history


def test_a_reader_finds_an_object_that_is_packed_while_it_looks(brain, store, started, monkeypatch):
    layout = Layout(store)
    brain.remember("tea")
    with closing(Git(layout)) as reader:
        objects = reader.repo.object_store
        read_loose = objects._get_loose_object
        monkeypatch.setattr(objects, "_get_loose_object", lambda name: run_job(layout, "packing") or read_loose(name))
        assert reader.revision(layout.head()).action == "remember"
    assert loose(store) == []


def test_the_workers_upkeep_packs(brain, store, started):
    brain.remember("tea")
    Store(Layout(store)).inspect(lambda view: table.start_due_jobs(view, "turn"))
    assert started[-1] == ("turn",)
    run_due_jobs(Store(Layout(store)), "turn")
    assert loose(store) == []


@pytest.mark.parametrize("has_git", [True, False])
def test_gc_packs_with_or_without_the_git_program(brain, store, monkeypatch, has_git):
    for number in range(10):
        brain.remember(f"Note number {number}")
    with monkeypatch.context() as patch:
        if not has_git:
            patch.setenv("PATH", "")
        brain.gc()
    assert loose(store) == []
    assert_clean(store)
