"""Qwen Code: Claude Code's event names, with its own tools, and a standing part that lives in the system prompt."""

from __future__ import annotations

import os

from mdbrain.hosts.dialects.dialect import Dialect, tool_event, without_attachments
from mdbrain.hosts.events import Event
from mdbrain.hosts.tool_events import text_field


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


def _is_unattended(event: Event) -> bool:
    """Only the terminal front end leaves this file beside a chat's transcript."""
    return not os.path.exists(os.path.splitext(text_field(event, "transcript_path"))[0] + ".runtime.json")
