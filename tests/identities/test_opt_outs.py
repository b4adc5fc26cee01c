"""What the person turned off stays off, whichever identity or remote the project has afterwards."""

import pytest

from mdbrain import Brain, InputError
from tests.store.test_projects import REMOTE, clone, repoint
from tests.support import delete, git, hook, make_project, traces, write


def is_on(store, folder):
    return Brain(store, folder).status().enabled


@pytest.mark.parametrize("by_hand", [False, True])
def test_an_opt_out_holds_under_a_new_identity_until_it_is_lifted(brain, store, work_store, office, by_hand):
    Brain(store, office).enable_workspace(False)
    if by_hand:
        write(store, "config.toml", f"[identities.work]\nunder = ['{office.parent}']\n")
    else:
        brain.add_identity("work", under=office.parent)
    hook("Remember that the Quokka merger closes in May.", session_id="a", cwd=office)
    hook(name="Stop", last_assistant_message="Quokka it is.", session_id="a", cwd=office)
    assert not is_on(store, office)
    assert traces(store, "Quokka") == traces(work_store, "Quokka") == []
    assert Brain(store, office).enable_workspace().enabled
    assert is_on(store, office)


def test_a_folder_that_another_identity_has_off_covers_what_is_below(brain, store, office):
    Brain(store, office.parent).enable_workspace(False)
    brain.add_identity("work", under=office.parent)
    with pytest.raises(InputError, match="which covers"):
        Brain(store, office).enable_workspace()
    Brain(store, office.parent).enable_workspace()
    assert is_on(store, office)


@pytest.mark.parametrize("way", ["command", "command, and the store deleted", "editor"])
def test_an_opt_out_outlasts_its_identity(work, brain, store, work_store, office, project, tmp_path, way):
    git(office, "remote", "add", "origin", REMOTE)
    work.enable_workspace(False)
    if way == "editor":
        write(store, "config.toml", "")
    else:
        brain.remove_identity("work")
    if "deleted" in way:
        delete(work_store)
    again = make_project(tmp_path / "again", REMOTE)
    assert [is_on(store, folder) for folder in (office, again, project)] == [False, False, True]
    assert traces(store, "Heronsoft") == []
    Brain(store, again).enable_workspace()
    assert is_on(store, office)


@pytest.mark.parametrize(("name", "off", "on"), [("learning.mode", "off", "auto"), ("context.handoff", False, True)])
def test_a_setting_that_is_off_goes_with_the_folder(brain, store, office, name, off, on):
    def value():
        return Brain(store, office).config()[name]

    brain.configure({name: off})
    brain.add_identity("work", under=office.parent)
    assert value() == off
    Brain(store, office).configure({name: on})
    assert (value(), brain.config()[name]) == (on, off)

    brain.configure({name: on})
    Brain(store, office).configure({name: off})
    assert brain.config()[name] == on
    brain.add_identity("client", under=office)
    assert value() == off
    brain.remove_identity("work")
    brain.remove_identity("client")
    assert value() == off


@pytest.mark.parametrize("first", [REMOTE, None])
@pytest.mark.parametrize("then", ["git@example.invalid:labs/app.git", "git@example.invalid:labs/vault.git"])
def test_an_opt_out_covers_the_clones_of_a_remote_that_was_set_since(store, tmp_path, first, then):
    app = make_project(tmp_path / "app", first)
    Brain(store, app).enable_workspace(False)
    git(app, "config", "remote.origin.url", then)
    again = make_project(tmp_path / "again", then)
    assert not is_on(store, again)
    renamed = app.rename(tmp_path / "vault")
    assert not is_on(store, again)
    Brain(store, again).enable_workspace()
    assert is_on(store, renamed)


def test_an_opt_out_covers_a_clone_of_the_checkout(store, office, tmp_path):
    Brain(store, office).enable_workspace(False)
    assert not is_on(store, clone(office, tmp_path / "copy"))


def test_an_opt_out_that_is_taken_over_spares_another_project_from_the_same_template(
    work, brain, store, office, tmp_path
):
    git(office, "remote", "add", "origin", REMOTE)
    work.remember("tea", scope="workspace")
    repoint(office, "git@example.invalid:me/shop.git")
    work.enable_workspace(False)
    blog = make_project(tmp_path / "blog", REMOTE)
    Brain(store, blog).remember("coffee", scope="workspace")
    brain.remove_identity("work")
    assert (is_on(store, office), is_on(store, blog)) == (False, True)


def test_a_clone_of_the_old_address_is_off_and_can_be_turned_on_alone(store, tmp_path):
    shop = make_project(tmp_path / "app", REMOTE)
    Brain(store, shop).enable_workspace(False)
    repoint(shop, "git@example.invalid:me/shop.git")
    blog = make_project(tmp_path / "blog", REMOTE)
    assert not is_on(store, blog)
    Brain(store, blog).enable_workspace()
    assert (is_on(store, blog), is_on(store, shop)) == (True, False)
