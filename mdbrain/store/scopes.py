"""The scopes: which kinds there are, which one a path lies in, and which ones a chat sees.

Everything else takes a list of scopes of any length. A new kind gets its name and traits in `Scope`, its paths
in `scope_of` and its place in `visible_scopes`.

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
# In the path of a rule that was cut from a file, this follows the file's place.
PIECE_MARK = "\x1d"


class Scope:
    """A set of memories, whose paths begin with the folder `root`. Ask it what holds there, and do not compare roots.

    Their ids begin with `name`, which is "" if the root is no scope's. `is_project` says whether they are about a
    project, or about the user. `is_in_store` says whether mdbrain commits them, and so may change them.
    """

    __slots__ = ("is_in_store", "is_project", "name", "root")

    def __init__(self, root: str) -> None:
        self.root = root
        self.name = TEAM if is_team(root) else _NAMES.get(root.partition("/")[0], "")
        self.is_project = self.name in (WORKSPACE, TEAM)
        self.is_in_store = self.name in SCOPE_NAMES


def visible_scopes(workspace_root: str | None, team: str = "") -> list[Scope]:
    """Return the scopes of a chat, given the roots of its workspace and its team's notes if it has them."""
    return [Scope(root) for root in (GLOBAL, workspace_root, team) if root]


def team_root(checkout: str, folders: list[str]) -> str:
    """Return the root of the notes in some folders of a checkout, or "" if there can be none."""
    names = [checkout, *folders]
    is_spellable = not any(mark in name for name in names for mark in (_TEAM_BETWEEN, _TEAM_END, PIECE_MARK))
    return _TEAM_START + _TEAM_BETWEEN.join(names) + _TEAM_END if folders and is_spellable else ""


def bare_root(checkout: str) -> str:
    """Return the root for rules that are read in place where nothing is attached. `checkout` is "" in no project."""
    return _TEAM_START + checkout + _TEAM_END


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


def place_of(path: str) -> str:
    """Return a path as a person knows it: below the store or, for a team note, below the checkout."""
    return path[len(scope_of(path)) + 1 :].partition(PIECE_MARK)[0].replace(KEY_MARK, "/") if is_team(path) else path
