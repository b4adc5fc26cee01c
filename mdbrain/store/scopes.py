"""The scopes: which kinds there are, which one a path lies in, and which ones a chat sees.

Everything else takes a list of scopes of any length. A new kind gets its name in `_NAMES`, its paths in `scope_of`
and its place in `visible_scopes`. If its files lie outside the store, `Layout.file` is what maps a path to the disk.
"""

from __future__ import annotations

# Both the name of the user's own scope and its root.
GLOBAL = "global"
WORKSPACE = "workspace"
# The folder that holds each workspace's root.
WORKSPACES = "workspaces"

# Each scope's name, by the first part of its root.
_NAMES = {GLOBAL: GLOBAL, WORKSPACES: WORKSPACE}
# What ids begin with, and what commands and tools accept.
SCOPE_NAMES = tuple(_NAMES.values())


class Scope:
    """A set of memories that a chat sees. Their ids begin with `name`, and their paths with the folder `root`.

    `is_project` says whether they are about the project at hand, or about the user.
    """

    __slots__ = ("is_project", "name", "root")

    def __init__(self, name: str, root: str, *, is_project: bool) -> None:
        self.name = name
        self.root = root
        self.is_project = is_project


def visible_scopes(workspace_root: str | None) -> list[Scope]:
    """Return the scopes of a chat, given the root of its workspace if it has one."""
    scopes = [Scope(GLOBAL, GLOBAL, is_project=False)]
    if workspace_root:
        scopes.append(Scope(WORKSPACE, workspace_root, is_project=True))
    return scopes


def scope_of(path: str) -> str:
    """Return the root of the scope that a path lies in, or ""."""
    parts = path.split("/", 2)
    if parts[0] == GLOBAL and len(parts) > 1:
        return GLOBAL
    return f"{WORKSPACES}/{parts[1]}" if parts[0] == WORKSPACES and parts[2:] and parts[1][:1] != "." else ""


def scope_name(root: str) -> str:
    """Return the name of the scope with this root, or "" if it is no scope's."""
    return _NAMES.get(root.partition("/")[0], "")
