"""Settling a conflict: one side becomes the memory, whole, and the other stays only in history."""

from contextlib import closing
from dataclasses import dataclass

from mdbrain.errors import ConflictError, InputError, Said, command
from mdbrain.memory.document import read_document
from mdbrain.memory.header import read_header, split
from mdbrain.memory.keys import fold
from mdbrain.memory.splice import edit_file
from mdbrain.operations.read.lookup import as_memory, find_memory, version_as_memory
from mdbrain.operations.write.tombstones import Tombstones
from mdbrain.results.memories import Change, Memory
from mdbrain.store.cache.catalog import CONFLICT_REASON, Row
from mdbrain.store.cache.fields import fields_of
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import id_of
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction
from mdbrain.text.diffs import text_diff


def conflict_copies(view: View) -> list[Row]:
    return view.catalog.conflict_copies()


def copies_here(view: View) -> list[Row]:
    return [row for row in conflict_copies(view) if row.scope in view.roots]


def _original_key(copy: Row) -> str:
    return copy.invalid_reason.removeprefix(CONFLICT_REASON)


def in_use(view: View, copy: Row) -> Row | None:
    """Return the memory that won the key from a conflict copy."""
    return next(iter(view.catalog.named(copy.scope, fold(_original_key(copy)))), None)


@dataclass(frozen=True)
class Comparison:
    """A conflict's two sides: the memory in use, unless it has gone, and the `other` as its own machine had it.

    `diff` leads from the first text to the second, and `version` names exactly these two.
    """

    kept: Memory | None
    other: Memory
    diff: str
    version: str


def comparisons(view: View, offset: int, limit: int) -> list[Comparison]:
    def compare(git: Git, copy: Row) -> Comparison:
        kept = in_use(view, copy)
        written = read_document(_as_written(view, git, copy))
        other = version_as_memory(view, copy.path, fields_of(written), written.text, (copy.created, copy.updated))
        diff = text_diff(view.catalog.text(kept), other.text) if kept else ""
        return Comparison(as_memory(view, kept) if kept else None, other, diff, _version(view, copy, kept))

    with closing(Git(view.layout)) as git:
        return [compare(git, copy) for copy in copies_here(view)[offset:][:limit]]


def _version(view: View, copy: Row, kept: Row | None) -> str:
    return "-".join(view.catalog.on_disk(row.path) or "" for row in (copy, kept) if row)


def resolve(transaction: Transaction, memory_id: str) -> Change:
    """Keep the side that an id names: the memory in use, or one of its conflict copies."""
    view = transaction.view
    row = find_memory(view, memory_id)
    copies = conflict_copies(view)
    if row.path in (copy.path for copy in copies):
        return use_copy(transaction, row.id)
    own = [copy.path for copy in copies if (kept := in_use(view, copy)) and kept.path == row.path]
    if not own:
        raise InputError(
            Said("{id} is not part of a conflict.", id=row.id), Said("`mdbrain status` lists the conflicts.")
        )
    return Change(id=row.id, action="resolved", commit=transaction.commit("resolve", dict.fromkeys(own)))


def _sides(view: View, copy_id: str, seen: str | None) -> tuple[Row, Row | None]:
    """Return a copy and the memory in use. `seen` is the version of the comparison that the person looked at."""
    copy = find_memory(view, copy_id)
    if not copy.invalid_reason.startswith(CONFLICT_REASON):
        raise InputError(
            Said("{id} is not a conflict copy.", id=copy.id), Said("`mdbrain status` lists the conflicts.")
        )
    kept = in_use(view, copy)
    if seen not in (None, _version(view, copy, kept)):
        raise ConflictError(Said("One side has changed since you looked at it."), Said("Look at both sides again."))
    return copy, kept


def drop_copy(transaction: Transaction, copy_id: str, seen: str) -> Change:
    copy, kept = _sides(transaction.view, copy_id, seen)
    return Change(id=(kept or copy).id, action="resolved", commit=transaction.commit("resolve", {copy.path: None}))


def use_copy(transaction: Transaction, copy_id: str, seen: str | None = None) -> Change:
    view = transaction.view
    copy, kept = _sides(view, copy_id, seen)
    path = kept.path if kept else copy.path.rpartition(".conflict-")[0] + ".md"
    if path == ".md":  # it has been renamed, and nothing else has its key
        path = copy.path
    lifted = Tombstones(view).naming(copy.scope, view.catalog.text(copy))
    files = {copy.path: None, **dict.fromkeys(lifted), path: _as_written(view, transaction.git, copy)}
    return Change(id=id_of(path), action="resolved", commit=transaction.commit("resolve", files))


def _as_written(view: View, git: Git, copy: Row) -> bytes:
    """Return a copy as its side had it before it was hidden, with any edit that the person has made to it since."""
    history = view.history
    data = git.content(view.catalog.committed(copy.path)) or b""
    # A copy's name holds the start of its source's blob id.
    prefix = copy.path.rpartition(".conflict-")[2].removesuffix(".md")
    source = history.blob_starting_with(prefix)
    written = git.blob(source) if source else b""
    if source and history.version_count(copy.path) == 1:
        return written
    fields = read_header(split(written.decode("utf-8", "replace"))).fields
    validity = {name: str(fields[name]) if name in fields else None for name in ("invalid", "invalid_reason")}
    return edit_file(copy.path, data, validity)


def how_to_resolve(copy_id: str) -> str:
    return f"{command('resolve', copy_id)} keeps that side; the same with the memory's own id keeps the other."
