"""Saving a memory that was typed into a form.

Each field comes back with the version of it that was shown. Only fields that were edited are saved, so a change that
was made to another one meanwhile stays, and a change to the same one is a conflict.
"""

import hashlib
from collections.abc import Mapping

from mdbrain.errors import ConflictError, InputError
from mdbrain.memory.document import read_document, read_tags, tidy_text
from mdbrain.operations import writing
from mdbrain.operations.details import Details
from mdbrain.operations.lookup import find_memory, present_paths
from mdbrain.results.memories import Change
from mdbrain.store.cache.catalog import Row
from mdbrain.store.layout import id_of, read_file
from mdbrain.store.scopes import SCOPE_NAMES
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction
from mdbrain.text.dates import format_time

FIELDS = ("text", "description", "kind", "tags", "paths", "expires")


def editable_fields(view: View, row: Row) -> dict[str, str]:
    """Return each field as the file has it. A description that is only the text's opening is no field."""
    document = read_document(read_file(view.layout.file(row.path)) or b"")
    return {
        "text": document.text,
        "description": "" if document.is_described_by_text else document.description,
        "kind": document.kind,
        "tags": ", ".join(document.tags),
        "paths": "\n".join(document.paths),
        "expires": "" if document.expires is None else format_time(document.expires).removesuffix("T23:59:59Z"),
    }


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
            "This memory changed while you were editing it.", "Your draft is kept below; save it again to replace it."
        )
    if "text" in changes and "description" in shown and shown["description"] != version_of(current["description"]):
        # It was written after this form was shown, so it is not the old text's to take with it.
        changes.setdefault("description", current["description"])
    details = _details(changes, read_tags(current["tags"]))
    if "text" not in changes and details == Details():
        return Change(id=row.id, action="unchanged", commit=None)
    return writing.update(transaction, memory_id, changes.get("text"), details)


def add(transaction: Transaction, scope: str, key: str, draft: Mapping[str, str]) -> Change:
    """Save a new memory. Unlike `remember`, it never replaces one that has the key already."""
    key = key.strip()
    memory_id = key if key.startswith(tuple(f"{name}/" for name in SCOPE_NAMES)) else f"{scope}/{key}"
    if key and (taken := present_paths(transaction.view, memory_id)):
        raise InputError(f"{id_of(taken[0])} exists already.", "Choose another key.")
    details = _details({name: typed for name, typed in draft.items() if typed.strip()}, [])
    return writing.remember(transaction, draft.get("text", ""), key or None, scope, details, append=False)


def _details(changes: Mapping[str, str], old_tags: list[str]) -> Details:
    tags = read_tags(changes["tags"]) if "tags" in changes else old_tags
    return Details(
        kind=(changes["kind"].strip() or "fact") if "kind" in changes else None,
        tags=tuple(tag for tag in tags if tag not in old_tags),
        untags=tuple(tag for tag in old_tags if tag not in tags),
        expires=(changes["expires"].strip() or "never") if "expires" in changes else None,
        description=changes.get("description"),
        paths=changes["paths"].splitlines() if "paths" in changes else None,
    )
