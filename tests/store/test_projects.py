"""One repository is one workspace whatever its address or path, two never are, and "off" covers what is below."""

import json
import shutil
import subprocess

import pytest

from mdbrain import Brain
from mdbrain.errors import InputError
from tests.store.test_workspaces import REMOTE, save_in, seen_from
from tests.support import SCRIPTS, git, hook, make_project, write

AZURE = [
    "https://acme@dev.azure.com/acme/My%20Shop/_git/app",
    "git@ssh.dev.azure.com:v3/acme/My%20Shop/app",
    "acme@vs-ssh.visualstudio.com:v3/acme/My Shop/app",
    "https://acme.visualstudio.com/DefaultCollection/My%20Shop/_git/app",
]
SSH_CONFIG = """\ufeffInclude more/*\r
Host other !work\r
  HostName wrong.invalid\r
host = home work   # both\r
  hostname "example.invalid"\r
Host *.short\r
  HostName %h.invalid\r
Match host work\r
  HostName wrong.invalid\r
"""
GIT_CONFIG = """[url "https://wrong.invalid/"]
    insteadOf = ex
[url "git@work:"] ; ours
    InsteadOf = "ex:"
[includeIf "gitdir:again/"]
    path = again.inc
[includeIf "gitdir:~/nowhere/"]
    path = never.inc
"""


@pytest.fixture
def app(tmp_path):
    return save_in(make_project(tmp_path / "app", REMOTE))


@pytest.fixture
def nicknames(home, monkeypatch):
    write(home, ".ssh/config", SSH_CONFIG)
    write(home, ".ssh/more/one", "Host included\nHostName example.invalid\nInclude more/*\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(write(home, "git/config", GIT_CONFIG)))
    write(home, "git/again.inc", '[url "https://example.invalid/team/"]\ninsteadOf = team:\n')
    write(home, "git/never.inc", '[url "https://wrong.invalid/"]\ninsteadOf = team:app\n')


def repoint(folder, remote):
    git(folder, "remote", "set-url", "origin", remote)
    return folder


def as_first_release(store, name, key, **record):
    write(store, f"workspaces/{name}/.workspace.toml", "".join(f"{k} = {json.dumps(v)}\n" for k, v in record.items()))
    write(store, f"workspaces/{name}/{key}.md", "The entry point is src/main.py\n")


def add_submodule(parent, tmp_path):
    library = make_project(tmp_path / "library")
    write(library, "src/main.py", "")
    git(library, "add", ".")
    git(library, "commit", "-qm", "main")
    git(parent, "config", "--global", "protocol.file.allow", "always")
    git(parent, "submodule", "add", "-q", library, "lib")
    return parent / "lib"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        *zip(AZURE, AZURE[1:] + AZURE[:1], strict=True),
        ("https://dev.azure.com/acme/_git/app", "git@ssh.dev.azure.com:v3/acme/app/app"),
        ("ssh://git@ssh.github.com:443/team/app.git", "https://www.github.com/Team/App"),
        ("ssh://git@example.invalid:7999/team/app.git", "https://example.invalid/scm/team/app.git"),
        ("ssh://git@example.invalid:2222/team/app", "https://example.invalid:3000/team/app"),
        ("work:team/app", REMOTE),
        (REMOTE, "ssh://git@included/team/app"),
        ("git@ex.short:team/app", "https://ex.short.invalid/team/app"),
        ("ex:team/app", REMOTE),
        (REMOTE, "team:app"),
    ],
)
def test_two_addresses_of_one_repository_share(tmp_path, nicknames, first, second):
    save_in(make_project(tmp_path / "app", first))
    assert seen_from(save_in(make_project(tmp_path / "again", second), "own")) == seen_from(tmp_path / "app")
    assert sorted(seen_from(tmp_path / "app")) == ["db", "own"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("http://localhost:3000/team/app", "http://localhost:4000/team/app"),
        ("ssh://git@localhost:2222/team/app", "ssh://git@localhost:2223/team/app"),
        ("one@example.invalid:app.git", "two@example.invalid:app.git"),
        (AZURE[1], "https://dev.azure.com/acme/Other/_git/app"),
        (REMOTE, "other:team/app"),
    ],
)
def test_like_addresses_of_two_repositories_do_not(tmp_path, nicknames, first, second):
    save_in(make_project(tmp_path / "app", first))
    assert seen_from(save_in(make_project(tmp_path / "again", second), "own")) == ["own"]
    assert seen_from(make_project(tmp_path / "third", first)) == seen_from(tmp_path / "app") == ["db"]


def test_a_changed_remote_takes_the_workspace_along(app, tmp_path):
    stale = make_project(tmp_path / "stale", REMOTE)
    renamed = "git@elsewhere.invalid:new/shop"
    assert seen_from(repoint(app, renamed)) == ["db"]
    save_in(make_project(tmp_path / "fresh", renamed), "own")
    assert sorted(seen_from(app.rename(tmp_path / "moved"))) == sorted(seen_from(stale)) == ["db", "own"]


def test_projects_made_from_one_template_part_ways(app, tmp_path):
    early = save_in(make_project(tmp_path / "early", REMOTE))
    save_in(repoint(app, "https://example.invalid/me/shop"), "shop")
    assert seen_from(make_project(tmp_path / "late", REMOTE)) == []
    assert seen_from(repoint(early, "https://example.invalid/me/blog")) == []


def clone(source, folder):
    git(folder.parent, "clone", "-q", source, folder)
    return folder


SHOP, BLOG = "git@example.invalid:me/shop.git", "git@example.invalid:me/blog.git"


@pytest.mark.parametrize("course", ["in turn", "both cloned first", "the folder renamed", "the first writes again"])
def test_a_template_s_next_clone_does_not_take_the_first_one_s_workspace(tmp_path, course):
    starter, blog = make_project(tmp_path / "starter"), tmp_path / "app"
    if course == "both cloned first":
        clone(starter, blog)
    shop = repoint(save_in(clone(starter, blog if "renamed" in course else tmp_path / "shop"), "port"), SHOP)
    if "renamed" in course:
        shop = shop.rename(tmp_path / "shop")
    if not blog.exists():
        clone(starter, blog)
    if "again" in course:
        save_in(shop, "port")
    assert seen_from(blog) == []
    save_in(repoint(save_in(blog, "posts"), BLOG), "hugo")
    assert (seen_from(shop), sorted(seen_from(blog))) == (["port"], ["hugo", "posts"])


@pytest.mark.parametrize("remote", [BLOG, "the template's", None])
@pytest.mark.parametrize("moved_to", ["shop", "far/away"])
def test_a_shared_first_commit_makes_no_two_projects_one(tmp_path, remote, moved_to):
    starter = make_project(tmp_path / "starter")
    git(app := clone(starter, tmp_path / "app"), "remote", "remove", "origin")
    git(save_in(app, "port"), "remote", "add", "origin", SHOP)
    (tmp_path / "far").mkdir()
    shop = app.rename(tmp_path / moved_to)
    clone(starter, app)
    if remote == BLOG:
        repoint(app, remote)
    elif remote is None:
        git(app, "remote", "remove", "origin")
    assert (seen_from(save_in(app, "hugo")), seen_from(shop)) == (["hugo"], ["port"])


def test_of_two_checkouts_that_part_the_first_to_have_written_keeps_the_workspace(app, tmp_path):
    second = save_in(make_project(tmp_path / "second", REMOTE))
    repoint(app, "https://example.invalid/one/app")
    assert seen_from(save_in(repoint(second, "https://example.invalid/two/app"), "own")) == ["own"]
    assert seen_from(app) == ["db"]


@pytest.mark.parametrize("query", ["/gitweb?p={}.git", "/gitweb.cgi?a=summary;p={}.git", "?repo={}", "/git?id={}&x=1"])
def test_a_query_can_name_the_repository_and_no_token_in_it_is_recorded(tmp_path, store, query):
    def checkout(folder, name, token):
        return make_project(tmp_path / folder, f"https://example.invalid{query.format(name)}&{token}")

    save_in(checkout("shop", "shop", "private_token=hunter2"))
    assert seen_from(save_in(checkout("blog", "blog", "t=hunter2"), "own")) == ["own"]
    assert seen_from(checkout("again", "shop", "private_token=other")) == ["db"]
    assert "hunter2" not in git(store, "log", "-p")


def test_projects_with_no_origin_do_not_share_by_their_upstream(tmp_path):
    for name in ("shop", "blog"):
        git(make_project(tmp_path / name), "remote", "add", "upstream", REMOTE)
        git(tmp_path / name, "remote", "add", "github", f"https://example.invalid/me/{name}")
        assert seen_from(save_in(tmp_path / name, name)) == [name]


def test_a_copy_that_is_given_another_remote_is_another_project(app, tmp_path):
    assert seen_from(repoint(shutil.copytree(app, tmp_path / "copy"), "https://example.invalid/me/blog")) == []


def test_a_checkout_pointed_at_a_known_repository_uses_its_workspace(app, tmp_path):
    other = save_in(make_project(tmp_path / "other", "https://example.invalid/me/blog"), "own")
    assert seen_from(repoint(other, REMOTE)) == ["db"]


@pytest.mark.parametrize("across_disks", [False, True])
def test_a_repository_with_no_remote_can_move_and_gain_one(tmp_path, across_disks):
    app = save_in(make_project(tmp_path / "app"))
    moved = shutil.copytree(app, tmp_path / "moved") if across_disks else app.rename(tmp_path / "moved")
    if across_disks:
        app.rename(tmp_path / "gone")
    assert seen_from(moved) == ["db"]
    git(moved, "remote", "add", "origin", REMOTE)
    save_in(moved)
    assert seen_from(make_project(tmp_path / "again", REMOTE)) == ["db"]


def test_at_the_path_of_a_repository_with_no_remote_only_its_history_counts(tmp_path):
    app = make_project(tmp_path / "app")
    git(app, "commit", "-q", "--allow-empty", "-m", "its own")
    moved = save_in(app).rename(tmp_path / "moved")
    assert seen_from(make_project(app)) == []
    app.rename(tmp_path / "other")
    git(tmp_path, "clone", "-q", "--no-local", moved, app)
    assert seen_from(app) == ["db"]


def test_a_plain_folder_keeps_its_notes_when_it_becomes_a_repository(project):
    git(save_in(project), "init", "-q")
    git(project, "remote", "add", "origin", REMOTE)
    assert seen_from(project) == ["db"]


def test_a_submodule_and_its_worktrees_have_its_checkout_as_their_root(app, brain, tmp_path):
    library = add_submodule(app, tmp_path)
    git(library, "worktree", "add", "-q", tmp_path / "tree")
    Brain(workspace=tmp_path / "tree").remember("The entry point is src/main.py", key="entry", scope="workspace")
    assert seen_from(library) == ["entry"]
    assert [str(library)] in [workspace.directories for workspace in brain.workspaces()]
    assert not brain.plan_consolidation().reports


def test_the_first_releases_records_keep_their_notes(brain, store, tmp_path, nicknames):
    brain.remember("Back up every database")
    library = add_submodule(make_project(tmp_path / "parent"), tmp_path)
    git(tmp_path, "clone", "-q", tmp_path / "library", "cloned")
    git(library, "remote", "remove", "origin")
    as_first_release(store, "a", "module", paths=[str(tmp_path / "parent/.git/modules/lib")])
    as_first_release(store, "b", "alias", remotes=["work/team/app"])
    as_first_release(store, "c", "https", remotes=["dev.azure.com/acme/my%20shop/_git/app"])
    as_first_release(store, "d", "ssh", remotes=["ssh.dev.azure.com/v3/acme/my%20shop/app"])
    as_first_release(store, "e", "cloned", remotes=[str(tmp_path / "library")], paths=[str(tmp_path / "cloned")])
    assert not brain.plan_consolidation().reports
    folders = {
        "module": library,
        "alias": make_project(tmp_path / "alias", "work:team/app"),
        "https": make_project(tmp_path / "https", AZURE[0]),
        "ssh": make_project(tmp_path / "ssh", AZURE[1]),
        "cloned": repoint(tmp_path / "cloned", "https://example.invalid/me/blog"),
    }
    for key, folder in [*folders.items()] * 2:
        assert Brain(workspace=folder).show(f"workspace/{key}")
        save_in(folder)
    assert len(brain.workspaces()) == len(folders)


def test_off_covers_every_folder_and_repository_below(brain, tmp_path):
    brain.remember("Back up every database")
    inner = save_in(make_project(tmp_path / "clients/one", REMOTE))
    git(inner, "worktree", "add", "-q", tmp_path / "tree")
    (tmp_path / "clients/plain").mkdir()
    Brain(workspace=tmp_path / "clients").enable_workspace(False)
    for folder in (inner, tmp_path / "tree", tmp_path / "clients/plain"):
        assert hook("which database?", cwd=folder) == ""
        with pytest.raises(InputError, match="clients, which covers"):
            Brain(workspace=folder).enable_workspace()
    assert not any(workspace.enabled for workspace in brain.workspaces())
    assert "Back up" in hook("which database?", cwd=make_project(tmp_path / "clients-too"))
    Brain(workspace=tmp_path / "clients").enable_workspace()
    assert "SQLite" in hook("which database?", cwd=inner)


def test_off_holds_whatever_the_remote_and_inside_any_clone(app, brain, tmp_path):
    brain.remember("Back up every database")
    Brain(workspace=app).enable_workspace(False)
    library = add_submodule(make_project(tmp_path / "again", REMOTE), tmp_path)
    moved = repoint(app, "https://example.invalid/me/blog").rename(tmp_path / "moved")
    for folder in (library, moved, make_project(app, "https://example.invalid/me/new")):
        assert hook("which database?", cwd=folder) == ""
    assert Brain(workspace=app).enable_workspace().enabled
    assert "Back up" in hook("which database?", cwd=app)
    assert hook("which database?", cwd=moved) == ""


def test_unlink_undoes_the_link_above_and_keeps_the_memories(app, brain, project):
    def unlink():
        return subprocess.run([SCRIPTS / "mdbrain", "workspace", "unlink"], cwd=below, capture_output=True, text=True)

    below = project / "src"
    brain.link_workspace("app")
    assert seen_from(below) == ["db"]
    assert "keeps its 1 memory" in unlink().stdout
    assert (seen_from(below), seen_from(app)) == ([], ["db"])
    assert "is not linked" in unlink().stderr
