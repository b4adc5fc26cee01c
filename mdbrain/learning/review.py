"""Approving and rejecting learned memories that are held for review."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from mdbrain.errors import ConflictError, InputError, Said
from mdbrain.learning.drift import take_signal
from mdbrain.learning.saving import learning_personality, signals_of
from mdbrain.learning.style import style_feedback
from mdbrain.memory.document import read_document
from mdbrain.memory.header import read_header, split
from mdbrain.memory.splice import edit_file
from mdbrain.operations.personality import state_change
from mdbrain.operations.read.lookup import as_memory, find_memory
from mdbrain.operations.write import proposals
from mdbrain.operations.write.editing import version_of
from mdbrain.operations.write.proposals import supersede
from mdbrain.operations.write.saving import forgetting
from mdbrain.results.memories import Change, Memory
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.git.objects import Git
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction


def pending(view: View) -> list[Memory]:
    """Return what waits, each with the memories that approving it would invalidate."""
    rows = view.catalog.select(Filter(view.own_roots, invalid=False, pending=True))
    if not rows:
        return []
    with closing(Git(view.layout)) as git:
        return [_as_waiting(view, git, row) for row in rows]


def _as_waiting(view: View, git: Git, row: Row) -> Memory:
    document = read_document(git.content(view.catalog.committed(row.path)) or b"")
    changed = proposals.changed_by(view, row, document)
    return replace(
        as_memory(view, row),
        supersedes=[*(other.id for other in _corrected_by(view, git, row)[0]), *document.overrides],
        appends_to=changed.id if changed and document.proposal.startswith("append ") else "",
    )


def version_to_approve(memory: Memory) -> str:
    """Return a checksum of what an approval puts into force."""
    return version_of(json.dumps([memory.text, memory.guard]))


def decide(
    transaction: Transaction, memory_ids: Sequence[str], approved: bool, seen: Mapping[str, str] | None = None
) -> list[Change]:
    """Approve or reject memories in one commit. A rejected one leaves a tombstone, so it is not proposed again.

    `seen` has the version of each memory that the person looked at, by id. An agent may have rewritten one since.
    """
    view = transaction.view
    rows = [find_memory(view, memory_id) for memory_id in memory_ids]
    files: dict[str, bytes | None] = {}
    for row in rows:
        if not row.pending:
            raise InputError(
                Said("{id} is not waiting for review.", id=row.id), Said("`mdbrain review` lists those that are.")
            )
        if seen and seen.get(row.id) not in (None, version_to_approve(as_memory(view, row))):
            raise ConflictError(Said("{id} has changed since you looked at it.", id=row.id), Said("Read it again."))
    if not approved:
        for row in rows:
            files |= forgetting(view, row)
        commit = transaction.commit("reject", files)
        return [Change(id=row.id, action="rejected", commit=commit) for row in rows]
    changes = [_approve(transaction, row, files) for row in rows]
    commit = transaction.commit("approve", files | _count_feedback(transaction, rows))
    return [replace(change, commit=commit) for change in changes]


def _approve(transaction: Transaction, row: Row, files: dict[str, bytes | None]) -> Change:
    """Add to `files` what approving a memory does."""
    data = transaction.read(row.path) or b""
    document = read_document(data)
    outdated, spared = _corrected_by(transaction.view, transaction.git, row)
    approved = proposals.changed_by(transaction.view, row, document) or row
    takes_back = document.proposal.startswith(("remove ", "invalidate "))
    if approved is not row:
        proposals.carry_out(transaction, row, approved, approved.path in {other.path for other in outdated}, files)
        outdated = [other for other in outdated if other.path != approved.path]
    elif takes_back:
        files[row.path] = None  # what it was to take back is gone already
    else:
        files[row.path] = edit_file(row.path, files.get(row.path) or data, dict.fromkeys(proposals.REVIEW_FIELDS))
    supersede(transaction, outdated, approved.path, files)
    replaced, kept = ([other.id for other in others] for others in (outdated, spared))
    # To name a memory that has just gone as the one approved would say the opposite of what happened.
    named = row if takes_back else approved
    return Change(id=named.id, action="approved", commit=None, supersedes=replaced, spared=kept)


def _listed(data: bytes | None, name: str) -> list[str]:
    items = read_header(split((data or b"").decode(errors="replace"))).fields.get(name)
    return [str(item) for item in items] if isinstance(items, list) else []


def _corrected_by(view: View, git: Git, row: Row) -> tuple[list[Row], list[Row]]:
    """Return the memories that approving this one replaces, and those that it spares: pinned or rewritten since."""
    outdated: list[Row] = []
    spared: list[Row] = []
    data = git.content(view.catalog.committed(row.path))
    is_of_another = bool(read_document(data or b"").proposal)
    for key in _listed(data, "supersedes"):
        other = view.catalog.at(f"{row.scope}/{key}.md")
        if other is None or other.path == row.path or (other.invalid and not is_of_another):
            continue
        steps = view.history.changes_to(row.path)
        proposed = next((step.sequence for step in steps if key not in _listed(git.content(step.old), "supersedes")), 0)
        then = next((step.new for step in view.history.changes_to(other.path) if step.sequence <= proposed), None)
        was, now = (read_document(git.content(blob) or b"") for blob in (then, view.catalog.committed(other.path)))
        is_same = then is not None and was.text == now.text and was.pinned >= now.pinned
        (outdated if is_same and not view.catalog.problems(other.path) else spared).append(other)
    return outdated, spared


def _count_feedback(transaction: Transaction, rows: list[Row]) -> dict[str, bytes | None]:
    """Return the personality after the approved feedback on style, each wording counting as one turn."""
    view = transaction.view
    feedback = sorted((row for row in rows if row.is_feedback), key=lambda row: row.updated)
    if not feedback:
        return {}
    try:
        state = learning_personality(transaction)
    except InputError:  # a frozen personality saves no feedback up
        return {}
    for row in feedback:
        text = view.catalog.text(row)
        # A model may have found feedback in wording that the rules do not know.
        noted = [item.partition(" ") for item in _listed(transaction.read(row.path), "signals")]
        style = [(trait, way) for way, _, trait in noted if trait in state.traits and way in ("more", "less")]
        turn = hashlib.sha256(row.fingerprint.encode()).hexdigest()[:8]
        for signal in signals_of(view, text, style or style_feedback(text), turn):
            state = take_signal(state, signal)
    return state_change(transaction, state)
