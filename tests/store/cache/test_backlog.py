"""A prompt reads only as many files as it has time for, says how many are left, and never serves outdated text."""

import json
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from mdbrain import StoreError
from mdbrain.jobs.runner import run_job
from mdbrain.recall.context import compose
from mdbrain.store.cache import backlog, database
from mdbrain.store.cache.refresh import Deadline
from mdbrain.store.chats.sent import Sent
from mdbrain.store.layout import Layout
from mdbrain.store.state import background
from mdbrain.store.view import look
from tests.e2e.rig.waiting import wait_for_workers
from tests.support import hook, not_on_windows, problems, run, write

CACHE = ".git/mdbrain/cache.sqlite"
NOTES = 30


@pytest.fixture
def started(monkeypatch):
    """The background processes that would have been started."""
    calls = []
    monkeypatch.setattr(background, "start_runner", lambda layout, *arguments: calls.append(arguments))
    return calls


@pytest.fixture
def prompt(store, monkeypatch, started):
    """Compose a block with no time but for about `files` small files."""

    def ask(text="hello", *, files=5, seconds=0, sent=None):
        monkeypatch.setattr(backlog, "_ALWAYS_READ_BYTES", files * (backlog._OVERHEAD_BYTES + 90))
        layout = Layout(store)
        layout.prepare_to_read()
        deadline = Deadline(seconds, clock=lambda: 0)
        return look(layout, None, time.time(), lambda view: compose(view, text, sent=sent).text(), deadline)

    return ask


def write_notes(store, word="apple"):
    for number in range(NOTES):
        write(store, f"global/n{number:02}.md", f"The {word} tree {number:02} stands in the orchard")
    time.sleep(0.05)  # until the files' times can be trusted


def unread(block):
    _, found, rest = block.partition("Notes not read yet, and so left out here: ")
    return int(rest.partition(".")[0]) if found else 0


def test_pinned_notes_and_rules_are_read_first_and_the_rest_are_counted(store, prompt):
    write(store, "global/x.md", "\ufeff---\r\nPinned: Yes\r\n---\r\nThe office is in Oslo, on the second floor")
    write(store, "global/y.md", "---\nkind: instruction\n---\nNever push on a Friday, whatever the reason may be")
    write_notes(store)
    block = prompt(files=2)
    assert "Oslo" in block
    assert "Friday" in block
    assert unread(block) == NOTES


def test_all_rules_are_read_however_late_it_is(store, prompt):
    for number in range(NOTES):
        write(store, f"global/r{number}.md", f"---\nkind: instruction\n---\nKeep gate {number} shut")
    write_notes(store)
    block = prompt(files=1)
    assert (block.count("Keep gate"), unread(block)) == (NOTES, NOTES)


def test_each_prompt_keeps_what_it_read_and_one_process_is_started_for_the_rest(store, prompt, started):
    write_notes(store)
    assert [unread(prompt()) for _ in range(7)] == [25, 20, 15, 10, 5, 0, 0]
    assert started == [("indexing",)]


def test_a_file_too_long_for_the_time_left_does_not_hold_up_the_others(store, prompt):
    write(store, "global/long.md", "---\npinned: true\n---\n" + "word " * 100_000)
    write_notes(store)
    assert unread(prompt(seconds=0.5)) == 1


def test_an_unread_file_is_neither_served_in_its_old_words_nor_withdrawn(store, prompt):
    write_notes(store)
    sent = Sent()
    assert "apple" in prompt(files=99, sent=sent)
    write_notes(store, "cherry")
    for block in (prompt("apple tree", files=0, sent=sent), prompt("apple tree", files=0)):
        assert unread(block) == NOTES
        assert "global/" not in block
    block = prompt(files=99, sent=sent)
    assert "since changed to" in block
    assert "no longer true" not in block


def test_a_lost_cache_withdraws_only_the_note_that_was_deleted(store, prompt):
    write_notes(store)
    sent = Sent()
    prompt(files=99, sent=sent)
    deleted = next(iter(sent.items))
    (store / deleted).unlink()
    (store / CACHE).unlink()
    assert f"no longer true\n- [{deleted.removesuffix('.md')}]\nNotes not read" in prompt(files=0, sent=sent)


def test_deleted_notes_are_not_served_before_there_is_time_to_drop_them(store, prompt):
    write_notes(store)
    prompt(files=99)
    shutil.rmtree(store / "global")
    (store / "global").mkdir()
    assert prompt("apple tree", files=0) == ""


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_cold_cache_that_a_writer_holds_still_gives_the_rules(store, prompt, lock):
    write_notes(store)
    prompt(files=0)
    write(store, "global/rule.md", "---\nkind: instruction\n---\nNever push on a Friday")
    with closing(sqlite3.connect(store / CACHE, isolation_level=None)) as writer:
        writer.execute(f"BEGIN {lock}")
        block = prompt(files=1)
    assert ("Friday" in block, unread(block)) == (True, NOTES)


def test_a_big_cache_that_a_writer_holds_is_used_in_place_without_what_is_outdated(store, prompt, monkeypatch):
    write(store, "global/lint.md", "Lint with ruff")
    write(store, "global/touched.md", "Deploy with care")
    prompt()
    write(store, "global/lint.md", "Lint with flake8")
    (store / "global/touched.md").touch()
    monkeypatch.setattr(database, "_BUSY_COPY_BYTES", 0)
    monkeypatch.delattr(database.Cache, "copy_to_memory")
    with closing(sqlite3.connect(store / CACHE, isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        block = prompt("how do we lint?", seconds=1)
    assert ("ruff" in block, "Deploy with care" in block, unread(block)) == (False, True, 1)


def test_a_read_only_cache_still_gives_hand_edits(store, prompt, monkeypatch):
    write_notes(store)
    prompt()
    write(store, "global/rule.md", "---\nkind: instruction\n---\nNever push on a Friday")
    connect = sqlite3.connect

    def read_only(file, **options):  # permissions would not stop root
        return connect(file if file == ":memory:" else f"{(store / CACHE).as_uri()}?mode=ro", uri=True, **options)

    monkeypatch.setattr("mdbrain.store.cache.database.sqlite3.connect", read_only)
    block = prompt(files=1)
    assert ("Friday" in block, unread(block)) == (True, NOTES - 5)


def test_prompts_see_the_background_work_after_each_of_its_transactions(store, prompt, monkeypatch):
    write(store, "workspaces/other/a.md", "---\npinned: true\n---\nNo chat is waiting for this")
    write_notes(store)
    prompt(files=0)
    seen = []
    monkeypatch.setattr(backlog, "_TRANSACTION_S", 0)
    monkeypatch.setattr(time, "sleep", lambda _: seen.append(unread(prompt(files=0))))
    run_job(Layout(store), "indexing")
    assert seen[:NOTES] == list(reversed(range(NOTES)))


def test_a_command_reads_everything_that_a_prompt_left(brain, store, prompt):
    write_notes(store)
    prompt()
    assert len(brain.list()) == NOTES


@not_on_windows("Windows deletes no file that is open")
def test_a_chore_does_not_bring_back_a_store_that_is_deleted_under_it(store, prompt, monkeypatch):
    write_notes(store)
    prompt(files=0)
    monkeypatch.setattr(backlog, "_TRANSACTION_S", 0)
    monkeypatch.setattr(time, "sleep", lambda _: shutil.rmtree(store, ignore_errors=True))
    for _ in range(2):
        run_job(Layout(store), "indexing")
        assert not store.exists()


@pytest.mark.parametrize("first", ["chore", "prompt", "command", "reindex"])
def test_an_opt_out_holds_while_its_drive_is_away_whoever_looks_first(brain, cli, store, project, tmp_path, first):
    def is_disabled():
        return look(Layout(store), str(project), time.time(), lambda view: view.is_disabled)

    cli("workspace", "disable")
    drive = (store / "workspaces").rename(tmp_path / "drive")
    (store / "workspaces").symlink_to(drive, target_is_directory=True)
    assert is_disabled()
    drive.rename(tmp_path / "unplugged")
    if first == "chore":
        run_job(Layout(store), "indexing")
    if first == "command":
        cli("list")
    if first == "reindex":
        with pytest.raises(StoreError, match="Mount its drive"):
            brain.reindex()
    assert is_disabled()


def bridge(text):
    request = {"id": 1, "method": "recalled", "params": {"prompt": text}}
    return json.loads(run("mdbrain", "bridge", stdin=json.dumps(request).encode()).stdout)["result"]


@pytest.mark.parametrize("ask", [hook, bridge])
def test_what_a_host_has_no_time_for_is_read_in_the_background(brain, store, ask):
    brain.configure({"context.profile_bytes": 0})
    write(store, "global/lint.md", "Lint with ruff\n\n" + "-- " * 140_000)
    assert unread(ask("how do we lint?")) == 1
    wait_for_workers(store)
    block = ask("lint with ruff")
    assert ("ruff" in block, unread(block), problems(brain)) == (True, 0, "")
