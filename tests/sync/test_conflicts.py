import os

import pytest

from mdbrain import InputError
from tests.support import exchange, keys, write

SIDES = {
    "text and expiry": ("---\nexpires: 2099-01-01\n---\nOne", "---\nkind: decision\n---\nTwo"),
    "validity": ("---\ninvalid: true\ninvalid_reason: wrong\n---\nOne", "Two"),
    "kind alone": ("---\nkind: decision\n---\nbase", "---\nkind: instruction\n---\nbase"),
    "a broken header": ("---\ntitle: a: b\n---\nOne", "Two"),
}


@pytest.mark.parametrize("sides", SIDES.values(), ids=SIDES)
@pytest.mark.parametrize("chooses_copy", [True, False])
def test_the_chosen_side_is_kept_whole(pair, store, other, cli, sides, chooses_copy):
    first, second = pair
    os.utime(write(other, "global/note.md", sides[0]), (10**9, 10**9))
    write(store, "global/note.md", sides[1])
    (copy,) = exchange(first, second).conflicts
    assert "Settled the conflict over global/note." in cli("resolve", copy if chooses_copy else "note")
    exchange(first, second)
    assert (other / "global/note.md").read_text() == sides[not chooses_copy]
    assert keys(second.list(include_invalid=True)) == ["note"]
    assert list(other.glob("global/.forgotten/*")) == []
    with pytest.raises(InputError, match="not part of a conflict"):
        first.resolve("note")


def test_an_edit_of_the_copy_counts_and_forgetting_an_equal_copy_leaves_no_tombstone(pair, store):
    first, second = pair
    for choice in ("resolve", "forget"):
        first.update("note", kind=f"{choice}-one")
        second.update("note", kind=f"{choice}-two")
        (copy,) = exchange(first, second).conflicts
        first.update(copy, tags=[choice])
        getattr(first, choice)(copy)
        exchange(first, second)
    assert (first.show("note").state, first.show("note").tags) == ("valid", ["resolve"])
    assert list(store.glob("global/.forgotten/*")) == []


def test_replacing_one_memory_on_both_sides_is_no_conflict(pair):
    first, second = pair
    first.remember("I live in Paris.", key="home")
    exchange(first, second)
    first.invalidate("home", reason="superseded by i-now-live-in-berlin")
    second.invalidate("home", reason="superseded by i-live-in-rome-now")
    assert exchange(first, second).conflicts == []
    assert first.show("home").state == "invalid"


def test_the_personalitys_history_shows_only_real_moves(pair):
    first, second = pair
    first.set_personality({"humor": 0.9})
    second.set_personality({"warmth": 0.1})
    exchange(first, second)
    for brain in pair:
        newest, oldest = brain.personality_history()
        assert (newest.traits["humor"], newest.traits["warmth"]) == (0.9, 0.1)
        assert sum(value != 0.5 for value in oldest.traits.values()) == 1
    second.reset_personality()
    assert second.rollback_personality(newest.commit).traits == newest.traits


def test_forgetting_a_template_does_not_remove_another_machines_new_note(pair, store, other):
    write(store, "global/one.md", "To do")
    pair[0].forget("one")
    write(other, "global/two.md", "To do")
    assert exchange(*pair).forgotten == []
    assert sorted(keys(pair[0].list())) == ["note", "two"]
