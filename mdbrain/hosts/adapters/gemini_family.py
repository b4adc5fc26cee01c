"""What Gemini CLI and Qwen Code, which began as a fork of it, have in common."""

from __future__ import annotations

import os
import re
import time

from mdbrain.guards.call import ToolKind
from mdbrain.hosts.adapter import Adapter
from mdbrain.hosts.event import Event, Moment, text_field
from mdbrain.store.chats.marks import LAST_INPUT, set_mark
from mdbrain.store.layout import Layout
from mdbrain.store.state.faults import cause_of, record_fault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import ClassVar

# What follows this in a prompt is the text of files named with @, which the user did not say.
_ATTACHMENTS = "\n--- Content from referenced files ---"
_REPORT_END = (
    r"(?:\nError: \(none\))?\nExit Code: (\d+)"
    r"(?:\n(?:Signal|Background PIDs|Process Group PGID): .*){0,3}(?:\n</untrusted_context>)?\s*\Z"
)


class GeminiFamily(Adapter):
    tools: ClassVar[Mapping[str, str]] = {
        "run_shell_command": ToolKind.SHELL,
        "write_file": ToolKind.WRITE,
        "replace": ToolKind.EDIT,
        "edit": ToolKind.EDIT,
        "notebook_edit": ToolKind.EDIT,
    }
    usual_part = "all"
    # The argument that names the folder in which a command runs.
    folder_argument: ClassVar[str]

    def read(self) -> Event | None:
        event = super().read()
        if event and event.call:
            event.cwd = event.call.directory
        elif event and event.prompt:
            event.prompt = event.prompt.partition(_ATTACHMENTS)[0]
        return event

    def directory(self) -> str:
        folder = text_field(self.arguments, self.folder_argument)
        return os.path.join(super().directory(), folder) if folder else super().directory()

    def outcome(self) -> tuple[bool | None, str]:
        """The host's report on a command ends with the exit code."""
        response = self.message.get("tool_response")
        report = self.field("error") or (text_field(response, "llmContent") if isinstance(response, dict) else "")
        if ending := re.search(_REPORT_END, report):
            return ending[1] == "0" and not self.field("error"), report[: ending.start()].partition("Output: ")[2]
        return (False, "") if self.field("error") else (True, report.partition("Output: ")[2])

    def expand(self, layout: Layout, event: Event) -> list[Event]:
        # Neither host takes text for a sub-agent at its start, so the rules come with a tool's result, once.
        missed = [event.at(Moment.SUBAGENT_START)] if event.agent and event.call else []
        return [*missed, *super().expand(layout, event)]

    def command_fields(self, output: str, opening: str) -> dict[str, object]:
        """A prompt that is blocked is kept from the model, and the reason is shown."""
        return {"decision": "block", "reason": output}


def keep_input(layout: Layout, chat: str, stamp: str) -> None:
    """Note which input a chat took last. A record that cannot be kept must not cost the chat its memories."""
    try:
        set_mark(layout, chat, LAST_INPUT, stamp.encode())
    except OSError as error:
        record_fault(layout, time.time(), "hook", cause_of(error))
