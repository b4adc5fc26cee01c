import pytest

from mdbrain.errors import InputError
from tests.support import assert_clean, keys, write

NOTE = "\ufeff---\r\ntags: [pay]  # mine\r\n---\r\nRefunds need a second approver.\r\n"


@pytest.mark.parametrize(
    ("target", "new_id"),
    [
        ("approvals", "global/approvals"),
        ("Refunds", "global/Refunds"),
        ("workspace", "workspace/refunds"),
        ("Workspace/pay/退款.md", "workspace/pay/退款"),
    ],
)
def test_a_move_keeps_the_bytes_and_the_age_and_can_be_undone(brain, store, target, new_id):
    brain.status()
    write(store, "global/refunds.md", NOTE)
    before = brain.show("global/refunds")
    assert brain.move("global/refunds", target).id == new_id
    [after] = brain.list()
    assert (after.id, after.created) == (new_id, before.created)
    assert (store / after.path).read_bytes() == NOTE.encode()
    brain.undo()
    assert [memory.id for memory in brain.list()] == ["global/refunds"]
    assert_clean(store)


@pytest.mark.parametrize("target", ["other", "OTHER", "../outside", "a:b", "team", "MEMORY"])
def test_a_refused_move_changes_nothing(brain, target):
    brain.remember("Refunds need a second approver", key="refunds")
    brain.remember("Something else", key="other")
    head = brain.history()[0].commit
    with pytest.raises(InputError):
        brain.move("refunds", target)
    assert brain.history()[0].commit == head
    assert sorted(keys(brain.list())) == ["other", "refunds"]


def test_sharing_overwrites_nothing_and_can_be_taken_back(brain, cli, project):
    theirs = write(project, "notes/refunds.md", "Theirs.")
    brain.attach("notes")
    brain.remember("Mine.", key="refunds")
    assert "exists already" in cli("move", "global/refunds", "team", fails=True)
    assert theirs.read_text() == "Theirs."
    assert "Moved to team/mine" in cli("move", "global/refunds", "team/mine")
    assert "Mine." in (project / "notes/mine.md").read_text()
    cli("move", "team/mine", "workspace")
    assert not (project / "notes/mine.md").exists()
    assert brain.show("workspace/mine").text == "Mine."


def test_a_memory_that_holds_a_secret_is_not_shared(brain, store, project):
    (project / "notes").mkdir()
    brain.attach("notes")
    write(store, "global/key.md", "---\nallow_secret: true\n---\nThe key is AKIA" + "Q7ZP3M5XW2LK9RTB")
    with pytest.raises(InputError, match="allow_secret"):
        brain.move("global/key", "team")
    assert not list((project / "notes").iterdir())
