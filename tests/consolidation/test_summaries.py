import time

import pytest

from mdbrain import Brain
from mdbrain.consolidation.past_chats.summaries import MAX_SUMMARIES
from mdbrain.store.chats.handoffs import KEPT_SECONDS, expire_handoffs, keep_summary, own_record
from mdbrain.store.layout import Layout
from mdbrain.store.view import View
from tests.support import make_project, traces

SUMMARY = "We fixed the cart. The flaky totals came from rounding each line apart, so totals are now rounded once."
LESSON = {
    "text": "Round cart totals once, never line by line.",
    "kind": "decision",
    "quote": "rounding each line apart",
}


@pytest.fixture
def summarise(brain, store, project):
    brain.configure({"consolidation.summaries": True})

    def keep(chat="one", text=SUMMARY):
        with View(Layout(store), str(project), time.time()) as view:
            keep_summary(view, own_record(view, chat), text)

    return keep


def calls(prompts):
    return prompts.read_text(encoding="utf-8").count("\f") if prompts.exists() else 0


def test_a_summary_becomes_a_cited_memory_of_its_own_project(brain, store, summarise, stub_model):
    prompts = stub_model({"memories": [LESSON]})
    summarise()
    elsewhere = Brain(store)
    elsewhere.plan_consolidation()
    (operation,) = elsewhere.plan_consolidation().operations
    assert calls(prompts) == 1
    assert "chat's summary of" in operation.reason and LESSON["quote"] in operation.reason
    assert LESSON["text"] in operation.diff and brain.list() == []

    elsewhere.apply_consolidation()
    (memory,) = brain.list()
    assert (memory.scope, memory.kind, memory.text) == ("workspace", "decision", LESSON["text"])
    (entry,) = brain.consolidation_log()[0].applied
    assert "chat's summary of" in entry.reason and LESSON["quote"] not in entry.reason

    brain.undo()
    assert brain.plan_consolidation().operations == []


def test_what_the_summary_does_not_say_is_refused_and_counted(brain, summarise, stub_model):
    stub_model({"memories": [LESSON | {"quote": "always deploy on Friday"}, "nonsense"]})
    summarise()
    plan = brain.plan_consolidation()
    assert plan.operations == [] and len(plan.notices) == 2


def test_a_plan_sends_few_summaries_and_not_again_at_once(brain, summarise, stub_model):
    prompts = stub_model({"memories": []})
    for number in range(MAX_SUMMARIES + 1):
        summarise(f"chat-{number}")
    assert "at most: 1." in brain.plan_consolidation().notices[0]
    assert "min_interval_ms" in brain.plan_consolidation().notices[0]
    assert calls(prompts) == MAX_SUMMARIES
    brain.configure({"consolidation.min_interval_ms": 0})
    assert brain.plan_consolidation().notices == []
    assert calls(prompts) == MAX_SUMMARIES + 1


def test_a_summary_waits_for_a_model(brain, summarise, stub_model):
    summarise()
    assert "No model" in brain.plan_consolidation().notices[0]
    stub_model({"memories": [LESSON]})
    assert len(brain.plan_consolidation().operations) == 1


@pytest.mark.parametrize(
    "opt_out",
    [lambda brain: brain.configure({"consolidation.summaries": False}), lambda brain: brain.enable_workspace(False)],
)
def test_no_summary_is_sent_after_an_opt_out(brain, summarise, stub_model, opt_out):
    prompts = stub_model({"memories": [LESSON]})
    summarise()
    opt_out(brain)
    assert brain.plan_consolidation().operations == [] and calls(prompts) == 0


@pytest.mark.parametrize("is_passed_over", [False, True])
@pytest.mark.parametrize("ending", ["clear", "expiry"])
def test_quotes_go_with_their_handoff(brain, store, tmp_path, summarise, stub_model, tool, ending, is_passed_over):
    stub_model({"memories": [LESSON]})
    summarise()
    tool("brain_consolidate")
    brain.plan_consolidation()
    if is_passed_over:
        brain.apply_consolidation(only=[])
    Brain(store, make_project(tmp_path / "other")).clear_handoff()
    assert LESSON["quote"] in (store / ".git/mdbrain/plans/store.json").read_text(encoding="utf-8")

    if ending == "clear":
        brain.clear_handoff()
    else:
        expire_handoffs(Layout(store), time.time() + KEPT_SECONDS + 1)
    assert not traces(store, LESSON["quote"]) and not traces(store, LESSON["text"])
    assert brain.apply_consolidation().applied == []
