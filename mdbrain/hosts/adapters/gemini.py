"""Gemini CLI: its own event names, and no word of a compaction, a sub-agent, or whether a person is there.

Those are read from its files, whose format is its own and may change, so what cannot be read counts as absent.
"""

from __future__ import annotations

import json
import os
import time

from mdbrain.hosts.adapters.dialect import Dialect, keep_input, tool_event, without_attachments
from mdbrain.hosts.events import Event
from mdbrain.hosts.tool_events import text_field
from mdbrain.search.query import typed_part
from mdbrain.store.chats.marks import DELEGATING, LAST_INPUT, READ_TO, clear_mark, marked_at, read_mark, set_mark
from mdbrain.store.chats.sent import close_revocable_turn, open_revocable_turn
from mdbrain.store.layout import Layout
from mdbrain.store.state.faults import cause_of, record_fault

_DELEGATION_TOOL = "invoke_agent"
_NO_ANSWER = "[no response text]"
_SUMMARY_TAG = "<state_snapshot>"
# A transcript is searched from the place last noted, and noting a place costs about as much as searching this much.
_UNNOTED_BYTES = 1024 * 1024
_RECENT_S = 60


class Gemini(Dialect):
    def translate(self, event: Event) -> Event:
        name = text_field(event, "hook_event_name")
        match name:
            case "SessionStart":
                # Gemini would put text before the first prompt, and then leave that prompt out of a resumed chat.
                return event | {"takes_context": False, "shows_notices": False, "is_unattended": False}
            case "BeforeAgent":
                prompt = typed_part(without_attachments(text_field(event, "prompt")))
                return event | {"hook_event_name": "UserPromptSubmit", "prompt": prompt}
            case "BeforeTool" | "AfterTool" if event.get("tool_name") == _DELEGATION_TOOL:
                return event | {"hook_event_name": "SubagentStart", "has_begun": name == "BeforeTool"}
            case "AfterTool":
                response = event.get("tool_response")
                # Gemini drops what is added to a tool's error, and it must not count as told.
                if isinstance(response, dict) and not response.get("error"):
                    return tool_event(event, text_field(response, "llmContent"), "dir_path")
                return {}
            case "AfterAgent":
                # This also fires after a request that failed.
                answer = text_field(event, "prompt_response")
                return (
                    event | {"hook_event_name": "Stop", "last_assistant_message": answer}
                    if answer != _NO_ANSWER
                    else {}
                )
        return event

    def expand(self, layout: Layout, event: Event) -> list[Event]:
        name, chat = text_field(event, "hook_event_name"), text_field(event, "session_id")
        if not chat or not os.path.isdir(layout.state):
            return [event]
        if name in ("SessionStart", "UserPromptSubmit"):
            event = event | _origin(layout, chat, event)
        try:
            agent = _subagent(layout, chat, event)
            missed = [] if agent else _follow_history(layout, chat, name, text_field(event, "transcript_path"))
        except OSError as error:  # a record that cannot be kept must not cost the chat its memories
            record_fault(layout, time.time(), "hook", cause_of(error))
            return [event]
        return [*(event | fields for fields in missed), *super().expand(layout, event | {"agent_id": agent})]


def _subagent(layout: Layout, chat: str, event: Event) -> str:
    """A sub-agent's tool calls look like its parent's, so those made while one runs are taken for its own."""
    if event["hook_event_name"] == "PostToolUse":
        return str(marked_at(layout, chat, DELEGATING) or "")
    if event.get("has_begun"):
        set_mark(layout, chat, DELEGATING)
    else:
        clear_mark(layout, chat, DELEGATING)
    return ""


def _follow_history(layout: Layout, chat: str, name: str, transcript: str) -> list[Event]:
    """Keep up with what Gemini takes out of a chat, and return the events of a compaction that it did not report.

    A turn that fails or is cancelled is taken out whole, with what mdbrain added to it.
    """
    if name == "Stop":
        close_revocable_turn(layout, chat)
    elif name == "UserPromptSubmit":
        open_revocable_turn(layout, chat)
    summary = _new_summary(layout, chat, transcript) if name in ("UserPromptSubmit", "PostToolUse") else ""
    if not summary:
        return []
    open_revocable_turn(layout, chat, is_empty=True)
    missed: list[Event] = [
        {"hook_event_name": "PreCompact"},
        {"hook_event_name": "PostCompact", "compact_summary": summary},
    ]
    # A prompt brings the standing part by itself.
    return missed if name == "UserPromptSubmit" else [*missed, {"hook_event_name": "SessionStart", "source": "compact"}]


def _origin(layout: Layout, chat: str, event: Event) -> Event:
    """Return the fields that say whose words a prompt is. Another hook's reason for going on comes as a prompt too.

    The terminal front end logs each typed line, and a line counts for one prompt. A script's run has a single prompt.
    After `/clear` or `/resume` the chat has a new id, but its lines are still logged under the old one.
    """
    lines, is_fresh = _input_history(event)
    mark = read_mark(layout, chat, LAST_INPUT)
    try:
        logged_as, taken, is_first = json.loads(mark or "")
    except ValueError:
        logged_as, taken, is_first = chat, "", True
    source = text_field(event, "source")
    if source in ("startup", "resume"):
        logged_as = chat
    elif lines and (source == "clear" or (is_fresh and lines[-1][1] == text_field(event, "prompt").strip())):
        logged_as = lines[-1][0]
    text, stamp = next(((text, stamp) for name, text, stamp in reversed(lines) if name == logged_as), ("", taken))
    is_start = event["hook_event_name"] == "SessionStart"
    # An editor's chat reports no start and logs nothing, so there is no telling its prompts apart.
    if is_start or mark or text:
        keep_input(layout, chat, json.dumps([logged_as, "" if source == "startup" else stamp, is_start]))
    if is_start:
        return {}
    if stamp != taken:
        # The line as it was typed, since a slash command reaches the hook as its template's text.
        return {"prompt": text, "is_unattended": False}
    return {"is_unattended": True} if is_first else {"is_typed": False}


def _input_history(event: Event) -> tuple[list[tuple[str, str, str]], bool]:
    """Return the chat, the text and a stamp of each line typed in this project, and whether the last is recent."""
    folder = os.path.dirname(os.path.dirname(text_field(event, "transcript_path")))
    try:
        with open(os.path.join(folder, "logs.json") if folder else "", "rb") as file:
            lines = [
                (line["sessionId"], str(line["message"]), f"{number} {line.get('timestamp')}")
                for number, line in enumerate(json.load(file))
            ]
            return lines, abs(time.time() - os.fstat(file.fileno()).st_mtime) < _RECENT_S
    except (OSError, ValueError, LookupError, TypeError):
        return [], False


def _new_summary(layout: Layout, chat: str, transcript: str) -> str:
    """Return the summary of a compaction since the last call. `PreCompress` is no sign: it fires at every request."""
    summary = ""
    try:
        with open(transcript, "rb") as file:
            start = int(read_mark(layout, chat, READ_TO) or 0)
            start = file.seek(start if start <= os.fstat(file.fileno()).st_size else 0)
            for row in file:
                summary = (_SUMMARY_TAG.encode() in row and _summary_in(row)) or summary
            if summary or file.tell() - start > _UNNOTED_BYTES:
                set_mark(layout, chat, READ_TO, str(file.tell()).encode())
    except (OSError, ValueError):
        return ""
    return summary


def _summary_in(row: bytes) -> str:
    try:
        message = json.loads(row)
        text = message["content"][0]["text"] if message["type"] == "user" else ""
        return str(text[text.index(_SUMMARY_TAG) :])
    except (ValueError, LookupError, TypeError, AttributeError):
        return ""
