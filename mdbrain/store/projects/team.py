"""Which folders of a checkout hold the team's notes. Only a workspace's record attaches one; nothing in a project can.

Each entry there is `<repository>//<folder>`, so another repository inherits no trust by being linked to the workspace,
or by taking the place of this one on disk.
"""

from __future__ import annotations

import os

from mdbrain.errors import InputError, Said
from mdbrain.store.layout import id_of, is_legal_path
from mdbrain.store.projects.checkouts import has_commit
from mdbrain.store.projects.project import Project, current_checkout, find_project
from mdbrain.store.projects.workspaces import Workspace, match_repository
from mdbrain.store.scopes import is_team, place_of, team_place, team_root

_BETWEEN = "//"


def entry_for(project: Project, folder: str) -> str:
    return f"{_name_of(_as_repository(project))}{_BETWEEN}{folder}"


def folder_of(entry: str) -> str:
    return entry.rpartition(_BETWEEN)[2].replace("\\", "/").strip("/")


def _as_repository(project: Project) -> Project:
    """Where workspaces are matched by path a project comes without its remotes, but trust still goes by them."""
    return project if project.git else find_project(project.directory, by_path=False) or project


def _name_of(project: Project) -> str:
    return project.remotes[0] if project.remotes else project.root


def remotes_of(project: Project) -> list[str]:
    return list(_as_repository(project).remotes)


def entries_in_force(workspace: Workspace, project: Project) -> list[str]:
    """Return the entries that were made for this repository, under any of its addresses and paths."""
    project = _as_repository(project)
    names = {_name_of(project)}
    if names <= {*workspace.remotes} or match_repository([workspace], project, by_path=False):
        names |= {*workspace.remotes, *filter(None, workspace.checkouts.values())}
        # What was attached before there was a remote is named by a path, where any clone may since have been put.
        paths = {entry.rpartition(_BETWEEN)[0] for entry in workspace.team} & {*workspace.paths}
        if paths and (not project.remotes or any(has_commit(project, commit) for commit in workspace.commits)):
            names |= paths
    return [entry for entry in workspace.team if entry.rpartition(_BETWEEN)[0] in names]


def attached_root(workspace: Workspace, project: Project) -> str:
    """Return the root of the team's notes in the checkout at hand, or "" if it has no folder attached."""
    if not workspace.team:
        return ""
    folders = dict.fromkeys(map(folder_of, entries_in_force(workspace, project)))
    return team_root(current_checkout(project)[0], list(filter(is_legal_path, folders)))


def is_attached(root: str, workspaces: list[Workspace]) -> bool:
    """Return whether some chat may still use a root that the cache has."""
    checkout, folders = team_place(root)
    is_wanted = not folders or any(set(folders) == set(map(folder_of, each.team)) for each in workspaces)
    return is_wanted and (not checkout or os.path.isdir(checkout.encode()))


def refuse_team_note(path: str) -> None:
    if is_team(path):
        raise InputError(
            Said("{id} is the team's: its file and its history are in the project's own git.", id=id_of(path)),
            Said("To change it, edit {file}.", file=place_of(path)),
        )
