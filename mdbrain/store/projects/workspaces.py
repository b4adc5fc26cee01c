"""Matches a project to its workspace, by the records that the store keeps."""

from __future__ import annotations

import os

from mdbrain.store.cache.catalog import Catalog
from mdbrain.store.projects.checkouts import cloned_from, find_checkouts, has_commit, made_at, stamp_of
from mdbrain.store.projects.project import Project, ancestors, as_text, normal_remote
from mdbrain.store.scopes import scope_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mdbrain.store.projects.addresses import Address


class Workspace:
    """What a `.workspace.toml` says. `scope` is the workspace's folder in the store.

    `checkouts` has the remote that each stamped checkout had at its last write, and `left` the time at which the
    project left an address for one with another name. `commits` serves a repository that has no remote.
    """

    __slots__ = (
        "access",
        "checkouts",
        "commits",
        "disabled",
        "enabled",
        "left",
        "links",
        "paths",
        "remotes",
        "scope",
        "team",
    )

    def __init__(self, scope: str, record: dict[str, object]) -> None:
        self.scope = scope
        self.remotes = _strings(record.get("remotes"))
        self.paths = _strings(record.get("paths"))
        self.links = _strings(record.get("links"))
        self.team = _strings(record.get("team"))
        self.access = _strings(record.get("access"))
        self.commits = _strings(record.get("commits"))
        self.checkouts = dict(_pairs(record.get("checkouts")))
        self.left = {name: int(time) for time, name in _pairs(record.get("left")) if time.isdecimal() and not time[20:]}
        self.disabled = record.get("disabled") is True
        # The person has turned it on, which counts for more than an address shared with a disabled project.
        self.enabled = record.get("disabled") is False

    @property
    def name(self) -> str:
        return self.scope.partition("/")[2]


def _strings(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def _pairs(value: object) -> list[tuple[str, str]]:
    return [item.partition(" ")[::2] for item in _strings(value)]


def known_workspaces(catalog: Catalog) -> list[Workspace]:
    return [Workspace(scope_of(path), record) for path, record in catalog.parsed("record").items()]


def match_workspace(known: list[Workspace], project: Project, *, by_path: bool) -> Workspace | None:
    """Return the project's workspace: by link, else as a repository."""
    linked = {os.path.normcase(link): workspace for workspace in known for link in workspace.links}
    for folder in (*ancestors(project.directory), project.root):
        if found := linked.get(os.path.normcase(folder)):
            return found
    return match_repository(known, project, by_path=by_path)


def match_repository(known: list[Workspace], project: Project, *, by_path: bool) -> Workspace | None:
    """Return the workspace that the project has by its checkout, its path or its remote."""
    # The first release recorded a submodule by its git folder.
    roots = {os.path.normcase(project.root), os.path.normcase(as_text(project.git))} - {""}
    at_path = [workspace for workspace in known if not roots.isdisjoint(map(os.path.normcase, workspace.paths))]
    if by_path or not known:
        return next(iter(at_path), None)
    stamp = stamp_of(project)
    stamped = [workspace for workspace in known if _stamp_in(workspace, stamp)]
    origin = _origin(project)
    for workspace in stamped:
        if not workspace.remotes or workspace.checkouts[_stamp_in(workspace, stamp)] == origin:
            return workspace

    # A path can be reused by another project, which its remotes or its history give away.
    for workspace in at_path:
        if _is_same_repository(workspace, project, stamp, known):
            return workspace
    # Only the first remote counts here: unrelated projects often share an upstream template.
    if project.urls:
        address = address_of(project.urls[0], project)
        found = [workspace for workspace in known if _is_at(workspace, address, stamp, known)]
        if found:
            return max(found, key=lambda workspace: (workspace in stamped, origin in workspace.remotes))
    return next((item for item in stamped if _follows(item, _stamp_in(item, stamp), origin)), None)


def _origin(project: Project) -> str:
    return next(iter(project.remotes), "")


def writers(workspace: Workspace) -> dict[str, Project]:
    """Return the checkouts on this machine that have written in a workspace, as they are now, the first first."""
    return find_checkouts(list(workspace.checkouts), workspace.paths)


def _follows(workspace: Workspace, stamp: str, origin: str) -> bool:
    """A workspace follows a checkout to a new remote, unless it has gone elsewhere with one that wrote earlier."""
    before = workspace.checkouts[stamp]
    for other, project in writers(workspace).items():
        if other == stamp:
            break
        if workspace.checkouts[other] != _origin(project) != origin:
            return False
    return before not in workspace.left


def address_of(url: str, project: Project) -> Address:
    # Imported here, since a prompt in a checkout that is known needs none of it.
    from mdbrain.store.projects.addresses import Address

    return Address(url, project)


def _stamp_in(workspace: Workspace, stamp: str) -> str:
    """Return the stamp by which a workspace knows a checkout, or ""."""
    if stamp in workspace.checkouts:
        return stamp
    # A move to another disk keeps the time alone. A copy does too, but leaves the original in its place.
    time = stamp.partition("-")[0] + "-"
    same_time = next((known for known in workspace.checkouts if known.startswith(time)), "")
    is_moved = same_time and not time.endswith("000000-") and not any(map(os.path.isdir, workspace.paths))
    return same_time if is_moved else ""


def _is_same_repository(workspace: Workspace, project: Project, stamp: str, known: list[Workspace]) -> bool:
    if not workspace.checkouts and not workspace.remotes:
        return True
    if not workspace.remotes:
        # A clone that was given another remote has set out as a project of its own, whatever history it has.
        is_as_cloned = not project.urls or _origin(project) == normal_remote(cloned_from(project), project.root)
        return bool(project.git) and is_as_cloned and any(has_commit(project, commit) for commit in workspace.commits)
    # Where no checkout was stamped, as by the first release, git's log may tell what the remote used to be.
    urls = project.urls if workspace.checkouts or not project.git else [*project.urls, cloned_from(project)]
    return any(_is_at(workspace, address_of(url, project), stamp, known) for url in urls if url)


def _is_at(workspace: Workspace, address: Address, stamp: str, known: list[Workspace]) -> bool:
    """An address that the project has left, such as a template's, counts only for clones that were made before."""
    names = address.among(workspace.remotes)
    made_ms = made_at(stamp) * 1000
    is_open = any(made_ms <= workspace.left.get(name, made_ms) for name in names)
    if not is_open or address.is_apart_from(workspace.access):
        return False
    return stamp in workspace.checkouts or not _is_leaving(workspace, address, known)


def _is_leaving(workspace: Workspace, address: Address, known: list[Workspace]) -> bool:
    """Return whether all its checkouts here have a remote of another name, or none, that no write has recorded yet."""
    recorded = {remote for item in known for remote in (*item.remotes, *item.checkouts.values()) if remote}
    origins = [_origin(project) for project in writers(workspace).values()]
    return bool(origins) and not any(origin in recorded or address.is_named_like(origin) for origin in origins)


def disabled_places(known: list[Workspace]) -> set[str]:
    return {os.path.normcase(place) for item in known if item.disabled for place in item.paths + item.links}


def disabled_scopes(known: list[Workspace]) -> set[str]:
    """Return the workspaces that are disabled, or have a checkout below the folder of one that is."""
    places = disabled_places(known)

    def is_below(place: str) -> bool:
        return not places.isdisjoint(ancestors(os.path.normcase(place)))

    return {item.scope for item in known if item.disabled or (places and any(map(is_below, item.paths + item.links)))}
