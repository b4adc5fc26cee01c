import re

import pytest

from tests.e2e.rig.wires import Call

CORRECTION = "no, we use uv here"
RULE = "Install packages with uv."


@pytest.mark.parametrize("unattended", ["auto", "review"])
def test_a_correction_is_nudged_saved_shown_and_followed(host, model, brain, project, unattended):
    brain.configure({"learning.unattended": unattended})
    model.on(CORRECTION, Call("brain_remember", {"text": RULE, "kind": "instruction"}))
    is_held = unattended == "review"
    # Codex's app server counts as attended, and `exec` shows no notices.
    is_running = not (is_held and host.name == "codex")
    with (host.open_running if is_running else host.open)(project) as chat:
        plain, nudged = chat.say("Hello.")[0], chat.say(CORRECTION)[0]
        if is_running and host.name != "dsh":
            assert re.search("mdbrain review" if is_held else r"To undo: mdbrain undo \w{8}", chat.shown)
    assert nudged.conversation.count("brain_remember") == plain.conversation.count("brain_remember") + 1
    assert not [request for request in model.requests if "To undo" in request]
    assert [memory.text for memory in brain.review()] == [RULE] * is_held
    assert (RULE in host.chat(project, "Hello.")[0]) != is_held
