import re

from tests.e2e.rig.wires import Failure


def result_in(request):
    (result,) = re.findall(r"<mdbrain-result>(.*?)</mdbrain-result>", request.conversation, re.DOTALL)
    return result


def test_the_brain_command_is_carried_out_by_the_hook(installed, project, cli):
    claude = installed("claude-code")
    text = "Don't expand $HOME，它是字面量。"
    (saved,) = claude.chat(project, f"/brain remember {text}")
    assert text in cli("list", "--scope", "workspace")
    assert "workspace/" in result_in(saved)
    assert "hook has already carried it out" in saved

    (listed,) = claude.chat(project, "/brain list")
    assert text in result_in(listed)


def test_the_first_request_has_the_tools_and_a_command_is_shown_though_the_model_fails(installed, model, project):
    model.on("mdbrain-result", Failure())
    with installed("claude-code").open_running(project) as chat:
        first = chat.say("/brain remember Lint with ruff.", fails=True)[0]
        assert "workspace/lint" in chat.shown
    assert "mcp__mdbrain__brain_remember" in first.tools
