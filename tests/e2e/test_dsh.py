import json
import os
import signal

import pytest

from tests.e2e.rig.wires import Call

PREFERENCE = "Write placeholders as {{ x }}."
DEPLOYING = "Deployments go through the Heron pipeline."
INVOICING = "Invoices are stored in the Walrus database."


@pytest.fixture
def dsh(installed, cli):
    cli("config", "set", "context.index_bytes", "0")  # so a workspace fact arrives only if a prompt recalls it
    cli("remember", PREFERENCE, "--kind", "preference", "--scope", "global")
    cli("remember", DEPLOYING, "--scope", "workspace")
    return installed("dsh")


def test_standing_memory_is_in_the_system_prompt_and_recall_replaces_itself(dsh, project, cli):
    cli("remember", INVOICING, "--scope", "workspace")
    first, second, third = dsh.chat(project, "How do deployments work?", "Where are invoices stored?", "Thanks.")
    for request in (first, second, third):
        assert PREFERENCE in request.system
        assert PREFERENCE not in request.conversation
    assert first.system == second.system == third.system
    assert (DEPLOYING in first.conversation, INVOICING in first) == (True, False)
    assert (DEPLOYING in second, INVOICING in second.conversation) == (False, True)
    assert (DEPLOYING in third, INVOICING in third) == (False, False)
    assert "How do deployments work?" in third


def test_tools_and_recall_keep_the_project_that_the_chat_started_in(dsh, model, project, other_project, cli):
    model.on("Note this.", Call("brain_remember", {"text": INVOICING, "scope": "workspace"}))
    with dsh.open(project) as chat:
        assert DEPLOYING in chat.say("How do deployments work?")[0]
        chat.move_to(other_project)
        assert DEPLOYING in chat.say("How do deployments work?")[0]
        chat.say("Note this.")
    assert INVOICING in dsh.chat(project, "Where are invoices stored?")[0].turn
    assert "Walrus" not in cli("list", "--workspace", other_project)
    assert "Walrus" in cli("list")


def test_the_brain_command_needs_no_quoting(dsh, project):
    text = "Don't touch the ledger，它是只读的。"
    with dsh.open(project) as chat:
        assert chat.command(f"/brain remember {text}")["kind"] == "success"
        assert text in chat.command("/brain list workspace")["text"]
        assert chat.command("/brain dance")["kind"] == "error"
        assert text in chat.say("What about the ledger?")[0].turn


def test_a_missing_python_does_not_fail_the_turn(dsh, project, tmp_path):
    (dsh.profile / "mdbrain" / "command.json").write_text(json.dumps([str(tmp_path / "gone"), "bridge"]))
    with dsh.open(project) as chat:
        assert PREFERENCE not in chat.say("Hello.")[0]
        result = chat.command("/brain status")
    assert result["kind"] == "error"
    assert "mdbrain doctor" in result["text"]


def test_a_killed_bridge_is_restarted(dsh, project, tmp_path):
    command, pid_file = dsh.profile / "mdbrain" / "command.json", tmp_path / "pid"
    noting_pid = ["sh", "-c", 'echo $$ > "$0"; exec "$@"', str(pid_file)]
    command.write_text(json.dumps(noting_pid + json.loads(command.read_text())))
    with dsh.open(project) as chat:
        chat.say("Hello.")
        killed = int(pid_file.read_text())
        os.kill(killed, signal.SIGKILL)
        (request,) = chat.say("How do deployments work?")
    assert PREFERENCE in request.system
    assert DEPLOYING in request
    assert int(pid_file.read_text()) != killed


def test_a_request_that_the_bridge_dies_on_is_sent_to_a_fresh_one(dsh, project, tmp_path):
    command, died = dsh.profile / "mdbrain" / "command.json", tmp_path / "died"
    script = """[ -e "$0" ] && exec "$@"; touch "$0"; sed -u '/"method":"recalled"/Q' | "$@" """
    command.write_text(json.dumps(["sh", "-c", script, str(died), *json.loads(command.read_text())]))
    (request,) = dsh.chat(project, "How do deployments work?")
    assert died.exists()
    assert DEPLOYING in request
