import pytest

from mdbrain.errors import InputError
from tests.support import write

LONG = "\n".join(f"Step {number}: check the queue." for number in range(2000))


def test_a_long_note_is_imported_and_can_be_changed(brain, tmp_path):
    write(tmp_path, "notes/runbook.md", f"---\nmetadata:\n  type: feedback\n---\n{LONG}\n")
    brain.import_memories(tmp_path / "notes", token=brain.import_memories(tmp_path / "notes").token)
    brain.update("runbook", pin=True, tags=["ops"])
    brain.update("runbook", f"{LONG}\nThen rest.")
    note = brain.show("runbook")
    assert (note.kind, note.pinned, note.tags, note.text) == ("feedback", True, ["ops"], f"{LONG}\nThen rest.")
    with pytest.raises(InputError, match="1 MiB"):
        brain.update("runbook", LONG * 20)


def test_a_short_note_cannot_grow_past_the_limit(brain):
    brain.remember("Check the queue", key="runbook")
    with pytest.raises(InputError, match="max_memory_bytes"):
        brain.update("runbook", LONG)
