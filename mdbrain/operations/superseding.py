"""Putting one memory in the place of others: at once, or when it is approved."""

from collections.abc import Sequence

from mdbrain.errors import InputError
from mdbrain.memory.dates import format_time
from mdbrain.memory.splice import Field, edit_file
from mdbrain.operations.edit_guard import Shown, refuse_unseen_edit
from mdbrain.operations.lookup import find_memory
from mdbrain.store.cache.catalog import Row
from mdbrain.store.layout import key_of
from mdbrain.store.scopes import scope_of
from mdbrain.store.write.transaction import Transaction

SUPERSEDED = "superseded by "


def supersede(transaction: Transaction, outdated: list[Row], path: str, files: dict[str, bytes | None]) -> None:
    """Add to `files` the invalidation of each outdated memory, in favour of the one at `path`."""
    fields: dict[str, Field] = {
        "invalid": format_time(transaction.view.now),
        "invalid_reason": SUPERSEDED + key_of(path),
    }
    for row in outdated:
        files[row.path] = edit_file(row.path, files.get(row.path) or transaction.read(row.path) or b"", fields)


def proposal(outdated: list[Row], path: str) -> dict[str, Field]:
    """Return the header fields of a memory that waits for review, and will then replace these."""
    if strays := [row.id for row in outdated if row.scope != scope_of(path)]:
        raise InputError(
            f"This waits for the user's review, and so cannot replace {strays[0]} in another scope.",
            "Save it in that scope.",
        )
    return {"review": "pending"} | ({"supersedes": [row.key for row in outdated]} if outdated else {})


def named_to_replace(transaction: Transaction, memory_ids: Sequence[str], path: str, shown: Shown | None) -> list[Row]:
    """Return the memories that the one at `path` is to replace. None may hold a hand edit that was not `shown`."""
    rows = {row.path: row for row in (find_memory(transaction.view, memory_id) for memory_id in memory_ids)}
    outdated = [row for row in rows.values() if row.path != path and not row.invalid]
    for row in outdated if shown is not None else ():
        refuse_unseen_edit(transaction, row.path, shown or {})
    return outdated
