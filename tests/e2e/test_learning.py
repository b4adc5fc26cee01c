import json
import threading

from tests.e2e.rig.calls import delegate
from tests.e2e.rig.model import DONE
from tests.e2e.rig.waiting import PATIENCE_S, learned, until, wait_for_workers
from tests.e2e.rig.wires import Call, Failure

PREFERENCE = "I prefer tabs over spaces."
# No rule takes this one.
HINT = "Semicolons make my eyes hurt."
PICKED = {"memories": [{"quote": HINT, "kind": "preference", "scope": "global", "value": 0.9}]}
LEARNING_PROMPT = "You pick out what is worth remembering"
TASK = "I prefer pnpm over yarn."


def test_a_headless_chat_holds_what_it_learns_for_review(host, brain, store, project):
    brain.configure({"learning.unattended": None})
    host.chat(project, PREFERENCE)
    until(brain.review, "the preference to be held")
    assert [memory.text for memory in brain.review()] == [PREFERENCE]
    assert PREFERENCE not in host.chat(project, "Hello.")[0]


def test_the_rules_carry_a_preference_to_the_next_chat(host, model, brain, store, project, other_project):
    host.chat(project, f"{PREFERENCE} {HINT}")
    assert learned(brain, store) == [PREFERENCE]
    assert PREFERENCE in host.chat(other_project, "Hello.")[0]
    assert not [request for request in model.requests if LEARNING_PROMPT in request]


def test_a_nudged_save_waits_for_review_and_is_not_learned_twice(host, model, brain, store, project):
    brain.configure({"learning.mode": "review"})
    model.on(TASK, Call("brain_remember", {"text": "Use pnpm, not yarn.", "kind": "instruction"}))
    assert "If this message states something" in host.chat(project, TASK)[0]
    wait_for_workers(store)
    (held,) = brain.review()
    assert (held.text, held.scope) == ("Use pnpm, not yarn.", "workspace")
    brain.approve(held.id)
    assert held.text in host.chat(project, "Hello.")[0]


def test_a_model_carries_a_preference_to_the_next_chat(host, model, stub_model, brain, store, project, other_project):
    if host.name == "dsh":
        brain.configure({"model.provider": ""})
        model.on_side(LEARNING_PROMPT, json.dumps(PICKED))
    else:
        stub_model(PICKED)
    with host.open(project) as chat:
        chat.say(HINT)
        until(brain.list, "the model's answer to be saved")
    assert learned(brain, store) == [HINT]
    assert sum(LEARNING_PROMPT in request for request in model.requests) == (host.name == "dsh")
    assert HINT in host.chat(other_project, "Hello.")[0]


def test_a_sub_agent_teaches_nothing(host, model, brain, store, project):
    has_run = threading.Event()
    model.on(TASK, lambda: has_run.set() or "I prefer short branch names.")
    # The parent answers last, or the host could exit with its sub-agent not yet started.
    model.on("Delegate this.", delegate(host, TASK), lambda: has_run.wait(PATIENCE_S) and DONE)
    host.chat(project, f"{PREFERENCE} Delegate this.")
    assert any(TASK in request and request.tools and "Delegate this." not in request for request in model.requests)
    assert learned(brain, store) == [PREFERENCE]


def test_a_failed_turn_teaches_nothing(host, model, brain, store, project):
    model.on(TASK, Failure())
    model.on(PREFERENCE, DONE)
    with host.open(project) as chat:
        chat.say(TASK, fails=True)
        chat.say(PREFERENCE)
    assert learned(brain, store) == [PREFERENCE]


def test_a_host_that_exits_before_its_model_answers_loses_nothing(installed, model, brain, store, project):
    dsh = installed("dsh")
    brain.configure({"model.provider": "", "learning.timeout_ms": 120000})
    has_exited = threading.Event()
    model.on_side(LEARNING_PROMPT, lambda: has_exited.wait() and DONE)
    try:
        with dsh.open(project) as chat:
            chat.say(PREFERENCE)
            until(lambda: any(LEARNING_PROMPT in request for request in model.requests), "the model to be asked")
            assert brain.list() == []
        assert learned(brain, store) == [PREFERENCE]
    finally:
        has_exited.set()
    assert PREFERENCE in dsh.chat(project, "Hello.")[0]
