"""`brain_event`: a hook's event as a call to the chat's running MCP server, so that no process starts.

The tool is never listed, and the hosts whose hooks call it refuse a model's call to a tool that is not. From any other
client an event may be a model's, so it gets what the model could read anyway, and is never the person's word. An event
reaches only the server's own project, and no file that the caller names but its own transcript.
"""

import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress

from mdbrain.errors import BrainError, InputError
from mdbrain.hosts.adapter import adapter_for
from mdbrain.hosts.event import text_field
from mdbrain.hosts.hook import answer
from mdbrain.hosts.served import Served
from mdbrain.store.state.faults import cause_of, record_fault
from mdbrain.store.store import Store
from mdbrain.store.warm import Warm
from mdbrain.text.privacy.off_record import INNER_VARIABLE, is_switched_off

EVENT_TOOL = "brain_event"

# How Claude Code and Codex name themselves to a server, and mdbrain's name for each.
_HOOK_CLIENTS = {"claude-code": "claude-code", "codex-mcp-client": "codex"}
# Claude Code can put only text into a hook's arguments, so it sends this as JSON.
_STRUCTURED = ("tool_input",)
_NAMING_FILES = ("transcript_path", "agent_transcript_path")


def serve_event(served: Served, arguments: Mapping[str, object] | None, thread: object, client: str) -> str:
    """Answer an event from the store of the server's chat, or tell the user why there is none."""
    if os.environ.get(INNER_VARIABLE) or is_switched_off():
        return ""
    message = arguments or {}
    chat = text_field(message, "session_id")
    is_genuine = client in _HOOK_CLIENTS
    try:
        # A tool's event comes from wherever the agent has gone, so it does not show where the chat started.
        served.meet(chat, thread, "" if message.get("tool_name") else text_field(message, "cwd"), is_genuine)
        store, warm = served.own(chat=chat)
    except (InputError, OSError) as error:
        record_fault(served.home, time.time(), "hook", cause_of(error))
        return adapter_for("", message).printed_error(InputError(cause_of(error))).decode()
    return answer_event(store, arguments, warm, thread, host=_HOOK_CLIENTS.get(client, ""), is_genuine=is_genuine)


def answer_event(
    store: Store,
    arguments: Mapping[str, object] | None,
    warm: Warm | None = None,
    thread: object = None,
    *,
    host: str = "",
    is_genuine: bool = True,
) -> str:
    """Return what `mdbrain-hook` would print for an event. This never raises.

    `thread` is Codex's id for the agent that calls, which Codex itself adds beside the arguments.
    """
    if os.environ.get(INNER_VARIABLE) or is_switched_off():
        return ""
    try:
        message = _message(arguments or {}) | _from_thread(arguments or {}, thread)
        start = store.directory or os.getcwd()
        return answer(
            store.layout,
            message,
            store.clock(),
            host=host,
            is_from_host=False,
            is_genuine=is_genuine,
            warm=warm,
            start=start,
        ).decode()
    except Exception as error:  # noqa: BLE001 (nothing may fail the user's turn)
        record_fault(store.layout, store.clock(), "hook", cause_of(error))
        return ""


def warm_up(served: Served) -> None:
    """Do, while the person is still typing, the scan and the imports that the first prompt would wait for."""
    with suppress(BrainError, OSError):  # the first event reports what is wrong with the store
        store, warm = served.own()
        if store.layout.check():
            answer_event(store, {"hook_event_name": "MdbrainCheck"}, warm)


def _message(arguments: Mapping[str, object]) -> dict[str, object]:
    message = {name: value for name, value in arguments.items() if value != "" and name not in _NAMING_FILES}
    for name in _STRUCTURED:
        value = message.get(name)
        if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
            with suppress(ValueError):
                message[name] = json.loads(value)
    return message


def _from_thread(arguments: Mapping[str, object], thread: object) -> dict[str, object]:
    """Return whether a Codex thread is a sub-agent, which its hooks cannot say, and its transcript if it names that."""
    if not isinstance(thread, str) or not thread:
        return {}
    transcript = text_field(arguments, "transcript_path")
    return {
        "agent_id": "" if thread == arguments.get("session_id") else thread,
        "transcript_path": transcript if transcript.endswith(f"-{thread}.jsonl") else "",
    }
