import time

import pytest

from mdbrain import Brain
from mdbrain.recall.context import compose
from mdbrain.store import view as view_module
from mdbrain.store.cache.postings import Postings
from mdbrain.store.layout import Layout
from mdbrain.store.scopes import Scope, team_root, visible_scopes
from mdbrain.store.view import look


@pytest.fixture(params=[0, 1, 2], ids=["first", "middle", "last"])
def three_scopes(request, brain, store, tmp_path, monkeypatch):
    """Let the project's chats see another project's folder as a third scope. Each scope holds one memory."""
    (tmp_path / "other").mkdir()
    other = Brain(store, tmp_path / "other")
    brain.remember("Deploy on Mondays.", key="days")
    brain.remember("Deploy from main.", key="branch", scope="workspace")
    other.remember("Deploy with a reviewer.", key="review", scope="workspace")
    (name,) = (workspace.name for workspace in other.workspaces() if workspace.current)

    def with_a_third(*arguments):
        scopes = visible_scopes(*arguments)
        scopes.insert(request.param, Scope(f"workspaces/{name}"))
        return scopes

    monkeypatch.setattr(view_module, "visible_scopes", with_a_third)


def test_postings_cover_every_scope(three_scopes, store, project):
    def counts(view):
        index = Postings(view.cache, view.roots)
        return index.size()[0], len(index.of("deploy")), index.row_counts(["deploy"])["deploy"]

    assert look(Layout(store), str(project), time.time(), counts) == (3, 3, 3)


def test_search_covers_every_scope(three_scopes, brain):
    assert {hit.key for hit in brain.search("deploy")} == {"days", "branch", "review"}


def test_every_scope_stands_in_its_own_part(three_scopes, store, project):
    block = look(Layout(store), str(project), time.time(), lambda view: compose(view, ""))
    parts = {entry.row.key: entry.part for entry in block.entries if entry.row}
    assert parts == {"days": "profile", "branch": "index", "review": "index"}


def test_an_unknown_root_is_not_taken_for_a_workspace():
    assert [Scope(root).name for root in ("global", "workspaces/shop", "audit")] == ["global", "workspace", ""]


def test_a_root_says_whether_its_scope_is_a_projects_and_whether_it_is_committed():
    scopes = visible_scopes("workspaces/shop", team_root("/code/shop", ["docs"]))
    traits = {scope.name: (scope.is_project, scope.is_in_store) for scope in scopes}
    assert traits == {"global": (False, True), "workspace": (True, True), "team": (True, False)}
