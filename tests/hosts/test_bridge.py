import json

import pytest

from mdbrain.hosts.slash import run_slash
from mdbrain.store.layout import Layout
from mdbrain.store.store import Store
from tests.support import hook, run


@pytest.fixture
def slash(store, project):
    return lambda line, directory=project: run_slash(Store(Layout(store), directory and str(directory)), line)


def test_the_bridge_uses_the_chats_directory_and_outlives_a_bad_line(brain, project):
    brain.configure({"context.index_bytes": 0})
    brain.remember("I like {{ tea }}")
    brain.remember("Lint with ruff", scope="workspace")
    requests = [
        {"id": 1, "method": "standing"},
        {"id": 2, "method": "recalled", "params": {"prompt": "lint?", "cwd": str(project)}},
        {"id": 3, "method": "recalled", "params": {"prompt": "lint?"}},
        {"id": 4, "method": "unknown"},
    ]
    done = run("mdbrain", "bridge", stdin="\n".join(["{oops", *map(json.dumps, requests)]).encode(), cwd=project)
    replies = {reply["id"]: reply for reply in map(json.loads, done.stdout.splitlines())}
    assert "I like {{ tea }}" in replies[1]["result"]
    assert "ruff" in replies[2]["result"]
    assert "tea" not in replies[2]["result"]
    assert replies[3]["result"] == ""
    assert "error" in replies[4]


def test_slash_text_needs_no_quoting(slash, brain):
    text = "--help: don't run $(rm) \"x 中文"
    assert slash(f" remember {text}")[1] is False
    assert [(memory.scope, memory.text) for memory in brain.list()] == [("workspace", text)]
    assert slash("remember global I like tea") == ("Saved global/i-like-tea.", False)
    assert slash("remember I cycle to work", None) == ("Saved global/i-cycle-to-work.", False)


def test_slash_runs_each_command(slash, brain):
    brain.remember("tea", key="my drink")
    expected = {
        "": "/brain status",
        "status": "1 global",
        "list global": "global/my drink",
        "search tea": "global/my drink",
        "forget my drink": "Forgot",
        "history": "forget",
        "undo": "Reverted",
        "config set context.max_chars 900": "900",
        "config": "context.max_chars",
    }
    for line, output in expected.items():
        text, failed = slash(line)
        assert (output in text, failed) == (True, False), text


@pytest.mark.parametrize("line", ["mcp", "list --data-dir /tmp", "forget", "remember", "config set model.command x"])
def test_slash_refuses_what_it_does_not_offer(slash, line):
    assert slash(line)[1] is True


def test_the_hook_runs_slash_for_the_user_but_not_for_a_sub_agent(brain, project):
    brain.remember("tea")
    hook("/brain forget tea", agent_id="sub", cwd=project)
    assert "Forgot global/tea" in hook("/brain forget tea", cwd=project)
