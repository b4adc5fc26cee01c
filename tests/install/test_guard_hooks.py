"""An install from before guards stops nothing, and the person is told so."""

import json
import re

import pytest

from mdbrain.hosts.tools.calls import call_tool
from tests.support import problems, run

SETTINGS = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "qwen": ".qwen/settings.json",
}


def make_old(home, host):
    if host == "opencode":
        file = home / ".config/opencode/mdbrain/index.js"
        file.write_text(file.read_text("utf-8").replace("'using'", "'used'"), "utf-8")
        return
    file = home / SETTINGS[host]
    settings = json.loads(file.read_text("utf-8"))
    if host == "gemini":
        settings["hooks"]["BeforeTool"][0]["matcher"] = "^invoke_agent$"
    else:
        del settings["hooks"]["PreToolUse"]
    file.write_text(json.dumps(settings), "utf-8")


@pytest.mark.parametrize("host", [*SETTINGS, "opencode"])
def test_saving_a_guard_names_a_host_that_cannot_stop_calls_until_it_is_installed_again(brain, home, store, host):
    def warning():
        return run("mdbrain", "--data-dir", str(store), "remember", "Use pnpm", "--guard", "run: npm").stderr.decode()

    brain.install(host)
    make_old(home, host)
    assert re.search(f"Guards stop nothing in {host} until you run `mdbrain .*install {host}` again", warning())
    brain.install(host)
    assert "Guards" not in warning()


def test_an_old_install_is_a_problem_once_there_is_a_guard_and_an_agents_save_says_so(brain, home):
    brain.install("qwen")
    make_old(home, "qwen")
    assert not problems(brain)
    answer, _ = call_tool(brain._store, "brain_remember", {"text": "Use pnpm", "guard": [{"run": ["npm"]}]})
    assert "Guards stop nothing in qwen" in answer
    assert "Guards stop nothing in qwen" in str(problems(brain))
