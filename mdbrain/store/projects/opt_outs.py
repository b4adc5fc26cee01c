"""Says where memory is turned off. That is a fact about the person, so it holds in every identity's store."""

from __future__ import annotations

import os

from mdbrain.settings import Value
from mdbrain.store.layout import Layout
from mdbrain.store.projects.checkouts import stamp_of
from mdbrain.store.projects.identities import sibling_stores
from mdbrain.store.projects.project import Project, ancestors, current_checkout, find_project
from mdbrain.store.projects.top_level import read_top_level
from mdbrain.store.projects.workspaces import (
    Workspace,
    address_of,
    disabled_places,
    match_workspace,
    writers,
)

# The settings that stop mdbrain from keeping what is said in a chat, each with the value that does so.
_OFF: dict[str, Value] = {"learning.mode": "off", "learning.unattended": "off", "context.handoff": False}


def turned_off(chosen: dict[str, Value]) -> dict[str, Value]:
    """Return those of a store's settings that an identity inherits until it is given a value of its own."""
    return {name: value for name, value in _OFF.items() if chosen.get(name) == value}


def disabled_at(known: list[Workspace], project: Project, *, by_path: bool) -> str:
    """Return the outermost folder, at or above a project, in which one store has memory turned off, or ""."""
    if not any(workspace.disabled for workspace in known):
        return ""
    places = disabled_places(known)
    found = project.root if _is_off(known, project, by_path) else ""
    checkout = current_checkout(project)[0]
    for folder in dict.fromkeys([*ancestors(project.directory), *ancestors(project.root)]):
        if os.path.normcase(folder) in places:
            found = folder
        elif len(folder) < len(checkout) and os.path.exists(os.path.join(folder, ".git")):
            # A repository around this one may be a clone or a worktree that no record names.
            outer = find_project(folder, by_path=by_path)
            found = folder if outer and _is_off(known, outer, by_path) else found
    return found


def is_off_in(layout: Layout, directory: str) -> bool:
    """Return whether any identity's store has memory turned off in a directory, for a project that is not in view."""
    for chosen, known in map(read_top_level, [layout, *sibling_stores(layout).values()]):
        by_path = chosen.get("store.workspace_match") == "path"
        if (project := find_project(directory, by_path=by_path)) and disabled_at(known, project, by_path=by_path):
            return True
    return False


def _is_off(known: list[Workspace], project: Project, by_path: bool) -> bool:
    own = match_workspace(known, project, by_path=by_path)
    if own and (own.disabled or own.enabled):
        return own.disabled
    return bool(project.git) and any(_covers(workspace, project) for workspace in known if workspace.disabled)


def _covers(workspace: Workspace, project: Project) -> bool:
    """Nothing is written where memory is off, so an opt-out holds at its checkouts' old addresses and their new."""
    if stamp_of(project) in workspace.checkouts:
        return True
    if not project.urls:
        return False
    if project.remotes[0] in workspace.paths:  # a clone of the checkout itself
        return True
    address = address_of(project.urls[0], project)
    recorded = [remote for remote in workspace.remotes if remote not in workspace.left]
    if address.among(recorded) and not address.is_apart_from(workspace.access):
        return True
    present = [address_of(other.urls[0], other) for other in writers(workspace).values() if other.urls]
    return any(address.among(other.names) and not address.is_apart_from(other.access) for other in present)
