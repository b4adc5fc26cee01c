"""The learning queue on disk: one file a turn, holding the user's text less any secrets.

A turn is opened when the prompt is sent and queued when it completes, so one that fails is never learned.
"""

from __future__ import annotations

import re
import time

from mdbrain.store import gate
from mdbrain.store.chats.marks import marked_at, set_mark
from mdbrain.store.chats.records import OPEN_TURNS, QUEUE, load_fields, save_fields
from mdbrain.store.disk import remove_file
from mdbrain.store.layout import Layout
from mdbrain.store.state.faults import read_faults, record_fault
from mdbrain.store.state.notices import add_notice
from mdbrain.store.view import View
from mdbrain.text.privacy.off_record import on_the_record

NOT_LEARNED = "Something that you said was not learned"
_MAX_SAVED = 20
_REPEAT_SECONDS = 86400
_RETELL_SECONDS = 3600


class Turn:
    """One queued turn. `asked` says that a model has had its one call; `route` is the chat's own model.

    `saved` has the texts that the chat's model saved during the turn.
    """

    def __init__(self, file: str, turn_id: str = "") -> None:
        self.file = file
        self.id = turn_id
        self.text = ""
        self.directory = ""
        self.route: object = None
        self.asked = False
        self.unattended = False
        self.saved: list[str] = []

    def save(self) -> None:
        save_fields(self, self.file)


def why_not_learning(view: View) -> str:
    return gate.why_closed(view) or ("learning.mode is off" if view.settings.text("learning.mode") == "off" else "")


def report_failure(layout: Layout, now: float, effect: str, cause: str, *, is_loss: bool = True) -> None:
    """Record why learning failed, and tell the person its `effect`: at once if it is a loss, else once it recurs."""
    recurs = any(where == "learner" and abs(now - then) < _REPEAT_SECONDS for then, where, _ in read_faults(layout))
    record_fault(layout, now, "learner", cause)
    if is_loss or recurs:
        _tell(layout, effect, cause)


def _tell(layout: Layout, effect: str, cause: str) -> None:
    """What fails at every turn is told once an hour."""
    if abs(time.time() - marked_at(layout, effect, "told")) > _RETELL_SECONDS:
        add_notice(layout, f"{effect}: {cause}")
        try:
            set_mark(layout, effect, "told")
        except OSError:  # then the notice could not be written either
            return


def bounded(view: View, text: str) -> str:
    """Return the whole sentences that fit `learning.max_chars`, less what is off the record or holds a secret."""
    text = on_the_record(text)
    limit = view.settings.number("learning.max_chars")
    if len(text) > limit:
        whole = re.match(r"(?s).*(?:[.!?](?=\s)|[。！？\n])", text[: limit + 1])
        text = whole[0][:limit] if whole else ""
    return gate.to_keep(text, is_typed=False)


def _load(file: str) -> Turn | None:
    turn = Turn(file)
    return turn if load_fields(turn, file) and turn.id else None


def _open(layout: Layout, turn_id: str) -> Turn:
    file = OPEN_TURNS.file(layout, turn_id)
    return _load(file) or Turn(file, turn_id)


def open_turn(view: View, turn_id: str, text: str, *, route: object = None, adding: bool = False, at: str = "") -> None:
    """Keep a prompt until its turn completes. With `adding`, a second prompt in one turn joins the first.

    `at` is the directory to learn it in, if that is not the view's.
    """
    if why_not_learning(view):
        return
    turn = _open(view.layout, turn_id)
    if adding and turn.text not in ("", text):
        text = f"{turn.text}\n\n{text}"
    turn.id, turn.text, turn.route = turn_id, bounded(view, text), route
    turn.directory, turn.unattended = at or view.directory or "", view.is_unattended
    turn.save()


def note_saved(view: View, turn_id: str, text: str) -> None:
    """Keep what the chat's model saved with its turn, whose prompt some hosts give only at the end."""
    if why_not_learning(view):
        return
    with OPEN_TURNS.lock(view.layout, turn_id):  # tools run side by side
        turn = _open(view.layout, turn_id)
        turn.saved = [*turn.saved, text[: view.settings.number("learning.max_chars")]][-_MAX_SAVED:]
        turn.save()


def rename_turn(layout: Layout, turn_id: str, new_id: str) -> None:
    """Give an open turn the id that its host names only when it ends."""
    if turn_id != new_id and (turn := _load(OPEN_TURNS.file(layout, turn_id))):
        opened, turn.file = turn.file, OPEN_TURNS.file(layout, new_id)
        turn.save()
        remove_file(opened)


def complete_turn(view: View, turn_id: str, *, rename: str = "") -> bool:
    """Queue an open turn, under a new id if one is given. Return whether the queue now holds any work."""
    layout = view.layout
    turn = _load(OPEN_TURNS.file(layout, turn_id))
    if view.setting_errors and not view.is_disabled:
        _tell(layout, "Nothing is learned until config.toml is mended", view.setting_errors[0])
    if turn:
        opened = turn.file
        is_wanted = turn.text.strip() and not why_not_learning(view)
        if is_wanted and queue_length(layout) >= view.settings.number("learning.max_queue"):
            cause = "The queue was full (learning.max_queue), so a turn was dropped. Run `mdbrain doctor`."
            report_failure(layout, view.now, NOT_LEARNED, cause)
        elif is_wanted:
            turn.id = rename or turn.id
            turn.file = QUEUE.file(layout, turn_id, prefix=f"{time.time_ns():020}-")
            turn.save()
        remove_file(opened)
    OPEN_TURNS.expire(layout, view.now)
    return queue_length(layout) > 0


def queue_length(layout: Layout) -> int:
    return len(QUEUE.files(layout))


def next_turn(layout: Layout) -> Turn | None:
    for file in QUEUE.files(layout):
        if turn := _load(file):
            return turn
        remove_file(file)
    return None


def cancel_turns(layout: Layout) -> None:
    for file in (*OPEN_TURNS.files(layout), *QUEUE.files(layout)):
        remove_file(file)
