"""What a chat leaves for the next one, at each moment of its life."""

from __future__ import annotations

from mdbrain.recall.budget import estimate_tokens
from mdbrain.recall.recap import has_only_picked_up
from mdbrain.search.query import Query, typed_part
from mdbrain.store import gate
from mdbrain.store.chats import handoffs
from mdbrain.store.chats.marks import (
    ONCE_WITHHELD,
    PRIVATE,
    PURGED,
    SMALL_TALK,
    WITHHELD,
    clear_mark,
    marked_at,
    set_mark,
)
from mdbrain.store.view import View
from mdbrain.text.privacy.logins import speaks_of_credential
from mdbrain.text.privacy.off_record import asks_not_to_save, on_the_record, without_private
from mdbrain.text.terms import terms

# A turn with no tool call that is as short as this, in any script, did no work.
_SMALL_REQUEST_TOKENS = 20
_SMALL_ANSWER_TOKENS = 50


def note_request(view: View, chat: str, prompt: str, picked_up: handoffs.Record | None) -> None:
    if view.is_disabled:
        return
    kept = on_the_record(prompt)
    if kept == prompt:
        clear_mark(view.layout, chat, WITHHELD)
    else:
        is_certain = asks_not_to_save(prompt) or without_private(prompt) != prompt
        set_mark(view.layout, chat, PRIVATE if is_certain else WITHHELD)
        set_mark(view.layout, chat, ONCE_WITHHELD)
    if handoffs.is_kept(view):
        record = handoffs.own_record(view, chat)
        has_answered = bool(record.answer)
        if picked_up and has_only_picked_up(record):
            # The work is the same, and "continue" alone would tell the chat after this one nothing.
            record.asked, record.files = picked_up.asked[:1], picked_up.files
            record.answer = picked_up.answer
        request = typed_part(kept)
        handoffs.keep_request(view, record, request)
        gives_secret = gate.LEFT_OUT in "".join(record.asked[-1:])
        is_small = has_answered and not gives_secret and estimate_tokens(request) <= _SMALL_REQUEST_TOKENS
        (set_mark if is_small else clear_mark)(view.layout, chat, SMALL_TALK)


def note_edits(view: View, chat: str, files: list[str]) -> None:
    if handoffs.is_kept(view):
        handoffs.keep_edits(view, handoffs.own_record(view, chat), files)


def note_answer(view: View, chat: str, answer: str) -> None:
    if not (answer and handoffs.is_kept(view)):
        return
    record = handoffs.own_record(view, chat)
    if not _may_quote_the_model(view, chat):
        if record.answer:  # it would pass for the answer to the latest request
            handoffs.keep_answer(view, record, "")
    elif not marked_at(view.layout, chat, SMALL_TALK) or estimate_tokens(answer) > _SMALL_ANSWER_TOKENS:
        handoffs.keep_answer(view, record, answer)
    elif _adds_something(record, answer):
        handoffs.keep_answer(view, record, f"{record.answer}\n{answer}")


def _adds_something(record: handoffs.Record, answer: str) -> bool:
    """Return whether a short answer takes up its request's subject, or warns that the next message may be a secret."""
    request = Query("".join(record.asked[-1:]))
    shared = set(request.terms).intersection(terms(answer))
    return not all(map(request.is_slight, shared)) or speaks_of_credential(answer)


def note_summary(view: View, chat: str, summary: str) -> None:
    if _may_quote_the_model(view, chat) and not marked_at(view.layout, chat, ONCE_WITHHELD):
        handoffs.keep_summary(view, handoffs.own_record(view, chat), summary)


def _may_quote_the_model(view: View, chat: str) -> bool:
    return handoffs.is_kept(view) and not any(
        marked_at(view.layout, chat, mark) for mark in (PRIVATE, WITHHELD, PURGED)
    )
