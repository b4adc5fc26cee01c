"""Hand edits that pile up between commands."""

import os
import time

import pytest

from mdbrain.store.write.edit_groups import MAX_COMMITS
from tests.support import assert_clean, keys, write

DAY = 86400
STEPS = "".join(f"Step {number} of the release is to check the build.\n" for number in range(20))


def edit(store, key, text, days_ago):
    moment = int(time.time() - days_ago * DAY)
    os.utime(write(store, f"global/{key}.md", text), (moment, moment))
    return moment


def by_hand(brain):
    return [commit for commit in brain.history(limit=None) if commit.actor == "hand"]


@pytest.mark.parametrize("existing", ["ab", "a", "z"])
def test_edits_of_different_days_have_their_own_times_and_are_undone_alone(brain, store, existing):
    for key in existing:
        brain.remember("Old", key=key)
    yesterday = edit(store, "b", "Yesterday\n", 1)
    today = edit(store, "a", "Today\n", 0.01)
    commits = by_hand(brain)
    assert [(commit.ids, commit.time.timestamp()) for commit in commits] == [
        (["global/a"], today),
        (["global/b"], yesterday),
    ]
    brain.undo(commits[1].commit)
    texts = [memory.text for memory in brain.list()]
    assert "Today" in texts
    assert "Yesterday" not in texts
    assert_clean(store)


@pytest.mark.parametrize(("pattern", "count"), [("n{}", 30), ("old/n{}", 2), ("f{}/n", 5)])
def test_a_drop_of_old_files_is_one_commit_dated_when_it_arrived(brain, store, pattern, count):
    brain.remember("Old", key="a")
    if edit(store, "a", "Yesterday\n", 1) == (store / "global/a.md").stat().st_ctime:
        pytest.skip("Wine keeps no time of a file's creation")
    for number in range(count):
        edit(store, pattern.format(number), f"Note {number}\n", 100 + 30 * number)
    drop, single = by_hand(brain)
    assert (len(drop.ids), single.ids) == (count, ["global/a"])
    assert time.time() - drop.time.timestamp() < DAY
    assert time.time() - brain.show(pattern.format(0)).created.timestamp() > 99 * DAY


@pytest.mark.parametrize("addition", ["", "One more step.\n"])
def test_a_rename_is_one_commit_that_history_follows(brain, store, addition):
    edit(store, "old", STEPS, 9)
    brain.remember("Old", key="a")
    (store / "global/old.md").unlink()
    edit(store, "new", STEPS + addition, 9)
    edit(store, "a", "Edited\n", 3)
    edit(store, "unrelated", "Something else\n", 2)
    assert [commit.ids for commit in brain.history("new")] == [["global/new", "global/old"], ["global/old"]]
    assert len(by_hand(brain)) == 4
    assert_clean(store)


def test_a_folder_may_take_the_place_of_a_file(brain, store):
    brain.remember("Old", key="a")
    (store / "global/a.md").unlink()
    edit(store, "a.md/b", "Inside\n", 5)
    assert keys(brain.list()) == ["a.md/b"]
    assert_clean(store)


def test_the_number_of_commits_is_bounded(brain, store, monkeypatch):
    # No call can set a file's change time back, so the rule that would take these as one drop is put aside.
    monkeypatch.setattr("mdbrain.store.write.edit_groups._MAX_ADDED_SINGLY", 1000)
    brain.remember("Old", key="a")
    for number in range(50):
        edit(store, f"n{number}", f"Note {number}\n", number + 1)
    commits = by_hand(brain)
    assert (len(commits), sum(len(commit.ids) for commit in commits)) == (MAX_COMMITS, 50)
    assert_clean(store)
