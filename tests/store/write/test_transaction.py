"""The write path: many writers, killed writers, hand saves in mid-write, C git, and making a store."""

import itertools
import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import time
import traceback
from types import SimpleNamespace

import pytest

from mdbrain import Brain
from mdbrain.errors import ConflictError, SecretError, StoreError
from mdbrain.hosts.hook import answer
from mdbrain.store import sharing
from mdbrain.store.git import locks
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import Layout
from mdbrain.store.store import Store
from mdbrain.store.write import replace
from tests.support import HAS_GIT, assert_clean, git, hook, keys, make_project, not_on_windows, problems, require, write

needs_fork = not_on_windows("Windows has no fork")


def run_writers(count, code):
    """Run code in several processes at once, each with `brain` and its own `number`."""
    script = f"""
import sys
from mdbrain import Brain
from mdbrain.store.store import Store
Store._lock_timeout_ms = lambda _: 120000  # there may be no store to configure yet
brain, number = Brain(), sys.argv[1]
{code}
"""
    commands = ([sys.executable, "-c", script, str(number)] for number in range(count))
    writers = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for command in commands]
    assert [(writer.communicate(timeout=240)[1], writer.returncode) for writer in writers] == [("", 0)] * count


def killed_at(step, operation):
    """Run an operation in a child that gets SIGKILL at its nth change to the disk. Return whether it got that far."""
    child = os.fork()
    if child == 0:
        steps = itertools.count()

        def audit(event, arguments):
            writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            changes = event in ("os.rename", "os.link", "os.remove", "os.mkdir", "os.rmdir")
            if (writes or changes) and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.addaudithook(audit)
            operation()
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


def injected(store, prompt):
    output = answer(Layout(store), {"hook_event_name": "UserPromptSubmit", "prompt": prompt}, time.time())
    return json.loads(output)["hookSpecificOutput"]["additionalContext"] if output else ""


def texts(brain):
    return {memory.key: memory.text for memory in brain.list()}


def snapshot(folder):
    return {file: file.is_file() and file.read_bytes() for file in folder.rglob("*")}


def test_eight_writers_racing_to_make_and_fill_a_store_lose_nothing(brain, store):
    run_writers(8, "for n in range(3): brain.remember(f'Fact {number} {n}', key=f'k{number}-{n}')")
    assert texts(brain) == {f"k{number}-{n}": f"Fact {number} {n}" for number in range(8) for n in range(3)}
    assert git(store, "rev-list", "--count", "HEAD") == "25\n"
    assert (store / "global/MEMORY.md").read_text("utf-8").count("\n- [") == 24
    assert_clean(store)


def test_two_processes_appending_ten_lines_each_give_twenty(brain, store):
    run_writers(2, "for n in range(10): brain.remember(f'line-{number}-{n}', key='log', append=True)")
    assert sorted(brain.show("log").text.split()) == [f"line-{number}-{n}" for number in range(2) for n in range(10)]
    assert_clean(store)


@needs_fork
def test_a_writer_killed_at_any_step_leaves_all_or_nothing(tmp_path):
    before = {"a": "Zebra oldapple", "b": "Zebra oldberry", "c": "Zebra oldcherry"}
    after = {"a": "Zebra newapple", "b": "Zebra newberry", "sub/d": "Zebra newdate"}
    files = {"global/c.md": None} | {f"global/{key}.md": text.encode() for key, text in after.items()}
    for key, text in before.items():
        write(tmp_path / "start", f"global/{key}.md", text)
    assert texts(Brain(tmp_path / "start")) == before
    outcomes = []
    for step in itertools.count():
        store = shutil.copytree(tmp_path / "start", tmp_path / f"step-{step}")
        shutil.rmtree(store / ".git/mdbrain/aside", ignore_errors=True)
        writer = Store(Layout(store))
        killed = killed_at(step, lambda writer=writer: writer.write(lambda t: t.commit("update", files)))
        context = injected(store, "zebra")
        served = {text for text in (*before.values(), *after.values()) if text in context}
        assert served in (set(before.values()), set(after.values())), step
        outcomes.append(texts(Brain(store)))
        assert outcomes[-1] in (before, after), step
        assert_clean(store)
        assert Brain(store).remember("Still writable").commit
        assert list(store.glob(".git/objects/*/*.lock")) == [], step
        assert [commit.actor for commit in Brain(store).history()].count("hand") == 1, step
        if not killed:
            break
    undone = outcomes.count(before)
    assert 0 < undone < len(outcomes) - 1
    assert outcomes[:undone] == [before] * undone


@needs_fork
def test_a_writer_killed_while_making_the_store_leaves_one_that_works(tmp_path):
    Brain(tmp_path / "loads-the-modules").remember("Uses Helix")
    for step in itertools.count():
        store = tmp_path / f"step-{step}"
        write(store, "global/editor.md", "Uses Helix\n")
        killed = killed_at(step, Brain(store).list)
        assert "Uses Helix" in injected(store, "helix"), step
        assert texts(Brain(store)) == {"editor": "Uses Helix"}, step
        assert_clean(store)
        assert git(store, "ls-files").split() == [".mdbrain-format", "global/editor.md"], step
        if not killed:
            break
    assert step > 10


@pytest.mark.parametrize(
    ("owner", "step"),
    [
        (Git, "write_commit"),
        (Git, "move_branch"),
        (replace.Checkout, "apply"),
        (replace, "_set_aside"),
        (replace, "_place"),
    ],
)
def test_a_hand_save_in_the_middle_of_a_write_wins_and_the_write_says_so(brain, store, monkeypatch, owner, step):
    brain.remember("First", key="note")
    original = getattr(owner, step)

    def save_first(*arguments):
        monkeypatch.setattr(owner, step, original)
        write(store, "global/note.md", "By hand\n")
        return original(*arguments)

    monkeypatch.setattr(owner, step, save_first)
    with pytest.raises(ConflictError, match="saved by hand"):
        brain.update("note", "By program")
    assert texts(brain) == {"note": "By hand"}
    assert brain.show("note", at="HEAD~1").text == "By program"
    assert_clean(store)


def test_a_hand_save_just_after_the_scan_is_committed_and_the_write_tried_again(brain, store):
    brain.remember("First", key="note")
    seen = []

    def append(transaction):
        seen.append(transaction.read("global/note.md"))
        if len(seen) == 1:
            write(store, "global/note.md", "By hand\n")
        transaction.commit("update", {"global/note.md": seen[-1] + b"By program\n"})

    Store(Layout(store)).write(append)
    assert texts(brain) == {"note": "By hand\nBy program"}
    assert_clean(store)


@not_on_windows("Windows renames no file that is open")
def test_a_save_through_a_handle_held_across_a_write_becomes_a_conflict_copy(brain, store, monkeypatch):
    brain.remember("First", key="note")
    with open(store / "global/note.md", "ab") as held:
        brain.update("note", "By program")
        held.write(b"By hand\n")
    monkeypatch.setattr(replace, "_KEEP_NS", 0)
    (copy,) = (memory for memory in brain.list(include_invalid=True) if memory.key != "note")
    assert (copy.text, copy.invalid_reason) == ("First\nBy hand", "conflict copy of note")
    assert texts(brain) == {"note": "By program"}
    assert_clean(store)


@pytest.mark.parametrize("path", ["global/note.md", "global/MEMORY.md", ".git/refs/heads/main", ".git/index"])
def test_a_write_outlasts_a_reader_that_has_a_file_open(brain, store, monkeypatch, path):
    brain.remember("First", key="note")
    with open(store / path, "rb") as held:
        monkeypatch.setattr(sharing, "time", SimpleNamespace(monotonic=time.monotonic, sleep=lambda _: held.close()))
        brain.update("note", "Second")
    assert "Second" in (store / "global/MEMORY.md").read_text("utf-8")
    assert (texts(brain), problems(brain)) == ({"note": "Second"}, "")
    assert_clean(store)


@pytest.mark.skipif(os.name != "nt", reason="only Windows refuses to rename an open file")
def test_a_note_that_a_program_keeps_open_is_written_once_it_is_closed(brain, store):
    brain.remember("First", key="note")
    with (
        open(store / "global/note.md", "rb"),
        pytest.raises(StoreError, match="has a note open"),
    ):
        brain.update("note", "Second")
    assert texts(brain) == {"note": "Second"}
    assert_clean(store)


def test_a_hand_edit_is_its_own_commit_before_it_is_replaced(brain, store):
    brain.remember("First", key="note")
    write(store, "global/note.md", "By hand\n")
    brain.remember("Third", key="note")
    assert git(store, "show", "HEAD~1:global/note.md") == "By hand\n"
    assert brain.history()[1].actor == "hand"


def left_behind(store, name, seconds_ago):
    lock = write(store, f".git/{name}.lock", "")
    os.utime(lock, (time.time() - seconds_ago,) * 2)
    return lock


@pytest.mark.parametrize("name", ["refs/heads/main", "index", "HEAD", "packed-refs"])
@pytest.mark.parametrize("days_ago", [3, -3])
def test_a_lock_that_a_killed_git_left_stops_nothing(brain, store, name, days_ago):
    brain.remember("First", key="a")
    lock = left_behind(store, name, days_ago * 86400)
    brain.remember("Second", key="b")
    brain.purge("a")
    assert (texts(brain), problems(brain), lock.exists()) == ({"b": "Second"}, "", False)
    assert_clean(store)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows what other programs have open")
def test_a_new_lock_is_respected_for_just_as_long_as_its_program_runs(brain, store, monkeypatch):
    require(HAS_GIT, "the git program")
    monkeypatch.setattr(locks, "_GRACE_S", 0.1)
    brain.remember("First", key="a")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["git", "-C", store, "update-ref", "--stdin"], **pipes) as holder:
        print("start", "update refs/heads/main main~1", "prepare", sep="\n", file=holder.stdin, flush=True)
        assert [holder.stdout.readline() for _ in range(2)] == ["start: ok\n", "prepare: ok\n"]
        with pytest.raises(StoreError, match=r"main\.lock"):
            brain.remember("Second", key="a")
        assert texts(brain) == {"a": "First"}
        holder.kill()
    brain.remember("Third", key="a")
    assert texts(brain) == {"a": "Third"}


def test_an_index_lock_that_is_held_is_kept_and_reported_and_stops_no_save(brain, store):
    brain.remember("First", key="a")
    lock = left_behind(store, "index", 600)
    with lock.open():
        brain.remember("Second", key="b")
        assert "Second" in git(store, "show", "HEAD:global/b.md")
        assert "index.lock" in problems(brain)
    lock.unlink()
    brain.list()
    assert_clean(store)


def test_global_git_settings_are_ignored(brain, store, home):
    write(home, "ignore", "*.md\n")
    write(
        home,
        ".gitconfig",
        f"[core]\nautocrlf = true\nexcludesfile = {home.as_posix()}/ignore\n[commit]\ngpgsign = true\n"
        "[gpg]\nprogram = false\n[init]\ndefaultBranch = trunk\n[user]\nname = Private Name\n",
    )
    write(store, "global/crlf.md", "One\r\nTwo\r\n")
    brain.remember("Uses Helix", key="editor")
    assert git(store, "show", "main:global/crlf.md") == "One\r\nTwo\r\n"
    assert set(git(store, "log", "--format=%an").split()) == {"mdbrain"}
    assert_clean(store)


def test_the_users_own_commits_resets_and_gc_are_picked_up(brain, store):
    first = brain.remember("First", key="a").commit
    write(store, "global/b.md", "By git\n")
    git(store, "add", "-A")
    git(store, "commit", "-qm", "mine")
    assert [(commit.actor, commit.ids) for commit in brain.history(limit=1)] == [("git", ["global/b"])]
    git(store, "reset", "-q", "--hard", first)
    git(store, "reflog", "expire", "--expire=now", "--all")
    git(store, "gc", "-q", "--prune=now")
    assert texts(brain) == {"a": "First"}
    assert "b.md" not in (store / "global/MEMORY.md").read_text("utf-8")
    brain.remember("Third", key="c")
    assert [commit.commit for commit in brain.history()] == git(store, "rev-list", "HEAD").split()
    assert_clean(store)


def test_during_a_merge_conflict_others_are_served_and_nothing_is_committed(brain, store):
    brain.remember("Lint with ruff", key="lint")
    brain.remember("Lint weekly", key="when")
    for branch, start in (("side", "main"), ("main", "main")):
        git(store, "switch", "-q", "-C", branch, start)
        write(store, "global/when.md", f"Lint on {branch}\n")
        git(store, "commit", "-qam", branch)
    git(store, "merge", "side", check=False)
    head = git(store, "rev-parse", "HEAD")
    context = hook("how do we lint?")
    assert "Lint with ruff" in context
    assert "<<<<<<<" not in context
    assert keys(brain.search("lint")) == ["lint"]
    with pytest.raises(StoreError, match="git merge --abort"):
        brain.remember("Anything")
    assert git(store, "rev-parse", "HEAD") == head
    write(store, "global/when.md", "Lint daily\n")
    git(store, "commit", "-qam", "merged")
    assert brain.show("when").text == "Lint daily"
    assert_clean(store)


def test_on_another_branch_reads_work_and_writes_are_refused(brain, store):
    brain.remember("First", key="a")
    git(store, "switch", "-qc", "side")
    write(store, "global/a.md", "On the side\n")
    git(store, "commit", "-qam", "side")
    assert texts(brain) == {"a": "On the side"}
    with pytest.raises(StoreError, match="git switch main"):
        brain.remember("Anything")
    git(store, "switch", "-q", "main")
    assert texts(brain) == {"a": "First"}
    assert len(brain.history()) == 2


def test_two_clones_that_each_add_a_memory_merge_without_conflict(brain, store, tmp_path):
    brain.remember("Shared", key="a")
    git(tmp_path, "clone", "-q", store, "clone")
    brain.remember("Here", key="b")
    Brain(tmp_path / "clone").remember("There", key="c")
    git(store, "pull", "-q", "--no-rebase", "--no-edit", tmp_path / "clone", "main")
    assert sorted(texts(brain)) == ["a", "b", "c"]
    assert "(c.md)" in (store / "global/MEMORY.md").read_text("utf-8")
    assert_clean(store)


def test_a_file_cut_mid_header_is_named_and_kept_and_all_else_works(brain, store):
    brain.remember("Lint with ruff", key="lint")
    cut = write(store, "global/cut.md", "---\nkind: fact\ntags: [too")
    brain.remember("Uses Helix")
    assert keys(brain.search("ruff")) == ["lint"]
    assert "global/cut.md" in problems(brain)
    assert cut.read_bytes() == b"---\nkind: fact\ntags: [too"


def test_a_token_never_reaches_git(brain, store):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    with pytest.raises(SecretError) as refusal:
        brain.remember(f"Use {token}")
    assert token not in str(refusal.value)
    write(store, "global/my token.md", f"Use {token}\n")
    assert [memory.text for memory in brain.list()] == ["Use [credential left out]"]
    git(store, "add", "-A")
    assert git(store, "ls-files") == ".mdbrain-format\n"


def test_a_thousand_notes_are_adopted_without_changing_a_byte(brain, store):
    notes = {write(store, f"global/n{n}.md", f"Note word{n} \r\n"): f"Note word{n} \r\n".encode() for n in range(1000)}
    assert keys(brain.search("word777"))[0] == "n777"
    assert {file: file.read_bytes() for file in notes} == notes
    assert len(git(store, "ls-files", "global").split()) == 1000
    assert_clean(store)


@pytest.mark.parametrize(
    ("prepare", "reason"),
    [
        (lambda store: write(store, "taxes.pdf", "x"), "taxes.pdf"),
        (make_project, "git repository but not"),
        (lambda store: store.write_text("x"), "is a file"),
        (lambda store: (Brain(store).remember("Old"), write(store, ".mdbrain-format", "2\n")), "format 2"),
    ],
    ids=["other files", "other repository", "a file", "higher format"],
)
def test_what_is_not_a_usable_store_is_refused_untouched(brain, store, prepare, reason):
    prepare(store)
    before = snapshot(store)
    for command in (brain.list, brain.reindex, lambda: brain.remember("Anything")):
        with pytest.raises(StoreError, match=reason):
            command()
    assert hook("anything") == ""
    assert snapshot(store) == before


@not_on_windows("Windows has no file modes")
def test_a_store_is_for_its_owner_only(brain, store):
    store.mkdir(mode=0o755)
    brain.remember("Private", key="a")
    assert [stat.S_IMODE(file.stat().st_mode) for file in (store, store / "global/a.md")] == [0o700, 0o600]


def test_a_held_lock_times_a_write_out_but_lets_reads_see_hand_edits(brain, store):
    brain.configure({"store.lock_timeout_ms": 0})
    with Store(Layout(store)).locked():
        write(store, "global/a.md", "By hand\n")
        assert texts(brain) == {"a": "By hand"}
        with pytest.raises(StoreError, match="lock"):
            brain.remember("Anything")
