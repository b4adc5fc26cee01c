"""Undo takes back the last change that was made on this machine, in the store and in a team's folder."""

import pytest

from mdbrain import Brain
from mdbrain.errors import ConflictError, InputError
from tests.support import HAS_GIT, MARKER, assert_clean, git, keys, traces, write

MOVES = [
    ("team/port", "workspace"),
    ("team/port", "team/deep/er/harbour"),
    ("team/rules/brief", "global/brief"),
    ("workspace/refunds", "team/pay/refunds"),
]


@pytest.fixture
def team(brain, project):
    write(project, "notes/port.md", f"\ufeffThe {MARKER} port is 7100.\r\n")
    write(project, "notes/rules/brief.md", "Be brief.")
    brain.attach("notes")
    brain.remember("Refunds need a second approver", scope="workspace", key="refunds")
    brain.remember("Lint with ruff", key="lint")
    return brain


def state(brain, project):
    files = {
        file: file.is_file() and (file.read_bytes(), file.stat().st_mode, file.stat().st_mtime_ns)
        for file in (project / "notes").rglob("*")
    }
    return files, {memory.id: (memory.kind, memory.text) for memory in brain.list()}


@pytest.mark.parametrize(("old", "new"), MOVES)
def test_undoing_a_team_move_restores_everything(team, store, project, cli, old, new):
    before = state(team, project)
    moved = team.move(old, new)
    after = state(team, project)
    said = cli("undo")
    assert f"removed {moved.id}; restored {old}." in said
    assert state(team, project) == before
    assert set(team.undo().ids) == {old, moved.id}
    assert state(team, project) == after
    assert_clean(store)


@pytest.mark.parametrize(
    ("old", "new", "edited"),
    [
        ("team/port", "workspace", "port"),
        ("team/port", "team/harbour", "port"),
        ("team/port", "team/harbour", "harbour"),
        ("workspace/refunds", "team", "refunds"),
    ],
)
def test_undoing_a_team_move_loses_no_later_edit(team, project, old, new, edited):
    team.move(old, new)
    write(project, f"notes/{edited}.md", "Written since.")
    before = state(team, project)
    with pytest.raises(ConflictError, match="would lose"):
        team.undo()
    assert state(team, project) == before


def test_a_team_move_can_be_undone_from_elsewhere_after_other_changes(team, store, project):
    moved = team.move("team/port", "global")
    team.remember("Deploy on Tuesdays", key="deploy")
    assert Brain(store).undo(moved.commit).ids == ["team/port", "global/port"]
    assert sorted(keys(team.list(scope="global"))) == ["deploy", "lint"]
    assert MARKER in team.show("team/port").text


def test_purge_erases_what_was_kept_for_undoing_a_move(team, store, project):
    team.move("team/rules/brief", "global/brief")
    team.move("team/port", "workspace")
    team.purge("workspace/port")
    assert traces(store) == []
    earlier = next(commit for commit in team.history() if commit.ids == ["global/brief"])
    with pytest.raises(InputError, match="cannot be undone"):
        team.undo(earlier.commit)
    assert team.show("global/brief").text == "Be brief."


@pytest.fixture
def other(brain, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "remote")
    brain.remember("Lint with ruff", key="lint")
    brain.sync(str(tmp_path / "remote"))
    second = Brain(tmp_path / "other")
    second.sync(str(tmp_path / "remote"))
    return second


@pytest.mark.parametrize("is_sent_first", [False, True])
def test_undo_leaves_what_arrived(brain, other, is_sent_first):
    brain.remember("Wrong fact", key="wrong")
    if is_sent_first:
        brain.sync()
    for key in ("deploy", "port"):
        other.remember(f"About the {key}", key=key)
        other.sync()
        brain.sync()
    brain.reindex()
    assert brain.undo().ids == ["global/wrong"]
    brain.sync()
    other.sync()
    assert sorted(keys(other.list())) == ["deploy", "lint", "port"]
    assert other.undo().ids == ["global/port"]


def test_a_machine_that_changed_nothing_has_nothing_to_undo(other, tmp_path):
    git(tmp_path, "clone", "-q", tmp_path / "remote", "cloned")
    for brain in (other, Brain(tmp_path / "cloned")):
        with pytest.raises(InputError, match="nothing to undo"):
            brain.undo()
        assert keys(brain.list()) == ["lint"]


def test_undo_finds_its_change_in_a_history_that_a_purge_rewrote(brain, other):
    other.remember("Wrong fact", key="wrong")
    brain.purge("lint")
    brain.sync(force=True)
    other.sync()
    assert other.undo().ids == ["global/wrong"]


@pytest.mark.skipif(not HAS_GIT, reason="needs the git program")
def test_undo_leaves_what_git_pulled(brain, store, other):
    other.remember("Deploy on Tuesdays", key="deploy")
    other.sync()
    git(store, "pull", "-q", "--ff-only", "origin", "main")
    assert brain.undo().ids == ["global/lint"]
