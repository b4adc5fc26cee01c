"""What goes missing on one machine, and what of that reaches the other."""

import shutil

import pytest

from mdbrain import Brain, ConflictError
from mdbrain.store.layout import Layout
from mdbrain.store.state.auto_sync import load_record
from mdbrain.store.store import Store
from mdbrain.sync.automatic import Attempt
from mdbrain.sync.transport.remote import Remote
from tests.support import MARKER, exchange, git, keys, problems, traces, write


def evict(file):
    """Do as iCloud does when the disk is short of room, and return the placeholder."""
    file.unlink()
    return write(file.parent, f".{file.name}.icloud", "bplist00")


def sync_by_itself(store):
    Attempt(Store(Layout(store))).run()
    return load_record(Layout(store))


@pytest.mark.parametrize("count", [1, 12])
@pytest.mark.parametrize("way", ["folder", "files", "emptied"])
def test_a_scope_that_vanishes_is_sent_only_on_the_persons_word(pair, store, count, way):
    first, second = pair
    for number in range(1, count):
        write(store, f"global/n{number}.md", f"Fact {number}\n")
    exchange(first, second)
    for file in store.glob("global/n*.md"):
        file.write_text("") if way == "emptied" else file.unlink()
    if way == "folder":
        shutil.rmtree(store / "global")
    first.remember("Saved since", key="since")
    with pytest.raises(ConflictError, match=f"remove {count} of the {count} memories in global/"):
        first.sync()
    assert second.sync().received == []
    first.sync(force=True)
    second.sync()
    assert [memory.key for memory in second.list() if memory.text] == ["since"]


@pytest.mark.parametrize("way", ["forget", "rename", "one of two"])
def test_an_ordinary_removal_is_sent_unasked(pair, store, way):
    first, second = pair
    write(store, "global/note.md", lines := "".join(f"Line {number}\n" for number in range(9)))
    if way == "one of two":
        first.remember("Tea at four")
    exchange(first, second)
    if way == "forget":
        first.forget("note")
    else:
        (store / "global/note.md").unlink()
    if way == "rename":
        write(store, "global/renamed.md", lines + "More\n")
    exchange(first, second)
    assert "note" not in keys(second.list())


def test_what_icloud_moved_off_the_disk_is_not_deleted(pair, store, project, remote):
    first, second = pair
    first.remember("Tea at four", key="sub/tea")
    first.forget(first.remember("Coffee at ten").id)
    first.set_personality({"humor": 0.9})
    Brain(store, project).remember("The port is 7100", scope="workspace")
    exchange(first, second)
    before = git(remote, "ls-tree", "-r", "--name-only", "main")
    files = {store / name: (store / name).read_bytes() for name in before.split() if name != ".mdbrain-format"}
    placeholders = [evict(file) for file in (*files, store / "global/MEMORY.md")]
    exchange(first, second)
    first.reindex()
    exchange(first, second)
    assert git(remote, "ls-tree", "-r", "--name-only", "main") == before
    assert "global/sub/tea.md has been moved off this disk by iCloud" in problems(first)

    del files[store / "global/sub/tea.md"]  # the person deletes its placeholder
    for file, data in files.items():
        file.write_bytes(data)
    for placeholder in placeholders:
        placeholder.unlink()
    exchange(first, second)
    assert git(remote, "ls-tree", "-r", "--name-only", "main") == before.replace("global/sub/tea.md\n", "")
    assert first.show("note").text == "base" and "iCloud" not in problems(first)


def test_a_change_arrives_for_a_note_that_is_off_the_disk(pair, store):
    first, second = pair
    evict(store / "global/note.md")
    second.update("note", "corrected")
    exchange(second, first)
    assert first.show("note").text == "corrected"


@pytest.fixture
def purged(pair):
    """The first machine has purged a memory that the second still has, and has saved another."""
    first, second = pair
    first.remember(f"The code is {MARKER}", key="code")
    exchange(first, second)
    first.purge("code", token=first.purge("code", dry_run=True).token)
    first.remember("Tea at four", key="tea")
    first.sync(force=True)
    return pair


def test_an_automatic_sync_follows_a_purge_and_holds_what_is_undecided(purged, store, other):
    first, second = purged
    second.remember("And more", key="code", append=True)
    second.remember("Coffee at ten", key="coffee")
    assert not sync_by_itself(other).cause
    assert sorted(keys(second.list())) == ["coffee", "note", "tea"]
    assert second.status().undecided == ["global/code"]
    assert first.sync().received == ["global/coffee"] and traces(store) == []


def test_a_purge_is_followed_while_a_loss_waits_for_the_person(pair, store, other, project):
    first, second = Brain(store, project), Brain(other, project)
    first.remember("The port is 7100", scope="workspace")
    first.remember(f"The code is {MARKER}", key="code")
    exchange(first, second)
    first.purge("code", token=first.purge("code", dry_run=True).token)
    first.sync(force=True)
    shutil.rmtree(other / "workspaces")
    assert "would remove 1 of the 1" in sync_by_itself(other).cause
    assert traces(other) == [] and first.sync().received == []
    with pytest.raises(ConflictError, match="would remove 1 of the 1"):
        second.sync()


def test_a_failed_push_after_a_followed_purge_does_not_end_automatic_sync(purged, other, monkeypatch):
    first, second = purged
    second.remember("Coffee at ten", key="coffee")
    with monkeypatch.context() as patch:
        patch.setattr(Remote, "push", lambda *_: 1 / 0)
        patch.setattr("mdbrain.sync.automatic.start_sync", lambda _: None)
        assert sync_by_itself(other).cause
    assert not sync_by_itself(other).cause
    assert first.sync().received == ["global/coffee"]
