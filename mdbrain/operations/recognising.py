"""What a workspace's record must learn, at a write, to know a checkout again. `store/projects/workspaces.py` reads it."""

from mdbrain.store.projects.addresses import Address
from mdbrain.store.projects.checkouts import configured_at, own_commit, stamp_of
from mdbrain.store.projects.project import Project
from mdbrain.store.projects.workspaces import Workspace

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
