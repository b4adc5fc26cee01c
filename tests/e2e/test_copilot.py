"""What only GitHub Copilot CLI does. The other files run it with the other hosts."""

import json
import os

import pytest

from tests.e2e.rig.calls import shell
from tests.e2e.rig.model import DONE
from tests.e2e.rig.waiting import learned, until
from tests.support import SCRIPTS, problems, write

RULE = "Never force-push."
FACT = "Deployments go through the Heron pipeline."
PREFERENCE = "I prefer tabs over spaces."
REASON = "From now on always run the linter before you finish."


@pytest.fixture
def host(installed):
    host = installed("copilot")
    # This also trusts the folder, so that a project's hooks run.
    host.env["COPILOT_ALLOW_ALL"] = "true"
    return host


def test_a_projects_claude_code_hooks_tell_nothing_twice_and_teach_nothing(host, model, brain, store, project):
    brain.configure({"context.index_bytes": 0})
    brain.remember(RULE, kind="instruction", scope="global")
    brain.remember(FACT, scope="workspace")
    host.run(SCRIPTS / "mdbrain", "install", "claude-code", "--home", project / ".claude", "--data-dir", store)
    blocking = json.dumps({"decision": "block", "reason": REASON})
    script = write(project, "once.sh", f"[ -e blocked ] || echo '{blocking}'; touch blocked\n")
    file = project / ".claude/settings.json"
    settings = json.loads(file.read_text())
    settings["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": f"sh {script}"}]})
    file.write_text(json.dumps(settings))
    model.on(PREFERENCE, shell(host, "touch ran"))

    prompt = f"{PREFERENCE} How do deployments work?"
    last = host.chat(project, prompt)[-1]
    assert [(last.system + last.conversation).count(text) for text in (RULE, FACT, REASON)] == [1, 1, 1]
    assert (project / "ran").exists()
    assert PREFERENCE in (texts := learned(brain, store)) and REASON not in texts
    assert (brain.handoff().asked, brain.handoff().answer) == ([prompt], DONE)
    assert not problems(brain)


def test_a_piped_prompt_is_a_scripts(host, brain, project):
    brain.configure({"learning.unattended": None})
    with host.start(host.program, cwd=project) as process:
        process.communicate(PREFERENCE)
    until(lambda: brain.review() or brain.list(), "the turn to be learned")
    assert [memory.text for memory in brain.review()] == [PREFERENCE]


def test_what_is_typed_at_the_terminal_is_learned_and_the_person_is_told(host, brain, project):
    brain.configure({"learning.unattended": None})

    def say(text):
        os.write(terminal, text.encode())
        until(lambda: text.split()[-1] in shown(), "the text to be echoed")
        os.write(terminal, b"\r")

    with host.at_terminal(project) as (terminal, shown):
        until(lambda: "commands" in shown(), "the input box")
        say(PREFERENCE)
        until(lambda: shown() and (brain.review() or brain.list()), "the turn to be learned")
        assert ([memory.text for memory in brain.list()], brain.review()) == ([PREFERENCE], [])
        say("Carry onwards.")
        until(lambda: "Learned" in shown(), "the notice")
