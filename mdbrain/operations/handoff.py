"""Showing and clearing where the last chat stopped."""

from mdbrain.recall.recap import last_chat
from mdbrain.results.learning import Handoff
from mdbrain.store.state.handoffs import expire_handoffs
from mdbrain.store.view import View
from mdbrain.text.dates import to_datetime


def show(view: View) -> Handoff | None:
    expire_handoffs(view.layout, view.now)
    record = last_chat(view)
    if record is None:
        return None
    return Handoff(
        time=to_datetime(int(record.time)),
        branch=record.branch or None,
        asked=record.asked,
        files=record.files,
        answer=record.answer or None,
        summary=record.summary or None,
    )
