"""Changing several memories at once, narrowing a list, and hints that can be pasted."""

import re
import shlex

import pytest

from mdbrain import Brain
from mdbrain.errors import InputError, NotFoundError
from tests.support import keys, run, write


@pytest.fixture
def three(brain):
    return [brain.remember(f"The {name} nests here", key=name).id for name in ("heron", "stork", "crane")]


@pytest.mark.parametrize("verb", ["forget", "invalidate"])
def test_several_change_in_one_commit_that_one_undo_takes_back(brain, cli, three, verb):
    said = cli(verb, "heron", "stork", "global/heron")
    assert "2 memories: global/heron, global/stork" in said
    assert (keys(brain.list()), brain.history()[0].ids) == (["crane"], three[:2])
    brain.undo()
    assert len(brain.list()) == 3


def test_one_bad_id_changes_nothing(brain, three):
    with pytest.raises(NotFoundError):
        brain.forget([*three, "swan"])
    with pytest.raises(InputError):
        brain.forget([])
    assert len(brain.list()) == 3


def test_one_id_gets_an_object_and_several_a_list(cli, three):
    assert cli("invalidate", "heron", "--json")["action"] == "invalidated"
    assert [change["action"] for change in cli("restore", "heron", "stork", "--json")] == ["restored", "unchanged"]


def test_a_tag_is_removed_in_any_letter_case(brain, cli):
    brain.remember("Herons nest here", key="heron", tags=["Birds", "lake"])
    cli("update", "heron", "--untag", "#birds", "--tag", "river")
    assert brain.show("heron").tags == ["lake", "river"]
    assert brain.update("heron", untags=["birds"]).action == "unchanged"
    brain.update("heron", untags=["lake", "river"])
    assert brain.show("heron").tags == []


def test_a_list_is_narrowed_by_pin_source_and_age(brain, cli, store):
    brain.remember("Herons nest here", key="heron", pin=True)
    write(store, "global/old.md", "---\nupdated: 2001-01-01\n---\nStorks left.")
    for flags, expected in {
        "--pinned": ["heron"],
        "--no-pinned": ["old"],
        "--source CLI": ["heron"],
        "--source hand": ["old"],
        "--older-than 30": ["old"],
        "--newer-than 30": ["heron"],
    }.items():
        assert [memory["key"] for memory in cli("list", *flags.split(), "--json")] == expected
    assert "-1 days" in cli("list", "--older-than", "-1", fails=True)


def test_an_imported_note_is_not_taken_for_one_written_by_hand(brain, store, tmp_path):
    write(tmp_path, "notes/heron.md", "Herons nest here")
    brain.import_memories(tmp_path / "notes", token=brain.import_memories(tmp_path / "notes").token)
    brain.move("heron", "ardea")
    write(store, "global/stork.md", "Storks left.")
    assert [keys(brain.list(source=source)) for source in ("import", "hand")] == [["ardea"], ["stork"]]


def test_everywhere_reaches_other_projects_for_a_person_only(brain, cli, tool, store, tmp_path):
    (tmp_path / "bank").mkdir()
    Brain(store, tmp_path / "bank").remember("The vault opens at nine", scope="workspace", key="vault")
    brain.remember("The shop opens at ten", scope="workspace", key="shop")
    assert keys(brain.search("opens")) == ["shop"]
    found = {hit.key: hit.id for hit in brain.search("opens", everywhere=True)}
    assert found["shop"] == "workspace/shop"
    assert re.fullmatch(r"workspaces/bank-\w+/vault", found["vault"])
    assert found["vault"] in cli("list", "--everywhere", "--scope", "workspace")
    assert "workspace/vault" in cli("show", found["vault"], fails=True)
    assert "vault" not in str(tool("brain_search", query="opens", everywhere=True))


def test_a_strict_doctor_fails_on_a_problem_only(brain, cli, store):
    brain.remember("Herons nest here")
    cli("doctor", "--strict")
    write(store, "global/bad.md", b"\xff\xfe\xfa")
    cli("doctor")
    cli("doctor", "--strict", fails=True)


def test_a_command_in_a_message_can_be_pasted(tmp_path, project):
    other = Brain(tmp_path / "other store", project)
    other.remember("Herons nest here", key="it's a 鸟", scope="workspace")
    where = ["--data-dir", str(tmp_path / "other store"), "--workspace", str(project)]
    said = run("mdbrain", *where, "invalidate", "it's a 鸟", env={"PYTHONUTF8": "1"}).stdout.decode()
    assert other.list() == []
    assert run(*shlex.split(re.search("`(.+)`", said)[1])).returncode == 0
    assert len(other.list()) == 1


def paste(said):
    return run(*shlex.split(re.findall("`(.+?)`", said.decode())[-1]))


def test_the_way_back_from_an_undo_is_in_the_same_store(tmp_path):
    other = Brain(tmp_path / "other store")
    other.remember("Herons nest here")
    assert paste(run("mdbrain", "undo", "--data-dir", str(tmp_path / "other store")).stdout).returncode == 0
    assert len(other.list()) == 1


def test_a_missing_identity_is_made_beside_the_store_that_was_named(tmp_path):
    Brain(tmp_path / "other").remember("Herons nest here")
    listing = ("mdbrain", "--data-dir", str(tmp_path / "other"), "--identity", "work", "list")
    assert paste(run(*listing).stderr).returncode == 0
    assert run(*listing).returncode == 0


def test_a_memory_that_is_gone_is_traced_and_comes_back_alone(brain, cli, three):
    brain.move("crane", "workspace/grus")
    assert "It was moved to workspace/grus." in cli("show", "crane", fails=True)
    brain.forget(["heron", "stork"])
    assert paste(cli("show", "heron", fails=True).encode()).returncode == 0
    assert sorted(keys(brain.list())) == ["grus", "heron"]
