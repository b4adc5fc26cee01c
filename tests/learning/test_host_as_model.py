"""`model.host`, with stand-ins for the hosts' programs. `tests/e2e` runs the real ones."""

import json
import os
from dataclasses import replace

import pytest

from mdbrain.cli.app import App
from mdbrain.jobs.learning import drain
from mdbrain.model import ModelError, Question, hosts
from mdbrain.model.recipes import RECIPES
from mdbrain.settings import SETTINGS
from mdbrain.store.layout import Layout
from mdbrain.store.store import Store
from tests.e2e.rig.waiting import learned
from tests.support import hook, make_program, problems, write

SAID = "Our invoices are numbered by branch office."
QUESTION = Question("Answer.", json.dumps([SAID]), 100, 10)


@pytest.fixture
def program(home, tmp_path):
    """Put a host's program on PATH. It returns the file in which its questions collect."""

    def make(name, then="print('{\"memories\": []}')"):
        asked = tmp_path / "asked.txt"
        script = f"import os, sys, time\nopen({str(asked)!r}, 'ab').write(sys.stdin.buffer.read())\n{then}\n"
        make_program(home / "bin", name, script)
        return asked

    return make


def test_it_is_asked_at_a_command_and_not_after_a_turn_or_by_doctor(brain, store, project, program):
    asked = program("claude")
    brain.configure({"model.host": "claude-code"})
    for name in ("UserPromptSubmit", "Stop"):
        hook("I prefer tabs over spaces.", name=name, session_id="one", cwd=str(project))
    drain(Store(Layout(store)))
    assert learned(brain, store) == ["I prefer tabs over spaces."]
    assert not problems(brain)
    assert not asked.exists()
    brain.learn(SAID)
    assert SAID in asked.read_text()


@pytest.mark.parametrize(
    ("then", "cause"),
    [
        ("print('Not logged in'); sys.exit(1)", "no answer: Not logged in. If"),
        (r"sys.exit('\x1b[91mError: usage limit reached\n    at main.js:1\nBye')", ": Error: usage limit reached. If"),
        (f"sys.exit('Error in {SAID}')", "no answer. If"),
        ("pass", "no answer. If"),
    ],
)
def test_a_refusal_is_given_in_the_hosts_words_with_what_to_do(program, then, cause):
    program("claude", then)
    with pytest.raises(ModelError, match=f"{cause} you are not logged in, run `claude` and type /login. If your quota"):
        hosts.ask("claude-code", QUESTION)


def test_a_host_that_never_answers_is_ended(program, monkeypatch):
    monkeypatch.setattr(hosts, "_LEAST_TIMEOUT_MS", 1000)
    program("claude", "time.sleep(600)")
    with pytest.raises(ModelError, match="did not answer in 1 seconds"):
        hosts.ask("claude-code", QUESTION)


def test_nothing_is_sent_if_the_servers_cannot_be_turned_off(brain, program):
    asked = program("opencode", "print('Unknown command')")
    brain.configure({"model.host": "opencode"})
    brain.learn(SAID)
    assert "nothing was sent" in problems(brain)
    assert not asked.read_text()


def test_a_scratch_home_has_the_login_alone_and_goes_with_the_run(home, program):
    write(home, ".gemini/oauth_creds.json", "{}")
    write(home, ".gemini/GEMINI.md", "Mine.")
    write(home, ".gemini/settings.json", '// Mine.\n{"security": {"auth": {"selectedType": "x"}}, "mcpServers": {}}')
    show = "print(json.dumps([at, sorted(os.listdir(at)), json.load(open(at + '/settings.json'))]))"
    program("gemini", f"import json\nat = os.environ['GEMINI_CLI_HOME'] + '/.gemini'\n{show}")
    folder, names, settings = json.loads(hosts.ask("gemini", QUESTION))
    assert (names, os.path.exists(folder)) == (["oauth_creds.json", "settings.json"], False)
    assert (settings["security"], "mcpServers" in settings) == ({"auth": {"selectedType": "x"}}, False)


def test_a_models_name_cannot_carry_a_command(program):
    asked = program("claude")
    with pytest.raises(ModelError, match="is not a model's name"):
        hosts.ask("claude-code", replace(QUESTION, name="x&calc"))
    assert not asked.exists()


def test_a_host_with_no_recipe_is_refused_with_the_reason(brain):
    assert set(SETTINGS["model.host"].choices) - set(RECIPES) == {"none", "dsh"}
    brain.configure({"model.host": "dsh"})
    assert "keep the prompt" in problems(brain)


def test_a_plan_offers_a_connected_host_at_a_terminal_and_else_names_the_command(brain, cli, program, monkeypatch):
    brain.install("qwen")
    asked = program("qwen")
    for text in (SAID, "Our invoices are numbered by year."):
        brain.remember(text)
    assert "config set model.host" in cli("consolidate", "plan", "--model")
    monkeypatch.setattr(App, "can_ask", True)
    cli("consolidate", "plan", "--model", stdin="none\n")
    assert (brain.config()["model.host"], asked.exists()) == ("none", False)
    cli("consolidate", "plan", "--model", stdin="\ny\n")
    assert (brain.config()["model.host"], SAID in asked.read_text()) == ("qwen", True)
