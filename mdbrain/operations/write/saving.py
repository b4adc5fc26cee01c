"""Saving, changing and removing memories."""

import re
from dataclasses import dataclass, replace

from mdbrain.errors import ConflictError, InputError, Said
from mdbrain.memory.document import Document, read_document, tidy_text
from mdbrain.memory.keys import check_key, fold
from mdbrain.memory.splice import Field, edit_file, new_file
from mdbrain.operations.read.lookup import as_memory, check_text, find_memory, pick_path, split_id
from mdbrain.operations.workspaces.linking import claim_scope
from mdbrain.operations.write.details import (
    Details,
    adding_cues,
    changed_fields,
    outdated_by,
    revival,
    set_aside,
    widening,
    without_fields,
)
from mdbrain.operations.write.tombstones import Tombstones
from mdbrain.results.memories import Change
from mdbrain.search.similar import similar_to
from mdbrain.store import gate
from mdbrain.store.cache.catalog import CONFLICT_REASON, DESCENT_REASON, Row
from mdbrain.store.cache.filter import OTHER_TIER, Filter
from mdbrain.store.cache.indexer import MAX_FILE_BYTES
from mdbrain.store.layout import TOMBSTONE, id_of, tombstone_path
from mdbrain.store.scopes import GLOBAL, SCOPE_NAMES, TEAM, Scope, scope_of
from mdbrain.store.sync_copies import is_sync_copy
from mdbrain.store.view import View
from mdbrain.store.write.hand_edits import unused_path
from mdbrain.store.write.transaction import Transaction
from mdbrain.text.dates import format_time
from mdbrain.text.fingerprint import fingerprint
from mdbrain.text.guard_words import what_stops
from mdbrain.text.privacy.off_record import without_private
from mdbrain.text.scoping import names_project


class FullError(InputError):
    """The store has reached `store.max_memories`."""


def clean_text(view: View, text: str, *, any_size: bool = False, allow_secret: bool = False) -> str:
    """Return text as it will be saved, or refuse it."""
    text = tidy_text(gate.to_save(check_text(text, "text"), allow_secret=allow_secret).removeprefix("\ufeff"))
    if not text:
        raise InputError(Said("There is no text to save."), Said("Give the memory's text."))
    if not any_size:
        check_size(view, text)
    return text


def check_size(view: View, text: str) -> None:
    limit = view.settings.number("store.max_memory_bytes")
    if (size := len(text.encode())) > limit:
        raise InputError(
            Said(
                "The text would be {size} bytes, over the limit of {limit} (store.max_memory_bytes).",
                size=size,
                limit=limit,
            ),
            Said("Split it into several memories, or raise the limit."),
        )


def check_file(data: bytes, *, is_from_history: bool = False) -> Document:
    """Refuse a file that the next scan would hold out. What a store's history had may hold a credential."""
    if len(data) > MAX_FILE_BYTES:
        raise InputError(
            Said("The file would be over the limit of {limit} MiB.", limit=MAX_FILE_BYTES // 1024**2), Said("Split it.")
        )
    document = read_document(data)
    if document.held and not (is_from_history and document.has_secret):
        raise InputError(Said("It cannot be saved as it is, because of {reason}", reason=document.held))
    return document


def new_memory(view: View, text: str, details: Details, source: str) -> bytes:
    now = format_time(view.now)
    fields = details.fields(Document())
    kind = "instruction" if fields.get("guard") and not details.kind else "fact"
    return new_file({"kind": kind, **fields, "created": now, "updated": now, "source": source}, text)


def find_repeat(view: View, scope: str, text: str) -> Row | None:
    rows = view.catalog.saying(scope, fingerprint(text))
    return rows[0] if rows else None


def refuse_forgotten(view: View, scope: str, text: str) -> None:
    if Tombstones(view).block(scope, text):
        raise InputError(Said("This text was forgotten or rejected before."), Said("Only the user can save it again."))


def known_scope(view: View, text: str, guessed: str) -> str:
    """Return a guessed scope, or global if the text is there already or was forgotten there."""
    if guessed == GLOBAL or names_project(text):
        return guessed
    return GLOBAL if find_repeat(view, GLOBAL, text) or Tombstones(view).block(GLOBAL, text) else guessed


def require_room(view: View, added: int) -> None:
    limit = view.settings.number("store.max_memories")
    if added and (total := view.catalog.count(Filter()) + added) > limit:
        raise FullError(
            Said(
                "The store would hold {count} memories, over the limit of {limit} (store.max_memories).",
                count=total,
                limit=limit,
            ),
            Said("Forget some, or raise the limit."),
        )


@dataclass(frozen=True)
class Target:
    """Where a text is to be saved. `files` has whatever else the same commit must write."""

    text: str
    scope: str
    path: str
    is_keyed: bool
    append: bool
    files: dict[str, bytes | None]


@dataclass(frozen=True)
class Draft:
    """A save that is worked out, and not yet committed: the file before and after, and the outcome to report."""

    target: Target
    old: bytes | None
    new: bytes
    change: Change


def remember(
    transaction: Transaction, text: str, key: str | None, where: str, details: Details, append: bool
) -> Change:
    """Save a memory for the person. What an agent may save is decided in `agent.py`."""
    target = find_target(transaction, text, key, where, append)
    return commit_save(transaction, draft_save(transaction, target, details))


def find_target(transaction: Transaction, text: str, key: str | None, where: str, append: bool) -> Target:
    view = transaction.view
    text = clean_text(view, text)
    if append and not key:
        raise InputError(Said("Appending needs the key of the memory to add to."), Said("Give a key as well."))
    if key is not None:
        where, key = _split_key(view, key, where)
    scope, files = claim_scope(transaction, where)
    if key is not None:
        path = _path_for_key(view, scope, key)
    else:
        repeat = find_repeat(view, scope, text)
        path = repeat.path if repeat else unused_path(view, scope, text)
    return Target(text, scope, path, key is not None, append, files)


def draft_save(transaction: Transaction, target: Target, details: Details) -> Draft:
    view, path, text = transaction.view, target.path, target.text
    old = transaction.read(path)
    by_person = transaction.actor == "user"
    if old is None:
        if not by_person:
            require_room(view, 1)
        new = new_memory(view, text, details, "cli" if by_person else transaction.actor)
        return Draft(target, None, new, Change(id=id_of(path), action="created", commit=None))
    current = read_document(old)
    if current.invalid_reason == DESCENT_REASON:
        raise InputError(
            Said(
                "{id} was {reason}, and waits for the user to purge or restore it.",
                id=id_of(path),
                reason=DESCENT_REASON,
            ),
            Said("Use another key."),
        )
    revived = revival(view, path, current)
    if current.pending and by_person:
        revived |= {"review": None, "proposal": None}
    action = "appended" if target.append else "replaced" if target.is_keyed and text != current.text else "merged"
    if action != "replaced" and not revived:
        details = widening(details, current)
    new, dropped = edited(view, path, old, details, None if action == "merged" else text, target.append, revived)
    change = Change(
        id=id_of(path),
        action=action,
        commit=None,
        merged=action == "merged",
        restored=bool(revived),
        changed=changed_fields(old, new) if action == "merged" else [],
    )
    return Draft(target, old, new, _telling_of(dropped, change))


def _telling_of(dropped: set[str], change: Change) -> Change:
    return replace(change, description_dropped="description" in dropped, when_dropped="when" in dropped)


def commit_save(transaction: Transaction, draft: Draft) -> Change:
    view, target = transaction.view, draft.target
    commit = _save(transaction, "remember", target.path, draft.new, target.files, is_append=target.append)
    similar = [as_memory(view, row) for row in similar_to(view, target.text, target.path)]
    change = replace(draft.change, commit=commit, similar=similar, stops=what_stops(read_document(draft.new).guard))
    return replace(change, left_out=crowded_out(view, target.path))


def crowded_out(view: View, path: str) -> list[str]:
    """Return the rules that do not fit into a chat, if the memory just saved is a rule and so may be the cause."""
    row = view.catalog.at(path)
    if row is None or row.tier >= OTHER_TIER:
        return []
    from mdbrain.recall.context import left_out

    return [rule.id for rule in left_out(view)]


def _split_key(view: View, key: str, where: str) -> tuple[str, str]:
    """Return the scope and the key. People and models often give a whole id, whose scope beats the default one."""
    if without_private(check_text(key, "key")) != key:
        raise InputError(Said("A key cannot be private, since it is the file's name."), Said("Choose another key."))
    prefix, _, rest = key.strip().partition("/")
    if view.team and split_id(view, key)[0] == [view.team]:
        return TEAM, rest
    if not rest or prefix not in SCOPE_NAMES:
        return where, key
    if where not in (GLOBAL, prefix):
        raise InputError(
            Said("The key is in {prefix}, but the scope is {scope}.", prefix=prefix, scope=f"{where!r:.40}"),
            Said("Give one of them."),
        )
    return prefix, rest


def _path_for_key(view: View, scope: str, key: str) -> str:
    """Return the file that a key names: one that exists under any letter case, or else a new one."""
    gate.to_save(key)
    if rows := view.catalog.named(scope, fold(key.strip()).removesuffix(".md")):
        return pick_path(view, f"{Scope(scope).name}/{key}", [row.path for row in rows])
    path = f"{scope}/{check_key(key)}.md"
    if is_sync_copy(path):
        raise InputError(
            Said("{key} is what a file-sync tool would name a conflict copy.", key=f"{key!r}"),
            Said("Choose another key."),
        )
    return next((held for held in view.catalog.held() if fold(held) == fold(path)), path)


def edited(
    view: View, path: str, old: bytes, details: Details, text: str | None, append: bool, also: dict[str, Field]
) -> tuple[bytes, set[str]]:
    """Return the changed file, and the fields that it lost unasked because they were written for its old text."""
    current = read_document(old)
    unused = set_aside(view, path, current)
    if append and "when" not in unused:
        details = adding_cues(details, current.cues)
    fields = also | details.fields(current)
    given = details.written_for_text()
    if text is not None:
        fields["updated"] = format_time(view.now)
    elif any(given.get(name) for name in unused - fields.keys()):
        # History learns that a field was given again from a change of this time, so it has to differ.
        fields["updated"] = format_time(view.now + (int(view.now) == current.updated))
    new = edit_file(path, old, fields, text=text, append=append) if fields else old
    new_text = current.text if text is None else read_document(new).text
    if append:
        check_size(view, new_text)
    dropped = outdated_by(view, path, current, new_text) - given.keys() if "updated" in fields else set()
    return without_fields(path, new, dropped | {name for name in given if not given[name]}), dropped


def _save(
    transaction: Transaction,
    action: str,
    path: str,
    data: bytes,
    also: dict[str, bytes | None],
    *,
    is_append: bool = False,
) -> str | None:
    """Commit a memory, and lift any tombstone on its text."""
    text = check_file(data).text
    lifted = Tombstones(transaction.view).naming(scope_of(path), text)
    return transaction.commit(action, {path: data, **dict.fromkeys(lifted), **also}, is_append=is_append)


def load(transaction: Transaction, memory_id: str) -> tuple[Row, bytes]:
    row = find_memory(transaction.view, memory_id)
    data = transaction.read(row.path)
    if data is None:
        raise ConflictError(Said("{file} is being saved right now.", file=row.path), Said("Try again."))
    return row, data


def update(transaction: Transaction, memory_id: str, text: str | None, details: Details) -> Change:
    view = transaction.view
    if text is None and details == Details():
        raise InputError(
            Said("There is nothing to update."),
            Said("Give new text, a description, a cue, a kind, a tag, a path, a guard, a pin or an expiry."),
        )
    row, old = load(transaction, memory_id)
    current = read_document(old)
    # A note that was imported or written by hand may be over the limit already, and must stay editable.
    is_long = len(current.text.encode()) > view.settings.number("store.max_memory_bytes")
    if text and without_private(text) != text and without_private(current.text) != current.text:
        raise InputError(
            Said("{id} holds a <private> span, which saving would cut.", id=row.id), Said("Edit its file by hand.")
        )
    may_hold_secret = current.allow_secret and transaction.actor == "user"
    text = None if text is None else clean_text(view, text, any_size=is_long, allow_secret=may_hold_secret)
    new, dropped = edited(view, row.path, old, details, None if text == current.text else text, append=False, also={})
    commit = _save(transaction, "update", row.path, new, {})
    change = _telling_of(dropped, Change(id=row.id, action="updated" if commit else "unchanged", commit=commit))
    return replace(change, left_out=crowded_out(view, row.path), stops=what_stops(read_document(new).guard))


def forgetting(view: View, row: Row) -> dict[str, bytes | None]:
    """Return a memory's deletion, with a tombstone on its text as it is and as it was before consolidation dated it."""
    is_a_side = row.pending or row.invalid_reason.startswith(CONFLICT_REASON)
    if is_a_side and len(view.catalog.saying(row.scope, row.fingerprint)) > 1:
        return {row.path: None}  # the side that is kept says the same
    undated = re.sub(r" \(written [\d-]{10}\)|（写于 [\d-]{10}）", "", view.catalog.text(row))
    # Otherwise an imported rule that was edited would come back from its file, in the words that it has there.
    marks = (row.fingerprint, fingerprint(undated), *view.as_imported(row.path))
    return {row.path: None, **{tombstone_path(row.scope, mark): TOMBSTONE for mark in marks}}
