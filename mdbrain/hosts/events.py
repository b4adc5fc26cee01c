"""What each of a host's hook events does: inject, queue a turn for learning, or run `/brain`."""

from __future__ import annotations

import json
import os
import time

from mdbrain.errors import InputError
from mdbrain.recall.block import SHORTENED, defuse
from mdbrain.recall.context import compose, note_injection
from mdbrain.store.layout import Layout
from mdbrain.store.state.chats import load_sent, restart_chat, save_sent
from mdbrain.store.state.faults import cause_of, record_fault
from mdbrain.store.state.turns import complete_turn, expire_open_turns, open_turn
from mdbrain.store.view import View, look

# Hosts cut what a hook prints at about 10,000 bytes.
MAX_OUTPUT_BYTES = 9900
_ENVELOPE_BYTES = 100

Event = dict[str, object]


def record_failure(layout: Layout, error: BaseException) -> None:
    record_fault(layout, time.time(), "hook", cause_of(error))


def _field(event: Event, name: str) -> str:
    value = event.get(name)
    return value if isinstance(value, str) else ""


def answer(layout: Layout, event: Event, now: float) -> bytes:
    """Return what to print for an event; nothing for events that take no context."""
    name = _field(event, "hook_event_name")
    if not name:
        raise InputError("The event had no hook_event_name.")
    layout.prepare_to_read()
    directory = _field(event, "cwd") or os.getcwd()
    if name == "MdbrainCheck":  # `doctor` asks for this
        look(layout, directory, now, lambda view: compose(view, "check"))
        return json.dumps({"result": {"data_dir": layout.root}}).encode()
    words = _field(event, "prompt").split(None, 1)
    if name == "UserPromptSubmit" and words[:1] == ["/brain"] and not event.get("agent_id"):
        return _run_command(layout, directory, "".join(words[1:]))
    # A sub-agent shares its parent's session id, but not what the parent was sent.
    chat = _field(event, "session_id") and _field(event, "session_id") + _field(event, "agent_id")
    starts_empty = name == "SessionStart" and _field(event, "source") != "resume"
    try:
        if chat and (starts_empty or name in ("PreCompact", "PostCompact")):
            restart_chat(layout, chat, now)
            expire_open_turns(layout, now)
    except OSError as error:
        record_failure(layout, error)
    if name == "Stop" and not event.get("agent_id"):
        look(layout, directory, now, lambda view: _complete_turn(view, event))
    if name == "PreCompact":
        look(layout, directory, now, lambda view: _start_work(view, "compaction", has_turns=False))
    if name not in ("SessionStart", "UserPromptSubmit"):
        return b""
    return look(layout, directory, now, lambda view: _inject(view, event, chat))


def _output(name: object, context: str) -> bytes:
    specific = {"hookEventName": name, "additionalContext": context}
    return json.dumps({"hookSpecificOutput": specific}, ensure_ascii=False).encode("utf-8", "replace") + b"\n"


def _inject(view: View, event: Event, chat: str) -> bytes:
    layout = view.layout
    if view.setting_errors:
        record_failure(
            layout, InputError(view.setting_errors[0], "The last readable settings, or the defaults, were used.")
        )
    if _field(event, "prompt") and _field(event, "session_id") and not event.get("agent_id"):
        try:
            open_turn(
                view, _field(event, "session_id") + _turn(event), _field(event, "prompt"), adding=bool(_turn(event))
            )
        except OSError as error:
            record_failure(layout, error)
    max_bytes = MAX_OUTPUT_BYTES - _ENVELOPE_BYTES
    while True:
        sent = load_sent(layout, chat) if chat else {}
        block = compose(view, _field(event, "prompt"), sent=sent, max_bytes=max_bytes)
        output = _output(event["hook_event_name"], block.text())
        if len(output) <= MAX_OUTPUT_BYTES:
            break
        max_bytes = max_bytes * 9 // 10  # JSON's escapes made it too long
    if not block.entries:
        return b""
    try:
        if chat:
            save_sent(layout, chat, sent)
        note_injection(view, block)
    except OSError as error:
        record_failure(layout, error)
    return output


def _turn(event: Event) -> str:
    return _field(event, "prompt_id") or _field(event, "turn_id")


def _complete_turn(view: View, event: Event) -> None:
    # A host that numbers no turns has one open at a time, and each is a new one.
    rename = "" if _turn(event) else os.urandom(8).hex()
    _start_work(view, "turn", has_turns=complete_turn(view, _field(event, "session_id") + _turn(event), rename=rename))


def _start_work(view: View, trigger: str, *, has_turns: bool) -> None:
    from mdbrain.store.state.schedule import is_upkeep_due

    if has_turns or is_upkeep_due(view):
        from mdbrain.hosts.worker import start_worker

        start_worker(view.layout, trigger)


def _run_command(layout: Layout, directory: str, line: str) -> bytes:
    """Carry out `/brain` here. Claude Code's own way to run a program would put the user's text through a shell."""
    from mdbrain.hosts.slash import run_slash
    from mdbrain.store.store import Store

    text = defuse(run_slash(Store(layout, directory), line)[0])
    while len(output := _output("UserPromptSubmit", f"<mdbrain-result>\n{text}\n</mdbrain-result>")) > MAX_OUTPUT_BYTES:
        text = text[: len(text) * 9 // 10] + SHORTENED
    return output
