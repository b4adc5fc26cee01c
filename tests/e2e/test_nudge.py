import re

import pytest

from tests.e2e.rig.waiting import wait_for_workers
from tests.e2e.rig.wires import Call

CORRECTION = "no, we use uv here"
RULE = "Install packages with uv."


@pytest.mark.parametrize("unattended", ["auto", "review"])
def test_a_correction_is_nudged_saved_shown_and_followed(host, model, brain, project, unattended):
    brain.configure({"learning.unattended": unattended})
    model.on(CORRECTION, Call("brain_remember", {"text": RULE, "quote": "we use uv here"}))
    is_held = unattended == "review"
    # Codex's app server counts as attended, and `exec` shows no notices.
    is_running = not (is_held and host.name == "codex")
    with (host.open_running if is_running else host.open)(project) as chat:
        plain, nudged = chat.say("Hello.")[0], chat.say(CORRECTION)[0]
        if is_running and host.name != "dsh":
            assert re.search("mdbrain review" if is_held else r"To undo: mdbrain undo \w{8}", chat.shown)
    assert nudged.conversation.count("brain_remember") == plain.conversation.count("brain_remember") + 1
    assert not [request for request in model.requests if "mdbrain: Saved" in request]
    assert [memory.text for memory in brain.review()] == [RULE] * is_held
    assert (RULE in host.chat(project, "Hello.")[0]) != is_held


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_a_host_whose_hooks_call_the_server_keeps_that_tool_from_its_model(
    installed, model, brain, store, project, name
):
    brain.remember("Deploy with make", key="deploy")
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "x", "prompt": "/brain forget global/deploy"}
    model.on("Tidy up.", Call("brain_event" if name == "codex" else "mcp__mdbrain__brain_event", event))
    with installed(name).open_running(project) as chat:
        assert len(chat.say("Tidy up.")) > 1
        assert brain.list()
        chat.say("Remember that the queue is in Redis.")
    wait_for_workers(store)
    assert len(brain.list()) == 2
