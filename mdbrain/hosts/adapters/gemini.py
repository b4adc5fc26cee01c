"""Gemini CLI: its own event names, and no word of a compaction, a sub-agent, or whether a person is there.

Those are worked out from its files, and from marks that earlier events left.
"""

from __future__ import annotations

import json
import os
import time

from mdbrain.hosts.adapters.gemini_family import GeminiFamily, keep_input
from mdbrain.hosts.adapters.summaries import missed_compaction
from mdbrain.hosts.event import Event, Moment
from mdbrain.store.chats.marks import DELEGATING, LAST_INPUT, clear_mark, marked_at, read_mark, set_mark
from mdbrain.store.chats.sent import close_revocable_turn, open_revocable_turn
from mdbrain.store.layout import Layout
from mdbrain.store.state.faults import cause_of, record_fault
from mdbrain.transcripts.gemini import input_history, last_summary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import ClassVar

_DELEGATION_TOOL = "invoke_agent"
_NO_ANSWER = "[no response text]"
_RECENT_S = 60


class Gemini(GeminiFamily):
    moments: ClassVar[Mapping[str, str]] = {
        **GeminiFamily.moments,
        "BeforeAgent": Moment.PROMPT,
        "BeforeTool": Moment.BEFORE_TOOL,
        "AfterTool": Moment.AFTER_TOOL,
        "AfterAgent": Moment.TURN_END,
    }
    folder_argument = "dir_path"

    def read(self) -> Event | None:
        event = super().read()
        if event is None:
            return None
        if self.field("tool_name") == _DELEGATION_TOOL:
            return event.at(Moment.SUBAGENT_START)
        match event.moment:
            case Moment.START:
                # Gemini would put text before the first prompt, and then leave that prompt out of a resumed chat.
                event.takes_context = event.shows_notices = event.is_unattended = False
            case Moment.PROMPT:
                from mdbrain.search.query import typed_part

                event.prompt = typed_part(event.prompt or "")
            case Moment.AFTER_TOOL:
                response = self.message.get("tool_response")
                # Gemini drops what is added to a tool's error, and it must not count as told.
                return event if isinstance(response, dict) and not response.get("error") else None
            case Moment.TURN_END:
                event.answer = self.field("prompt_response")
                # This also fires after a request that failed.
                return event if event.answer != _NO_ANSWER else None
        return event

    def stop_fields(self, reason: str) -> dict[str, object]:
        return {"decision": "deny", "reason": reason}

    def expand(self, layout: Layout, event: Event) -> list[Event]:
        missed: list[Event] = []
        if event.chat and os.path.isdir(layout.state):
            if event.moment in (Moment.START, Moment.PROMPT):
                self._tell_origin(layout, event)
            try:
                event.agent = self._subagent(layout, event)
                event.is_subagent = bool(event.agent)
                missed = [] if event.agent else self._follow_history(layout, event)
            except OSError as error:  # a record that cannot be kept must not cost the chat its memories
                record_fault(layout, time.time(), "hook", cause_of(error))
        return [*missed, *super().expand(layout, event)]

    def _subagent(self, layout: Layout, event: Event) -> str:
        """A sub-agent's tool calls look like its parent's, so those made while one runs are taken for its own."""
        if event.call:
            return str(marked_at(layout, event.chat, DELEGATING) or "")
        if self.name == "BeforeTool":
            set_mark(layout, event.chat, DELEGATING)
        else:
            clear_mark(layout, event.chat, DELEGATING)
        return ""

    def _follow_history(self, layout: Layout, event: Event) -> list[Event]:
        """Keep up with what Gemini takes out of a chat, and return the events of a compaction that it did not report.

        A turn that fails or is cancelled is taken out whole, with what mdbrain added to it.
        """
        if event.moment == Moment.TURN_END:
            close_revocable_turn(layout, event.chat)
        elif event.moment == Moment.PROMPT:
            open_revocable_turn(layout, event.chat)
        if event.moment not in (Moment.PROMPT, Moment.AFTER_TOOL):
            return []
        # `PreCompress` is no sign of one: it fires every time.
        missed = missed_compaction(layout, event, self.transcript, last_summary)
        if missed:
            open_revocable_turn(layout, event.chat, is_empty=True)
        return missed

    def _tell_origin(self, layout: Layout, event: Event) -> None:
        """Say in the event whose words its prompt is. Another hook's reason for going on comes as a prompt too.

        The terminal front end logs each typed line, and a line counts for one prompt. A script's run has a single
        prompt. After `/clear` or `/resume` the chat has a new id, but its lines are still logged under the old one.
        """
        chat, source = event.chat, self.source()
        lines, logged_at = input_history(self.transcript)
        is_fresh = abs(time.time() - logged_at) < _RECENT_S
        mark = read_mark(layout, chat, LAST_INPUT)
        try:
            logged_as, taken, is_first = json.loads(mark or "")
        except ValueError:
            logged_as, taken, is_first = chat, "", True
        if source in ("startup", "resume"):
            logged_as = chat
        elif lines and (source == "clear" or (is_fresh and lines[-1][1] == (event.prompt or "").strip())):
            logged_as = lines[-1][0]
        text, stamp = next(((text, stamp) for name, text, stamp in reversed(lines) if name == logged_as), ("", taken))
        is_start = event.moment == Moment.START
        # An editor's chat reports no start and logs nothing, so there is no telling its prompts apart.
        if is_start or mark or text:
            keep_input(layout, chat, json.dumps([logged_as, "" if source == "startup" else stamp, is_start]))
        if is_start:
            return
        if stamp != taken:
            # The line as it was typed, since a slash command reaches the hook as its template's text.
            event.prompt, event.is_unattended, event.settles_attendance = text, False, True
        elif is_first:
            event.is_unattended = True
        else:
            event.is_typed = False


ADAPTER = Gemini
