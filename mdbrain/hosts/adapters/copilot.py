"""GitHub Copilot CLI: Claude Code's event and tool names, with fields and output of its own.

Its events hold no answer or summary, and do not say whose words a prompt is. Those are read from its transcript.
"""

from __future__ import annotations

import json
import os
import re
import sys
import time

from mdbrain.guards.call import ToolKind
from mdbrain.hosts.adapter import Adapter
from mdbrain.hosts.adapters.summaries import missed_compaction
from mdbrain.hosts.event import Event, Moment, Reply, text_field
from mdbrain.rule_files.homes import home_of
from mdbrain.transcripts.rows import last_found, read_part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, ClassVar

    from mdbrain.errors import InputError
    from mdbrain.store.layout import Layout

_ARGUMENTS = {"path": "file_path", "old_str": "old_string", "new_str": "new_string", "file_text": "content"}
_PATCH = "*** Begin Patch"
_ENDING = r"<[^<>\n]*exit code (-?\d+)>\s*\Z"
_TAIL_BYTES = 512 * 1024
_FLUSH_WAITS_S = (0.02, 0.05, 0.1, 0.2, 0.3)
# The history is shared by all chats, and a prompt can wait in a queue.
_RECENT_INPUTS = 5


class Copilot(Adapter):
    tools: ClassVar[Mapping[str, str]] = {
        "Bash": ToolKind.POWERSHELL if sys.platform == "win32" else ToolKind.SHELL,
        "Write": ToolKind.WRITE,
        "Edit": ToolKind.EDIT,
        "Patch": ToolKind.PATCH,
    }
    usual_part = "all"

    def __init__(self, host: str, message: Mapping[str, object], *, is_from_host: bool = True) -> None:
        super().__init__(host, _as_claude_codes(message), is_from_host=is_from_host)
        self._home = home_of("copilot")
        self.transcript = self.transcript or os.path.join(
            self._home, "session-state", self.field("session_id"), "events.jsonl"
        )

    def read(self) -> Event | None:
        event = super().read()
        if event is None or (event.is_subagent and event.moment in (Moment.PROMPT, Moment.TURN_END)):
            return None
        if event.moment == Moment.PROMPT:
            # A stop hook's reason for going on comes as a prompt.
            reason = self._last("agentStop", _reason_to_go_on).strip()
            event.is_typed = not (reason and reason in (event.prompt or ""))
            # One typed prompt shows that a person is there, whatever makes the later ones.
            event.is_unattended, event.settles_attendance = (None, False) if event.is_unattended else (False, True)
        elif event.moment == Moment.TURN_END:
            event.answer = self._final_answer()
        return event

    def _final_answer(self) -> str:
        """Copilot writes its transcript in the background, so the turn's last message may not be there yet."""
        for wait_s in _FLUSH_WAITS_S:
            if (answer := self._last(".message", _answer)) or not os.path.exists(self.transcript):
                return answer
            time.sleep(wait_s)
        return self._last(".message", _answer)

    def _last(self, marker: str, find: Callable[[Any], str | None]) -> str:
        return last_found(read_part(self.transcript, -_TAIL_BYTES), marker, find) or ""

    def source(self) -> str:
        """What a start brought is not saved with a chat, so one that is resumed needs it again."""
        return "startup"

    def is_unattended(self) -> bool:
        """Only the terminal front end keeps a history of its input, which has a prompt before the hook does."""
        prompt = (self.field("prompt") or self.field("initial_prompt")).strip()
        try:
            history = json.loads(read_part(os.path.join(self._home, "command-history-state.json")))
            return all(line.strip() != prompt for line in history["commandHistory"][:_RECENT_INPUTS])
        except (ValueError, LookupError, TypeError, AttributeError):
            return True

    def outcome(self) -> tuple[bool | None, str]:
        """A command that fails counts as a success, and only its text tells. One that still runs has no exit code."""
        result = self.message.get("tool_result")
        text = text_field(result, "text_result_for_llm") if isinstance(result, dict) else ""
        if ending := re.search(_ENDING, text):
            return ending[1] == "0", text[: ending.start()]
        return (None if self.field("tool_name") == "Bash" else True), text

    def expand(self, layout: Layout, event: Event) -> list[Event]:
        """Copilot compacts in the background, so `PreCompact` comes while the chat still holds everything."""
        can_tell = event.moment in (Moment.START, Moment.PROMPT, Moment.AFTER_TOOL) and not event.is_subagent
        is_followed = can_tell and event.chat and os.path.isdir(layout.state)
        missed = missed_compaction(layout, event, self.transcript, _last_summary) if is_followed else []
        return [*missed, *super().expand(layout, event)]

    def printed(self, replies: list[Reply]) -> bytes:
        shown = b"".join(_shown(reply.notices) for reply in replies if reply.notices)
        return shown + super().printed(replies)

    def printed_error(self, error: InputError) -> bytes:
        return _shown(f"mdbrain: {error}") if super().printed_error(error) else b""

    def _fields(self, context: str, notices: str) -> dict[str, object]:
        return {"additionalContext": context} if context else {}


def _shown(text: str) -> bytes:
    return json.dumps({"type": "progress", "message": text}).encode() + b"\n"


def _as_claude_codes(message: Mapping[str, object]) -> dict[str, object]:
    known = dict(message)
    if "agentName" in message:  # this event alone does not name itself
        known.setdefault("hook_event_name", "SubagentStart")
    known["session_id"] = message.get("parent_agent_id") or message.get("session_id")
    given = message.get("tool_input")
    arguments = given if isinstance(given, dict) else {"input": given}
    known["tool_input"] = {_ARGUMENTS.get(name, name): value for name, value in arguments.items()}
    patch = text_field(arguments, "input") or text_field(arguments, "patch")
    if patch.lstrip().startswith(_PATCH):
        known |= {"tool_name": "Patch", "tool_input": {"command": patch}}
    return known


def _reason_to_go_on(row: Any) -> str | None:
    if row["type"] != "hook.end" or row["data"]["hookType"] != "agentStop":
        return None
    return str((row["data"].get("output") or {}).get("reason", ""))


def _last_summary(part: bytes) -> str:
    return last_found(part, "session.compaction_complete", lambda row: str(row["data"]["summaryContent"])) or ""


def _answer(row: Any) -> str | None:
    """A prompt, or a message that calls tools, is still to be answered."""
    if row["type"] not in ("user.message", "assistant.message") or "agentId" in row:
        return None
    return "" if row["type"] == "user.message" or row["data"].get("toolRequests") else str(row["data"]["content"])


ADAPTER = Copilot
