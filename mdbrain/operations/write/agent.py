"""What an agent may do to a store. Every change that a chat's tool makes to a memory is decided here.

It changes only what its chat was shown. A rule needs the person's words, and a pinned memory or a strict guard
their approval: what lacks that waits for review, and changes nothing that is in force. What the person took back, only
they bring back.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from mdbrain.errors import ConflictError, InputError, Said
from mdbrain.memory.document import read_document
from mdbrain.memory.splice import edit_file
from mdbrain.operations.read.lookup import as_memory, find_memory
from mdbrain.operations.write import proposals, retiring, saving
from mdbrain.operations.write.details import Details
from mdbrain.operations.write.proposals import supersede
from mdbrain.operations.write.tombstones import Tombstones
from mdbrain.results.memories import Change
from mdbrain.store import gate
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import is_rule
from mdbrain.store.scopes import GLOBAL
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction
from mdbrain.text.fingerprint import fingerprint

# Why a change waits for review.
REVIEWED, PINNED, UNBACKED = "reviewed", "pinned", "unbacked"


@dataclass(frozen=True)
class Leave:
    """What one call of an agent's may do."""

    has_seen: Callable[[Row], bool]
    # All that it changes waits for review.
    is_reviewed: bool
    # The person's words back it, or it comes from a client in which mdbrain cannot see what they type.
    may_make_rule: bool
    # When the person typed the words that back it, if that was in this turn.
    asked_at: float = 0


@dataclass(frozen=True)
class Request:
    """A save that an agent asks for. `where` is the name of a scope."""

    text: str
    key: str | None
    where: str
    details: Details
    append: bool = False
    replaces: Sequence[str] = ()
    is_quoted: bool = False


class UnseenError(ConflictError):
    """The agent has not been shown the memory at `path` as it is now."""

    def __init__(self, row: Row) -> None:
        super().__init__(f"{row.id} was not changed, because this chat has not seen it.", "Read it, then try again.")
        self.path = row.path


def save(transaction: Transaction, request: Request, leave: Leave) -> tuple[Change, str]:
    """Save for an agent. Return the outcome and, if it waits for review, the cause."""
    view = transaction.view
    target = saving.find_target(transaction, request.text, request.key, request.where, request.append)
    there = view.catalog.at(target.path)
    details = request.details
    if request.is_quoted and not details.kind and not (there and (request.append or is_rule(there))):
        details = replace(details, kind="instruction")
    if there and not (target.is_keyed or target.append) and (there.cues != "[]" or is_rule(there) or there.is_locked):
        # A model words its cues anew each time, which must not turn a repeat into a change.
        details = replace(details, when=None)
    draft = saving.draft_save(transaction, target, details)
    guard = read_document(draft.new).guard
    if any(each.get("strict") for each in guard) and guard != read_document(draft.old or b"").guard:
        raise InputError("Only the user can make a guard strict.", "Leave strict out.")
    if there and there.is_cut and draft.old:
        draft = replace(draft, new=gate.keeping_private(target.path, draft.old, draft.new))
    _refuse_taken_back(view, draft, there, leave)
    in_force = there if there and not there.pending and draft.new != draft.old else None
    header_changes = details.fields(read_document(draft.old or b"")).keys()
    adds_only = draft.change.action == "appended" and header_changes <= {"when"}
    if in_force and draft.change.action != "merged" and not adds_only and not leave.has_seen(in_force):
        raise UnseenError(in_force)

    outdated, overridden, spared = _replaced(view, request.replaces, target, leave)
    if overridden:
        names = list(dict.fromkeys([*read_document(draft.new).overrides, *(row.id for row in overridden)]))
        draft = replace(draft, new=edit_file(target.path, draft.new, {"overrides": names}))
    cause = _why_waiting(draft, there, outdated, leave)
    if cause:
        change = proposals.propose_save(transaction, draft, details, outdated)
    else:
        supersede(transaction, outdated, target.path, target.files)
        change = saving.commit_save(transaction, proposals.without_review(transaction, draft))
    replaced = [row.id for row in (*outdated, *overridden)]
    similar = {row.id: as_memory(view, row) for row in spared} | {item.id: item for item in change.similar}
    alike = [item for item in similar.values() if item.id not in replaced]
    return replace(change, supersedes=replaced, spared=[row.id for row in spared], similar=alike), cause


def take_back(transaction: Transaction, memory_id: str, action: str, reason: str, leave: Leave) -> tuple[Change, str]:
    """Invalidate or remove a memory for an agent. Return as `save` does."""
    row, _ = saving.load(transaction, memory_id)
    if not row.pending and (cause := REVIEWED if leave.is_reviewed else PINNED if row.is_locked else ""):
        return proposals.propose_taking_back(transaction, row, action, reason), cause
    if not leave.has_seen(row):
        raise UnseenError(row)
    if action == "remove":
        return retiring.forget(transaction, [row.id])[0], ""
    return retiring.invalidate(transaction, [row.id], reason)[0], ""


def _refuse_taken_back(view: View, draft: saving.Draft, there: Row | None, leave: Leave) -> None:
    """Refuse what was forgotten or hidden, unless the person has asked for it since."""

    def is_asked_since(path: str) -> bool:
        return not leave.is_reviewed and leave.asked_at > os.stat(view.layout.file(path)).st_mtime

    tombstones = Tombstones(view)
    texts, scopes = {draft.target.text, read_document(draft.new).text}, {draft.target.scope, GLOBAL}
    if not all(is_asked_since(path) for text in texts for scope in scopes for path in tombstones.naming(scope, text)):
        raise InputError(Said("This text was forgotten or rejected before."), Said("Only the user can save it again."))
    # Under another key it is still the same text. A valid memory that says it comes first.
    saying = view.catalog.saying(draft.target.scope, fingerprint(draft.target.text))[:1]
    for row in (*([there] if there and draft.change.action != "replaced" else []), *saying):
        if row.invalid and not is_asked_since(row.path):
            raise InputError(f"{row.id} says this, and was taken back.", "Only the user can bring it back.")


def _replaced(
    view: View, memory_ids: Sequence[str], target: saving.Target, leave: Leave
) -> tuple[list[Row], list[Row], list[Row]]:
    """Return the memories that a save hides, the global ones that it overrides in its project, and those it spares."""
    outdated: list[Row] = []
    overridden: list[Row] = []
    spared: list[Row] = []
    for row in {row.path: row for row in (find_memory(view, memory_id) for memory_id in memory_ids)}.values():
        if row.path == target.path or row.invalid:
            continue
        if row.scope == GLOBAL != target.scope:
            (overridden if leave.has_seen(row) and not row.is_locked else spared).append(row)
        elif row.pending:
            spared.append(row)
        elif leave.has_seen(row):
            outdated.append(row)
        else:
            raise UnseenError(row)
    return outdated, overridden, spared


def _why_waiting(draft: saving.Draft, there: Row | None, outdated: list[Row], leave: Leave) -> str:
    is_waiting = there is not None and there.pending
    changed = [there] if there and draft.new != draft.old else []
    if there and not (is_waiting or changed or outdated):
        return ""
    if leave.is_reviewed:
        return REVIEWED
    if any(row.is_locked for row in (*changed, *outdated)):
        return PINNED
    makes_rule = draft.new != draft.old and (is_rule(read_document(draft.new)) or any(map(is_rule, changed)))
    if is_waiting and (not leave.asked_at or read_document(draft.new).proposal):
        return UNBACKED if there and is_rule(there) else REVIEWED
    return UNBACKED if makes_rule and not leave.may_make_rule else ""
