"""Nothing is told that the chat has already, and no entry is without text."""

import json
import time

import pytest

from mdbrain.chat.life import Chat
from mdbrain.chat.moment import Delivery
from mdbrain.hosts.tools.calls import call_tool
from mdbrain.store.layout import Layout
from mdbrain.store.store import Store

PREAMBLE = "The user's saved memory."


@pytest.fixture
def chat(brain, store, project):
    brain.configure({"context.index_bytes": 0, "learning.mode": "off"})
    brain.remember("The heron ledger is renewed by walrus", scope="workspace")
    brain.remember("Zeppelin builds need helium", scope="workspace")
    brain.remember("Use vitest", paths=["web"])
    return lambda stays=True: Chat(Layout(store), str(project), time.time(), Delivery("hook", stays=stays), "s")


def test_the_preamble_comes_once_and_again_after_a_compaction(chat):
    told = [chat().prompt("heron ledger?"), chat().prompt("zeppelin helium?"), chat().tool_used(["web/a.ts"])]
    chat().compacted()
    told.append(chat().prompt("heron ledger?"))
    assert all(told) and [PREAMBLE in text for text in told] == [True, False, False, True]


def test_a_host_that_takes_recalls_back_has_the_preamble_in_one_part(chat, brain):
    assert PREAMBLE not in chat(False).start() and PREAMBLE in chat(False).prompt("heron ledger?")
    brain.remember("Never push to main", kind="instruction")
    recalled = chat(False).prompt("heron ledger?")
    assert PREAMBLE in chat(False).start() and "walrus" in recalled and PREAMBLE not in recalled


def test_a_pointer_to_a_listed_note_has_text_of_its_own(brain):
    brain.configure({"context.max_recalled": 0})
    text = "Filler words go on. " * 30 + "The heron ledger lease is renewed by walrus."
    brain.remember(text, description="How leases work", scope="workspace")
    assert "renewed by walrus" in brain.context("heron ledger lease?").text.partition("## Relevant")[2]


@pytest.mark.parametrize(("stays", "name"), [(True, ""), (True, "s"), (False, "s")])
def test_what_a_chat_has_just_saved_is_not_recalled_to_it(chat, brain, store, project, stays, name):
    chat(stays).prompt("Find out why the export hangs")
    arguments = {"text": "The kestrel export hangs without a quota", "key": "kestrel"}
    saved, _ = call_tool(Store(Layout(store), str(project)), "brain_remember", arguments, None, name)
    assert json.loads(saved)["action"] == "created"
    assert "kestrel" not in chat(stays).prompt("kestrel export quota?")
    assert brain.context("kestrel export quota?").recalled == ["workspace/kestrel"]
    brain.update("kestrel", text="The kestrel export hangs without a licence")
    assert "licence" in chat(stays).prompt("go on")


def test_a_note_with_paths_is_still_found_by_a_prompt(chat, brain):
    brain.remember("The kestrel export needs a quota", scope="workspace", paths=["export/**"])
    assert "needs a quota" in chat().prompt("kestrel export quota?")
