"""What is reported as saved is on the disk, and reaches it in an order that a power cut cannot spoil."""

import os

import pytest

from mdbrain.store.layout import Layout
from mdbrain.store.store import Store
from tests.support import not_on_windows

pytestmark = not_on_windows("Windows cannot flush a folder")


class Disk:
    """Knows what a power cut would leave: a file's bytes and a folder's names, each as of its last flush."""

    def __init__(self, monkeypatch):
        self._kept = {}
        fsync = os.fsync

        def noting(descriptor):
            fsync(descriptor)
            self._kept[os.fstat(descriptor).st_ino] = self._state(descriptor)

        monkeypatch.setattr(os, "fsync", noting)

    @staticmethod
    def _state(place):
        if os.path.isdir(place):
            return {entry.name: entry.inode() for entry in os.scandir(place)}
        return os.stat(place).st_size

    def has(self, file, top):
        """Return whether a file would be there, whole, below a folder that is."""
        chain = [file, *(folder for folder in file.parents if top in folder.parents)]
        names = (self._kept.get(step.parent.stat().st_ino, {}).get(step.name) == step.stat().st_ino for step in chain)
        return self._kept.get(file.stat().st_ino) == file.stat().st_size and all(names)

    def lacks(self, store, *patterns):
        files = [file for pattern in patterns for file in store.glob(pattern) if file.is_file()]
        assert files
        return [file for file in files if file.name != "MEMORY.md" and not self.has(file, store.parent)]

    def names_in(self, folder):
        return set(self._kept[folder.stat().st_ino])


@pytest.fixture
def disk(monkeypatch):
    return Disk(monkeypatch)


EVERYTHING = (".git/HEAD", ".git/config", ".git/refs/**/*", ".git/objects/*/*", "[!.]*/**/*.md", ".mdbrain-format")


def save(store, files):
    Store(Layout(store)).write(lambda transaction: transaction.commit("update", files))


def test_the_first_memory_and_a_setting_survive(brain, store, disk):
    brain.remember("Tea at four", key="a/b/tea", scope="workspace")
    assert disk.lacks(store, *EVERYTHING) == []
    brain.configure({"learning.mode": "off"})
    assert disk.lacks(store, "config.toml") == []


@pytest.mark.parametrize("count", [1, 100])
def test_a_write_of_any_size_survives(store, disk, count):
    for word in ("Old", "New"):
        save(store, {f"global/{number % 3}/{number}.md": f"{word} {number}".encode() for number in range(count)})
        assert disk.lacks(store, *EVERYTHING) == []


def test_a_deletion_survives(store, disk):
    save(store, {"global/a/b/c.md": b"One", "global/d.md": b"Two"})
    save(store, {"global/a/b/c.md": None})
    assert disk.names_in(store / "global") == {"d.md", "MEMORY.md"}


def test_what_a_purge_keeps_survives(brain, store, disk):
    brain.remember("Tea at four", key="tea")
    brain.remember("Coffee at ten", key="coffee")
    brain.purge("tea")
    assert disk.lacks(store, *EVERYTHING) == []


def test_objects_and_intent_are_flushed_before_the_branch_and_that_before_the_files(store, disk, monkeypatch):
    save(store, {"global/a.md": b"One"})
    lacking = {}
    needs = {"main.lock": (".git/objects/*/*", ".git/mdbrain/intent*"), "a.md": (".git/refs/heads/main",)}

    def checking(rename):
        def check(source, target):
            if (name := os.path.basename(os.fsdecode(source))) in needs:
                lacking[name] = disk.lacks(store, *needs[name])
            rename(source, target)

        return check

    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, checking(getattr(os, name)))
    save(store, {"global/a.md": b"Two"})
    assert lacking == {"main.lock": [], "a.md": []}
