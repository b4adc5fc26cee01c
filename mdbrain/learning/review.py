"""Approving and rejecting learned memories that are held for review."""

from collections.abc import Sequence

from mdbrain.errors import InputError
from mdbrain.learning.saving import may_supersede, supersede
from mdbrain.memory.header import read_header, split
from mdbrain.memory.splice import edit_file
from mdbrain.operations.lookup import as_memory, find_memory
from mdbrain.operations.writing import forgetting
from mdbrain.results.memories import Change, Memory
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction


def pending(view: View) -> list[Memory]:
    among = Filter(view.roots, invalid=False, pending=True)
    return [as_memory(view, row) for row in view.catalog.select(among)]


def decide(transaction: Transaction, memory_ids: Sequence[str], approved: bool) -> list[Change]:
    """Approve or reject memories in one commit. A rejected one leaves a tombstone, so it is not proposed again."""
    rows = [find_memory(transaction.view, memory_id) for memory_id in memory_ids]
    files: dict[str, bytes | None] = {}
    for row in rows:
        if not row.pending:
            raise InputError(f"{row.id} is not waiting for review.", "`mdbrain review` lists those that are.")
        if approved:
            files[row.path] = edit_file(
                row.path, transaction.read(row.path) or b"", {"review": None, "supersedes": None}
            )
        else:
            files |= forgetting(transaction.view, row)
    for row in rows if approved else ():
        supersede(transaction, _corrected_by(transaction, row), row.path, files)
    commit = transaction.commit("approve" if approved else "reject", files)
    return [Change(id=row.id, action="approved" if approved else "rejected", commit=commit) for row in rows]


def _corrected_by(transaction: Transaction, row: Row) -> list[Row]:
    view = transaction.view
    keys = read_header(split((transaction.read(row.path) or b"").decode())).fields.get("supersedes")
    named = [view.catalog.at(f"{row.scope}/{key}.md") for key in (keys if isinstance(keys, list) else ())]
    return [other for other in named if other and may_supersede(view, other)]
