"""`global/` and `workspaces/` as links to folders elsewhere."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from mdbrain.errors import BrainError, StoreError
from mdbrain.store.cache.database import discard_cache
from mdbrain.store.layout import Layout
from mdbrain.store.store import Store
from tests.support import git, keys, problems, write

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Wine makes no symbolic links")
each_scope = pytest.mark.parametrize(("top", "scope"), [("global", "global"), ("workspaces", "workspace")])


@pytest.fixture(params=["same file system", "another file system"])
def drive(request, tmp_path):
    parent = tmp_path if request.param == "same file system" else Path("/dev/shm")
    if not parent.is_dir():
        pytest.skip("needs a second file system")
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        yield Path(folder)


def link(store, top, drive):
    store.mkdir(exist_ok=True)
    (drive / "notes").mkdir()
    (store / top).symlink_to(drive / "notes")
    return drive / "notes"


def contents(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


@each_scope
def test_writes_go_through_the_link_and_purge_leaves_nothing_behind_it(brain, store, drive, top, scope):
    notes = link(store, top, drive)
    brain.remember("The first diagnosis", key="sub/note", scope=scope)
    brain.remember("The second diagnosis", key="sub/note", scope=scope)
    brain.undo()
    assert brain.show("sub/note").text == "The first diagnosis"
    assert b"diagnosis" in contents(notes / ".mdbrain-aside")
    assert problems(brain) == ""
    brain.purge("sub/note")
    assert b"diagnosis" not in contents(notes)
    assert (store / top).is_symlink()
    git(store, "fsck", "--strict", "--no-dangling")


def test_a_late_save_behind_the_link_is_kept_and_the_hidden_folder_goes(brain, store, drive, monkeypatch):
    notes = link(store, "global", drive)
    brain.remember("First", key="note")
    with (notes / "note.md").open("a") as editor:
        brain.remember("Second", key="note")
        editor.write("Typed late\n")
    monkeypatch.setattr("mdbrain.store.write.replace._KEEP_NS", 0)
    assert len(brain.status().conflicts) == 1
    brain.list()
    assert not (notes / ".mdbrain-aside").exists()


@each_scope
def test_a_link_that_leads_nowhere_deletes_nothing_and_is_reported(brain, store, drive, top, scope):
    notes = link(store, top, drive)
    brain.remember("Tea", key="drink", scope=scope)
    head = git(store, "rev-parse", "HEAD")
    notes.rename(drive / "away")
    assert brain.list() == []
    assert brain.status().attention == [top]
    assert f"{top} is a link to {notes}" in problems(brain)
    assert not any("can be written to" in finding.message for finding in brain.doctor())
    for attempt in (lambda: brain.remember("Coffee", scope=scope), lambda: brain.forget("drink"), brain.undo):
        with pytest.raises(BrainError, match="Mount its drive"):
            attempt()
    discard_cache(Layout(store))
    Store(Layout(store), None).settle()
    assert git(store, "rev-parse", "HEAD") == head
    brain.remember("Elsewhere", key="other", scope="global" if scope == "workspace" else "workspace")
    (drive / "away").rename(notes)
    assert sorted(keys(brain.list())) == ["drink", "other"]
    assert (len(brain.history("drink")), problems(brain)) == (1, "")


def test_a_project_stays_disabled_while_its_drive_is_away(brain, store, drive):
    notes = link(store, "workspaces", drive)
    brain.enable_workspace(False)
    shutil.rmtree(notes)
    assert not brain.status().enabled


def test_no_store_is_made_around_a_link_that_leads_nowhere(brain, store, tmp_path):
    store.mkdir()
    (store / "global").symlink_to(tmp_path / "absent")
    with pytest.raises(StoreError, match="Mount its drive"):
        brain.remember("Tea")


def test_a_link_below_the_linked_folder_is_not_followed(brain, store, drive):
    notes = link(store, "global", drive)
    (notes / "sub").symlink_to(write(drive, "private/diary.md", "Private\n").parent)
    with pytest.raises(BrainError, match="link"):
        brain.remember("Tea", key="sub/drink")
    assert brain.list() == []


def test_no_memory_is_used_while_an_opt_out_cannot_be_known(brain, cli, tool, store, drive):
    notes = link(store, "workspaces", drive)
    brain.remember("Never push to main", kind="instruction")
    brain.enable_workspace(False)
    notes.rename(drive / "away")
    discard_cache(Layout(store))
    assert brain.context("push to main").text == ""
    tool("brain_remember", text="The price is 4M", scope="global", fails=True)
    with pytest.raises(BrainError, match="is away"):
        brain.learn("I prefer tabs.")
    assert "drive that is away" in brain.status().off_because
    (drive / "away").rename(notes)
    brain.enable_workspace(True)
    assert "Never push to main" in brain.context().text
