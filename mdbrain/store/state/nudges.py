"""Which chats are in a turn whose saves count as learning: one that was nudged, or any turn of an unattended chat.

The prompt, the tool call and the end of the turn may each reach a different process. A tool call does not always say
which chat it is from, so it is matched by its project. These files hold none of the user's text.
"""

from __future__ import annotations

import json
import os

from mdbrain.store.layout import Layout, read_file, remove_file, replace_file, safe_name
from mdbrain.store.state.files import NUDGES
from mdbrain.store.view import View

# A turn that is interrupted never ends, so its nudge lapses.
_OPEN_SECONDS = 6 * 3600


class Nudge:
    """`turn` is the host's id for the turn, or "", and `place` the root of the chat's project.

    A turn of an unattended chat has one even if no line was shown to its model.
    """

    __slots__ = ("chat", "is_shown", "place", "time", "turn")

    def __init__(self, chat: str, turn: str, place: str, time: float, is_shown: bool) -> None:
        self.chat = chat
        self.turn = turn
        self.place = place
        self.time = time
        self.is_shown = is_shown

    def save(self, layout: Layout) -> None:
        fields = {name: getattr(self, name) for name in self.__slots__}
        replace_file(_file(layout, self.chat), json.dumps(fields).encode())


def _file(layout: Layout, chat: str) -> str:
    return layout.state_file(NUDGES, safe_name(chat) + ".json")


def _load(file: str) -> Nudge | None:
    try:
        data = read_file(file)
        return Nudge(**json.loads(data)) if data else None
    except (ValueError, TypeError):
        return None


def _place(view: View) -> str:
    return view.project.root if view.project else ""


def note_prompt(view: View, chat: str, turn: str, *, is_nudged: bool) -> None:
    """Open a nudge, or close that of an earlier turn. A second prompt within one turn leaves the first's open."""
    earlier = _load(_file(view.layout, chat))
    if earlier and turn and earlier.turn == turn and earlier.is_shown:
        return
    if is_nudged or view.is_unattended:
        Nudge(chat, turn, _place(view), view.now, is_nudged).save(view.layout)
    elif earlier:
        remove_file(_file(view.layout, chat))


def close_nudge(layout: Layout, chat: str) -> None:
    remove_file(_file(layout, chat))


def open_nudges(view: View, chat: str) -> list[Nudge]:
    """Return the nudges that a tool call may be answering, newest first: its chat's if it names one."""
    try:
        files = [entry.path for entry in os.scandir(view.layout.state_file(NUDGES)) if entry.name.endswith(".json")]
    except FileNotFoundError:
        return []
    found = []
    for file in files:
        nudge = _load(file)
        if nudge is None or abs(view.now - nudge.time) > _OPEN_SECONDS:
            remove_file(file)
        elif nudge.chat == chat if chat else nudge.place == _place(view):
            found.append(nudge)
    return sorted(found, key=lambda nudge: -nudge.time)
