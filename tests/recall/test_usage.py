import time

import pytest

from mdbrain.hosts.hook import answer
from mdbrain.store.layout import Layout
from mdbrain.store.state import usage
from tests.support import MARKER, traces, write

DAY = 86400
FILLER = "\n\n" + "It has held for as long as anyone can tell. " * 8


@pytest.fixture
def say(store, project):
    def send(chat, prompt, days=0):
        event = {"hook_event_name": "UserPromptSubmit", "session_id": chat, "cwd": str(project), "prompt": prompt}
        return answer(Layout(store), event, time.time() + days * DAY).decode()

    return send


@pytest.fixture
def notes(brain):
    brain.remember("Answer briefly", kind="instruction", key="rule")
    brain.remember("The heron ledger is reconciled by the nightly walrus job." + FILLER, key="ledger")
    brain.remember("Kiln glaze cracks below nine hundred degrees." + FILLER, key="kiln")


def counts(brain):
    return {memory.key: memory.given for memory in brain.list()}


@pytest.mark.parametrize("fold_at", [1, 1 << 20])
def test_each_chat_that_is_given_a_memory_counts_once(brain, cli, tool, say, notes, monkeypatch, fold_at):
    monkeypatch.setattr(usage, "_FOLD_AT_BYTES", fold_at)
    brain.context("is the heron ledger reconciled by the walrus job?")
    assert counts(brain) == {"rule": 0, "ledger": 0, "kiln": 0}
    for _ in range(2):
        say("one", "is the heron ledger reconciled by the walrus job?")
    say("two", "hello")
    assert counts(brain) == {"rule": 2, "ledger": 1, "kiln": 0}
    assert "given 2x" in cli("list")
    assert "1 time, last on" in cli("show", "ledger")
    tool("brain_list")
    tool("brain_read", id="kiln")
    brain.move("ledger", "books")
    assert counts(brain) == {"rule": 2, "books": 1, "kiln": 1}


def test_the_record_holds_no_words_and_may_be_damaged(brain, store, say, notes):
    brain.remember("Say please", kind="instruction", key=MARKER)
    say("one", "hello")
    brain.purge(MARKER)
    assert traces(store) == []
    log = store / ".git/mdbrain/usage.jsonl"
    log.write_bytes(log.read_bytes() + b'\n{"at":[1')
    write(store, ".git/mdbrain/usage.json", "[")
    say("two", "hello")
    assert brain.show("rule").given == 2


def test_a_plan_reports_the_unused_and_the_too_frequent_once_it_can_tell(brain, say, notes):
    def reported():
        return {report.kind: report.ids for report in brain.plan_consolidation().reports}

    for number in range(20):
        assert number % 19 or reported() == {}
        say(f"chat-{number}", "is the heron ledger reconciled by the walrus job?", days=number * 2)
    assert reported() == {"unused": ["global/kiln"], "too often": ["global/ledger"]}
