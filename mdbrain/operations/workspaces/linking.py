"""Making, listing and linking workspaces. Nothing is ever written into a project."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from mdbrain.errors import InputError, NotFoundError, Said
from mdbrain.memory.keys import fold, slug
from mdbrain.store.cache.filter import Filter
from mdbrain.store.cache.scan import workspace_folders
from mdbrain.store.layout import RECORD_FILE
from mdbrain.store.projects.addresses import Address
from mdbrain.store.projects.checkouts import configured_at, own_commit, stamp_of
from mdbrain.store.projects.project import Project, ancestors, find_project
from mdbrain.store.projects.team import folder_of
from mdbrain.store.projects.workspaces import (
    Workspace,
    address_of,
    disabled_scopes,
    known_workspaces,
    match_repository,
    match_workspace,
    writers,
)
from mdbrain.store.scopes import TEAM, WORKSPACE, WORKSPACES
from mdbrain.store.view import View

if TYPE_CHECKING:
    from mdbrain.results import health as results
    from mdbrain.store.write.transaction import Transaction

_HEX_CHARS = 8
_MAX_NAME_CHARS = 32
# A build machine clones afresh for each job. An older checkout is still known by its remote.
_MAX_CHECKOUTS = 50


def claim_scope(transaction: Transaction, name: str) -> tuple[str, dict[str, bytes | None]]:
    """Return the folder to write a scope's memories to, and any change that its record needs along with them."""
    view = transaction.view
    if name == TEAM:
        raise InputError(
            "Only the user adds to the team's notes.",
            "Save it in the workspace; `mdbrain move workspace/KEY team/KEY` then shares it.",
        )
    roots = view.roots_named(name)
    # Only a workspace is made by the first write to it, and one that was chosen by name has no checkout to record.
    if name != WORKSPACE or view.project is None:
        return roots[0], {}
    workspace, fields = claim(view, view.require_project(), view.workspace)
    return workspace.scope, record_change(transaction, workspace.scope, fields)


def claim(view: View, project: Project, known: Workspace | None) -> tuple[Workspace, dict[str, object]]:
    """Return the project's workspace, new if need be, and what its record lacks to know this checkout again."""
    by_path = view.settings.text("store.workspace_match") == "path"
    if known and not match_repository([known], project, by_path=by_path):
        return known, {}  # a link alone must not tie its whole repository in
    address = address_of(project.urls[0], project) if project.urls else None
    workspace = known or (address and _newly_at(view, address))
    workspace = workspace or Workspace(new_scope(view, address.names[0] if address else project.root), {})
    return workspace, record_lacks(workspace, project, address, view.now)


def _newly_at(view: View, address: Address) -> Workspace | None:
    """Return the workspace of a checkout on this machine that has been given this remote since its last write."""
    known = known_workspaces(view.catalog)
    for other in (other for workspace in known for other in writers(workspace).values()):
        if other.urls:
            theirs = address_of(other.urls[0], other)
            workspace = match_repository(known, other, by_path=False) if address.among(theirs.names) else None
            if workspace and not theirs.among(workspace.remotes) and not address.is_apart_from(theirs.access):
                return workspace
    return None


def new_scope(view: View, identity: str) -> str:
    """Name a new workspace's folder after its remote or path, so that two machines choose the same one."""
    name = slug(os.path.basename(identity))[:_MAX_NAME_CHARS].strip("-") or "project"
    taken = workspace_folders(view.layout)
    while True:
        identity = hashlib.sha256(identity.encode()).hexdigest()
        scope = f"{WORKSPACES}/{name}-{identity[:_HEX_CHARS]}"
        if scope not in taken or not os.path.exists(view.layout.file(f"{scope}/{RECORD_FILE}")):
            return scope
        if view.catalog.problems(f"{scope}/{RECORD_FILE}"):
            raise InputError(f"{scope}/{RECORD_FILE} cannot be read.", "`mdbrain doctor` says what to fix in it.")


def record_change(transaction: Transaction, scope: str, fields: Mapping[str, object]) -> dict[str, bytes | None]:
    """Return a workspace's record with these fields set, keeping its comments; nothing if there are none to set."""
    if not fields:
        return {}
    path = f"{scope}/{RECORD_FILE}"
    if problems := transaction.view.catalog.problems(path):
        raise InputError(f"{path} {problems[0][1]}", "Fix it in an editor.")
    return {path: edit_record(transaction.read(path), fields)}


def edit_record(record: bytes | None, fields: Mapping[str, object]) -> bytes:
    import tomlkit

    document = tomlkit.parse((record or b"").decode("utf-8-sig"))
    document.update(fields)
    return tomlkit.dumps(document).encode()


def list_workspaces(view: View) -> list[results.Workspace]:
    known = {workspace.scope: workspace for workspace in known_workspaces(view.catalog)}
    off = disabled_scopes(list(known.values()))
    return [_describe(view, known.get(scope) or Workspace(scope, {}), off) for scope in workspace_folders(view.layout)]


def _describe(view: View, workspace: Workspace, off: set[str]) -> results.Workspace:
    from mdbrain.results import health as results

    return results.Workspace(
        name=workspace.name,
        path=view.layout.shown(workspace.scope),
        remotes=workspace.remotes,
        directories=list(dict.fromkeys(workspace.paths + workspace.links)),
        memories=view.catalog.count(Filter.valid([workspace.scope])),
        enabled=not (view.is_disabled if workspace.scope in view.roots else workspace.scope in off),
        current=workspace.scope in view.roots,
        team=list(dict.fromkeys(map(folder_of, workspace.team))),
    )


def current_workspace(view: View) -> results.Workspace:
    return next(workspace for workspace in list_workspaces(view) if workspace.current)


def link(transaction: Transaction, name: str | None) -> results.Workspace:
    """Tie the directory, and everything below it, to a named workspace or with None to a new one."""
    view = transaction.view
    directory = view.require_project().directory
    scope = new_scope(view, directory) if name is None else _scope_named(view, name)
    links = {workspace.scope: workspace.links for workspace in known_workspaces(view.catalog)}
    links.setdefault(scope, [])
    files: dict[str, bytes | None] = {}
    for other, linked in links.items():
        if (directory in linked) != (other == scope):
            changed = [*linked, directory] if other == scope else [link for link in linked if link != directory]
            files |= record_change(transaction, other, {"links": changed})
    transaction.commit("link", files)
    return current_workspace(view)


def unlink(transaction: Transaction) -> results.Workspace:
    """Undo the nearest link at or above the directory, and return the workspace that it led to."""
    view = transaction.view
    directory = view.require_project().directory
    workspace = view.workspace
    linked = next((folder for folder in ancestors(directory) if workspace and folder in workspace.links), None)
    if workspace is None or linked is None:
        raise InputError(f"{directory} is not linked to a workspace.", "`mdbrain workspace list` shows the links.")
    links = [link for link in workspace.links if link != linked]
    transaction.commit("unlink", record_change(transaction, workspace.scope, {"links": links}))
    return next(listed for listed in list_workspaces(view) if listed.name == workspace.name)


def _scope_named(view: View, name: str) -> str:
    """Find a workspace by its folder's name, that name without its hex, or a directory that it is known by."""
    wanted = {fold(name), fold(os.path.realpath(name))}
    found = [
        workspace.name
        for workspace in list_workspaces(view)
        if wanted & set(map(fold, (workspace.name, workspace.name.rpartition("-")[0], *workspace.directories)))
    ]
    if not found:
        raise NotFoundError(
            Said("There is no workspace {name}.", name=f"{name!r:.100}"),
            "Run `mdbrain workspace list` for their names.",
        )
    if len(found) > 1:
        raise InputError(Said("{id} could be {ids}.", id=name, ids=" or ".join(found)), "Give the full name.")
    return f"{WORKSPACES}/{found[0]}"


def record_lacks(workspace: Workspace, project: Project, address: Address | None, now: float) -> dict[str, object]:
    """Return the fields to set, which are none for a checkout that has not changed since its last write."""
    stamp = stamp_of(project)
    fields: dict[str, object] = {}

    def add(name: str, recorded: list[str], items: list[str]) -> None:
        if new := [item for item in items if item and item not in recorded]:
            fields[name] = recorded + new

    add("paths", workspace.paths, [project.root])
    before = workspace.checkouts.get(stamp)
    origin = address.written if address else before or ""
    if address:
        add("remotes", workspace.remotes, address.names)
        add("access", workspace.access, address.access)
        has_moved = before not in (None, origin) or not address.among(workspace.remotes)
        if has_moved and (left := _left_for(workspace, address, min(now, configured_at(project)))) != workspace.left:
            fields["left"] = [f"{time} {name}" for name, time in left.items()]
    elif stamp and not workspace.remotes and not workspace.commits:
        add("commits", [], [own_commit(project)])
    if stamp and before != origin:
        checkouts = workspace.checkouts | {stamp: origin}
        fields["checkouts"] = [f"{known} {remote}".strip() for known, remote in checkouts.items()][-_MAX_CHECKOUTS:]
    return fields


def _left_for(workspace: Workspace, address: Address, since: float) -> dict[str, int]:
    """A fork, or a move to another owner or host, keeps the name. With another name, the old may be a template."""
    return {
        remote: workspace.left.get(remote, int(since * 1000))
        for remote in workspace.remotes
        if not address.is_named_like(remote)
    }


def checkout_of(view: View, scope: str) -> str | None:
    """Return the view's own directory or else a recorded one, if a chat there would get this workspace."""
    by_path = view.settings.text("store.workspace_match") == "path"
    known = known_workspaces(view.catalog)
    recorded = [folder for item in known if item.scope == scope for folder in (*item.paths, *item.links)]
    for directory in filter(None, [view.directory, *recorded]):
        project = find_project(directory, by_path=by_path)
        # A recorded path may be another machine's, or hold another project by now.
        workspace = match_workspace(known, project, by_path=by_path) if project else None
        if workspace and workspace.scope == scope:
            return directory
    return None
