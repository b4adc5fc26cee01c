"""Editing a memory's file in the person's own editor. No lock is held while it is open."""

import os
from collections.abc import Callable

from mdbrain.operations.lookup import find_path
from mdbrain.results.memories import Change
from mdbrain.store.layout import id_of
from mdbrain.store.scopes import is_team, place_of
from mdbrain.store.store import Store
from mdbrain.store.view import View


def edit(store: Store, memory_id: str, run_editor: Callable[[str], None]) -> tuple[Change, list[str]]:
    """Commit what the editor saves, and return the change with any problems that the file now has."""
    path, before = store.read(lambda view: (found := find_path(view, memory_id), _saved(view, found)))
    run_editor(os.fsdecode(store.layout.file(path)))
    store.settle()
    after, problems = store.read(lambda view: (_saved(view, path), view.catalog.problems(path)))
    commit = store.layout.head() if after != before and not is_team(path) else None
    change = Change(id=id_of(path), action="updated" if after != before else "unchanged", commit=commit)
    return change, [f"{place_of(path)} {problem}" for _, problem in problems]


def _saved(view: View, path: str) -> str | None:
    """A team note is for the project's own git to commit."""
    return view.catalog.on_disk(path) if is_team(path) else view.catalog.committed(path)
