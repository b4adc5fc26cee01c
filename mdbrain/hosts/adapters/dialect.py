"""Translates a host's event into the events of `hosts/events.py`, and their answers into one of the host's."""

from __future__ import annotations

import os
import re
import time
from abc import ABC, abstractmethod

from mdbrain.hosts.events import RESULT_CLOSING, RESULT_OPENING, Event, Reply
from mdbrain.hosts.tool_events import text_field
from mdbrain.store.chats.marks import LAST_INPUT, set_mark
from mdbrain.store.layout import Layout
from mdbrain.store.state.faults import cause_of, record_fault

_TOOLS = {
    "run_shell_command": "Bash",
    "read_file": "Read",
    "write_file": "Write",
    "replace": "Edit",
    "edit": "Edit",
    "notebook_edit": "NotebookEdit",
}
# What follows this in a prompt is the text of files named with @, which the user did not say.
_ATTACHMENTS = "\n--- Content from referenced files ---"
_REPORT_END = (
    r"(?:\nError: \(none\))?\nExit Code: [1-9]\d*"
    r"(?:\n(?:Signal|Background PIDs|Process Group PGID): .*){0,3}(?:\n</untrusted_context>)?\s*\Z"
)


class Dialect(ABC):
    """What Gemini CLI and Qwen Code, which began as a fork of it, have in common."""

    @abstractmethod
    def translate(self, event: Event) -> Event:
        """Return the event in the common words, or {} if it means nothing to mdbrain. The store is not yet known."""

    def expand(self, layout: Layout, event: Event) -> list[Event]:
        """Return a translated event, after any that the host has passed over in silence."""
        if event.get("agent_id") and event.get("tool_name"):
            # Neither host takes text for a sub-agent at its start, so the rules come with a tool's result, once.
            return [event | {"hook_event_name": "SubagentStart"}, event]
        return [event]

    def join(self, replies: list[Reply]) -> Reply:
        """Return one reply for the host's event."""
        context = "\n".join(reply.context for reply in replies if reply.context)
        if replies[-1].context.startswith(RESULT_OPENING):
            # This is how a `/brain` is shown to the user, and kept from the model.
            result = replies[-1].context.removeprefix(RESULT_OPENING).removesuffix(RESULT_CLOSING)
            return Reply(fields={"decision": "block", "reason": result})
        notices = "\n".join(reply.notices for reply in replies if reply.notices)
        return Reply(context, notices, replies[-1].fields)


def keep_input(layout: Layout, chat: str, stamp: str) -> None:
    """Note which input a chat took last. A record that cannot be kept must not cost the chat its memories."""
    try:
        set_mark(layout, chat, LAST_INPUT, stamp.encode())
    except OSError as error:
        record_fault(layout, time.time(), "hook", cause_of(error))


def without_attachments(prompt: str) -> str:
    return prompt.partition(_ATTACHMENTS)[0]


def tool_event(event: Event, report: str, folder_argument: str) -> Event:
    """Return the event of a tool call. `report` is the host's account of a command, which ends with its exit code."""
    arguments = event.get("tool_input")
    folder = text_field(arguments, folder_argument) if isinstance(arguments, dict) else ""
    directory = text_field(event, "cwd")
    ending = re.search(_REPORT_END, report)
    return event | {
        "hook_event_name": "PostToolUse",
        "tool_name": _TOOLS.get(text_field(event, "tool_name"), ""),
        "cwd": os.path.join(directory, folder) if folder else directory,
        "cwd_follows": False,
        "tool_response": "",
        "error": report[: ending.start()].partition("Output: ")[2] if ending else "",
    }
