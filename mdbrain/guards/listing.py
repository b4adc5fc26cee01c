"""The guards that hold in a directory, kept in a small file so that a tool call needs neither a scan nor the cache.

The file is believed while the store's newest commit, its settings, the scopes' folders and every rule's file are as
they were. The indexer removes it when it reads a guard in any other file.
"""

from __future__ import annotations

import json
import os
import time

from mdbrain.guards.guard import Guard
from mdbrain.store.cache.scan import digest, scan, signatures_of
from mdbrain.store.chats.records import GUARD_LISTS
from mdbrain.store.disk import read_file, replace_file
from mdbrain.store.layout import Layout
from mdbrain.store.projects.default_branch import ref_reader, refs_state
from mdbrain.store.projects.project import git_folders, repository_of
from mdbrain.store.scopes import PIECE_MARK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from mdbrain.store.view import View
    from mdbrain.store.warm import Warm

# A folder that changed this lately may change again and keep its time.
_SETTLED_NS = 3_000_000_000
_MAX_RULES = 1000


class Place:
    """A checkout, or a plain folder, with the guards that hold there. It has none if memory `is_off` there."""

    def __init__(self, top: str, guards: list[Guard], *, is_off: bool = False) -> None:
        self.top = top
        self.guards = guards
        self.is_off = is_off

    @property
    def branch(self) -> str:
        head = read_file(os.path.join(git_folders(self.top)[0], "HEAD")) or b""
        return head.decode("utf-8", "replace").partition("refs/heads/")[2].strip()

    def has_branch(self, name: str) -> bool:
        read = ref_reader(*git_folders(self.top))
        return "\0" not in name and any(read(f"refs/{place}/{name}") for place in ("heads", "remotes/origin"))

    def holds(self, file: str) -> bool:
        return os.path.normcase(file + os.sep).startswith(os.path.normcase(self.top.rstrip(os.sep) + os.sep))

    def below(self, file: str) -> str:
        """Return a path from the top, or its bare name if it lies outside."""
        return os.path.relpath(file, self.top).replace(os.sep, "/") if self.holds(file) else os.path.basename(file)


class Places:
    """The places that one call touches. What lies in no other repository belongs to the chat's own."""

    def __init__(self, layout: Layout, directory: str, now: float, warm: Warm | None = None) -> None:
        self._layout = layout
        self._now = now
        self._warm = warm
        self.repository = repository_of(os.path.realpath(directory))
        self._loaded: dict[str, Place] = {}
        self.own = self._at(directory)

    def of(self, path: str) -> Place:
        """Return the place of a file or a folder, given its real path."""
        repository = repository_of(path)
        return self.own if repository in ("", self.repository) else self._at(repository)

    def _at(self, directory: str) -> Place:
        if directory not in self._loaded:
            listed = _listed(self._layout, directory, self._now, self._warm)
            guards = [Guard(path, within, fields, directory) for path, within, fields in listed["guards"]]
            self._loaded[directory] = Place(listed["top"], guards, is_off=listed["is_off"])
        return self._loaded[directory]


def _listed(layout: Layout, directory: str, now: float, warm: Warm | None) -> dict[str, Any]:
    file = GUARD_LISTS.file(layout, directory)
    try:
        listed: dict[str, Any] = json.loads(read_file(file) or "")
        if listed["since"] <= now < listed["until"] and _is_current(layout, listed, warm):
            return listed
    except (ValueError, LookupError, TypeError):
        pass
    from mdbrain.store.view import look

    layout.prepare_to_read()
    listed = look(layout, directory, now, _list, warm=warm)
    try:  # noqa: SIM105 (contextlib is too slow an import for the hook)
        replace_file(file, json.dumps(listed).encode())
    except OSError:  # a read-only store works it out each time
        pass
    return listed


def _list(view: View) -> dict[str, Any]:
    from mdbrain.store.cache.filter import Filter
    from mdbrain.store.view import checkout_folders

    top = (checkout_folders(view) or [os.path.realpath(view.directory or "/")])[-1]
    is_on = view.settings.flag("context.guards") and not view.is_disabled
    guarded = view.catalog.with_guards(Filter.injectable(view.roots)) if is_on else []
    rules = Filter(view.roots)
    rules.rules = True
    paths = list(
        {
            row.path
            for row in (*guarded, *view.catalog.each(rules, "standing", _MAX_RULES))
            if PIECE_MARK not in row.path
        }
    )
    view.confirm(paths)
    folders = [folder for root in view.roots for each in view.layout.folders(root).values() for folder in _below(each)]
    return {
        "top": top,
        "is_off": view.is_disabled,
        "guards": [[row.path, row.path_pattern, fields] for row in guarded for fields in json.loads(row.matching)],
        "since": view.now,
        "until": view.now if view.unread else min(view.catalog.next_expiry(view.roots), view.now + GUARD_LISTS.kept_s),
        "store": [view.layout.head(), view.bookmarks.digest("")],
        "refs": refs_state(top) if view.team or view.rule_files else None,
        "roots": list(view.roots),
        "files": view.catalog.signatures(paths),
        "times": _times(
            [*folders, *view.rule_files, os.path.join(git_folders(top)[1] or os.path.join(top, ".git"), "config")]
        ),
    }


def _below(top: bytes) -> list[str]:
    folders = []
    for folder, names, _ in os.walk(os.fsdecode(top)):
        names[:] = [name for name in names if not name.startswith(".")]
        folders.append(folder)
    return folders or [os.fsdecode(top)]


def _times(files: list[str]) -> dict[str, int | None]:
    """Return when each was changed: 0 if it is missing, and None if that was too lately to go by."""
    times: dict[str, int | None] = {}
    now = time.time_ns()
    for file in files:
        try:
            changed = os.stat(file).st_mtime_ns
        except OSError:
            changed = 0
        times[file] = changed if abs(now - changed) > _SETTLED_NS else None
    return times


def _is_current(layout: Layout, listed: dict[str, Any], warm: Warm | None) -> bool:
    def has_same_rules() -> bool:
        return bool(signatures_of(layout, list(listed["files"])) == listed["files"])

    store = [layout.head(), digest(scan(layout, ""))]
    folders = (folder for root in listed["roots"] for folder in layout.folders(root).values())
    name = ("rules", listed["top"], listed["since"])
    return (
        bool(store[1])
        and store == listed["store"]
        and None not in listed["times"].values()
        and _times(list(listed["times"])) == listed["times"]
        and (listed["refs"] is None or listed["refs"] == refs_state(listed["top"]))
        and (warm.while_still(name, folders, has_same_rules) if warm else has_same_rules())
    )
