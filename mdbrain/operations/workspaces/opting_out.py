"""Turns memory off and on in a project, and keeps it off when a folder passes from one identity to another."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from mdbrain.errors import InputError, command
from mdbrain.operations.workspaces.linking import claim, current_workspace, new_scope, record_change
from mdbrain.store.projects.identities import sibling_stores
from mdbrain.store.projects.opt_outs import disabled_at
from mdbrain.store.projects.workspaces import Workspace, known_workspaces
from mdbrain.store.store import Store
from mdbrain.store.view import View

if TYPE_CHECKING:
    from mdbrain.results import health as results
    from mdbrain.store.write.transaction import Transaction


def set_enabled(store: Store, enabled: bool) -> results.Workspace:
    """Record the person's choice in this store. Turning memory on also lifts what other stores have against it."""
    if enabled:
        siblings = [replace(store, layout=layout, encoder=None) for layout in sibling_stores(store.layout).values()]
        holding = [other for other in siblings if other.layout.check() and other.inspect(_has_opt_out)]
        store.read(_has_opt_out)
        for other in holding:
            other.write(_switch, True, is_own=False)
    store.write(_switch, enabled, is_own=True)
    return store.read(current_workspace)


def _off_at(view: View, known: list[Workspace]) -> str:
    return disabled_at(known, view.require_project(), by_path=view.settings.text("store.workspace_match") == "path")


def _has_opt_out(view: View) -> bool:
    """Return whether this store has the project turned off. Raise if a folder above it is what was turned off."""
    project, known = view.require_project(), known_workspaces(view.catalog)
    own = view.workspace.scope if view.workspace else ""
    above = _off_at(view, [workspace for workspace in known if workspace.scope != own])
    if above not in ("", project.root):
        raise InputError(
            f"Memory is turned off in {above}, which covers everything below it.",
            f"Run {command('workspace', 'enable', '--workspace', above)}.",
        )
    return bool(_off_at(view, known))


def _switch(transaction: Transaction, enabled: bool, *, is_own: bool) -> None:
    view = transaction.view
    project, known = view.require_project(), known_workspaces(view.catalog)
    workspace, fields = claim(view, project, view.workspace)
    if not is_own and view.workspace:
        fields = {}  # another identity's store is told no more of this checkout than it knows
    if _off_at(view, known) if enabled else not workspace.disabled:
        fields["disabled"] = not enabled
    files = record_change(transaction, workspace.scope, fields)
    for other in known if enabled else ():
        # Another project was turned off at this path.
        if other.disabled and other.scope != workspace.scope and project.root in other.paths + other.links:
            places = {"paths": other.paths, "links": other.links}
            kept = {name: [item for item in items if item != project.root] for name, items in places.items() if items}
            files |= record_change(transaction, other.scope, kept)
    transaction.commit("enable" if enabled else "disable", files)


def take_over(transaction: Transaction, workspaces: list[Workspace]) -> None:
    """Record the opt-outs among another store's workspaces: how each project is known, and no memory of it."""
    known = {workspace.scope: workspace for workspace in known_workspaces(transaction.view.catalog)}
    files: dict[str, bytes | None] = {}
    for theirs in (workspace for workspace in workspaces if workspace.disabled):
        remotes = [remote for remote in theirs.remotes if remote not in theirs.left]
        ours = known.get(theirs.scope) or Workspace(theirs.scope, {})
        if ours.scope in known and {*remotes, *theirs.paths}.isdisjoint(ours.remotes + ours.paths):
            ours = Workspace(new_scope(transaction.view, theirs.scope), {})  # two projects from one template
        lists = {
            "remotes": ours.remotes + remotes,
            "paths": ours.paths + theirs.paths,
            "links": ours.links + theirs.links,
            "access": ours.access + theirs.access,
            "checkouts": [" ".join(pair).strip() for pair in (ours.checkouts | theirs.checkouts).items()],
        }
        fields = {name: list(dict.fromkeys(items)) for name, items in lists.items() if items}
        files |= record_change(transaction, ours.scope, {**fields, "disabled": True})
    transaction.commit("disable", files)
