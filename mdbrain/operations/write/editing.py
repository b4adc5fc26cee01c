"""Saving a memory that was edited in a form, or in the person's own editor.

Each field comes back with the version of it that was shown. Only fields that were edited are saved, so a change that
was made to another one meanwhile stays, and a change to the same one is a conflict.
"""

import hashlib
import os
from collections.abc import Callable, Mapping

from mdbrain.errors import ConflictError, InputError, Said
from mdbrain.memory.document import read_document, read_tags, tidy_text
from mdbrain.operations.read.lookup import find_memory, find_path, present_paths
from mdbrain.operations.write import saving
from mdbrain.operations.write.details import Details, fields_as_text
from mdbrain.results.memories import Change
from mdbrain.store.cache.catalog import Row
from mdbrain.store.disk import read_file
from mdbrain.store.layout import id_of
from mdbrain.store.scopes import SCOPE_NAMES, is_team, place_of
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction

FIELDS = ("text", "description", "when", "kind", "tags", "paths", "guard", "expires")


def editable_fields(view: View, row: Row) -> dict[str, str]:
    """Return each field as the file has it."""
    document = read_document(read_file(view.layout.file(row.path)) or b"")
    fields = {"text": document.text, **fields_as_text(document)}
    return {name: fields[name] for name in FIELDS}


def version_of(value: str) -> str:
    """Browsers send line breaks as CRLF, which is no edit."""
    return hashlib.sha256(tidy_text(value).encode()).hexdigest()[:16]


def edited(draft: Mapping[str, str], shown: Mapping[str, str]) -> dict[str, str]:
    return {name: tidy_text(typed) for name, typed in draft.items() if version_of(typed) != shown.get(name)}


def save_draft(transaction: Transaction, memory_id: str, draft: Mapping[str, str], shown: Mapping[str, str]) -> Change:
    row = find_memory(transaction.view, memory_id)
    current = editable_fields(transaction.view, row)
    changes = {name: typed for name, typed in edited(draft, shown).items() if typed != current[name]}
    if any(version_of(current[name]) != shown.get(name) for name in changes):
        raise ConflictError(
            Said("This memory changed while you were editing it."),
            Said("Your draft is kept below; save it again to replace it."),
        )
    for name in ("description", "when"):
        if "text" in changes and name in shown and shown[name] != version_of(current[name]):
            # It was written after this form was shown, so it is not the old text's to take with it.
            changes.setdefault(name, current[name])
    details = _details(changes, read_tags(current["tags"]))
    if "text" not in changes and details == Details():
        return Change(id=row.id, action="unchanged", commit=None)
    return saving.update(transaction, memory_id, changes.get("text"), details)


def add(transaction: Transaction, scope: str, key: str, draft: Mapping[str, str]) -> Change:
    """Save a new memory. Unlike `remember`, it never replaces one that has the key already."""
    key = key.strip()
    memory_id = key if key.startswith(tuple(f"{name}/" for name in SCOPE_NAMES)) else f"{scope}/{key}"
    if key and (taken := present_paths(transaction.view, memory_id)):
        raise InputError(Said("{id} exists already.", id=id_of(taken[0])), Said("Choose another key."))
    details = _details({name: typed for name, typed in draft.items() if typed.strip()}, [])
    return saving.remember(transaction, draft.get("text", ""), key or None, scope, details, append=False)


def _details(changes: Mapping[str, str], old_tags: list[str]) -> Details:
    tags = read_tags(changes["tags"]) if "tags" in changes else old_tags
    return Details(
        kind=(changes["kind"].strip() or "fact") if "kind" in changes else None,
        tags=tuple(tag for tag in tags if tag not in old_tags),
        untags=tuple(tag for tag in old_tags if tag not in tags),
        expires=(changes["expires"].strip() or "never") if "expires" in changes else None,
        description=changes.get("description"),
        when=changes["when"].splitlines() if "when" in changes else None,
        paths=changes["paths"].splitlines() if "paths" in changes else None,
        guard=changes.get("guard"),
    )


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
