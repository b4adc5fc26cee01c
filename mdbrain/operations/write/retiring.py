"""Taking memories out of force, bringing them back, and pinning them. Several change in one commit, or none does."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from mdbrain.errors import InputError
from mdbrain.memory.document import read_document
from mdbrain.memory.splice import edit_file
from mdbrain.operations.write.details import Details, invalidation, revival
from mdbrain.operations.write.saving import crowded_out, forgetting, load
from mdbrain.results.memories import Change
from mdbrain.store.cache.catalog import Row
from mdbrain.store.write.transaction import Transaction

_Files = dict[str, bytes | None]


def invalidate(transaction: Transaction, memory_ids: Sequence[str], reason: str | None) -> list[Change]:
    def files_for(row: Row, old: bytes) -> _Files:
        fields = invalidation(transaction.view.now, reason)
        if row.invalid:
            fields = {"invalid_reason": fields["invalid_reason"]} if reason else {}
        return {row.path: edit_file(row.path, old, fields)} if fields else {}

    return _change_each(transaction, memory_ids, files_for, "invalidate", "invalidated")


def restore(transaction: Transaction, memory_ids: Sequence[str]) -> list[Change]:
    def files_for(row: Row, old: bytes) -> _Files:
        fields = revival(transaction.view, row.path, read_document(old))
        return {row.path: edit_file(row.path, old, fields)} if fields else {}

    return _change_each(transaction, memory_ids, files_for, "restore", "restored")


def pin(transaction: Transaction, memory_ids: Sequence[str], pinned: bool) -> list[Change]:
    paths = []

    def files_for(row: Row, old: bytes) -> _Files:
        paths.append(row.path)
        fields = Details(pin=pinned).fields(read_document(old))
        return {row.path: edit_file(row.path, old, fields)} if fields else {}

    verb = "pin" if pinned else "unpin"
    changes = _change_each(transaction, memory_ids, files_for, verb, f"{verb}ned")
    left_out = crowded_out(transaction.view, paths[0])
    return [replace(change, left_out=left_out) for change in changes]


def forget(transaction: Transaction, memory_ids: Sequence[str]) -> list[Change]:
    return _change_each(
        transaction, memory_ids, lambda row, _: forgetting(transaction.view, row), "forget", "forgotten"
    )


def _change_each(
    transaction: Transaction, memory_ids: Sequence[str], files_for: Callable[[Row, bytes], _Files], verb: str, done: str
) -> list[Change]:
    if not memory_ids:
        raise InputError(f"There is nothing to {verb}.", "Name at least one memory.")
    files: _Files = {}
    is_changed: dict[str, bool] = {}
    for memory_id in memory_ids:
        row, old = load(transaction, memory_id)
        own = files_for(row, old)
        is_changed[row.id] = own.get(row.path, old) != old
        files |= own
    commit = transaction.commit(verb, files)
    return [
        Change(id=name, action=done, commit=commit, restored=verb == "restore")
        if changed
        else Change(id=name, action="unchanged", commit=None)
        for name, changed in is_changed.items()
    ]
