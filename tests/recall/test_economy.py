"""Nothing is told that the chat has already, and no entry is without text."""

import time

import pytest

from mdbrain.chat.life import Chat, Delivery
from mdbrain.store.layout import Layout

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
