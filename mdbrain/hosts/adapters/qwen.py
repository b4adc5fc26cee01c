"""Qwen Code: Claude Code's event names, with its own tools, and a standing part that lives in the system prompt."""

from __future__ import annotations

import os

from mdbrain.hosts.adapters.gemini_family import GeminiFamily, keep_input
from mdbrain.hosts.event import Event, Moment
from mdbrain.store.chats.marks import LAST_INPUT, read_mark
from mdbrain.store.layout import Layout


class Qwen(GeminiFamily):
    folder_argument = "directory"

    def read(self) -> Event | None:
        event = super().read()
        if event is None:
            return None
        event.shows_notices = event.moment == Moment.TURN_END
        if event.moment == Moment.PROMPT:
            event.prompt = self.field("submitted_prompt") or event.prompt
            event.settles_attendance = not event.is_unattended
            # This also fires after each tool call, with no prompt.
            return event if event.prompt else None
        return event

    def source(self) -> str:
        """The system prompt is not saved with a chat, so one that is resumed needs the standing part again."""
        return "startup" if super().source() == "resume" else super().source()

    def is_unattended(self) -> bool:
        """Only the terminal front end leaves this file beside a chat's transcript."""
        return not os.path.exists(os.path.splitext(self.transcript)[0] + ".runtime.json")

    def expand(self, layout: Layout, event: Event) -> list[Event]:
        """A Stop hook's reason comes as another prompt of its turn. Vim mode, too, has no `submitted_prompt`."""
        is_prompt = event.moment == Moment.PROMPT and not event.is_subagent
        if is_prompt and event.chat and event.turn and os.path.isdir(layout.state):
            if read_mark(layout, event.chat, LAST_INPUT) != event.turn.encode():
                keep_input(layout, event.chat, event.turn)
            elif not self.field("submitted_prompt"):
                event.is_typed = False
        return super().expand(layout, event)


ADAPTER = Qwen
