import json

import pytest

from mdbrain.errors import InputError, SecretError
from mdbrain.hosts.slash import run_slash
from mdbrain.memory.document import read_document
from mdbrain.operations.write import editing
from mdbrain.operations.write.file_merge import merge_memory
from mdbrain.store.cache.database import discard_cache
from mdbrain.store.layout import Layout
from tests.support import make_project, write

CUES = ["ship a hotfix to customers", "site shows yesterday's build"]
OLD = "Push the main branch to Heroku, then run the migrations and watch the dashbord."
NEW = "Containers are built nightly and rolled out by Argo."
PATH = "global/deploy.md"
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"


@pytest.fixture(autouse=True)
def cued(brain):
    brain.configure({"context.profile_bytes": 0})
    brain.remember(OLD, key="deploy", when=CUES)


def file(store):
    return (store / PATH).read_text(encoding="utf-8")


def cues(brain, store):
    """Return the cues in use, which search and a new cache must agree with."""
    found = brain.show("deploy").when
    assert bool(brain.search("hotfix")) == (CUES[0] in found)
    discard_cache(Layout(store))
    assert brain.show("deploy").when == found
    return found


@pytest.mark.parametrize("text", [OLD, "\n\n".join(f"## Step {number}\n{OLD * 6}" for number in range(4))])
def test_cues_find_a_memory_and_are_never_told(brain, store, tool, text):
    brain.remember(text, key="deploy", when=CUES)
    context = brain.context("I need to ship a hotfix to our customers")
    assert context.recalled == ["global/deploy"]
    answers = [tool("brain_search", query="hotfix"), tool("brain_read", id="deploy")]
    assert all("Heroku" in json.dumps(answer) for answer in answers)
    assert "yesterday" not in json.dumps(
        [context.text, answers, (store / "global/MEMORY.md").read_text(encoding="utf-8")]
    )


def test_a_plan_shows_an_agent_no_cues(brain, store, tool):
    write(store, "global/again.md", file(store))
    plan = json.dumps(tool("brain_consolidate"))
    assert "merged into" in plan or "global/deploy" in plan
    assert "yesterday" not in plan


@pytest.mark.parametrize("header", ["when: one, two", "When:\n  - one, two", "metadata:\n  when: [ 'one, two' ]"])
def test_a_header_has_a_list_or_one_text(brain, store, header):
    write(store, PATH, f"---\n{header}\n---\n{OLD}\n")
    assert cues(brain, store) == ["one, two"]
    brain.update("deploy", when=[])
    assert cues(brain, store) == []


def test_commands_set_show_and_remove_them(brain, store, cli):
    cli("update", "deploy", "--when", "go live", "--when", "error: no dynos")
    assert "go live; error: no dynos" in cli("show", "deploy")
    assert "cues were for the old text" in cli("update", "deploy", NEW)
    cli("remember", NEW, "--when", "go live")
    assert cues(brain, store) == ["go live"]
    cli("update", "deploy", "--when", "")
    assert "when" not in file(store)


def test_replacing_the_text_drops_them(brain, store, tool):
    tool("brain_read", id="deploy")
    tool("brain_remember", text=NEW, key="global/deploy", when=[])
    assert "when" not in file(store)
    tool("brain_remember", text=OLD, key="global/deploy", when=CUES[0])
    assert cues(brain, store) == CUES[:1]


def test_correcting_and_appending_keep_them(brain, store, tool):
    assert not brain.update("deploy", OLD.replace("dashbord", "dashboard")).when_dropped
    brain.remember("Tell the team.", key="deploy", append=True)
    tool("brain_remember", text="Roll back with the CLI.", key="global/deploy", mode="append", when=["undo a release"])
    assert cues(brain, store) == [*CUES, "undo a release"]


def test_a_hand_edit_sets_them_aside_until_they_are_given_again(brain, store):
    brain.update("deploy", description="Releases go to Heroku")
    write(store, PATH, file(store).replace(OLD, NEW))
    assert not brain.context("I need to ship a hotfix to our customers").recalled
    brain.update("deploy", pin=True)
    assert cues(brain, store) == []
    assert CUES[0] in file(store)
    brain.update("deploy", when=CUES)
    assert cues(brain, store) == CUES
    assert brain.show("deploy").description == NEW


def test_appending_does_not_revive_cues_that_are_set_aside(brain, store):
    write(store, PATH, file(store).replace(OLD, NEW))
    brain.remember("Tell the team.", key="deploy", append=True, when=["announce it"])
    assert cues(brain, store) == ["announce it"]


def test_a_repeat_in_other_cues_changes_nothing(brain, store, tool):
    before = file(store)
    assert tool("brain_remember", text=OLD, scope="global", when=["go live"])["action"] == "merged"
    assert file(store) == before


@pytest.mark.parametrize(("mode", "kept"), [("set", []), ("append", CUES)])
def test_a_proposal_brings_its_cues_once_approved(brain, store, tool, mode, kept):
    brain.update("deploy", pin=True)
    tool("brain_read", id="deploy")
    waiting = tool("brain_remember", text=NEW, key="global/deploy", mode=mode, when=["go live"])
    assert brain.show("deploy").when == CUES
    brain.approve(waiting["id"])
    assert brain.show("deploy").when == [*kept, "go live"]


def test_cues_pass_the_gate(brain, store):
    with pytest.raises(SecretError):
        brain.update("deploy", when=[f"log in with {TOKEN}"])
    with pytest.raises(InputError):
        brain.update("deploy", when=[f"cue {number}" for number in range(13)])
    brain.update("deploy", when=["go live <private>zanzibar", "quokka</private>"])
    assert cues(brain, store) == ["go live"]
    write(store, PATH, f"---\nwhen: go live <private>zanzibar</private>\n---\n{OLD}\n")
    assert brain.search("live")
    assert not brain.search("zanzibar")


@pytest.mark.parametrize(
    ("one", "other", "merged"),
    [
        (("[a, b]", OLD), ("[a, c]", OLD), {"a", "b", "c"}),
        (("[b]", OLD), ("[a]", f"{OLD}\nMore."), {"b"}),
        (("[a, b]", OLD), ("[]", NEW), set()),
        (("[a, b]", OLD), ("[c]", NEW), {"c"}),
    ],
)
def test_a_merge_keeps_the_cues_that_fit_its_text(one, other, merged):
    base, *sides = (f"---\nwhen: {when}\n---\n{text}\n".encode() for when, text in (("[a]", OLD), one, other))
    for ordered in (sides, sides[::-1]):
        assert set(read_document(merge_memory(PATH, base, *ordered)).cues) == merged


def test_an_export_carries_them(brain, tmp_path):
    brain.export(tmp_path / "all.json")
    other = type(brain)(tmp_path / "other")
    other.import_memories(tmp_path / "all.json", token=other.import_memories(tmp_path / "all.json").token)
    assert other.show("deploy").when == CUES


def test_a_form_saves_them_one_a_line(brain, store):
    def save(**typed):
        fields = brain._store.read(lambda view: editing.editable_fields(view, view.catalog.at(PATH)))
        shown = {name: editing.version_of(value) for name, value in fields.items()}
        return brain._store.write(editing.save_draft, "deploy", fields | typed, shown)

    save(when="go live, at last\r\nundo a release\r\n")
    assert cues(brain, store) == ["go live, at last", "undo a release"]
    assert save(text=NEW).when_dropped


def test_a_chats_show_command_leaves_them_out(brain):
    output, failed = run_slash(brain._store, "show deploy")
    assert OLD in output and "yesterday" not in output and not failed


@pytest.mark.parametrize(("cue", "other"), [("intranet unreachable", "portal down"), ("内网打不开", "门户挂了")])
def test_those_of_a_team_note_do_not_outlive_its_text(brain, store, tmp_path, cue, other):
    project = make_project(tmp_path / "office")
    team = type(brain)(store, project)

    def is_found(when, text):
        write(project, "notes/vpn.md", f"---\nwhen: [{when}]\n---\n{text}\n")
        return [found.id for found in team.search(when)] == ["team/vpn"]

    write(project, "notes/vpn.md", "Connect the tunnel first.")
    team.attach("notes")
    assert is_found(cue, "Connect the tunnel first.")
    assert is_found(cue, "Connect the tunnel first. Then log in.")
    assert not is_found(cue, NEW)
    assert is_found(other, NEW)
