"""`brain_event`: a hook's event as a call to the chat's running MCP server, so that no process starts.

The tool is never listed, but the server cannot tell a host's call from a model's. So an event is believed only as
far as the chat's tools and `/brain` reach anyway: the server's own project, and no file that the caller names
but its own transcript, for a command's exit code.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from copy import copy

from mdbrain.errors import BrainError
from mdbrain.hosts.events import Event, answer
from mdbrain.hosts.tool_events import read_tool_event, text_field
from mdbrain.memory.off_record import is_switched_off
from mdbrain.store.cache.database import despite_damage
from mdbrain.store.project import ancestors
from mdbrain.store.state.faults import cause_of, record_fault
from mdbrain.store.state.turns import INNER_VARIABLE
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.store.warm import Warm

EVENT_TOOL = "brain_event"

# Claude Code can put only text into a hook's arguments, so it sends this as JSON.
_STRUCTURED = ("tool_input",)
_NAMING_FILES = ("transcript_path", "agent_transcript_path")


def answer_event(
    store: Store, arguments: Mapping[str, object] | None, warm: Warm | None = None, thread: object = None
) -> str:
    """Return what `mdbrain-hook` would print for an event. This never raises.

    `thread` is Codex's id for the agent that calls, which Codex itself adds beside the arguments.
    """
    if os.environ.get(INNER_VARIABLE) or is_switched_off():
        return ""
    try:
        event = _event(arguments or {}) | _from_thread(arguments or {}, thread)
        use = read_tool_event(event)
        if use and use.is_empty:
            return ""
        event["cwd"] = _directory(store, event.get("cwd"))
        if event["cwd"] is None:
            return ""
        return answer(store.layout, event, store.clock(), is_from_host=False, warm=warm, use=use).decode()
    except Exception as error:  # noqa: BLE001 (nothing may fail the user's turn)
        record_fault(store.layout, store.clock(), "hook", cause_of(error))
        return ""


def warm_up(store: Store, warm: Warm) -> None:
    """Do, while the person is still typing, the scan and the imports that the first prompt would wait for."""
    with suppress(BrainError, OSError):  # the first event reports what is wrong with the store
        if store.layout.check():
            answer_event(store, {"hook_event_name": "MdbrainCheck"}, warm)


def _event(arguments: Mapping[str, object]) -> Event:
    event = {name: value for name, value in arguments.items() if value != "" and name not in _NAMING_FILES}
    for name in _STRUCTURED:
        value = event.get(name)
        if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
            with suppress(ValueError):
                event[name] = json.loads(value)
    return event


def _from_thread(arguments: Mapping[str, object], thread: object) -> Event:
    """Return whether a Codex thread is a sub-agent, which its hooks cannot say, and its transcript if it names that."""
    if not isinstance(thread, str) or not thread:
        return {}
    transcript = text_field(arguments, "transcript_path")
    return {
        "agent_id": "" if thread == arguments.get("session_id") else thread,
        "transcript_path": transcript if transcript.endswith(f"-{thread}.jsonl") else "",
    }


def _directory(store: Store, claimed: object) -> str | None:
    """Return the event's directory if it shows nothing that the server's own does not, and else the server's.

    A chat that has gone into another project where memory is turned off gets None, so that the opt-out holds.
    """
    own = store.directory or os.getcwd()
    if not isinstance(claimed, str) or claimed == own:
        return own
    layout, now = store.layout, store.clock()
    layout.prepare_to_read()

    def choose() -> str | None:
        with View(layout, own, now, hurried=True) as here:
            there = copy(here)
            there.directory = claimed
            there.load_top_level()
            if _is_within_reach(here, there):
                return claimed
            return None if there.is_disabled else own

    return despite_damage(layout, choose)


def _is_within_reach(here: View, there: View) -> bool:
    if here.workspace and there.roots == here.roots:
        return True
    if here.project is None or there.project is None or there.workspace or here.is_disabled:
        return False
    return there.project.root == here.project.root or here.project.root in ancestors(there.project.directory)
