"""The scopes: which kinds there are, which one a path lies in, and which ones a chat sees.

Everything else takes a list of scopes of any length. A new kind gets its name in `scope_name`, its paths in
`scope_of` and its place in `visible_scopes`.

Team notes lie in a project's checkout, outside the store. Their root spells out that checkout and its attached folders,
so a path alone says where its file is, and two checkouts of one project never share a row in the cache. It begins
with a slash, as no path in git can, so nothing that is synced or imported can be taken for one.
"""

from __future__ import annotations

# Both the name of the user's own scope and its root.
GLOBAL = "global"
WORKSPACE = "workspace"
# The folder that holds each workspace's root.
WORKSPACES = "workspaces"
TEAM = "team"

# The name of each of the store's own scopes, by the first part of its root.
_NAMES = {GLOBAL: GLOBAL, WORKSPACES: WORKSPACE}
# The scopes that can be written to, and all that ids may begin with.
SCOPE_NAMES = tuple(_NAMES.values())
READABLE_SCOPE_NAMES = (*SCOPE_NAMES, TEAM)

_TEAM_START, _TEAM_BETWEEN, _TEAM_END = "/", "\x1f", "\x1e"
# In a team note's path, what follows this is its key. Without it, the key includes the attached folder.
KEY_MARK = "/./"


class Scope:
    """A set of memories that a chat sees. Their ids begin with `name`, and their paths with the folder `root`.

    `is_project` says whether they are about the project at hand, or about the user.
    """

    __slots__ = ("is_project", "name", "root")

    def __init__(self, name: str, root: str, *, is_project: bool) -> None:
        self.name = name
        self.root = root
        self.is_project = is_project


def visible_scopes(workspace_root: str | None, team: str = "") -> list[Scope]:
    """Return the scopes of a chat, given the roots of its workspace and its team's notes if it has them."""
    scopes = [Scope(GLOBAL, GLOBAL, is_project=False)]
    if workspace_root:
        scopes.append(Scope(WORKSPACE, workspace_root, is_project=True))
    if team:
        scopes.append(Scope(TEAM, team, is_project=True))
    return scopes


def team_root(checkout: str, folders: list[str]) -> str:
    """Return the root of the notes in some folders of a checkout, or "" if there can be none."""
    names = [checkout, *folders]
    is_spellable = not any(mark in name for name in names for mark in (_TEAM_BETWEEN, _TEAM_END))
    return _TEAM_START + _TEAM_BETWEEN.join(names) + _TEAM_END if folders and is_spellable else ""


def team_place(root: str) -> tuple[str, list[str]]:
    """Return the checkout and the folders that a team's root was made from."""
    checkout, *folders = root[1:-1].split(_TEAM_BETWEEN)
    return checkout, folders


def is_team(path: str) -> bool:
    """Return whether a path, or a root, is the team's and not the store's."""
    return path.startswith(_TEAM_START)


def scope_of(path: str) -> str:
    """Return the root of the scope that a path lies in, or ""."""
    if is_team(path):
        return path[: path.find(_TEAM_END) + 1]
    parts = path.split("/", 2)
    if parts[0] == GLOBAL and len(parts) > 1:
        return GLOBAL
    return f"{WORKSPACES}/{parts[1]}" if parts[0] == WORKSPACES and parts[2:] and parts[1][:1] != "." else ""


def scope_name(root: str) -> str:
    """Return the name of the scope with this root, or "" if it is no scope's."""
    return TEAM if is_team(root) else _NAMES.get(root.partition("/")[0], "")


def place_of(path: str) -> str:
    """Return a path as a person knows it: below the store or, for a team note, below the checkout."""
    return path[len(scope_of(path)) + 1 :].replace(KEY_MARK, "/") if is_team(path) else path
