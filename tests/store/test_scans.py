"""What a read costs in scans, and that sharing one scan loses no edit."""

import shutil
import time
from collections import Counter

import pytest

from mdbrain.store.cache import refresh, scan
from mdbrain.store.cache.database import Cache, discard_cache
from mdbrain.store.layout import Layout
from mdbrain.store.store import Store
from mdbrain.store.write import hand_edits


@pytest.fixture
def scans(brain, monkeypatch):
    """Count the scans of each scope, in a settled store whose files are all old enough to be trusted."""
    counts = Counter()

    def counted(layout, area):
        counts[area.partition("/")[0]] += 1
        return scan.scan(layout, area)

    monkeypatch.setattr(scan, "_signature", lambda stamp, now: hash(stamp))
    monkeypatch.setattr(refresh, "scan", counted)
    brain.remember("I use vim", key="editor")
    brain.remember("Use pnpm", key="packages", scope="workspace")
    brain.list()
    time.sleep(0.03)  # so that an edit gets another time than the file has
    counts.clear()
    return counts


def test_a_read_of_a_settled_store_scans_each_scope_once(brain, scans):
    brain.list()
    assert (scans["global"], scans["workspaces"]) == (1, 1)


@pytest.mark.parametrize("key", ["editor", "new"])
def test_a_read_after_a_hand_edit_scans_the_edited_scope_twice_and_the_other_once(brain, store, scans, key):
    (store / "global" / f"{key}.md").write_text("I use helix now\n")
    assert brain.show(key).text == "I use helix now"
    assert (scans["global"], scans["workspaces"]) == (2, 1)
    assert [(commit.actor, commit.ids) for commit in brain.history(limit=1)] == [("hand", [f"global/{key}"])]
    assert "helix" in (store / "global" / "MEMORY.md").read_text()


def test_a_file_saved_between_the_scan_and_the_commit_is_not_lost(brain, store, scans, monkeypatch):
    file = store / "global" / "editor.md"
    settle = hand_edits.settle

    def save_again(*arguments):
        file.write_text("I use emacs after all\n")
        settle(*arguments)

    file.write_text("I use helix now\n")
    monkeypatch.setattr(hand_edits, "settle", save_again)
    assert brain.show("editor").text == "I use emacs after all"
    assert "+I use emacs after all" in brain.diff()


def test_a_cache_discarded_after_the_scan_is_filled_again(brain, store, scans, monkeypatch):
    transact = Store._transact

    def discard_first(*arguments, **options):
        discard_cache(Layout(store))
        return transact(*arguments, **options)

    (store / "global" / "editor.md").write_text("I use helix now\n")
    monkeypatch.setattr(Store, "_transact", discard_first)
    assert {memory.text for memory in brain.list()} == {"I use helix now", "Use pnpm"}
    assert brain.history(limit=1)[0].ids == ["global/editor"]


def test_a_scan_into_a_private_cache_is_not_shared(brain, store, scans, monkeypatch):
    begin = Cache._begin

    def as_if_busy(cache, **options):
        if not cache._writer:
            cache.copy_to_memory()
        return begin(cache, **options)

    (folder,) = (store / "workspaces").iterdir()
    shutil.rmtree(folder)
    monkeypatch.setattr(Cache, "_begin", as_if_busy)
    brain.list()
    assert "-Use pnpm" in brain.diff()
