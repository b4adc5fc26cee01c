"""Learns from one turn: picks the user's own sentences, has a model or the rules judge them, and keeps the rest out."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from mdbrain.errors import InputError
from mdbrain.learning.evidence import own_sentences
from mdbrain.learning.rules import Candidate, judge
from mdbrain.learning.saving import keep
from mdbrain.operations.read.listing import Selection, find
from mdbrain.operations.write.saving import FullError
from mdbrain.recall.block import PREVIEW_CHARS
from mdbrain.results.learning import Lesson
from mdbrain.settings import Settings, model_route
from mdbrain.store import gate
from mdbrain.store.chats.turns import NOT_LEARNED, bounded, report_failure, why_not_learning
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction
from mdbrain.text import forms
from mdbrain.text.scoping import names_project
from mdbrain.text.terms import word_terms

if TYPE_CHECKING:
    from mdbrain.learning.extraction import Known
    from mdbrain.model import HostModel

# More than this in one message is a pasted document, not a person talking.
_MAX_LESSONS = 8
_KNOWN_SENT = 5


@dataclass
class Outcome:
    """What was learned, each sentence that was not with the reason, and why a model was not used if it failed."""

    lessons: list[Lesson] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    failure: str = ""


def learn(
    store: Store,
    text: str,
    *,
    dry_run: bool = False,
    turn_id: str = "",
    saved: Sequence[str] = (),
    may_ask: bool = True,
    host: "HostModel | None" = None,
    is_wanted: Callable[[], bool] = lambda: True,
) -> Outcome:
    """Learn from a user's message. No lock is held while a model thinks, so settings are checked again after.

    What the chat's own model has `saved` from the message is not learned a second time.
    """
    store = replace(store, actor="learner")
    turn = hashlib.sha256(turn_id.encode("utf-8", "replace") or os.urandom(16)).hexdigest()[:8]
    settings, in_project, sentences, known = store.read(_prepare, text, dry_run)
    outcome = Outcome()
    verdicts = None
    if sentences and may_ask and model_route(settings):
        verdicts, outcome.failure = _ask(settings, host, sentences, known)
    if outcome.failure and not dry_run:
        cause = f"{outcome.failure} The rules were used instead."
        report_failure(store.layout, store.clock(), "The model for learning keeps failing", cause, is_loss=False)

    def attempt(transaction: Transaction, candidate: Candidate) -> Lesson:
        reason = why_not_learning(transaction.view) if is_wanted() else "it was cancelled"
        if reason and not dry_run:
            raise InputError(f"Nothing is learned, because {reason}.")
        return keep(transaction, candidate, turn, dry_run)

    if verdicts is None:
        verdicts = judge(sentences, in_project=in_project)
    elif not in_project:
        verdicts = [
            verdict if names_project(verdict.text) else replace(verdict, scope="global") for verdict in verdicts
        ]
    for candidate in _without_contradictions(verdicts):
        if not candidate.kind or len(outcome.lessons) >= _MAX_LESSONS:
            outcome.skipped.append((candidate.text, "too many in one turn" if candidate.kind else candidate.reason))
            continue
        if any(_restates(other, candidate.text) for other in saved):
            outcome.skipped.append((candidate.text, "the chat's model has saved it"))
            continue
        try:
            outcome.lessons.append(store.write(attempt, candidate))
        except InputError as refusal:
            outcome.skipped.append((candidate.text, refusal.message))
            if isinstance(refusal, FullError) and not dry_run:
                report_failure(store.layout, store.clock(), NOT_LEARNED, str(refusal))
    return outcome


def _prepare(view: View, text: str, dry_run: bool) -> tuple[Settings, bool, list[str], "Known"]:
    if not dry_run and (reason := why_not_learning(view)):
        raise InputError(f"Nothing is learned, because {reason}.", "`mdbrain remember` saves a memory all the same.")
    sentences = list(dict.fromkeys(own_sentences(bounded(view, text.encode("utf-8", "replace").decode()))))
    related = []
    if sentences and model_route(view.settings):
        related = find(view, " ".join(sentences), Selection().filter(view), _KNOWN_SENT, wide=False)
    texts = {match.row: gate.to_give(view.catalog.text(match.row)) for match in related}
    known = {row.path: (row.told_id, text) for row, text in texts.items() if len(text) <= PREVIEW_CHARS}
    return view.settings, view.project is not None, sentences, known


def _ask(
    settings: Settings, host: "HostModel | None", sentences: list[str], known: "Known"
) -> tuple[list[Candidate] | None, str]:
    from mdbrain.learning.extraction import extract
    from mdbrain.model import ModelError, configured_model

    try:
        model = configured_model(settings, host)
        return (extract(model, settings, sentences, known) if model else None), ""
    except ModelError as error:
        return None, error.message


def _restates(saved: str, said: str) -> bool:
    """Return whether a model's wording has most of a sentence's words, and every number. A repeat beats a loss."""
    words = set(word_terms(forms.without("framing", said))) or set(word_terms(said))
    missing = words - set(word_terms(saved))
    return 2 * len(missing) < len(words) and not any(map(str.isdigit, "".join(missing)))


def _without_contradictions(candidates: list[Candidate]) -> list[Candidate]:
    """Drop style feedback that points both ways within one turn."""
    signals = {signal for candidate in candidates for signal in candidate.style}
    torn = {trait for trait, _ in signals if {(trait, "more"), (trait, "less")} <= signals}
    return [
        Candidate(candidate.text, "contradicted in the same turn") if torn & dict(candidate.style).keys() else candidate
        for candidate in candidates
    ]
