"""What two machines make of changes to one memory, and of two memories with one key."""

import random
import time
from dataclasses import replace

import pytest

from mdbrain import Brain
from tests.support import all_objects, assert_clean, exchange, keys, write

OPENING = "When you write tests for the API"
KEY = "when-you-write-tests-for-the-api"


def texts(brain):
    return {memory.key: memory.text for memory in brain.list(include_invalid=True)}


def set_clock(brain, ahead_s):
    brain._store = replace(brain._store, clock=lambda: time.time() + ahead_s)


@pytest.mark.parametrize("key", ["note", "new"])
@pytest.mark.parametrize("seed", range(2))
def test_appends_on_three_machines_all_arrive_in_any_order_of_syncs(pair, remote, tmp_path, key, seed):
    chance, machines = random.Random(seed), [*pair, Brain(tmp_path / "third")]
    machines[2].sync(remote)
    lines = [f"Errand {number}" for number in range(12)]
    for line in lines:
        chance.choice(machines).remember(line, key=key, append=True)
        if chance.random() < 0.5:
            assert chance.choice(machines).sync().conflicts == []
    for brain in machines * 2:
        assert brain.sync().conflicts == []
    (text,) = {brain.show(key).text for brain in machines}
    assert sorted(text.removeprefix("base\n").split("\n")) == sorted(lines)


def test_edits_of_different_lines_combine_however_the_files_were_saved(pair, store, other):
    write(store, "global/note.md", "# Hosts\nalpha\n\n# Ports\n80\n")
    exchange(*pair)
    write(store, "global/note.md", "\ufeff# Hosts\r\nalpha\r\nbeta\r\n\r\n# Ports\r\n80\r\n".encode())
    write(other, "global/note.md", "# Hosts\nalpha\n\n# Ports\n8080\n443\n")
    exchange(*pair)
    assert texts(pair[0]) == {"note": "# Hosts\nalpha\nbeta\n\n# Ports\n8080\n443"}


def test_two_values_for_a_new_chosen_key_are_a_conflict(pair):
    for brain, port in zip(pair, (7100, 7200), strict=True):
        brain.remember(f"The port is {port}", key="port")
    assert len(exchange(*pair).conflicts) == 1


def test_an_append_to_a_new_key_joins_the_other_machines_note(pair):
    pair[0].remember("Buy milk", key="todo", kind="decision")
    pair[1].remember("Call the bank", key="todo", append=True)
    assert exchange(*pair).conflicts == []
    note = pair[0].show("todo")
    assert (note.kind, sorted(note.text.split("\n"))) == ("decision", ["Buy milk", "Call the bank"])


def test_a_memory_that_both_saved_and_one_corrected_is_one_memory(pair):
    for brain in pair:
        saved = brain.remember("The editor is vim")
    pair[0].update(saved.id, "The editor is vim 9")
    exchange(*pair)
    assert sorted(texts(pair[1]).values()) == ["The editor is vim 9", "base"]


def test_memories_that_only_share_a_made_key_all_stay(pair, store, other):
    first, second = pair
    said = [f"{OPENING} {rest}" for rest in ("use fixtures", "keep them short", "stay offline", "name them well")]
    for brain, text in zip(pair * 2, said, strict=True):
        brain.remember(text)
    first.sync()
    first.remember("Always", key=KEY, append=True)
    second.sync()
    exchange(first, second)
    assert sorted(texts(first).values()) == sorted([f"{said[0]}\nAlways", *said[1:], "base"])
    assert texts(first) == texts(second) and len(first.list()) == 5
    assert_clean(other)


@pytest.mark.parametrize("order", [1, -1])
def test_a_chosen_key_stays_with_its_memory(pair, order):
    pair[0].remember("Use fixtures", key=KEY)
    pair[1].remember(f"{OPENING} stay offline")
    exchange(*pair[::order])
    assert texts(pair[0]) == {"note": "base", KEY: "Use fixtures", f"{KEY}-2": f"{OPENING} stay offline"}


@pytest.mark.parametrize("purger", [0, 1])
@pytest.mark.parametrize(("key", "gone", "kept"), [(KEY, "zebra", "okapi"), (f"{KEY}-2", "okapi", "zebra")])
def test_purging_one_of_two_namesakes_spares_the_other(pair, store, other, purger, key, gone, kept):
    pair[0].remember(f"{OPENING} zebra")
    pair[1].remember(f"{OPENING} okapi")
    exchange(*pair)
    brain = pair[purger]
    brain.purge(key, token=brain.purge(key, dry_run=True).token)
    brain.sync(force=True)
    pair[1 - purger].sync()
    for machine, folder in zip(pair, (store, other), strict=True):
        assert sorted(memory.text for memory in machine.list()) == [f"{OPENING} {kept}", "base"]
        assert gone.encode() not in all_objects(folder)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("ahead_s", [3600, 365 * 86400])
def test_a_date_in_the_future_does_not_win_a_conflict(pair, order, ahead_s):
    first, second = pair
    set_clock(first, ahead_s)
    first.update("note", "The port is 7100")
    set_clock(first, 0)
    second.update("note", "The port is 7200")
    exchange(*pair[::order])
    assert keys(first.list()) == ["note"] and first.show("note").text == "The port is 7200"


@pytest.mark.parametrize(("key", "left"), [("note", "base\nTheirs"), ("new", "Theirs")])
@pytest.mark.parametrize("is_first", [False, True])
def test_undo_of_an_append_keeps_what_another_machine_appended(pair, key, left, is_first):
    mine, theirs = pair
    set_clock(theirs, 5 if is_first else -5)
    mine.remember("Mine", key=key, append=True)
    theirs.remember("Theirs", key=key, append=True)
    for brain in (theirs, mine, theirs):
        brain.sync()
    mine.undo()
    for brain in pair:
        brain.sync()
    assert [brain.show(key).text for brain in pair] == [left, left]
