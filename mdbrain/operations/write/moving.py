"""Renaming a memory, or moving it to another scope."""

import os

from mdbrain.errors import ConflictError, InputError, Said, command
from mdbrain.memory.document import read_document
from mdbrain.memory.keys import check_key, fold
from mdbrain.memory.splice import edit_file
from mdbrain.operations.read.history import ids_among
from mdbrain.operations.read.links import links_to
from mdbrain.operations.read.lookup import check_text, find_memory
from mdbrain.operations.workspaces.linking import claim_scope
from mdbrain.operations.write.conflicts import conflict_copies
from mdbrain.operations.write.saving import check_file, crowded_out
from mdbrain.operations.write.team_files import TeamFile, commit_with
from mdbrain.operations.write.tombstones import Tombstones
from mdbrain.results.memories import Change
from mdbrain.store import gate
from mdbrain.store.cache.catalog import CONFLICT_REASON, DESCENT_REASON, Row
from mdbrain.store.disk import read_file
from mdbrain.store.layout import blob_id, id_of, key_of
from mdbrain.store.projects.team import refuse_team_note
from mdbrain.store.projects.trusted import trusted_in
from mdbrain.store.scopes import (
    KEY_MARK,
    PIECE_MARK,
    READABLE_SCOPE_NAMES,
    TEAM,
    is_team,
    place_of,
    scope_of,
    team_place,
)
from mdbrain.store.state.usage import note_moved
from mdbrain.store.sync_copies import is_sync_copy
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction


def move(transaction: Transaction, memory_id: str, new_id: str) -> Change:
    view = transaction.view
    row = find_memory(view, memory_id)
    where, key = _split_target(row, new_id)
    if (where, key) == (row.home.name, row.key):
        return Change(id=row.id, action="unchanged", commit=None)
    data = _movable(transaction, row)
    links = links_to(view, row.path)
    files: dict[str, bytes | None] = {row.path: None} if row.home.is_in_store else {}
    leaving = None if row.home.is_in_store else TeamFile(row.path, data)
    if where == TEAM:
        path = _team_path(view, row, key)
        _refuse_taken(view, row, path)
        if not leaving:
            _refuse_unshareable(row, data)
        commit = commit_with(transaction, "move", files, make=TeamFile(path, data), remove=leaving)
    else:
        scope, record = claim_scope(transaction, where)
        path = f"{scope}/{_checked_key(key)}.md"
        _refuse_taken(view, row, path)
        lifted = Tombstones(view).naming(scope, view.catalog.text(row))
        times = {path: (row.created, row.updated)}
        # A team note may be a rule by its folder alone.
        moved = data if read_document(data).kind == row.kind else edit_file(row.id, data, {"kind": row.kind})
        files |= record | {path: moved, **dict.fromkeys(lifted)}
        commit = commit_with(transaction, "move", files, make=None, remove=leaving, times=times)
    note_moved(view, row.path, path)
    broken = links and links - links_to(view, path)
    unlinked = ids_among(view, list({holder for holder, _ in broken}))
    return Change(id=id_of(path), action="moved", commit=commit, left_out=crowded_out(view, path), unlinked=unlinked)


def _split_target(row: Row, new_id: str) -> tuple[str, str]:
    """Return the scope's name and the key. Whichever is not given stays as it is."""
    typed = check_text(new_id, "id").strip()
    prefix, _, key = typed.partition("/")
    if prefix.lower() in READABLE_SCOPE_NAMES:
        return prefix.lower(), key or row.key
    return row.home.name, typed


def _checked_key(key: str) -> str:
    gate.to_save(key)
    key = check_key(key)
    if is_sync_copy(f"{key}.md"):
        raise InputError(
            Said("{key} is what a file-sync tool would name a conflict copy.", key=f"{key!r}"),
            Said("Choose another key."),
        )
    return key


def _movable(transaction: Transaction, row: Row) -> bytes:
    """Return a memory's bytes, unless something that waits for the person goes by its name."""
    view = transaction.view
    copies = [copy for copy in conflict_copies(view) if copy.scope == row.scope]
    if any(copy.path == row.path or copy.invalid_reason == CONFLICT_REASON + row.key for copy in copies):
        raise InputError(
            Said("{id} is in a conflict.", id=row.id),
            Said("Settle that first: {command} keeps this side.", command=command("resolve", row.id)),
        )
    if row.invalid_reason == DESCENT_REASON:
        raise InputError(
            Said("{id} was {reason}.", id=row.id, reason=DESCENT_REASON), Said("Purge or restore it first.")
        )
    if PIECE_MARK in row.path:
        refuse_team_note(row.path)
    data = transaction.read(row.path) if row.home.is_in_store else read_file(view.layout.file(row.path))
    if data is None or blob_id(data) != view.catalog.on_disk(row.path):
        if is_team(row.path) and trusted_in(view.layout, row.scope).mark(place_of(row.path)):
            raise InputError(
                Said("{id} is a rule that this checkout does not have as the default branch does.", id=row.id),
                Said("Move it where the default branch is checked out and up to date."),
            )
        raise ConflictError(Said("{file} is being saved right now.", file=place_of(row.path)), Said("Try again."))
    return data


def _team_path(view: View, row: Row, key: str) -> str:
    """A key may begin with an attached folder. If not, a team note stays in its own, and others go to the first."""
    checkout, places = team_place(view.roots_named(TEAM)[0])
    folders = [place for place in places if not os.path.isfile(os.path.join(checkout, place).encode())]
    if not folders:
        raise InputError(
            Said("No folder of team notes is attached here."), Said("Run `mdbrain workspace attach DIR` first.")
        )
    named = [folder for folder in folders if key.startswith(f"{folder}/")]
    own = [folder for folder in folders if is_team(row.path) and place_of(row.path).startswith(f"{folder}/")]
    folder = [*named, *own, *folders][0]
    ending = ".mdc" if row.path.lower().endswith(".mdc") else ".md"
    return f"{view.team}/{folder}{KEY_MARK}{_checked_key(key.removeprefix(f'{folder}/'))}{ending}"


def _refuse_taken(view: View, row: Row, path: str) -> None:
    others = [other.path for other in view.catalog.named(scope_of(path), fold(key_of(path)))]
    others += [held for held in view.catalog.held(view.team) if fold(held) == fold(path)]
    if taken := [other for other in others if other != row.path]:
        raise InputError(Said("{id} exists already.", id=id_of(taken[0])), Said("Choose another key."))


def _refuse_unshareable(row: Row, data: bytes) -> None:
    if row.pending:
        raise InputError(Said("{id} waits for your review.", id=row.id), Said("Approve it before you share it."))
    if row.is_cut and not read_document(data).held:
        raise InputError(
            Said("{id} holds a <private> span, so it is not shared.", id=row.id), Said("Put the span in another note.")
        )
    if check_file(data).allow_secret:
        raise InputError(
            Said("{id} is marked allow_secret, so it is not shared.", id=row.id),
            Said("Take the secret and the mark out."),
        )
