"""Asks a model for lasting memories in the summaries that hosts made of chats.

Each summary is sent once. What the model found is kept, and is in every plan until one that holds it is applied.
"""

import json
import os
from collections import Counter
from contextlib import suppress

from pydantic import BaseModel, ValidationError

from mdbrain.consolidation.choosing import RepeatError
from mdbrain.consolidation.past_chats.found import Found, Memories, new_files, quoted, view_from
from mdbrain.consolidation.rules import Draft
from mdbrain.consolidation.wording import citation, source_in
from mdbrain.errors import InputError
from mdbrain.model import HostModel, Model, ModelError, Question, configured_model, read_answer
from mdbrain.operations.read.listing import Selection, find
from mdbrain.operations.write.plan import Step
from mdbrain.recall.block import PREVIEW_CHARS
from mdbrain.store import gate
from mdbrain.store.chats.handoffs import Record, given_out, is_kept, is_of, records
from mdbrain.store.disk import read_file, replace_file
from mdbrain.store.state.names import SUMMARY_PROPOSALS
from mdbrain.store.view import View
from mdbrain.template import read_template

MAX_SUMMARIES = 5
MAX_FROM_ONE = 5
_KNOWN_SENT = 10


class _Found(Found):
    quote: str


class _Reading(BaseModel):
    """What the model found in one chat's summaries, with the citation for each, and when the last was made."""

    summary_time: float = 0
    found: list[tuple[str, _Found]] = []
    # The citations of what was applied or passed over. A saved plan may still hold the latter.
    decided: list[str] = []


class _State(BaseModel):
    asked_at: float = 0
    # By the name of the handoff's file.
    readings: dict[str, _Reading] = {}


def add_from_summaries(draft: Draft, host: HostModel | None, *, chat_only: bool) -> list[str]:
    """Add what lasts in the summaries to a draft, and return what the person should know about the rest."""
    view = draft.view
    given = (given_out(view, record) for record in records(view.layout, view.now) if record.summary)
    kept = {os.path.basename(record.file): record for record in given if record.summary}
    state = _load(view)
    state.readings = {name: state.readings.get(name, _Reading()) for name in kept}
    chats = [
        (record, there, state.readings[name])
        for name, record in kept.items()
        if is_kept(there := view_from(view, record.directory))
        and is_of(record, there.require_project())
        and (not chat_only or _is_same_project(view, there))
    ]
    refusals: Counter[str] = Counter()
    unread = [chat for chat in chats if chat[0].summary_time != chat[2].summary_time]
    notices = _read(view, host, state, unread, refusals) if unread else []
    for _, there, reading in chats:
        for cited, found in list(reading.found):
            try:
                draft.add("add", cited, new_files(draft, there, found), "model")
            except InputError as refusal:
                reading.found.remove((cited, found))
                if not isinstance(refusal, RepeatError):
                    refusals[refusal.message] += 1
    _save(view, state)
    return notices + [f"{count} of the proposals from summaries refused: {why}" for why, count in refusals.items()]


def note_decided(view: View, steps: list[Step]) -> None:
    """Leave out of later plans what has been applied or passed over."""
    decided = {step.reason for step in steps if source_in(step.reason)}
    state = _load(view)
    for reading in state.readings.values():
        reading.decided += [cited for cited, _ in reading.found if cited in decided]
        reading.found = [(cited, found) for cited, found in reading.found if cited not in decided]
    _save(view, state)


def _is_same_project(view: View, there: View) -> bool:
    return view.project is not None and (view.project.root, view.roots) == (there.require_project().root, there.roots)


def _read(
    view: View,
    host: HostModel | None,
    state: _State,
    unread: list[tuple[Record, View, _Reading]],
    refusals: Counter[str],
) -> list[str]:
    """Send as many summaries as the limits allow, and return why any still wait."""
    if 0 <= (view.now - state.asked_at) * 1000 < view.settings.number("consolidation.min_interval_ms"):
        return [f"Summaries that wait, since some were sent within consolidation.min_interval_ms: {len(unread)}."]
    try:
        model = configured_model(view.settings, host)
        if model is None:
            raise ModelError("No model is configured that can be reached from here.")
        state.asked_at = view.now
        # The oldest go first, since they are the first to expire.
        for record, there, reading in unread[::-1][:MAX_SUMMARIES]:
            reading.found += _ask(model, there, record, refusals)
            reading.summary_time = record.summary_time
    except ModelError as error:
        return [f"{error.message} The summaries wait for a later plan."]
    left = len(unread) - MAX_SUMMARIES
    return [f"Summaries that wait, since a plan sends {MAX_SUMMARIES} at most: {left}."] if left > 0 else []


def _ask(model: Model, view: View, record: Record, refusals: Counter[str]) -> list[tuple[str, _Found]]:
    related = find(view, record.summary, Selection().filter(view), _KNOWN_SENT, wide=False)
    known = [gate.to_give(view.catalog.text(match.row))[:PREVIEW_CHARS] for match in related]
    question = Question(
        read_template("prompts/summaries.txt"),
        json.dumps({"summary": record.summary, "known": known}, ensure_ascii=False),
        view.settings.number("consolidation.max_tokens"),
        view.settings.number("learning.timeout_ms"),
        view.settings.text("consolidation.model"),
    )
    items = read_answer(model(question), Memories).memories
    if len(items) > MAX_FROM_ONE:
        refusals[f"One summary gives {MAX_FROM_ONE} at most."] += len(items) - MAX_FROM_ONE
    accepted = []
    for item in items[:MAX_FROM_ONE]:
        try:
            found = _Found.model_validate(item)
            if not (quote := quoted(found.quote, record.summary)):
                raise InputError("Its quote is not in the summary.")
            found.text = gate.to_save(found.text)
            accepted.append((citation(record.summary_time, quote), found))
        except ValidationError:
            refusals["It is not a memory with a quote."] += 1
        except InputError as refusal:
            refusals[refusal.message] += 1
    return accepted


def _load(view: View) -> _State:
    with suppress(ValidationError):
        return _State.model_validate_json(read_file(view.layout.state_file(SUMMARY_PROPOSALS)) or "{}")
    return _State()


def _save(view: View, state: _State) -> None:
    replace_file(view.layout.state_file(SUMMARY_PROPOSALS), state.model_dump_json().encode())
