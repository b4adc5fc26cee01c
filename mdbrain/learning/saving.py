"""Saves one learned sentence, as its own commit: merged if it is a repeat, and in place of what it corrects."""

from dataclasses import replace

from mdbrain.errors import InputError
from mdbrain.learning.drift import take_signal
from mdbrain.learning.rules import Candidate
from mdbrain.memory.contradiction import SUPERSEDES, compare, read_statement, rival_groups
from mdbrain.memory.dates import format_time
from mdbrain.memory.document import read_document
from mdbrain.memory.fingerprint import fingerprint
from mdbrain.memory.personality_file import FINGERPRINT_CHARS, Signal
from mdbrain.memory.splice import Field, edit_file
from mdbrain.operations import writing
from mdbrain.operations.linking import claim_scope
from mdbrain.operations.personality import live_state, state_change
from mdbrain.recall.query import Query
from mdbrain.recall.ranking import Ranking
from mdbrain.results.learning import Lesson
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.layout import PERSONALITY_FILE, id_of, key_of
from mdbrain.store.view import View
from mdbrain.store.write.hand_edits import unused_path
from mdbrain.store.write.transaction import Transaction

_SUPERSEDED = "superseded by "
_RECENT_RIVALS = 200
_MATCHING_RIVALS = 50


def keep(transaction: Transaction, candidate: Candidate, turn: str, dry_run: bool) -> Lesson:
    """Return what became of a candidate. An InputError says why it may not be learned."""
    view = transaction.view
    text = writing.clean_text(view, candidate.text)
    scope, files = claim_scope(transaction, candidate.scope)
    writing.refuse_forgotten(view, scope, text)
    pending = view.settings.text("learning.mode") == "review"
    repeat = writing.find_repeat(view, scope, text)
    path = repeat.path if repeat else unused_path(view, scope, text)
    outdated = [] if candidate.style else _outdated(view, scope, text, candidate.replaces, path)
    held: dict[str, Field] = {}
    if pending:
        held = {"review": "pending", "supersedes": [row.key for row in outdated] or None}
    if repeat is None:
        writing.require_room(view, 1)
        new = writing.new_memory(view, text, writing.Details(kind=candidate.kind), "learned")
        files[path] = edit_file(path, new, held)
    elif repeat.state(view.now) in ("valid", "pending"):
        files, outdated = {}, []
    elif repeat.invalid_reason.startswith(_SUPERSEDED):  # the user has changed back
        old = transaction.read(path) or b""
        revived = writing.revival(read_document(old), view.now) | {"updated": format_time(view.now)}
        files[path] = edit_file(path, old, revived | held)
    else:
        raise InputError(f"It repeats {repeat.id}, which is {repeat.state(view.now)}.")
    action = "merged" if path not in files else "pending" if pending else "created"
    if not pending:
        supersede(transaction, outdated, path, files)
    if candidate.style:
        drift = _drift(transaction, candidate, turn)
        # Under review, feedback counts only once its wording has been approved.
        if not pending or (repeat and repeat.state(view.now) == "valid"):
            files |= drift
    lesson = Lesson(
        id=id_of(path),
        text=text,
        scope=candidate.scope,
        kind=candidate.kind,
        action=action,
        reason=candidate.reason,
        supersedes=[row.id for row in outdated],
        commit=None,
    )
    return lesson if dry_run else replace(lesson, commit=transaction.commit("learn", files))


def supersede(transaction: Transaction, outdated: list[Row], path: str, files: dict[str, bytes | None]) -> None:
    """Add to `files` the invalidation of each outdated memory, in favour of the one at `path`."""
    fields = writing.invalidation(transaction.view.now, _SUPERSEDED + key_of(path))
    for row in outdated:
        files[row.path] = edit_file(row.path, files.get(row.path) or transaction.read(row.path) or b"", fields)


def may_supersede(view: View, row: Row) -> bool:
    """A pinned memory is never replaced, nor is a longer note for the sake of one of its sentences."""
    text = view.catalog.text(row)
    is_short = len(text) <= 400 and "\n" not in text
    return is_short and not row.pinned and not row.invalid and not view.catalog.problems(row.path)


def _outdated(view: View, scope: str, text: str, named: str, own_path: str) -> list[Row]:
    """Return the memories that a sentence corrects: the one a model named, and those the rules are sure of."""
    found = {row.path: row for row in [view.catalog.at(named)] if row and row.scope == scope}
    if new := read_statement(text):
        among = Filter([scope], invalid=False)
        rows = view.catalog.select(among, limit=_RECENT_RIVALS)
        rows += [match.row for match in Ranking(view, Query(text), among).best(_MATCHING_RIVALS)]
        groups = rival_groups()
        for row in rows:
            if (old := read_statement(view.catalog.text(row))) and compare(new, old, groups) == SUPERSEDES:
                found[row.path] = row
    return [row for path, row in found.items() if path != own_path and may_supersede(view, row)]


def _drift(transaction: Transaction, candidate: Candidate, turn: str) -> dict[str, bytes | None]:
    view = transaction.view
    state = live_state(view, transaction.read(PERSONALITY_FILE))
    if state.frozen:
        raise InputError("The personality is frozen.")
    if view.settings.text("personality.mode") != "adaptive" or not view.settings.flag("personality.learn"):
        raise InputError("The personality is not set to learn.")
    quote = fingerprint(candidate.text)[:FINGERPRINT_CHARS]
    for trait, direction in candidate.style:
        state = take_signal(state, Signal(format_time(view.now), trait, direction, turn, quote))
    return state_change(transaction, state)
