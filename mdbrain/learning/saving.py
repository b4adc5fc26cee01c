"""Saves one learned sentence, as its own commit: merged if it is a repeat, and in place of what it corrects."""

from collections.abc import Sequence
from dataclasses import replace

from mdbrain.errors import InputError
from mdbrain.learning.drift import take_signal
from mdbrain.learning.rules import Candidate
from mdbrain.memory.document import read_document
from mdbrain.memory.personality_file import FINGERPRINT_CHARS, Signal, State
from mdbrain.memory.splice import Field, edit_file
from mdbrain.operations.personality import live_state, state_change
from mdbrain.operations.workspaces.linking import claim_scope
from mdbrain.operations.write import saving
from mdbrain.operations.write.details import Details, revival
from mdbrain.operations.write.proposals import SUPERSEDED, proposal, supersede
from mdbrain.operations.write.tombstones import Tombstones
from mdbrain.results.learning import Lesson
from mdbrain.search.query import Query
from mdbrain.search.ranking import Ranking
from mdbrain.store.cache.catalog import DESCENT_REASON, Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.layout import PERSONALITY_FILE, id_of
from mdbrain.store.view import View
from mdbrain.store.write.hand_edits import unused_path
from mdbrain.store.write.transaction import Transaction
from mdbrain.text.contradiction import SUPERSEDES, compare, read_statement
from mdbrain.text.dates import format_time
from mdbrain.text.fingerprint import fingerprint
from mdbrain.text.rivals import rival_groups

_RECENT_RIVALS = 200
_MATCHING_RIVALS = 50


def keep(transaction: Transaction, candidate: Candidate, turn: str, dry_run: bool) -> Lesson:
    """Return what became of a candidate. An InputError says why it may not be learned."""
    view = transaction.view
    text = saving.clean_text(view, candidate.text)
    where = saving.known_scope(view, text, candidate.scope)
    scope, files = claim_scope(transaction, where)
    pending = view.settings.text("learning.mode") == "review"
    # What was taken back returns only when a person asks for it in so many words.
    may_return = candidate.is_asked_for and not view.is_unattended
    if may_return:
        files |= dict.fromkeys(Tombstones(view).naming(scope, text))
    else:
        saving.refuse_forgotten(view, scope, text)
    repeat = saving.find_repeat(view, scope, text)
    path = repeat.path if repeat else unused_path(view, scope, text)
    outdated = [] if candidate.style else _outdated(view, scope, text, candidate.replaces, path, pending)
    held: dict[str, Field] = {}
    if pending:
        held = proposal(outdated, path)
        held["signals"] = [f"{direction} {trait}" for trait, direction in candidate.style] or None
    if repeat is None:
        saving.require_room(view, 1)
        new = saving.new_memory(view, text, Details(kind=candidate.kind), "learned")
        files[path] = edit_file(path, new, held)
    elif repeat.state(view.now) in ("valid", "pending"):
        files, outdated = {}, []
    elif repeat.invalid_reason.startswith(SUPERSEDED) or (may_return and repeat.invalid_reason != DESCENT_REASON):
        old = transaction.read(path) or b""
        revived = revival(view, path, read_document(old)) | {"updated": format_time(view.now)}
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
        scope=where,
        kind=candidate.kind,
        action=action,
        reason=candidate.reason,
        supersedes=[row.id for row in outdated],
        commit=None,
    )
    return lesson if dry_run else replace(lesson, commit=transaction.commit("learn", files))


def _may_supersede(view: View, row: Row) -> bool:
    """A pinned memory is never replaced, nor is a longer note for the sake of one of its sentences."""
    text = view.catalog.text(row)
    is_short = len(text) <= 400 and "\n" not in text
    return is_short and not row.is_locked and not row.invalid and not view.catalog.problems(row.path)


def _outdated(view: View, scope: str, text: str, named: str, own_path: str, pending: bool) -> list[Row]:
    """Return the memories that a sentence corrects: the one a model named, and those the rules are sure of.

    Under review the person sees them first, so a likely rival counts too if the sentence announces a change.
    """
    found = {row.path: row for row in [view.catalog.at(named)] if row and row.scope == scope}
    if new := read_statement(text):
        among = Filter([scope], invalid=False)
        rows = view.catalog.select(among, limit=_RECENT_RIVALS)
        rows += [match.row for match in Ranking(view, Query(text), among).best(_MATCHING_RIVALS)]
        groups = rival_groups()
        for row in rows:
            old = read_statement(view.catalog.text(row))
            verdict = compare(new, old, groups) if old else ""
            if verdict == SUPERSEDES or (verdict and pending and new.announces_change):
                found[row.path] = row
    return [row for path, row in found.items() if path != own_path and _may_supersede(view, row)]


def learning_personality(transaction: Transaction) -> State:
    """Return the personality, or refuse if it takes no feedback."""
    view = transaction.view
    state = live_state(view, transaction.read(PERSONALITY_FILE))
    if state.frozen:
        raise InputError("The personality is frozen.")
    if view.settings.text("personality.mode") != "adaptive" or not view.settings.flag("personality.learn"):
        raise InputError("The personality is not set to learn.")
    return state


def signals_of(view: View, text: str, style: Sequence[tuple[str, str]], turn: str) -> list[Signal]:
    quote = fingerprint(text)[:FINGERPRINT_CHARS]
    return [Signal(format_time(view.now), trait, direction, turn, quote) for trait, direction in style]


def _drift(transaction: Transaction, candidate: Candidate, turn: str) -> dict[str, bytes | None]:
    state = learning_personality(transaction)
    for signal in signals_of(transaction.view, candidate.text, candidate.style, turn):
        state = take_signal(state, signal)
    return state_change(transaction, state)
