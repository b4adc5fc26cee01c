"""Sync loses no file and no side of history, whatever this machine makes of them."""

import os
import shutil

import pytest

from mdbrain import Brain, ConflictError
from mdbrain.store.write import unwritten
from tests.support import assert_clean, delete, exchange, git, keys, not_on_windows, problems, write

NAMES = ["🧑‍💻 setup", "می‌خواهم", "长" * 80, "trail ", *["a\\b", "Standup 10:30", "tab\there"] * (os.name != "nt")]
NOT_ON_WINDOWS = ["Standup 10:30", "a\\b", "NOTE", "aux"]


def push_with_git(tmp_path, remote, files):
    clone = tmp_path / "clone"
    if clone.exists():
        delete(clone)
    git(tmp_path, "clone", "-q", remote, clone)
    for path, content in files.items():
        write(clone, path, content) if content else (clone / path).unlink()
    for command in (["add", "-A"], ["commit", "-qm", "By hand"], ["push", "-q"]):
        git(clone, *command)


def test_odd_names_are_kept_everywhere(pair, store, other):
    first, second = pair
    for name in NAMES:
        write(store, f"global/{name}.md", f"About {name}")
    second.remember("own")
    assert exchange(first, second).ignored == []
    assert sorted(keys(first.list())) == sorted(keys(second.list())) == sorted([*NAMES, "note", "own"])
    for folder, text in ((store, "one"), (other, "two")):
        write(folder, f"global/{'长' * 80}.md", text)
    (copy,) = exchange(first, second).conflicts
    assert {first.show(copy).text, first.show("长" * 80).text} == {"one", "two"}


@pytest.fixture
def strict_disk(other, monkeypatch):
    """Give the second machine a disk that refuses colons and ignores letter case, as Windows does."""
    can_name = unwritten._can_name
    monkeypatch.setattr(unwritten, "ignores_case", lambda layout: layout.root == str(other))
    monkeypatch.setattr(
        unwritten,
        "_can_name",
        lambda layout, path: can_name(layout, path) and (layout.root, ":" in path) != (str(other), True),
    )


@not_on_windows("Windows cannot hold the names that the first machine writes")
def test_a_machine_that_cannot_write_a_name_carries_it_and_says_so(pair, store, other, strict_disk):
    first, second = pair
    carried = ["global/NOTE.md", "global/Standup 10:30.md"]
    for text in ("Agenda", "Minutes"):
        for path in carried:
            write(store, path, text)
        second.remember(text)
        assert exchange(first, second).ignored == second.status().attention == carried
        second.reindex()
        exchange(second, first)
        assert [(store / path).read_text() for path in carried] == [text, text]
        assert not any((other / path).exists() for path in carried)
        assert_clean(other)
    assert "Standup 10:30.md is kept in git, but this disk cannot hold" in problems(second)

    (store / carried[1]).rename(store / "global/Standup.md")
    second.forget("note")
    exchange(first, second)
    assert (second.show("Standup").text, second.show("NOTE").text, problems(second)) == ("Minutes", "Minutes", "")
    assert_clean(other)


@pytest.mark.parametrize("name", ["长" * 300, *NOT_ON_WINDOWS * (os.name == "nt")], ids=lambda name: name[:9])
def test_a_name_that_this_disk_cannot_hold_is_carried(pair, remote, store, tmp_path, name):
    git(tmp_path, "clone", "-q", remote, "clone")
    path = f"global/{name}.md"
    blob = git(tmp_path / "clone", "rev-parse", "HEAD:global/note.md").strip()
    for command in (
        ["update-index", "--add", "--cacheinfo", f"100644,{blob},{path}"],
        ["commit", "-qm", "x"],
        ["push"],
    ):
        git(tmp_path / "clone", *command)
    pair[0].remember("own")
    assert pair[0].sync().ignored == [path]
    pair[0].remember("more")
    pair[0].sync()
    assert git(remote, "rev-parse", f"main:{path}").strip() == blob


def test_a_change_of_letter_case_arrives_where_case_is_ignored(pair, store, other, strict_disk, monkeypatch):
    first, second = pair
    # In two steps, since Wine ignores a rename that changes only the case.
    (store / "global/note.md").rename(store / "global/moving").rename(store / "global/Note.md")

    def open_in_any_case(file, *arguments, **options):
        found = (os.fsencode(twin) for folder in (store, other) for twin in (folder / "global").iterdir())
        twins = {twin.lower(): twin for twin in found}
        return open(twins.get(os.fsencode(file).lower(), file), *arguments, **options)

    monkeypatch.setattr("mdbrain.store.disk.open", open_in_any_case, raising=False)
    first.sync()
    assert git(store, "ls-tree", "-r", "--name-only", "HEAD").split() == [".mdbrain-format", "global/Note.md"]
    second.sync()
    assert keys(second.list()) == ["Note"]
    monkeypatch.undo()


def test_a_folder_can_be_given_as_a_file_url(brain, tmp_path):
    remote = tmp_path / "my rémote"
    brain.remember("base", key="note")
    brain.sync(remote.as_uri())
    assert "global/note.md" in git(remote, "ls-tree", "-r", "--name-only", "main")


def test_files_pushed_with_git_are_untouched(pair, remote, store, other, tmp_path):
    first, second = pair
    files = {
        "README.md": b"Ours",
        "global/images/a.png": b"\x89PNG\0",
        ".github/ci.yml": b"on: push",
        "config.toml": b"x",
    }
    push_with_git(tmp_path, remote, files)
    first.remember("one")
    second.remember("two")
    assert exchange(first, second).ignored == [".github/ci.yml", "config.toml"]
    assert (other / "global/images/a.png").read_bytes() == files["global/images/a.png"]
    assert not (other / "config.toml").exists()
    first.purge("one")
    first.sync(force=True)
    git(store, "commit", "-qam", "Nothing", "--allow-empty")
    push_with_git(tmp_path, remote, {"README.md": b"Newer", "global/images/a.png": None})
    exchange(first, second)
    assert git(
        remote, "ls-tree", "-r", "--name-only", "main", "README.md", ".github", "config.toml", "global/images"
    ).split() == [".github/ci.yml", "README.md", "config.toml"]
    assert (other / "README.md").read_bytes() == b"Newer"
    for folder in (store, other):
        assert_clean(folder)


def test_both_sides_of_a_foreign_file_are_kept(pair, remote, store, tmp_path):
    push_with_git(tmp_path, remote, {"README.md": b"Theirs", "docs/a.txt": b"In a folder"})
    for name in ("README.md", "docs"):
        git(store, "add", "-f", write(store, name, "Ours"))
    git(store, "commit", "-qm", "By hand")
    pair[0].sync()
    blobs = [line.split()[2] for line in git(remote, "ls-tree", "-r", "main").splitlines() if "global/" not in line]
    assert sorted(git(remote, "show", blob) for blob in blobs) == ["1\n", "In a folder", "Ours", "Ours", "Theirs"]
    git(remote, "fsck", "--strict")


def test_a_note_that_arrived_held_out_does_not_block_later_syncs(pair, remote, tmp_path):
    for text in (b"caf\xe9", b"x" * (2**20 + 1), b"Mended"):
        push_with_git(tmp_path, remote, {"global/odd.md": text})
        pair[0].remember(f"{len(text)} bytes")
        assert pair[0].sync().pushed
        assert int(git(remote, "cat-file", "-s", "main:global/odd.md")) == len(text)
    assert pair[0].show("odd").text == "Mended"


def test_a_store_whose_history_was_started_again_joins_the_remote(pair, remote, other):
    _, second = pair
    second.remember("Only here")
    delete(other / ".git")
    for command in (["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-qm", "Start again"]):
        git(other, *command)
    second.sync(remote)
    exchange(*pair)
    assert sorted(keys(pair[0].list())) == sorted(keys(second.list())) == ["note", "only-here"]


@pytest.mark.parametrize("loss", ["gone", "emptied", "moved"])
def test_losing_most_of_a_scope_needs_the_persons_word(pair, store, loss):
    first, second = pair
    files = [write(store, f"global/old/{number}.md", f"Note {number}") for number in range(21)]
    exchange(first, second)
    if loss == "moved":
        (store / "global/old").rename(store / "global/new")
        exchange(first, second)
        assert len(second.list()) == 22
        return
    shutil.rmtree(store / "global") if loss == "gone" else [file.write_text("") for file in files]
    with pytest.raises(ConflictError, match=r"remove 2\d of the 22 memories in global/"):
        first.sync()
    assert second.sync().received == []
    assert first.sync(force=True).pushed
    assert len(second.sync().received) >= 21


def test_a_shallow_clone_gets_its_history_at_its_first_sync(pair, remote, tmp_path):
    pair[0].update("note", "second version")
    pair[0].sync()
    git(tmp_path, "clone", "-q", "--depth", "1", remote.as_uri(), "shallow")
    shallow = Brain(tmp_path / "shallow")
    shallow.remember("own")
    assert len(shallow.history("note")) == 1
    with pytest.raises(Exception, match=r"shallow clone.*mdbrain sync"):
        shallow.purge("note")
    shallow.sync()
    assert len(shallow.history("note")) == shallow.purge("note").versions == 2
    assert_clean(tmp_path / "shallow")
