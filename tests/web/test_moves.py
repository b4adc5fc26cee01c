"""A memory is the same one after it has been renamed or moved."""

import pytest

from mdbrain import BrainError
from tests.support import keys, write
from tests.web.browsing import fill, notice, press, refusal, text, unfold, visit


@pytest.fixture
def edit(brain):
    brain.remember("Deploy on Tuesdays", key="deploy")
    return brain.update("deploy", "Deploy on Fridays").commit


@pytest.mark.parametrize("names", [["global/deploy-day"], ["workspace/deploy"], ["global/day", "workspace/when"]])
def test_a_version_is_restored_under_the_present_name(page, brain, edit, names):
    for old, new in zip(["global/deploy", *names], names, strict=False):
        brain.move(old, new)
    visit(page, "commit", id=edit)
    press(page, "Restore the version before")
    assert f"Changed {names[-1]}." in notice(page)
    assert [(memory.id, memory.text) for memory in brain.list()] == [(names[-1], "Deploy on Tuesdays")]


def test_the_hint_of_a_refused_undo_passes_over_a_new_memory_of_the_old_name(page, brain, cli, edit):
    visit(page, "commit", id=edit)
    brain.move("deploy", "deploy-day")
    brain.remember("Use the blue cluster", key="deploy")
    press(page, "Undo this")
    assert "global/deploy-day" in refusal(page)
    cli(*page.inner_text("[role=alert] code").split()[1:])
    assert [brain.show(key).text for key in ("deploy", "deploy-day")] == ["Use the blue cluster", "Deploy on Tuesdays"]


def test_a_rollback_by_the_old_name_makes_no_second_memory(brain, project, edit):
    brain.move("deploy", "deploy-day")
    brain.rollback(f"{edit}^", "global/deploy")
    assert [(memory.key, memory.text) for memory in brain.list()] == [("deploy-day", "Deploy on Tuesdays")]
    write(project, "notes/layout.md", "The API is in server/")
    brain.attach("notes")
    brain.move("deploy-day", "team/deploy")
    with pytest.raises(BrainError, match="team"):
        brain.rollback(edit, "global/deploy")


@pytest.mark.parametrize(
    ("old", "new"),
    [("workspace/refunds", "team/refunds"), ("team/layout", "global/layout"), ("team/layout", "team/map")],
)
def test_a_move_of_a_team_note_shows_both_ends_and_is_undone(page, brain, project, old, new):
    write(project, "notes/layout.md", "The API is in server/")
    brain.attach("notes")
    brain.remember("Refunds take a week", key="refunds", scope="workspace")
    visit(page, "commit", id=brain.move(old, new).commit)
    assert f"{new} moved from {old}" in " ".join(text(page).split())
    press(page, "Undo this")
    assert f"Removed {new}. Brought back {old}." in notice(page)
    assert sorted(memory.id for memory in brain.list()) == ["team/layout", "workspace/refunds"]


def test_a_rename_names_the_memories_whose_links_it_broke(page, brain, cli):
    brain.remember("Tag, then publish", key="release")
    brain.remember("Before a hotfix read [[Release|the steps]]", key="hotfix")
    brain.remember("See [the steps](release.md)", key="index", scope="workspace")
    brain.remember("A link is written `[[release]]`, as in [[hotfix]] or [[gone]]", key="syntax")
    visit(page, "memory", id="release")
    unfold(page, "Rename or move")
    fill(page, key="shipping")
    press(page, "Move")
    assert "no longer lead to it: global/hotfix, workspace/index." in notice(page)
    assert brain.move("hotfix", "old/hotfix").unlinked == []
    assert "global/syntax" in cli("move", "old/hotfix", "patch")
    assert "patch" in keys(brain.list())
