import shutil

import pytest

from mdbrain import Brain, InputError, NotFoundError
from tests.cli.test_commands import ASCII_LOCALE
from tests.store.test_projects import REMOTE, add_submodule, clone
from tests.support import HAS_GIT, git, make_project, problems, run, write


def chosen(*arguments):
    status = Brain(*arguments).status()
    return status.identity, status.identity_from


def test_a_flag_comes_before_the_environment_and_that_before_the_directory(work, store, office, project, monkeypatch):
    work.add_identity("club")
    assert chosen(store, project) == chosen(store) == ("main", "default")
    assert chosen(store, office) == ("work", "directory")
    monkeypatch.setenv("MDBRAIN_IDENTITY", "Club")
    assert chosen(store, office) == ("club", "environment")
    assert chosen(store, office, "main") == ("main", "flag")


def test_an_identitys_folder_names_it_and_a_variable_cannot_contradict_that(work, work_store, project, monkeypatch):
    assert chosen(work_store, project) == ("work", "data_dir")
    monkeypatch.setenv("MDBRAIN_IDENTITY", "main")
    with pytest.raises(InputError, match="is the store of work"):
        chosen(work_store, project)


def test_the_deepest_folder_wins_and_a_similar_name_is_outside(work, store, office, tmp_path):
    for folder in (office.parent / "own" / "notes", tmp_path / "workshop"):
        folder.mkdir(parents=True)
    work.add_identity("main", under=office.parent / "own")
    assert chosen(store, office.parent / "own" / "notes") == ("main", "directory")
    assert chosen(store, tmp_path / "workshop") == ("main", "default")


def test_a_link_and_a_worktree_belong_where_their_repository_is(work, store, office, tmp_path):
    (tmp_path / "link").symlink_to(office)
    git(office, "worktree", "add", "-q", tmp_path / "branch")
    assert chosen(store, tmp_path / "link") == chosen(store, tmp_path / "branch") == ("work", "directory")


@pytest.mark.skipif(not HAS_GIT, reason="git submodule")
def test_a_submodule_belongs_to_its_repository_in_any_worktree(work, store, office, tmp_path):
    add_submodule(office, tmp_path)
    git(office, "commit", "-qm", "Add the library")
    git(office, "worktree", "add", "-q", tmp_path / "trees/fix")
    git(tmp_path / "trees/fix", "submodule", "update", "-q", "--init")
    assert chosen(store, tmp_path / "trees/fix/lib/src") == ("work", "directory")
    assert chosen(store, tmp_path / "library") == ("main", "default")


@pytest.mark.parametrize("folder", ["play", "play/deep/er"])
def test_only_an_exception_takes_a_checkout_from_its_identity(work, store, office, tmp_path, folder):
    git(office, "remote", "add", "origin", REMOTE)
    for listed, owner in ((tmp_path / folder, "work"), (office.parent / "own", "main")):
        git(office, "worktree", "add", "-q", "--detach", listed / "fix")
        make_project(listed / "again", REMOTE)
        work.add_identity("main", under=listed)
        assert chosen(store, listed / "fix")[0] == chosen(store, listed / "again")[0] == owner
    work.add_identity("main", under=tmp_path / folder / "again")
    assert chosen(store, tmp_path / folder / "again")[0] == "main"


def test_every_clone_of_a_repository_is_its_identitys(work, store, office, tmp_path):
    shop = make_project(office.parent / "team/shop", REMOTE)
    again = make_project(tmp_path / "again", "git@example.invalid:team/app")
    for folder in (again, make_project(again / "vendor/lib"), clone(office, tmp_path / "copy")):
        assert chosen(store, folder)[0] == "work"
    Brain(store, shop).remember("tea", scope="workspace")
    shop.rename(tmp_path / "moved")
    assert chosen(store, again)[0] == chosen(store, tmp_path / "moved")[0] == "work"


def test_a_personal_repository_is_not_claimed_by_a_worktree_or_a_name(work, store, office, tmp_path):
    blog = make_project(tmp_path / "blog", REMOTE)
    git(blog, "worktree", "add", "-q", office.parent / "draft")
    Brain(store, office.parent / "draft").remember("tea", scope="workspace")
    Brain(store, blog, "work").remember("coffee", scope="workspace")
    assert (chosen(store, blog)[0], chosen(store, office.parent / "draft")[0]) == ("main", "work")


def test_a_project_that_an_identitys_folder_links_to_is_its_own(work, store, office, project, tmp_path):
    (office.parent / "api").symlink_to(api := make_project(tmp_path / "srv/api"))
    (office.parent / "up").symlink_to(tmp_path)
    assert [chosen(store, folder)[0] for folder in (api, office.parent / "api", project)] == ["work", "work", "main"]
    Brain(store, project, "work").remember("tea", scope="workspace")
    work.link_workspace(project.name)
    assert chosen(store, project)[0] == "work"


def test_a_checkout_that_two_identities_have_gets_no_memory(work, store, office, tmp_path):
    git(office, "worktree", "add", "-q", tmp_path / "club/fix")
    work.add_identity("club", under=tmp_path / "club")
    with pytest.raises(InputError, match="both club and work"):
        chosen(store, tmp_path / "club/fix")


@pytest.mark.parametrize("name", ["wrok", "", "../store", "a/b", "x" * 41])
def test_an_unknown_name_gets_no_store_and_makes_none(work, store, office, tmp_path, name):
    before = sorted(tmp_path.iterdir())
    with pytest.raises(InputError, match="identity"):
        Brain(store, office, name).remember("tea")
    assert sorted(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff[identities.work]\r\nunder = ['{}']\r\n",
        "[Identities.Work]\nUnder = '{}'\n",
        "identities.work.under = ['{}/']\n",
    ],
)
def test_a_list_written_by_hand_is_read_as_people_save_it(brain, store, office, work_store, text):
    brain.remember("tea")
    write(store, "config.toml", text.format(office.parent))
    assert Brain(store, office).list() == []
    Brain(store, office).remember("coffee")
    assert (work_store / "global/coffee.md").exists()


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("[identities.work]\nunder = ['{}'\n", "utf-8", "not valid TOML"),
        ("[identities.work]\nunder = ['{}']\n", "utf-16", "not UTF-8"),
        ("[identity.work]\nunder = ['{}']\n", "utf-8", "not in the form"),
        ("[identities.work]\nundr = ['{}']\n", "utf-8", "`under` was expected"),
        ("[identities.work]\nunder = ['work']\n", "utf-8", "not a full path"),
        ("[identities.a]\nunder = ['{0}']\n[identities.b]\nunder = ['{0}']\n", "utf-8", "both under"),
    ],
)
def test_a_list_that_is_not_certain_gives_no_memory(brain, store, office, text, encoding, cause):
    brain.remember("tea")
    write(store, "config.toml", text.format(office.parent).encode(encoding))
    with pytest.raises(InputError, match=cause):
        Brain(store, office).list()
    assert cause in problems(Brain(store, office))


def test_a_list_that_is_lost_gives_no_memory_until_an_empty_one_replaces_it(work, store, office):
    (store / "config.toml").unlink()
    with pytest.raises(InputError, match="it is gone"):
        Brain(store, office).list()
    write(store, "config.toml", "")
    assert chosen(store, office) == ("main", "default")


def test_a_listed_folder_is_found_in_an_ascii_locale(brain, tmp_path):
    (tmp_path / "café").mkdir()
    brain.add_identity("work", under=tmp_path / "café")
    assert b'"identity": "work"' in run("mdbrain", "status", "--json", env=ASCII_LOCALE, cwd=tmp_path / "café").stdout


def test_a_copy_of_the_main_store_is_no_identity(work, store):
    copy = shutil.copytree(store, store.with_name(f"{store.name}-backup"))
    assert chosen(copy) == ("main", "default")
    with pytest.raises(InputError, match="no identity backup"):
        chosen(store, None, "backup")


def test_settings_are_each_identitys_own_and_resetting_them_keeps_the_list(work, brain, cli):
    work.configure({"context.max_chars": 900})
    assert brain.config()["context.max_chars"] != 900
    cli("config", "reset")
    assert [identity.name for identity in brain.identities()] == ["main", "work"]
    assert work.config()["context.max_chars"] == 900
    assert problems(brain) == ""


def test_the_commands_add_list_and_remove_without_losing_a_memory(cli, office, work_store):
    assert str(work_store) in cli("identity", "add", "Work", "--under", office.parent)
    cli("remember", "coffee", "--workspace", office)
    listed = cli("identity", "list", "--workspace", office, "--json")
    assert [(item["name"], item["current"]) for item in listed] == [("main", False), ("work", True)]
    assert "work, as this project is under" in cli("status", "--workspace", office)
    assert "already belongs" in cli("identity", "add", "club", "--under", office.parent, fails=True)
    cli("identity", "remove", "work")
    assert "no identity work" in cli("list", "--identity", "work", fails=True)
    cli("identity", "add", "work")
    assert "coffee" in cli("list", "--identity", "work")


def test_only_a_listed_identity_can_be_removed(work):
    with pytest.raises(InputError, match="cannot be removed"):
        work.remove_identity("main")
    with pytest.raises(NotFoundError):
        work.remove_identity("club")
