"""What is kept of chats loads, expires and survives races in one way."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mdbrain.chat.life import Chat
from mdbrain.chat.moment import Delivery
from mdbrain.jobs.learning import drain
from mdbrain.store.chats import records
from mdbrain.store.chats.forgotten import note_forgotten
from mdbrain.store.chats.handoffs import expire_handoffs
from mdbrain.store.chats.marks import PRIVATE, marked_at, set_mark
from mdbrain.store.chats.prompts import Prompt, latest_prompt
from mdbrain.store.chats.turns import Turn, note_saved
from mdbrain.store.disk import safe_name
from mdbrain.store.layout import Layout
from mdbrain.store.store import Store
from mdbrain.store.view import View
from tests.support import write

DAY = 86400


@pytest.fixture
def layout(brain, store):
    brain.remember("Tea at four.")
    return Layout(store)


def test_an_earlier_releases_queued_turn_is_learned_and_its_mark_holds(brain, store, layout):
    turn = {"asked": False, "directory": None, "file": "/moved/away", "id": "one", "route": None, "unattended": False}
    write(store, ".git/mdbrain/queue/1-one.json", json.dumps(turn | {"text": "From now on, always use tabs."}))
    write(store, f".git/mdbrain/chat-marks/{safe_name('chat')}.private", "")
    drain(Store(layout))
    assert any("tabs" in memory.text for memory in brain.list())
    assert marked_at(layout, "chat", PRIVATE) and not records.QUEUE.files(layout)


def test_a_prompt_lists_no_folder_of_chats(layout, project, monkeypatch):
    def say(text):
        Chat(layout, str(project), time.time(), Delivery("test", stays=True), "chat").prompt(text, "")

    say("Mend the cart.")
    listed = []
    monkeypatch.setattr(records.Folder, "_names", lambda folder, _: listed.append(folder.name) or [])
    say("Now mend the till. <private>It is Ann's.</private>")
    assert marked_at(layout, "chat", PRIVATE) and listed == []


def test_saves_made_side_by_side_are_all_noted(layout):
    def save(text):
        with View(layout, None, time.time()) as view:
            note_saved(view, "turn", text)

    texts = [f"Fact {number}" for number in range(8)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save, texts))
    turn = Turn("")
    assert records.load_fields(turn, records.OPEN_TURNS.file(layout, "turn"))
    assert sorted(turn.saved) == texts


@pytest.mark.parametrize("directory", ["/home/鸟", "/home/caf\udce9"])
def test_a_record_comes_back_as_it_was_saved(layout, directory):
    prompt = Prompt("chat")
    prompt.directory, prompt.time = directory, 5
    prompt.save(layout)
    assert vars(latest_prompt(layout, "chat")) == vars(prompt)


def test_a_wrong_clock_takes_no_mark_and_old_records_go(layout):
    set_mark(layout, "chat", PRIVATE)
    Prompt("chat").save(layout)
    for days in (-400, 3):
        records.expire_records(layout, time.time() + days * DAY)
    assert marked_at(layout, "chat", PRIVATE) and not latest_prompt(layout, "chat")


def test_what_was_forgotten_outlasts_the_handoffs_beside_it(layout):
    note_forgotten(layout, time.time(), {"tombstone": "Tea at four."})
    expire_handoffs(layout, time.time() + 20 * DAY)
    assert os.listdir(layout.state_file(records.HANDOFFS.name)) == ["forgotten"]
