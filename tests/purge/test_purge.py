import os
import subprocess
import sys

import pytest

from mdbrain import Brain, ConflictError, InputError, StoreError
from tests.support import MARKER, assert_clean, git, hook, keys, traces, write

TEXT = f"I like {MARKER} yesterday"


def test_a_marker_taken_through_every_feature_is_gone_from_both_clones(brain, store, project, tmp_path):
    remote, second = tmp_path / "remote", Brain(tmp_path / "second")
    write(store, "global/older.md", f"---\nupdated: 2020-01-01\n---\nI like {MARKER}")
    write(store, f"global/{MARKER}.md", f"I like {MARKER}")
    brain.remember("kept", key="kept")
    brain.apply_consolidation()
    (store / f"global/{MARKER}.md").rename(store / f"global/{MARKER}-moved.md")
    brain.sync(remote)
    second.sync(remote)
    brain.update(f"{MARKER}-moved", TEXT)
    second.update(f"{MARKER}-moved", f"Another {MARKER}")
    brain.sync()
    assert second.sync().conflicts
    brain.sync()
    brain.plan_consolidation()
    assert MARKER in hook(TEXT, session_id="s", prompt_id="p", cwd=project)
    git(store, "tag", "-am", "note", "before")
    git(store, "gc", "-q")
    second.remember("unsynced work", key="unsynced")

    assert brain.purge(f"{MARKER}-moved").remains == []
    assert traces(store) == []
    with pytest.raises(ConflictError, match="replaces the remote's history"):
        brain.sync()
    assert traces(store) == []
    brain.sync(force=True)
    assert second.sync().purged == 1
    brain.sync()
    for folder, clone in ((store, brain), (tmp_path / "second", second)):
        assert traces(folder) == []
        assert sorted(keys(clone.list(include_invalid=True))) == ["kept", "unsynced"]
        assert_clean(folder)
    assert MARKER not in git(remote, "log", "-p", "main")


def test_a_forgotten_memory_can_be_purged_after_asking(brain, cli, store):
    brain.forget(brain.remember(TEXT, key="a").id)
    assert "1 version of global/a" in cli("purge", "a", stdin="n\n", fails=True)
    assert traces(store)
    assert "found none of it left" in cli("purge", "a", stdin="y\n")
    assert traces(store) == []
    assert brain.learn(f"Remember that {TEXT}") == []
    with pytest.raises(InputError, match="cannot be undone"):
        brain.undo()


def test_text_that_purge_cannot_reach_is_reported(brain, store):
    brain.remember(TEXT, key="a")
    write(store, "global/a.md~", TEXT)
    assert brain.purge("a").remains == [os.path.join("global", "a.md~")]


def test_a_purge_elsewhere_spares_a_strangers_memory_of_the_same_name(brain, tmp_path):
    brain.remember(TEXT, key="a")
    brain.purge("a")
    brain.sync(tmp_path / "remote")
    newcomer = Brain(tmp_path / "second")
    newcomer.remember("mine", key="a")
    newcomer.sync(tmp_path / "remote")
    brain.sync()
    assert brain.show("a").text == "mine"


KILLED_PURGE = """
import os, sys
from mdbrain import Brain
left = int(sys.argv[1])
def count(event, arguments):
    global left
    if event in ("os.rename", "os.link", "os.remove", "os.rmdir"):
        left -= 1
        if left == 0:
            os._exit(9)
sys.addaudithook(count)
Brain(sys.argv[2]).purge("a")
"""


def test_a_killed_purge_is_not_begun_or_is_finished_by_the_next_command(tmp_path):
    outcomes = set()
    for step in range(1, 400, 4):
        store = tmp_path / f"store-{step}"
        brain = Brain(store)
        brain.remember(TEXT, key="a")
        brain.remember("kept", key="kept")
        status = subprocess.run([sys.executable, "-c", KILLED_PURGE, str(step), store]).returncode
        listed = sorted(keys(brain.list()))
        assert listed == ["a", "kept"] or (listed == ["kept"] and traces(store) == [])
        assert_clean(store)
        if status == 0:
            break
        outcomes.add(len(listed))
    assert outcomes == {1, 2}


def test_a_purge_follows_the_memory_in_another_clone_and_spares_its_old_name(brain, store, tmp_path):
    folder = tmp_path / "second"
    second = Brain(folder)
    brain.remember(TEXT, key="a")
    brain.sync(tmp_path / "remote")
    second.sync(tmp_path / "remote")
    (folder / "global/a.md").rename(folder / "global/moved.md")
    second.remember("more", key="moved", append=True)
    second.remember("unrelated", key="a")
    second.remember(TEXT, key="repeat", kind="decision")
    brain.purge("a")
    brain.sync(force=True)
    assert second.sync().undecided == second.status().undecided == ["global/moved"]
    brain.sync()
    assert [memory.text for memory in brain.list()] == [memory.text for memory in second.list()] == ["unrelated"]
    assert (second.show("moved").text, traces(store)) == (f"{TEXT}\nmore", [])
    second.purge("moved")
    assert second.sync().undecided == []
    assert brain.sync().commit == second.history()[0].commit
    assert traces(store) == traces(folder) == []


def test_purges_on_two_machines_at_once_both_hold(brain, store, tmp_path):
    second = Brain(tmp_path / "second")
    for key in "abc":
        brain.remember(f"{MARKER} {key}1" if key != "c" else "kept", key=key)
    brain.sync(tmp_path / "remote")
    second.sync(tmp_path / "remote")
    brain.purge("a")
    second.purge("b")
    for clone in (brain, second, brain):
        clone.sync(force=True)
    assert keys(brain.list()) == keys(second.list()) == ["c"]
    assert traces(store) == traces(tmp_path / "second") == []


def test_history_survives_a_purge_that_is_packed_by_git_before_it_is_synced(brain, store, tmp_path):
    brain.remember(TEXT, key="doomed")
    brain.remember("kept", key="kept")
    brain.sync(tmp_path / "remote")
    brain.purge("doomed")
    git(store, "gc", "-q")
    brain.sync(force=True)
    assert_clean(store)
    assert (traces(store), len(brain.history("kept"))) == ([], 1)


def test_memories_that_began_from_the_same_template_are_spared_in_every_clone(brain, store, tmp_path):
    for key in ("a", "b", "c"):
        write(store, f"global/{key}.md", f"---\ndescription: Meeting {key}\n---\nTODO")
    brain.sync(tmp_path / "remote")
    brain.update("a", text=TEXT)
    brain.sync()
    second = Brain(tmp_path / "second")
    second.sync(tmp_path / "remote")
    assert [brain.purge(key).copies for key in ("a", "b")] == [[], []]
    brain.sync(force=True)
    second.sync()
    assert keys(brain.list()) == keys(second.list()) == ["c"]
    assert traces(store) == traces(tmp_path / "second") == []


def test_a_memory_that_only_looks_like_a_rename_is_spared_and_a_repeat_is_named(brain, cli, store):
    shared = "user: deploy\nport: 2222\nregion: west\nsystem: Debian\nbackups: nightly\n"
    for key in ("alpha", "again"):
        write(store, f"global/{key}.md", f"{MARKER}\n{shared}")
    brain.list()
    (store / "global/alpha.md").unlink()
    write(store, "global/beta.md", f"other\n{shared}")
    assert "copies: global/again." in cli("purge", "alpha", "--yes")
    assert keys(brain.list()) == ["beta"]
    assert traces(store) == []


def test_going_back_does_not_let_a_purged_text_return(brain, tmp_path):
    brain.remember("kept")
    brain.forget(brain.remember(TEXT, key="a").id)
    brain.purge("a")
    brain.rollback("HEAD~4")
    assert brain.learn(f"Remember that {TEXT}") == []


def test_naming_a_conflict_copy_does_not_erase_the_memory_itself(brain, store):
    brain.remember("The text that won", key="a")
    write(store, "global/a.conflict-0123abcd.md", TEXT)
    with pytest.raises(InputError, match="is a version of global/a,"):
        brain.purge("a.conflict-0123abcd")
    assert brain.show("a").text == "The text that won"


@pytest.mark.parametrize("start", ["", "Agenda for the week\n"])
def test_another_note_that_now_has_an_earlier_name_stays(brain, store, start):
    write(store, "global/Untitled.md", start)
    brain.list()
    (store / "global/Untitled.md").rename(store / "global/diagnosis.md")
    brain.remember(TEXT, key="diagnosis", append=True)
    for text in (start, start + "Shopping"):
        write(store, "global/Untitled.md", text)
        brain.list()
    assert brain.purge("diagnosis").copies == []
    assert (brain.show("Untitled").text, traces(store)) == (start + "Shopping", [])


def test_an_earlier_memory_of_the_same_name_is_named_and_can_be_purged_next(brain, cli, store):
    brain.forget(brain.remember("An older, other thing", key="a").id)
    brain.remember(TEXT, key="a")
    assert "stay unless you purge them too: global/a." in cli("purge", "a", "--yes")
    assert (traces(store), traces(store, "An older")) == ([], ["an object"])
    assert brain.purge("a").spared == []
    assert traces(store, "An older") == []


def test_a_memory_that_was_brought_back_is_one_memory(brain, store):
    brain.remember(TEXT, key="a")
    brain.update("a", "Something newer")
    brain.forget("a")
    brain.undo()
    assert (brain.purge("a").versions, traces(store)) == (2, [])


def test_only_the_versions_that_were_shown_are_erased(brain, cli):
    brain.remember("First line", key="a")
    brain.remember("Second line", key="a", append=True)
    assert "global/a  First line\n" in (shown := cli("purge", "a", stdin="n\n", fails=True))
    assert "global/a  Second line\n" in shown
    token = brain.purge("a", dry_run=True).token
    brain.update("a", "Unseen")
    with pytest.raises(ConflictError, match="changed since you looked"):
        brain.purge("a", token=token)
    assert brain.show("a").text == "Unseen"


def test_a_store_copied_without_its_empty_folders_works(brain, store):
    brain.remember(TEXT, key="a")
    git(store, "pack-refs", "--all")
    for folder, _, _ in os.walk(store, topdown=False):
        if not os.listdir(folder):
            os.rmdir(folder)
    assert brain.purge("a").remains == []
    assert brain.remember("more").commit
    assert_clean(store)


def test_another_worktree_is_named_with_the_way_out(brain, store, tmp_path):
    brain.remember(TEXT, key="a")
    git(store, "worktree", "add", "--detach", tmp_path / "tree")
    with pytest.raises(StoreError, match=r"git worktree remove .*tree`"):
        brain.purge("a")
    git(store, "worktree", "remove", tmp_path / "tree")
    brain.purge("a")
    assert traces(store) == []


def test_notes_that_differ_only_in_their_headers_are_not_repeats(brain, store):
    for name in ("plumber", "dentist"):
        write(store, f"global/{name}.md", f"---\ntitle: {name}\nphone: {len(name)}{name[0]}\n---\nA contact card")
    assert brain.purge("plumber").copies == []
    assert keys(brain.list()) == ["dentist"]
