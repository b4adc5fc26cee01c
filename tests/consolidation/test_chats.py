import json
import os
import shutil
from datetime import UTC, datetime

import pytest

from mdbrain import Brain
from mdbrain.consolidation.past_chats import reading
from mdbrain.model import ModelError
from mdbrain.store.chats.marks import STARTED, set_mark
from mdbrain.store.chats.records import MARKS
from mdbrain.store.layout import Layout
from tests.support import make_project, traces

DAY = 86400
START = datetime(2026, 3, 1, tzinfo=UTC).timestamp()
PNPM = "no, use pnpm in this repo"
TABS = "indent with tabs please"


class Reader:
    """A model that proposes what `memories` has for a message, and relates the texts in `same` and `opposed`."""

    def __init__(self):
        self.memories = {PNPM: {"text": "Install with pnpm."}, TABS: {"text": "Indent with tabs."}}
        self.same, self.opposed, self.messages = [], [], []
        self.quota = 100

    def __call__(self, question, *_):
        self.quota -= 1
        if self.quota < 0:
            raise ModelError("The quota is spent.")
        if '"opposed"' in question.system:
            numbers = {text: int(number) for number, text in json.loads(question.prompt).items()}
            groups = {"same": self.same, "opposed": self.opposed}
            return json.dumps({name: [[numbers.get(t, 0) for t in g] for g in each] for name, each in groups.items()})
        sent = [item for line in question.prompt.split("\n") for item in json.loads(line)["messages"].items()]
        self.messages += [text for _, text in sent]
        found = [
            {"quotes": [{"message": number, "words": text}]} | self.memories[text]
            for number, text in sent
            if text in self.memories
        ]
        return json.dumps({"memories": found})


@pytest.fixture
def model(monkeypatch, brain):
    reader = Reader()
    brain.configure({"model.command": ["reader"]})
    monkeypatch.setattr("mdbrain.consolidation.by_model.asking.configured_model", lambda *_: reader)
    return reader


@pytest.fixture
def say(home, project):
    def add(text, chat="one", day=0, directory=project, host=home / ".claude"):
        row = {"display": text, "sessionId": chat, "timestamp": (START + day * DAY) * 1000, "project": str(directory)}
        host.mkdir(exist_ok=True)
        with (host / "history.jsonl").open("a", encoding="utf-8") as file:
            print(json.dumps(row), file=file)

    return add


def proposed(brain, **options):
    """Return each new memory's text, which ends the first file in its diff."""
    diffs = (operation.diff for operation in brain.plan_consolidation(**options).operations)
    return [diff.split("\n--- ")[0].splitlines()[-1][1:] for diff in diffs]


def test_a_correction_becomes_a_rule_with_cues_and_a_guard_that_is_never_strict(brain, store, say, model):
    model.memories[PNPM] |= {
        "kind": "instruction",
        "when": ["add a package"],
        "guard": [{"run": "npm", "strict": True}],
    }
    say(PNPM, day=2)
    (operation,) = Brain(store).plan_consolidation(chats=True).operations
    assert [(quote.text, quote.time.day) for quote in operation.evidence] == [(PNPM, 3)]
    assert "add a package" in operation.diff and "run: npm" in operation.diff and "strict" not in operation.diff
    assert brain.list() == []

    brain.apply_consolidation()
    (memory,) = brain.list()
    assert (memory.scope, memory.kind, memory.text) == ("workspace", "instruction", "Install with pnpm.")
    assert "this repo" not in repr([brain.consolidation_log(), brain.history()])
    brain.undo()
    assert proposed(brain, chats=True) == []


def test_only_the_persons_own_words_are_sent(brain, say, model):
    for text in (
        "!cat notes.txt",
        "/review the cart",
        "<task-notification>the build is done</task-notification>",
        "a line of a log\n" * 30,
        "word " * 500,
        "look at this\n```\nsecret_plan()\n```",
        "and at this\n~~~python\nsecret_plan()\n~~~",
        "use ghp_" + "a1B2c3D4e5F6" * 3 + " for it",
        "hunter2",
        "off the record, I am leaving",
        "my new employer is Acme",
    ):
        say(text)
    say(TABS, chat="two")
    for _ in range(2):
        brain.plan_consolidation(chats=True)
    assert sorted(model.messages) == ["and at this", TABS, "look at this"]


@pytest.mark.parametrize("span", ["<private>I am ill</private>", "<PRIVATE>I am ill"])
def test_what_follows_a_private_span_is_not_sent_in_any_run(brain, say, model, span):
    say(f"keep it short {span}")
    for day in (1, 2):
        say("the doctor says it will take months", day=day)
        brain.plan_consolidation(chats=True)
    assert model.messages == ["keep it short"]


def test_a_chat_that_the_hooks_missed_while_they_saw_others_is_not_sent(brain, store, say, model):
    layout = Layout(str(store))
    say("this was resumed later", chat="resumed", day=0)
    say("this came before the hooks", chat="early", day=1)
    say(PNPM, chat="seen", day=2)
    say("this ran with memory off", chat="off", day=3)
    for chat, day in (("seen", 2), ("resumed", 4)):
        set_mark(layout, chat, STARTED)
        os.utime(f"{MARKS.file(layout, chat)}.{STARTED}", (START + day * DAY,) * 2)
    notices = brain.plan_consolidation(chats=True).notices
    assert model.messages == ["this was resumed later", "this came before the hooks", PNPM]
    assert notices[0].endswith("MDBRAIN_OFF: 1.")


def test_closed_places_are_left_out_and_counted(brain, store, say, model, tmp_path):
    off, work, gone = (make_project(tmp_path / name) for name in ("off", "work", "gone"))
    Brain(store, off).enable_workspace(False)
    brain.add_identity("work", under=[work])
    (off / "src").mkdir()
    for directory in (off, off / "src", work, tmp_path / "gone" / "away", ""):
        say(PNPM, directory=directory)
    Brain(store, identity="work").install("claude-code", home=tmp_path / "theirs")
    say(PNPM, host=tmp_path / "theirs")
    brain.install("claude-code", home=tmp_path / "mine")
    say(TABS, directory=gone, host=tmp_path / "mine")
    notices = brain.plan_consolidation(chats=True).notices
    assert model.messages == [TABS] and [notice[-3:] for notice in notices] == [" 2."] * 3

    Brain(store, gone).enable_workspace(False)
    assert proposed(brain) == []


def test_the_command_says_what_will_go_and_waits_for_a_yes(cli, say, model, project):
    say(PNPM)
    say(TABS, day=10)
    refusal = cli("consolidate", "plan", "--chats", stdin="", fails=True)
    assert "the program reader: 2 of the messages" in refusal and f"{project.name}: 2 from claude-code" in refusal
    assert "Nothing was sent" in cli("consolidate", "plan", "--chats", stdin="n\n") and model.quota == 100
    assert "Indent with tabs." in cli("consolidate", "plan", "--chats", "--since", "2026-03-05", "--yes")
    assert model.messages == [TABS]


def test_with_no_model_it_says_how_to_set_one(brain, say):
    say(PNPM)
    assert "model.host" in brain.plan_consolidation(chats=True).notices[0]


def test_a_spent_quota_loses_nothing_and_no_message_goes_twice(brain, say, model, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_BYTES", 1)
    say(PNPM)
    say(TABS, day=1)
    model.quota = 1
    assert proposed(brain, chats=True) == ["Indent with tabs."]
    model.quota = 100
    say("one more thing", day=2)
    assert len(proposed(brain, chats=True)) == 2
    assert model.messages == [TABS, "one more thing", PNPM]
    model.quota = 0
    assert brain.plan_consolidation(chats=True).notices == ["There are no new messages in your past chats."]


@pytest.mark.parametrize(
    "fault",
    [
        {"quotes": []},
        {"quotes": [{"message": 1, "words": PNPM}, {"message": 1, "words": "always deploy on Friday"}]},
        {"quotes": [{"message": 1, "words": "no"}]},
        {"scope": "../team"},
        {"text": "The key is ghp_" + "a1B2c3D4e5F6" * 3},
        {"text": " "},
    ],
)
def test_a_bad_proposal_sinks_alone(brain, say, model, fault):
    model.memories[PNPM] |= fault
    say(PNPM)
    say(TABS)
    plan = brain.plan_consolidation(chats=True)
    assert len(plan.operations) == 1 and plan.notices[0].startswith("1 of the proposals from chats refused")


@pytest.mark.parametrize("guard", [[{"run": "*"}], [{"text": "("}], "npm", [{"pinned": True}]])
def test_a_bad_guard_is_dropped_and_said_so(brain, say, model, guard):
    model.memories[PNPM]["guard"] = guard
    say(PNPM)
    (operation,) = brain.plan_consolidation(chats=True).operations
    assert "guard" in operation.reason and "guard:" not in operation.diff


@pytest.mark.parametrize("fault", [{"quotes": [PNPM]}, {"text": None}])
def test_messages_are_sent_again_after_an_answer_that_was_all_in_the_wrong_form(brain, say, model, fault):
    say(PNPM)
    model.memories[PNPM] |= fault
    assert "The next run sends the rest" in brain.plan_consolidation(chats=True).notices[0]
    model.memories[PNPM] = {"text": "Install with pnpm.", "when": None, "guard": None}
    assert proposed(brain, chats=True) == ["Install with pnpm."]


def test_what_was_said_in_most_chats_comes_first_across_runs(brain, say, model):
    model.memories["pnpm, not npm!"] = {"text": "Never use npm; use pnpm."}
    model.same = [["Install with pnpm.", "Never use npm; use pnpm."]]
    say(PNPM)
    say(TABS, day=5)
    assert proposed(brain, chats=True) == ["Indent with tabs.", "Install with pnpm."]
    say("pnpm, not npm!", chat="two", day=1)
    first, _ = brain.plan_consolidation(chats=True).operations
    assert first.reason == "said in 2 chats" and [quote.text for quote in first.evidence] == ["pnpm, not npm!", PNPM]


def test_a_later_statement_beats_an_earlier_one_whichever_was_read_first(brain, say, model):
    model.memories["indent with spaces"] = {"text": "Indent with spaces."}
    model.opposed = [["Indent with spaces.", "Indent with tabs."]]
    say(TABS, day=5)
    brain.plan_consolidation(chats=True)
    say("indent with spaces", chat="two")
    assert proposed(brain, chats=True) == ["Indent with tabs."]


def test_what_is_known_overruled_or_forgotten_is_not_proposed(brain, say, model):
    model.memories["the staging box is called heron"] = {"text": "Heron is the staging box."}
    model.same = [["Install with pnpm.", "Packages are installed by pnpm."]]
    model.opposed = [["Indent with tabs.", "Indent with spaces."]]
    brain.remember("Packages are installed by pnpm.")
    brain.remember("Indent with spaces.")
    brain.remember("The staging box is heron.", key="box", scope="global")
    brain.forget("global/box")
    for text in model.memories:
        say(text, day=-1000)
    assert proposed(brain, chats=True) == []


def test_a_skipped_proposal_stays_away_in_other_words_and_an_undecided_one_comes_again(brain, say, model):
    model.memories["pnpm, not npm!"] = {"text": "Never use npm; use pnpm."}
    model.same = [["Install with pnpm.", "Never use npm; use pnpm."]]
    say(PNPM, day=1)
    say(TABS)
    brain.plan_consolidation(chats=True)
    brain.apply_consolidation(only=[], skip=[1])
    say("pnpm, not npm!", chat="two", day=2)
    assert proposed(brain, chats=True) == ["Indent with tabs."]


def test_a_new_projects_proposals_can_be_applied_one_by_one(brain, say, model):
    say(PNPM)
    say(TABS)
    brain.plan_consolidation(chats=True)
    assert [len(brain.apply_consolidation(only=[number]).applied) for number in (1, 2)] == [1, 1]


def test_a_purge_erases_the_quotes(brain, store, home, say, model):
    say(PNPM)
    brain.plan_consolidation(chats=True)
    assert traces(store, "in this repo")
    brain.remember("Anything at all.", key="any", scope="global")
    brain.purge("global/any")
    shutil.rmtree(home / ".claude")
    assert not traces(store, "in this repo") and proposed(brain, chats=True) == []


def test_what_was_purged_or_skipped_is_not_sent_again_after_the_purge(brain, say, model):
    say(PNPM, day=1)
    say(TABS)
    brain.plan_consolidation(chats=True)
    brain.apply_consolidation(skip=[2])
    brain.purge(brain.list()[0].id)
    model.messages.clear()
    assert proposed(brain, chats=True) == [] and model.messages == []


def test_an_agents_plan_neither_reads_chats_nor_shows_their_proposals(brain, say, model, tool):
    say(PNPM)
    brain.plan_consolidation(chats=True)
    say(TABS)
    assert "pnpm" not in repr(tool("brain_consolidate", action="plan")) and model.messages == [PNPM]


def test_a_plain_plan_holds_nothing_from_chats(brain, say, model):
    say(PNPM)
    assert proposed(brain, chats=True) == ["Install with pnpm."]
    assert proposed(brain) == [] and brain.apply_consolidation().applied == []
    assert proposed(brain, chats=True) == ["Install with pnpm."] and model.messages == [PNPM]
