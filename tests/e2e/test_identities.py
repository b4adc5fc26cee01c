import json

import pytest

from mdbrain import Brain
from tests.e2e.rig.waiting import wait_for_workers
from tests.e2e.rig.wires import Call
from tests.support import traces

PRIVATE, WORK = "Call me Otterkin.", "Sign off as Heronsoft."


@pytest.fixture
def add_work(brain, store, other_project):
    """Return a function that adds the identity work, under the other project."""

    def add():
        brain.remember(PRIVATE, kind="preference")
        brain.add_identity("work", under=other_project)
        work = Brain(store, other_project)
        work.configure({"learning.unattended": "auto"})
        work.remember(WORK, kind="preference")
        return work

    yield add
    wait_for_workers(f"{store}-work")


def test_an_identity_added_after_the_install_has_its_own_chats(host, add_work, model, store, project, other_project):
    work = add_work()
    model.on("Note this.", Call("brain_remember", {"text": "Quokka builds run nightly."}))
    first, _ = host.chat(other_project, "Note this.")
    assert (WORK in first, PRIVATE in first) == (True, False)
    assert (len(work.search("Quokka")), traces(store, "Quokka")) == (1, [])
    (request,) = host.chat(project, "Hello.")
    assert (WORK in request, PRIVATE in request) == (False, True)

    host.env["MDBRAIN_IDENTITY"] = "guest"
    (request,) = host.chat(project, "Hello.")
    assert (WORK in request, PRIVATE in request) == (False, False)


def test_a_harness_plugin_names_the_identity_of_each_chat(installed, add_work, project):
    dsh = installed("dsh")
    add_work()
    (dsh.profile / "people.mjs").write_text("export const apply = ctx => void ctx.on('mdbrain/identity', () => 'work')")
    with (dsh.profile / "cordis.patch.yml").open("a") as patch:
        print("-", json.dumps({"insert": [{"id": "people", "name": "./people.mjs"}]}), file=patch)
    (request,) = dsh.chat(project, "Hello.")
    assert (WORK in request, PRIVATE in request) == (True, False)


def test_a_harness_profile_has_one_identity_for_all_its_chats(installed, add_work, project):
    dsh = installed("dsh")
    add_work()
    patch = dsh.profile / "cordis.patch.yml"
    patch.write_text(patch.read_text().replace('"id": "mdbrain"', '"id": "mdbrain", "config": {"identity": "work"}'))
    (request,) = dsh.chat(project, "Hello.")
    assert (WORK in request, PRIVATE in request) == (True, False)
