"""Putting one memory in the place of others: at once, or when it is approved."""

from mdbrain.errors import InputError
from mdbrain.memory.splice import Field, edit_file
from mdbrain.store.cache.catalog import Row
from mdbrain.store.layout import key_of
from mdbrain.store.scopes import scope_of
from mdbrain.store.write.transaction import Transaction
from mdbrain.text.dates import format_time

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
