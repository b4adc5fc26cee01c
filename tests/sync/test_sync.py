import os
import subprocess
import sys
from pathlib import Path

import pytest

from mdbrain import Brain, InputError, StoreError
from mdbrain.sync.transport.remote import Remote
from tests.support import assert_clean, exchange, git, keys, make_project, write
from tests.sync.servers import GitOverHttp, save_logins, serving, ssh_url, stand_in_for_ssh


def test_a_new_machine_gets_everything_and_knows_projects_at_new_paths(store, remote, tmp_path):
    here = Brain(store, make_project(tmp_path / "a", "git@example.invalid:x/api.git"))
    here.remember("部署 café", scope="workspace")
    here.configure({"context.max_chars": 99})
    here.sync(remote)
    there = Brain(tmp_path / "other", make_project(tmp_path / "b", "https://example.invalid/x/api"))
    assert there.sync(remote).received == ["workspace/部署-café"]
    assert there.config()["context.max_chars"] == 10000
    assert_clean(tmp_path / "other")


def test_different_memories_fields_and_appends_combine(pair):
    first, second = pair
    first.remember("one", key="note", append=True, tags=["a"], pin=True)
    first.set_personality({"humor": 0.9})
    second.remember("two", key="note", append=True, tags=["b"], kind="decision")
    second.set_personality({"warmth": 0.1})
    second.remember("own")
    assert exchange(first, second).conflicts == []
    note = first.show("note")
    assert (sorted(note.text.split()), sorted(note.tags)) == (["base", "one", "two"], ["a", "b"])
    assert (note.pinned, note.kind, len(first.list())) == (True, "decision", 2)
    assert sorted(first.personality().traits.values()) == [0.1, 0.5, 0.5, 0.5, 0.9]


def test_of_two_rewrites_the_later_keeps_the_key(pair, tmp_path):
    first, second = pair
    os.utime(write(tmp_path, "other/global/note.md", "earlier"), (10**9, 10**9))
    first.update("note", "later")
    (copy,) = exchange(first, second).conflicts
    assert [memory.text for memory in first.list()] == ["later"]
    assert (first.status().conflicts, first.show(copy).text) == ([copy], "earlier")


@pytest.mark.parametrize("order", [1, -1])
def test_forgetting_beats_an_edit_but_deleting_a_file_does_not(pair, store, order):
    first, second = pair
    first.remember("more", key="file")
    exchange(first, second)
    first.forget("note")
    (store / "global/file.md").unlink()
    second.update("note", "edited")
    second.update("file", "edited too")
    assert exchange(*pair[::order]).forgotten == ["global/note"]
    assert keys(first.list()) == ["file"]


@pytest.mark.parametrize("order", [1, -1])
def test_an_edit_follows_a_rename(pair, store, order):
    (store / "global/note.md").rename(store / "global/moved.md")
    pair[1].remember("more", key="note", append=True)
    exchange(*pair[::order])
    assert [(memory.key, memory.text) for memory in pair[0].list()] == [("moved", "base\nmore")]


def test_two_stores_that_began_separately_are_joined(pair, remote, tmp_path):
    third = Brain(tmp_path / "third")
    third.remember("base", key="note")
    third.remember("own")
    assert third.sync(remote).conflicts == []
    assert sorted(keys(third.list(include_invalid=True))) == ["note", "own"]


def test_a_remote_that_is_not_a_store_is_refused(brain, remote, tmp_path):
    git(tmp_path, "clone", "-q", "--bare", make_project(tmp_path / "code"), remote)
    with pytest.raises(StoreError, match="not an mdbrain store"):
        brain.sync(remote)
    with pytest.raises(InputError, match="no remote yet"):
        brain.sync()
    for address in (tmp_path / "code", "https://me:pw@example.invalid/x", "-oProxyCommand=x:y"):
        with pytest.raises(InputError):
            brain.sync(address)


def test_replaced_history_stops_the_sync(pair, remote):
    first, _ = pair
    git(remote, "update-ref", "refs/heads/main", "main~1")
    with pytest.raises(StoreError, match="has been replaced"):
        first.sync()
    assert first.sync(rejoin=True).pushed
    assert keys(first.list()) == ["note"]


def test_only_regular_files_with_valid_names_are_accepted(pair, remote, store, tmp_path):
    git(tmp_path, "clone", "-q", remote, "clone")
    write(tmp_path, "clone/config.toml", "[model]\ncommand = ['x']")
    write(tmp_path, "clone/global/good.md", "good")
    (tmp_path / "clone/global/link.md").symlink_to("../config.toml")
    for command in (["add", "-A"], ["commit", "-qm", "add"], ["push", "-q"]):
        git(tmp_path / "clone", *command)
    assert pair[0].sync().ignored == ["config.toml", "global/link.md"]
    assert (keys(pair[0].list()), pair[0].config()["model.command"]) == (["good", "note"], [])
    assert_clean(store)


def test_a_remote_that_moves_during_a_sync_is_merged_again(pair, monkeypatch):
    first, second = pair
    first.remember("one")
    second.remember("two")
    push = Remote.push

    def push_after_the_other(*arguments):
        monkeypatch.setattr(Remote, "push", push)
        second.sync()
        return push(*arguments)

    monkeypatch.setattr(Remote, "push", push_after_the_other)
    assert first.sync().received == ["global/two"]
    assert second.sync().received == ["global/one"]


KILLED_SYNC = """
import os, sys
from mdbrain import Brain
left = int(sys.argv[1])
def count(event, arguments):
    global left
    # The remote's own files are its server's business.
    if event in ("os.rename", "os.link", "os.remove") and "remote" + os.sep + "refs" not in os.fsdecode(arguments[0]):
        left -= 1
        if left == 0:
            os._exit(9)
sys.addaudithook(count)
Brain().sync()
"""


def test_an_interrupted_sync_loses_nothing(pair, store):
    first, second = pair
    for step in range(1, 200, 3):
        first.remember(f"first {step}", key="note", append=True)
        second.remember(f"second {step}")
        second.sync()
        status = subprocess.run([sys.executable, "-c", KILLED_SYNC, str(step)]).returncode
        exchange(first, second)
        assert second.show("note").text.endswith(f"first {step}")
        assert f"second-{step}" in keys(first.list())
        assert_clean(store)
        if status == 0:
            break
    assert step > 10


def test_sync_over_ssh_uses_the_users_command(brain, remote, tmp_path, monkeypatch):
    git(tmp_path, "init", "-q", "--bare", remote)
    python, script = stand_in_for_ssh(tmp_path)
    monkeypatch.setenv("GIT_SSH_COMMAND", f"{python} {script.as_posix()}")
    monkeypatch.setenv("GIT_SSH_VARIANT", "ssh")
    brain.remember("one")
    brain.sync(f"me@localhost:{remote}")
    assert Brain(tmp_path / "other").sync(ssh_url(remote)).received == ["global/one"]


def test_sync_with_a_real_git_server_and_a_credential_helper(brain, remote, home, tmp_path):
    git(tmp_path, "init", "-q", "--bare", remote)
    other = Brain(tmp_path / "other")
    with serving(GitOverHttp, root=tmp_path) as server:
        url = f"{server.url}/remote"
        save_logins(home, (server, "me:dummy"))
        brain.remember("one")
        other.remember("two")
        brain.sync(url)
        other.sync(url)
        other.purge("two")
        other.sync(force=True)
        assert brain.sync().received == []
        assert keys(other.list()) == ["one"]
    with pytest.raises(StoreError, match="Cannot sync"):
        brain.sync()


def test_a_pack_that_a_killed_push_left_locked_is_sent_again(pair, monkeypatch):
    first, second = pair
    first.remember("Use pnpm.", key="tool")

    def killed(name, *_, **__):
        Path(f"{name}.lock").touch()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("dulwich.object_store.GitFile", killed)
        first.sync()
    exchange(first, second)
    assert second.show("tool").text == "Use pnpm."


def test_a_lock_on_the_remotes_branch_is_named_while_it_is_new_and_cleared_later(pair, remote, monkeypatch):
    monkeypatch.setattr("mdbrain.store.git.locks._GRACE_S", 0)
    lock = write(remote, "refs/heads/main.lock", "")
    pair[0].remember("Use pnpm.")
    with pytest.raises(StoreError, match=r"main\.lock is in the way"):
        pair[0].sync()
    os.utime(lock, (0, 0))
    assert pair[0].sync().pushed


def test_a_mistyped_remote_gets_no_copy_of_the_store(brain, pair, home, tmp_path):
    for typed in ("backup", tmp_path / "remtoe"):
        with pytest.raises(InputError, match="There is no folder"):
            brain.sync(typed)
        assert not (home / typed).exists()
    assert brain.sync("origin").remote == str(tmp_path / "remote")


@pytest.mark.parametrize("rebuilds_cache", [False, True])
def test_undoing_a_merge_by_name_takes_back_what_arrived(pair, rebuilds_cache):
    first, second = pair
    first.remember("from first", key="ours")
    second.remember("from second", key="theirs")
    exchange(first, second)
    for brain in pair if rebuilds_cache else ():
        brain.reindex()
    assert first.undo("HEAD").ids == ["global/theirs"]
    assert second.undo("HEAD").ids == ["global/ours"]


def test_status_says_whether_there_is_anything_to_send(brain, pair, remote):
    assert (brain.status().remote, brain.status().unsent) == (str(remote), False)
    brain.remember("more")
    assert brain.status().unsent
