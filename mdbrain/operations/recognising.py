"""What a workspace's record must learn, at a write, to know a checkout again. `store/workspaces.py` reads it."""

import os

from mdbrain.store.addresses import Address, usual_name
from mdbrain.store.checkouts import last_commit, stamp_of
from mdbrain.store.project import Project
from mdbrain.store.workspaces import Workspace

# A build machine clones afresh for each job. An older checkout is still known by its remote.
_MAX_CHECKOUTS = 50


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
        if has_moved and (left := _left_for(workspace, address, now)) != workspace.left:
            fields["left"] = [f"{time} {name}" for name, time in left.items()]
    elif stamp and not workspace.remotes and not workspace.commits:
        add("commits", [], [last_commit(project)])
    if stamp and before != origin:
        checkouts = workspace.checkouts | {stamp: origin}
        fields["checkouts"] = [f"{known} {remote}".strip() for known, remote in checkouts.items()][-_MAX_CHECKOUTS:]
    return fields


def _left_for(workspace: Workspace, address: Address, now: float) -> dict[str, int]:
    """A fork, or a move to another owner or host, keeps the name. With another name, the old may be a template."""
    names = {os.path.basename(usual_name(name)) for name in address.names}
    return {
        remote: workspace.left.get(remote, int(now * 1000))
        for remote in workspace.remotes
        if os.path.basename(usual_name(remote)) not in names
    }
