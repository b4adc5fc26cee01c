import gc
import json
import os
import shutil
import sys
import time
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from watchdog import events

from mdbrain.chat.life import Chat
from mdbrain.chat.moment import Delivery
from mdbrain.hosts.hook import answer
from mdbrain.recall.block import Entry
from mdbrain.store import watches
from mdbrain.store.cache import refresh
from mdbrain.store.layout import Layout
from mdbrain.store.warm import Warm
from tests.support import write

DAY = 86400


@pytest.fixture
def warm(tmp_path):
    if not watches.is_local(os.path.realpath(tmp_path)):
        pytest.skip("the temporary folder cannot be watched")
    with closing(Warm()) as warm:
        yield warm


@pytest.fixture
def ask(store, project, brain, warm):
    brain.remember("Always deploy with blue pelicans", key="ops/deploy", kind="instruction")

    def ask(chat="", now=None, warm=warm, **fields):
        event = {"hook_event_name": "UserPromptSubmit", "prompt": "hello", "cwd": str(project), "session_id": chat}
        output = answer(Layout(store), event | fields, now or time.time(), warm=warm)
        return json.loads(output)["hookSpecificOutput"]["additionalContext"] if output else ""

    return ask


@pytest.fixture
def scans(ask, monkeypatch):
    """Return whether a prompt scans a scope."""
    areas, scan = [], refresh.scan
    monkeypatch.setattr(refresh, "scan", lambda layout, area: areas.append(area) or scan(layout, area))

    def scans():
        areas.clear()
        ask()
        return any(areas)

    return scans


@pytest.fixture
def settle(scans):
    """Prompt until the files are taken on trust."""

    def settle():
        time.sleep(0.1)
        assert soon(lambda: not scans())

    return settle


@pytest.fixture
def no_events(monkeypatch):
    monkeypatch.setattr(watches._Watch, "on_any_event", lambda *_: None)


def soon(condition):
    end = time.monotonic() + 10
    while not condition():
        if time.monotonic() > end:
            return False
        time.sleep(0.02)
    return True


def test_a_quiet_store_is_not_scanned_and_gives_the_hooks_answer(ask, settle):
    settle()
    assert "blue pelicans" in ask()
    assert ask() == ask(warm=None)


@pytest.mark.parametrize("path", ["global/new.md", "global/ops/new.md", "global/later/deep/new.md"])
def test_a_new_file_is_seen_and_then_its_edit(ask, settle, store, path):
    for text in ("Herons nest here", "Egrets nest here"):
        settle()
        write(store, path, text)
        assert soon(lambda text=text: text in ask())


@pytest.mark.parametrize("chat", ["", "open"])
def test_old_text_is_not_sent_though_no_event_has_arrived(ask, settle, store, no_events, chat):
    ask(chat)
    settle()
    file = store / "global" / "ops" / "deploy.md"
    file.write_bytes(file.read_bytes().replace(b"blue", b"pink"))
    assert "pink pelicans" in ask(chat)
    settle()
    file.unlink()
    told = ask(chat)
    assert "pelicans" not in told
    assert ("no longer true" in told) == bool(chat)


def test_nor_when_another_reader_takes_the_edit_in_during_the_prompt(ask, settle, store, brain, no_events, monkeypatch):
    settle()
    file = store / "global" / "ops" / "deploy.md"
    file.write_bytes(file.read_bytes().replace(b"blue", b"pink"))
    time.sleep(0.1)
    monkeypatch.setattr("mdbrain.recall.context.add_recalled", lambda *_: brain.list())
    assert "pink pelicans" in ask()


def test_old_text_does_not_come_with_a_file(ask, settle, store, project, warm, no_events):
    write(store, "global/ops/web.md", "---\npaths: ['*.ts']\n---\nUse vitest\n")
    settle()
    write(store, "global/ops/web.md", "---\npaths: ['*.ts']\n---\nUse mocha\n")
    chat = Chat(Layout(store), str(project), time.time(), Delivery("hook", stays=True), warm=warm)
    assert "mocha" in chat.tool_used(["a.ts"])


def test_a_changed_setting_holds_at_once(ask, settle, store, no_events):
    settle()
    write(store, "config.toml", "[context]\nprofile_bytes = 0\n")
    assert ask() == ""


def test_time_alone_expires_and_ages_what_stands(ask, settle, brain):
    now = time.time()
    brain.remember("Freeze on herons", pin=True, expires=datetime.fromtimestamp(now + 2 * DAY, UTC).date())
    settle()
    assert "herons" in ask()
    assert "herons" not in ask(now=now + 4 * DAY)
    brain.configure({"context.stale_after_days": 1})
    settle()
    assert "days old" not in ask()
    assert "(1 days old)" in ask(now=now + 1.5 * DAY)


@pytest.mark.parametrize("folder", ["", "global"])
def test_a_folder_that_takes_the_place_of_the_watched_one_is_watched(ask, settle, store, tmp_path, folder):
    settle()
    (store / folder).rename(tmp_path / "old")
    shutil.copytree(tmp_path / "old", store / folder)
    settle()
    write(store, "global/ops/new.md", "Herons nest here")
    assert soon(lambda: "Herons" in ask())


def test_a_linked_scope_is_watched_where_it_lies(ask, settle, store, tmp_path):
    (store / "global").rename(tmp_path / "vault")
    (store / "global").symlink_to(tmp_path / "vault")
    settle()
    write(tmp_path, "vault/ops/new.md", "Herons nest here")
    assert soon(lambda: "Herons" in ask())


def test_lost_events_and_a_dead_observer_lead_to_a_scan(scans, settle, warm, store):
    settle()
    warm._watches._watches[Layout(store).file("global")].dispatch(events.EventsLostEvent(str(store)))
    assert scans()
    settle()
    warm._watches._observer.stop()
    warm._watches._observer.join()
    assert scans()
    settle()


def test_every_prompt_scans_when_the_system_has_no_more_watches(scans, ask, monkeypatch):
    def refuse(*_, **__):
        raise OSError(28, "inotify watch limit reached")

    monkeypatch.setattr(watches.Observer, "schedule", refuse)
    time.sleep(0.1)
    assert "pelicans" in ask()
    assert scans()
    assert scans()


@pytest.mark.parametrize(
    ("folder", "is_local"),
    [("/home/notes", True), ("/mnt/my share/notes", False), ("/mnt", False), ("/mnt/my", True), ("/box", False)],
)
def test_only_local_disks_are_trusted(folder, is_local):
    mounts = b"/dev/a / ext4 rw 0 0\nnas:/x /mnt/my\\040share nfs4 rw 0 0\nrclone /box fuse.rclone rw 0 0\n"
    assert os.name == "nt" or watches.is_mounted_locally(folder, mounts) == is_local


def test_a_purge_leaves_an_idle_process_no_text_and_no_open_file(ask, settle, brain, store):
    def holds_text():
        gc.collect()
        return any(isinstance(item, Entry) and "quetzal" in item.line for item in gc.get_objects())

    brain.remember("Always feed the quetzal", key="bird", pin=True)
    settle()
    assert holds_text()
    brain.purge("global/bird")
    assert soon(lambda: not holds_text())
    if sys.platform == "linux":
        opened = [os.path.realpath(entry.path) for entry in os.scandir("/proc/self/fd")]
        assert not [file for file in opened if file.startswith(str(store)) and "cache" in os.path.basename(file)]
    assert "quetzal" not in ask()


def test_a_cache_that_was_replaced_is_filled_again(ask, settle, store):
    settle()
    for file in (store / ".git" / "mdbrain").glob("cache*"):
        file.write_bytes(b"made by another release")
    assert "pelicans" in ask()


def test_where_lost_events_go_unreported_a_scan_is_trusted_for_a_limited_time(ask, store, settle, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(watches, "_TRUST_S", 15)
    monkeypatch.setattr(watches, "time", SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr(watches._Watch, "on_any_event", lambda *_: None)
    note = write(store, "global/note.md", "---\npaths: nowhere/**\n---\nHerons nest by the lake")
    settle()
    note.write_text("---\npinned: true\n---\nOtters swim in the lake")
    assert "Otters" not in ask()
    now[0] += 15
    assert "Otters" in ask()


@pytest.mark.skipif(os.name != "nt", reason="only Windows reports access times")
def test_reading_a_note_is_no_change_on_windows(tmp_path):
    from watchdog.observers import winapi

    observer = watches.new_observer()
    observer.schedule(None, str(tmp_path))
    (emitter,) = observer.emitters
    assert not emitter.notify_filter & winapi.FILE_NOTIFY_CHANGE_LAST_ACCESS
    assert emitter.notify_filter & winapi.FILE_NOTIFY_CHANGE_LAST_WRITE
