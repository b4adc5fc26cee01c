"""Changes that wait for review, and putting one memory in the place of others.

One that is to change another memory says so in its header, as in `proposal: append deploy`.
"""

from dataclasses import replace

from mdbrain.errors import ConflictError, InputError
from mdbrain.memory.document import Document, read_document
from mdbrain.memory.splice import Field, edit_file
from mdbrain.operations.write import saving
from mdbrain.operations.write.details import Details, invalidation, revival
from mdbrain.results.memories import Change
from mdbrain.store import gate
from mdbrain.store.cache.catalog import Row
from mdbrain.store.layout import id_of, key_of
from mdbrain.store.scopes import scope_of
from mdbrain.store.view import View
from mdbrain.store.write.hand_edits import unused_path
from mdbrain.store.write.transaction import Transaction
from mdbrain.text.dates import format_time
from mdbrain.text.fingerprint import fingerprint
from mdbrain.text.guard_words import what_stops

REVIEW_FIELDS = ("review", "supersedes", "signals", "proposal")
SUPERSEDED = "superseded by "


def propose_save(transaction: Transaction, draft: saving.Draft, details: Details, outdated: list[Row]) -> Change:
    view, target = transaction.view, draft.target
    there = view.catalog.at(target.path)
    if there is None or there.pending:
        new = edit_file(target.path, draft.new, proposal(outdated, target.path))
        change = replace(draft.change, action="pending", restored=False)
        return saving.commit_save(transaction, replace(draft, new=new, change=change))
    result = read_document(draft.new)
    details = replace(details, kind=result.kind, paths=result.paths, guard=result.guard)
    action, replaced = ("append", outdated) if target.append else ("set", [there, *outdated])
    fields = proposal(replaced, target.path) | {"overrides": result.overrides or None}
    return _propose(transaction, there, action, target.text, details, fields)


def propose_taking_back(transaction: Transaction, row: Row, action: str, reason: str) -> Change:
    text = saving.clean_text(transaction.view, f"{action.capitalize()} {row.id}. {reason}")
    return _propose(transaction, row, action, text, Details(), proposal([row], row.path))


def _propose(
    transaction: Transaction, changed: Row, action: str, text: str, details: Details, fields: dict[str, Field]
) -> Change:
    view = transaction.view
    saving.refuse_forgotten(view, changed.scope, text)
    path = next(iter(_waiting_with(view, changed.scope, text)), None)
    if path is None:
        saving.require_room(view, 1)
        path = unused_path(view, changed.scope, text)
    new = saving.new_memory(view, text, details, transaction.actor)
    new = edit_file(path, new, fields | {"proposal": f"{action} {changed.key}"})
    saving.check_file(new)
    commit = transaction.commit("remember", {path: new})
    return Change(id=id_of(path), action="pending", commit=commit, stops=what_stops(read_document(new).guard))


def _waiting_with(view: View, scope: str, text: str) -> list[str]:
    return [row.path for row in view.catalog.saying(scope, fingerprint(text)) if row.pending]


def without_review(transaction: Transaction, draft: saving.Draft) -> saving.Draft:
    """Return a save that takes effect at once, in the place of any proposal of the same text."""
    target = draft.target
    for path in _waiting_with(transaction.view, target.scope, target.text):
        if path != target.path:
            target.files[path] = None
    if not read_document(draft.new).pending:
        return draft
    new = edit_file(target.path, draft.new, dict.fromkeys(REVIEW_FIELDS))
    return replace(draft, new=new, change=replace(draft.change, action="created", merged=False))


def changed_by(view: View, row: Row, document: Document) -> Row | None:
    """Return the memory that a pending one is to change, if that is still there."""
    key = document.proposal.partition(" ")[2]
    return view.catalog.at(f"{row.scope}/{key}.md") if key else None


def carry_out(
    transaction: Transaction, row: Row, changed: Row, is_as_seen: bool, files: dict[str, bytes | None]
) -> None:
    """Add to `files` the change that an approved proposal makes to another memory, and the end of the proposal."""
    view = transaction.view
    asked = read_document(transaction.read(row.path) or b"")
    action = asked.proposal.partition(" ")[0]
    old = files.get(changed.path) or transaction.read(changed.path) or b""
    if action != "append" and not is_as_seen:
        raise ConflictError(f"{changed.id} has changed since {row.id} was proposed.", "Reject it, or edit by hand.")
    files[row.path] = None
    if action == "remove":
        files |= saving.forgetting(view, changed)
    elif action == "invalidate":
        files[changed.path] = edit_file(changed.path, old, invalidation(view.now, asked.text.partition(". ")[2]))
    elif action in ("set", "append"):
        files[changed.path] = rewritten(view, changed.path, old, asked)
    else:
        raise InputError(f"{row.id} proposes {action!r:.40}, which mdbrain does not know.", "Reject it.")


def rewritten(view: View, path: str, old: bytes, asked: Document) -> bytes:
    """Return a memory's file as a proposal to set or append its text would leave it."""
    details = Details(
        kind=asked.kind,
        description=None if asked.is_described_by_text else asked.description,
        paths=asked.paths,
        guard=asked.guard,
        when=asked.cues or None,
    )
    also = revival(view, path, read_document(old)) | ({"overrides": asked.overrides} if asked.overrides else {})
    new, _ = saving.edited(view, path, old, details, asked.text, asked.proposal.startswith("append "), also)
    return gate.keeping_private(path, old, new)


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
