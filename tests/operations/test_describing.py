import pytest

from mdbrain.store.cache.database import discard_cache
from mdbrain.store.layout import Layout
from mdbrain.store.view import look
from tests.support import write

DESCRIPTION = "Releases go to Heroku"
OLD = "Push the main branch to Heroku, then run the migrations and watch the dashbord."
NEW = "Containers are built nightly and rolled out by Argo."
PATH = "global/deploy.md"


@pytest.fixture(autouse=True)
def described(brain):
    brain.remember(OLD, key="deploy", description=DESCRIPTION)


def edit_by_hand(store, old, new):
    write(store, PATH, (store / PATH).read_text(encoding="utf-8").replace(old, new))


def seen_by_a_prompt(store):
    return look(Layout(store), None, 0, lambda view: view.catalog.at(PATH).description)


def rebuilt(brain, store, key="deploy"):
    """Return a description, which must be the same from a new cache."""
    description = brain.show(key).description
    discard_cache(Layout(store))
    assert brain.show(key).description == description
    return description


@pytest.mark.parametrize("text", [NEW, OLD.replace("Heroku", "Render")])
def test_replacing_the_text_drops_the_description(brain, store, text):
    assert brain.update("deploy", text).description_dropped
    assert DESCRIPTION not in (store / PATH).read_text(encoding="utf-8")


def test_commands_and_tools_say_that_it_was_dropped(brain, cli, tool):
    assert "dropped" in cli("remember", NEW, "--key", "deploy")
    tool("brain_read", id="deploy")
    tool("brain_remember", text=OLD, key="global/deploy", description=DESCRIPTION)
    assert brain.show("deploy").description == DESCRIPTION
    assert tool("brain_remember", text=NEW, key="global/deploy")["description_dropped"]


def test_appending_and_correcting_keep_it(brain, store):
    assert not brain.update("deploy", OLD.replace("dashbord", "dashboard")).description_dropped
    assert not brain.remember(NEW, key="deploy", append=True).description_dropped
    edit_by_hand(store, "watch", "check")
    assert rebuilt(brain, store) == DESCRIPTION


def test_one_given_with_the_new_text_stays(brain, store):
    assert not brain.update("deploy", NEW, description=DESCRIPTION).description_dropped
    assert rebuilt(brain, store) == DESCRIPTION


def test_an_empty_one_removes_it(brain, cli):
    cli("update", "deploy", "--description", "")
    assert brain.show("deploy").description == OLD


def test_one_under_metadata_is_dropped_too(brain, store):
    write(store, "global/nested.md", f"---\nmetadata:\n  description: {DESCRIPTION}\n---\n{OLD}\n")
    assert brain.update("nested", NEW).description_dropped
    assert brain.show("nested").description == NEW


def test_a_rewrite_by_consolidation_drops_it(brain, stub_model):
    stub_model({"operations": [{"action": "rewrite", "ids": ["global/deploy"], "text": NEW}]})
    assert "drops the description" in brain.plan_consolidation(model=True).operations[0].reason
    assert "drops the description" in brain.apply_consolidation().applied[0].reason
    assert brain.show("deploy").description == NEW


def test_a_hand_edit_sets_it_aside_and_leaves_the_file_alone(brain, store, cli):
    edit_by_hand(store, OLD, NEW)
    edited = (store / PATH).read_bytes()
    assert seen_by_a_prompt(store) == NEW
    assert rebuilt(brain, store) == NEW
    assert brain.search("Heroku") == []
    assert DESCRIPTION not in (store / "global/MEMORY.md").read_text(encoding="utf-8")
    assert "deploy.md has a description that was written for an earlier text" in str(brain.doctor())
    assert (store / PATH).read_bytes() == edited


def test_it_stays_aside_through_later_changes(brain, store):
    edit_by_hand(store, OLD, NEW)
    brain.update("deploy", pin=True)
    edit_by_hand(store, "nightly", "daily")
    brain.forget("deploy")
    brain.undo()
    (store / PATH).rename(store / "global/release.md")
    assert rebuilt(brain, store, "release") == NEW.replace("nightly", "daily")


def test_changing_it_by_hand_brings_it_back(brain, store):
    edit_by_hand(store, OLD, NEW)
    assert brain.show("deploy").description == NEW
    edit_by_hand(store, DESCRIPTION, "Argo deploys")
    assert seen_by_a_prompt(store) == rebuilt(brain, store) == "Argo deploys"


def test_giving_it_again_brings_it_back_until_that_is_undone(brain, store):
    edit_by_hand(store, OLD, NEW)
    brain.update("deploy", description=DESCRIPTION)
    assert rebuilt(brain, store) == DESCRIPTION
    assert "earlier text" not in str(brain.doctor())
    brain.undo()
    assert rebuilt(brain, store) == NEW
