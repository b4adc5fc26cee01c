"""What a chat leaves for the next one, at each moment of its life."""

from __future__ import annotations

from mdbrain.search.query import typed_part
from mdbrain.store.chats import handoffs
from mdbrain.store.chats.marks import ONCE_WITHHELD, PRIVATE, PURGED, WITHHELD, clear_mark, marked_at, set_mark
from mdbrain.store.view import View
from mdbrain.text.privacy.off_record import asks_not_to_save, on_the_record, without_private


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
        if picked_up and not record.time:
            # The work is the same, and "continue" alone would tell the chat after this one nothing.
            record.asked, record.files = picked_up.asked[:1], picked_up.files
        handoffs.keep_request(view, record, typed_part(kept))


def note_edits(view: View, chat: str, files: list[str]) -> None:
    if handoffs.is_kept(view):
        handoffs.keep_edits(view, handoffs.own_record(view, chat), files)


def note_answer(view: View, chat: str, answer: str) -> None:
    if not (answer and handoffs.is_kept(view)):
        return
    record = handoffs.own_record(view, chat)
    if _may_quote_the_model(view, chat):
        handoffs.keep_answer(view, record, answer)
    elif record.answer:  # it would pass for the answer to the latest request
        handoffs.keep_answer(view, record, "")


def note_summary(view: View, chat: str, summary: str) -> None:
    if _may_quote_the_model(view, chat) and not marked_at(view.layout, chat, ONCE_WITHHELD):
        handoffs.keep_summary(view, handoffs.own_record(view, chat), summary)


def _may_quote_the_model(view: View, chat: str) -> bool:
    return handoffs.is_kept(view) and not any(
        marked_at(view.layout, chat, mark) for mark in (PRIVATE, WITHHELD, PURGED)
    )
