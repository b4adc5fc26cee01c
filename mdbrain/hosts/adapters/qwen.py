"""Qwen Code: Claude Code's event names, with its own tools, and a standing part that lives in the system prompt."""

from __future__ import annotations

import os

from mdbrain.hosts.adapters.dialect import Dialect, keep_input, tool_event, without_attachments
from mdbrain.hosts.events import Event
from mdbrain.hosts.tool_events import text_field
from mdbrain.store.chats.marks import LAST_INPUT, read_mark
from mdbrain.store.layout import Layout


class Qwen(Dialect):
    def translate(self, event: Event) -> Event:
        name = text_field(event, "hook_event_name")
        event = event | {"shows_notices": name == "Stop"}
        match name:
            case "SessionStart":
                # The system prompt is not saved with a chat, so one that is resumed needs the standing part again.
                source = "startup" if event.get("source") == "resume" else event.get("source")
                return event | {"source": source, "is_unattended": _is_unattended(event)}
            case "UserPromptSubmit":
                # This also fires after each tool call, with no prompt.
                typed = text_field(event, "submitted_prompt") or without_attachments(text_field(event, "prompt"))
                return event | {"prompt": typed, "is_unattended": _is_unattended(event)} if typed else {}
            case "PostToolUse" | "PostToolUseFailure":
                return tool_event(event, text_field(event, "error"), "directory")
        return event

    def expand(self, layout: Layout, event: Event) -> list[Event]:
        """A Stop hook's reason comes as another prompt of its turn. Vim mode, too, has no `submitted_prompt`."""
        chat, turn = text_field(event, "session_id"), text_field(event, "prompt_id")
        is_prompt = event.get("hook_event_name") == "UserPromptSubmit" and not event.get("agent_id")
        if is_prompt and chat and turn and os.path.isdir(layout.state):
            if read_mark(layout, chat, LAST_INPUT) != turn.encode():
                keep_input(layout, chat, turn)
            elif not event.get("submitted_prompt"):
                event = event | {"is_typed": False}
        return super().expand(layout, event)


def _is_unattended(event: Event) -> bool:
    """Only the terminal front end leaves this file beside a chat's transcript."""
    return not os.path.exists(os.path.splitext(text_field(event, "transcript_path"))[0] + ".runtime.json")
