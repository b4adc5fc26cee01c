"""Matches a project to its workspace, by the records that the store keeps."""

from __future__ import annotations

import os

from mdbrain.store.cache.catalog import Catalog
from mdbrain.store.project import Project, ancestors
from mdbrain.store.scopes import scope_of


class Workspace:
    """What a `.workspace.toml` says. `scope` is the workspace's folder in the store."""

    __slots__ = ("disabled", "links", "paths", "remotes", "scope", "team")

    def __init__(self, scope: str, record: dict[str, object]) -> None:
        self.scope = scope
        self.remotes = _strings(record.get("remotes"))
        self.paths = _strings(record.get("paths"))
        self.links = _strings(record.get("links"))
        self.team = _strings(record.get("team"))
        self.disabled = record.get("disabled") is True

    @property
    def name(self) -> str:
        return self.scope.partition("/")[2]


def _strings(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def known_workspaces(catalog: Catalog) -> list[Workspace]:
    return [Workspace(scope_of(path), record) for path, record in catalog.parsed("record").items()]


def match_workspace(known: list[Workspace], project: Project, *, by_path: bool) -> Workspace | None:
    """Return the project's workspace: by link, else by path, else by remote."""
    linked = {os.path.normcase(link): workspace for workspace in known for link in workspace.links}
    for folder in (*ancestors(project.directory), project.root):
        if found := linked.get(os.path.normcase(folder)):
            return found
    for workspace in known:
        # A path can be reused by another project, which its remotes give away.
        same_project = by_path or not workspace.remotes or not set(workspace.remotes).isdisjoint(project.remotes)
        if same_project and os.path.normcase(project.root) in map(os.path.normcase, workspace.paths):
            return workspace
    # Only the first remote counts here: unrelated projects often share an upstream template.
    return next((workspace for workspace in known if set(project.remotes[:1]) & set(workspace.remotes)), None)
