"""Finds a checkout for a workspace that was chosen by name. Team notes and handoffs are reached through one."""

from mdbrain.store.projects.project import find_project
from mdbrain.store.projects.workspaces import known_workspaces, match_workspace
from mdbrain.store.view import View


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
