import json
import sqlite3
import subprocess
import sys

import pytest
from filelock import FileLock

from tests.support import SCRIPTS, git, hook, problems, run, write

EVENT = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "how do we lint?"}).encode()


@pytest.fixture
def linted(brain):
    brain.configure({"context.profile_bytes": 0})
    brain.remember("Lint with ruff", key="lint")
    return brain


def test_dropped_in_notes_are_recalled_before_any_command_runs(store):
    write(store, "config.toml", "[context]\nprofile_bytes = 0")
    write(store, "global/lint.md", "Lint with ruff")
    write(store, "global/备份.md", "部署前必须备份数据库")
    assert "Lint with ruff" in hook("how do we lint?")
    assert "部署前必须备份数据库" in hook("部署之前需要做什么")


def test_a_hand_edit_shows_at_the_next_prompt_with_no_commit(linted, store):
    head = git(store, "rev-parse", "HEAD")
    write(store, "global/lint.md", "Lint with flake8")
    assert "flake8" in hook("how do we lint?")
    assert git(store, "rev-parse", "HEAD") == head


def test_a_chat_gets_each_thing_once_then_changes_then_all_after_compaction(brain, project):
    chat = {"session_id": "../one", "cwd": project}
    brain.configure({"context.index_bytes": 0})
    brain.remember("I prefer tabs", key="tabs")
    brain.remember("Lint with ruff", key="lint", scope="workspace")
    assert "I prefer tabs" in hook(name="SessionStart", source="startup", **chat)
    first = hook("how do we lint?", **chat)
    assert "ruff" in first
    assert "tabs" not in first
    assert hook("how do we lint?", **chat) == hook(name="SessionStart", source="resume", **chat) == ""
    assert "tabs" in hook("hello", session_id="two")
    assert "tabs" in hook("hello", agent_id="sub", **chat)

    brain.update("tabs", "I prefer spaces")
    brain.forget("lint")
    news = hook("hello", **chat)
    assert "no longer true\n- [workspace/lint]\n" in news
    assert "changed to\n- [global/tabs] I prefer spaces" in news
    assert hook("hello", **chat) == ""
    assert "I prefer spaces" in hook(name="SessionStart", source="compact", **chat)
    assert brain.status().last_context.memories == 1


@pytest.mark.parametrize("filler", ["x ", "汉", '"\n'])
def test_output_stays_under_the_hosts_limit(brain, store, filler):
    brain.configure({"context.max_chars": 50000, "context.max_tokens": 16000, "context.max_memories": 100})
    for number in range(60):
        write(store, f"global/n{number}.md", f"We lint {number} " + filler * 500)
    output = run("mdbrain-hook", stdin=EVENT).stdout
    assert 5000 < len(output) < 10_000
    assert json.loads(output)["hookSpecificOutput"]["additionalContext"].endswith("\n</mdbrain-memory>")


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        ([], b"", "no event"),
        ([], b"[1", "not a JSON"),
        (["--nope"], EVENT, "--nope"),
        ([], b" " * 2**23 + EVENT, "8 MiB"),
    ],
    ids=["empty", "garbage", "flag", "huge"],
)
def test_a_failure_exits_0_and_shows_in_doctor(linted, arguments, stdin, cause):
    done = run("mdbrain-hook", *arguments, stdin=stdin)
    assert (done.returncode, done.stdout) == (0, b"")
    assert cause in problems(linted)


def test_a_missing_store_exits_0_and_shows_in_doctor(brain):
    assert hook("hello") == ""
    assert "no store" in problems(brain)


def test_a_folder_that_is_not_a_store_is_left_alone(store):
    write(store, "thesis.tex", "x")
    assert hook("hello") == ""
    assert [file.name for file in store.iterdir()] == ["thesis.tex"]


def test_held_locks_do_not_stop_a_prompt(linted, store):
    write(store, "global/lint.md", "Lint with flake8")
    writer = sqlite3.connect(store / ".git/mdbrain/cache.sqlite", isolation_level=None)
    writer.execute("BEGIN IMMEDIATE")
    with FileLock(store / ".git/mdbrain/lock"):
        assert "flake8" in hook("how do we lint?")
    writer.close()


@pytest.mark.parametrize(("sent", "answered"), [(EVENT, True), (b"", False)])
def test_stdin_left_open_is_not_waited_for(linted, sent, answered):
    with subprocess.Popen([SCRIPTS / "mdbrain-hook"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(sent)
        process.stdin.flush()
        assert process.wait(timeout=60) == 0
        assert (b"ruff" in process.stdout.read()) == answered


def test_with_no_file_changed_the_only_third_party_import_is_the_stemmer(linted):
    script = (
        "import sys; before = set(sys.modules); from mdbrain.hosts.hook import serve; serve();"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before}, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", script], input=EVENT, capture_output=True)
    loaded = {name for name in done.stderr.decode().split() if "cython" not in name}
    assert b"ruff" in done.stdout
    assert loaded - sys.stdlib_module_names == {"mdbrain", "Stemmer"}
    assert not loaded & {"typing", "dataclasses", "pathlib", "contextlib", "tomllib", "subprocess", "sqlite3"}


@pytest.mark.parametrize(("host", "name"), [("", "PostToolUse"), ("codex", "PostToolUse"), ("gemini", "AfterTool")])
def test_a_command_with_nothing_to_say_loads_no_recall(linted, host, name):
    script = "import sys; from mdbrain.hosts.hook import serve; serve(); print(*sys.modules)"
    call = {"tool_name": "run_shell_command" if host == "gemini" else "Bash", "tool_input": {"command": "ls"}}
    event = json.dumps({"hook_event_name": name, "tool_response": {}} | call).encode()
    loaded = subprocess.run([sys.executable, "-c", script, f"--host={host}"], input=event, capture_output=True).stdout
    assert b"mdbrain.hosts.adapters" in loaded
    assert not [part for part in (b"mdbrain.recall", b"mdbrain.search") if part in loaded]
