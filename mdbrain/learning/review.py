"""Approving and rejecting learned memories that are held for review."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace

from mdbrain.errors import ConflictError, InputError, Said
from mdbrain.learning.drift import take_signal
from mdbrain.learning.saving import learning_personality, signals_of
from mdbrain.learning.style import style_feedback
from mdbrain.memory.document import Document, read_document
from mdbrain.memory.header import read_header, split
from mdbrain.memory.splice import edit_file
from mdbrain.operations.personality import state_change
from mdbrain.operations.read.lookup import as_memory, find_memory
from mdbrain.operations.write import proposals
from mdbrain.operations.write.details import fields_as_text
from mdbrain.operations.write.editing import version_of
from mdbrain.operations.write.proposals import supersede
from mdbrain.operations.write.saving import forgetting
from mdbrain.results.memories import Change, Memory
from mdbrain.store import gate
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.disk import read_file, replace_file
from mdbrain.store.git.objects import Git
from mdbrain.store.state.names import REVIEWED
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction
from mdbrain.text.diffs import text_diff

_APPROVED_FIELDS = ("text", "description", "kind", "when", "tags", "paths", "guard", "pinned", "expires")
_EFFECTS = ("supersedes", "appends_to", "diff")


def pending(view: View) -> list[Memory]:
    """Return what waits, each with the memories that approving it would invalidate."""
    rows = view.catalog.select(Filter(view.own_roots, invalid=False, pending=True))
    if not rows:
        return []
    with closing(Git(view.layout)) as git:
        return [_as_waiting(view, git, row) for row in rows]


def waiting(view: View, memory_id: str) -> Memory:
    with closing(Git(view.layout)) as git:
        return _as_waiting(view, git, find_memory(view, memory_id))


def _as_waiting(view: View, git: Git, row: Row) -> Memory:
    document = read_document(_file_of(view, row))
    changed = proposals.changed_by(view, row, document)
    outdated = _corrected_by(view, git, row)[0]
    is_append = document.proposal.startswith("append ")
    return replace(
        as_memory(view, row),
        supersedes=[*(other.id for other in outdated), *document.overrides],
        appends_to=changed.id if changed and is_append else "",
        diff=_effect(view, document, changed, outdated),
    )


def _file_of(view: View, row: Row) -> bytes:
    return read_file(view.layout.file(row.path)) or b""


def _effect(view: View, asked: Document, changed: Row | None, outdated: list[Row]) -> str:
    """Return the diff from the memories that an approval changes or replaces to what then stands in their place."""
    files = {row.path: _file_of(view, row) for row in (changed, *outdated) if row}
    if not files:
        return ""
    after = _in_full(asked)
    if asked.proposal.startswith(("remove ", "invalidate ")):
        after = ""
    elif changed:
        with suppress(InputError):  # approving gives the reason
            after = _in_full(read_document(proposals.rewritten(view, changed.path, files[changed.path], asked)))
    return text_diff("\n".join(_in_full(read_document(data)) for data in files.values()), after)


def _in_full(document: Document) -> str:
    given = gate.document_to_give(document)
    fields = [f"{name}: {line}" for name, value in fields_as_text(given).items() for line in value.splitlines()]
    return "\n".join([*fields, given.text])


def version_to_approve(memory: Memory) -> str:
    """Return a checksum of what approving a waiting memory puts into force."""
    return version_of(json.dumps([getattr(memory, name) for name in (*_APPROVED_FIELDS, *_EFFECTS)], default=str))


def listed(view: View) -> list[Memory]:
    """Return what waits, and note each version for `decide_as_listed`, since a shell has no form to carry it."""
    memories = pending(view)
    versions = {version_of(memory.path): version_to_approve(memory) for memory in memories}
    with suppress(OSError):  # a store that cannot be written can still be looked at
        replace_file(_listing_file(view), json.dumps(versions).encode())
    return memories


def _listing_file(view: View) -> str:
    return view.layout.state_file(REVIEWED, version_of(" ".join(view.own_roots)))


def decide_as_listed(transaction: Transaction, memory_ids: Sequence[str], approved: bool) -> list[Change]:
    """Decide on these memories or, if none is named, on all. Refuse one that has changed since it was `listed`."""
    view = transaction.view
    versions = {}
    with suppress(ValueError):
        versions = json.loads(read_file(_listing_file(view)) or "")
    memories = pending(view)
    seen = {memory.id: version for memory in memories if (version := versions.get(version_of(memory.path)))}
    return decide(transaction, memory_ids or [memory.id for memory in memories], approved, seen)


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
        if seen and seen.get(row.id) not in (None, version_to_approve(_as_waiting(view, transaction.git, row))):
            raise ConflictError(
                Said("{id} has changed since you looked at it.", id=row.id),
                Said("Read it again, on the page or with `mdbrain review`."),
            )
    if not approved:
        for row in rows:
            files |= forgetting(view, row)
        commit = transaction.commit("reject", files)
        return [Change(id=row.id, action="rejected", commit=commit) for row in rows]
    # Feedback on style acts only by being counted, so it waits until it can be.
    kept = [row for row in rows if row.is_feedback and not _takes_feedback(transaction)]
    rows = [row for row in rows if row not in kept]
    changes = [_approve(transaction, row, files) for row in rows]
    commit = transaction.commit("approve", files | _count_feedback(transaction, rows))
    return [
        *(replace(change, commit=commit) for change in changes),
        *(Change(id=row.id, action="pending", commit=None) for row in kept),
    ]


def _takes_feedback(transaction: Transaction) -> bool:
    try:
        learning_personality(transaction)
    except InputError:
        return False
    return True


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
    state = learning_personality(transaction)
    for row in feedback:
        text = view.catalog.text(row)
        # A model may have found feedback in wording that the rules do not know.
        noted = [item.partition(" ") for item in _listed(transaction.read(row.path), "signals")]
        style = [(trait, way) for way, _, trait in noted if trait in state.traits and way in ("more", "less")]
        turn = hashlib.sha256(row.fingerprint.encode()).hexdigest()[:8]
        for signal in signals_of(view, text, style or style_feedback(text), turn):
            state = take_signal(state, signal)
    return state_change(transaction, state)
