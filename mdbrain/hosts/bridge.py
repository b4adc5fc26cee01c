"""`mdbrain bridge`: answers the plugin of DeepSeek Harness or OpenCode, one JSON object a line in each direction.

A request is {id, method, params}, and its reply {id, result} or {id, error}. Requests run side by
side, so that a prompt never queues behind a write. The bridge may also send {ask, ...}, a question for
the host's model, which comes back as an `answer` request. The plugin and this module ship together.

A chat's params name its `session`, the `cwd` that it is in now, and may name its `host`, its `start` directory,
its `parent` if it is a sub-agent's, its `identity`, and whether its host `shows_notices`.
"""

import json
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO

from mdbrain.chat.moment import Delivery
from mdbrain.errors import InputError
from mdbrain.guards.call import ToolCall, ToolKind
from mdbrain.hosts.dispatch import guard, locate, respond, whereabouts
from mdbrain.hosts.event import Event, Moment, text_field
from mdbrain.hosts.hook import MAX_EVENT_BYTES
from mdbrain.hosts.host_model import HostLine
from mdbrain.hosts.served import Served
from mdbrain.hosts.slash import run_slash
from mdbrain.hosts.tools.calls import call_tool, offered_tools
from mdbrain.jobs.learning import drain
from mdbrain.jobs.table import start_worker
from mdbrain.settings import model_route
from mdbrain.store.chats.prompts import TURNED_OFF
from mdbrain.store.layout import Layout
from mdbrain.store.state.faults import cause_of, record_fault
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.text.privacy.off_record import INNER_VARIABLE, SWITCHED_OFF, is_switched_off

Params = dict[str, Any]

_THREADS = 16
_SCRIPTED_PROFILES = ("headless", "sdk")
# Their answer is text for the model or the user, also when they fail.
_SPEAKING = ("tool", "command")
_MOMENTS = {
    "standing": Moment.START,
    "recalled": Moment.PROMPT,
    "using": Moment.BEFORE_TOOL,
    "used": Moment.AFTER_TOOL,
    "turn": Moment.TURN_END,
    "compaction": Moment.COMPACTING,
    "summary": Moment.COMPACTED,
    "check": Moment.CHECK,
    **dict.fromkeys(("notices", *_SPEAKING), Moment.IDLE),
}
_EDITING_TOOLS = {"edit": ToolKind.EDIT, "write": ToolKind.WRITE}


class _Bridge:
    def __init__(self, served: Served, replies: BinaryIO) -> None:
        self._served = served
        self._replies = replies
        self._deliveries: dict[tuple[str, bool], Delivery] = {}
        self._writing = threading.Lock()
        self.host = HostLine(self._send)
        # These belong to no chat.
        self._host_methods: dict[str, Callable[[Params], object]] = {"tools": self._tools, "answer": self.host.receive}

    def _send(self, message: dict[str, object]) -> None:
        with self._writing, suppress(OSError, ValueError):  # the host has gone
            self._replies.write(json.dumps(message).encode() + b"\n")
            self._replies.flush()

    def answer(self, line: bytes) -> None:
        layout = self._served.home
        reply: dict[str, object] = {"id": None}
        try:
            request = json.loads(line)
            reply["id"] = request["id"]
            method, params = request["method"], request.get("params") or {}
            if method not in _MOMENTS and method not in self._host_methods:
                raise InputError("The plugin is from another version of mdbrain.", "Run `mdbrain install` again.")
            if is_switched_off() or os.environ.get(INNER_VARIABLE):
                if is_switched_off() and method in _SPEAKING:
                    reply["result"] = {"text": SWITCHED_OFF, "failed": True}
            elif method in self._host_methods:
                reply["result"] = self._host_methods[method](params)
            else:
                event = _event(_MOMENTS[method], params)
                event.shows_notices = method == "notices"
                try:
                    layout, start = self._locate(event, params)
                    reply["result"] = self._answer_chat(layout, start, method, event, params)
                except InputError as refusal:
                    reply["warning"] = str(refusal)
                    if method in _SPEAKING:
                        reply["result"] = {"text": str(refusal), "failed": True}
                    raise
        except Exception as error:  # noqa: BLE001 (nothing may fail the user's turn)
            record_fault(layout, time.time(), "bridge", cause_of(error))
            reply["error"] = cause_of(error)
        self._send(reply)

    def _locate(self, event: Event, params: Params) -> tuple[Layout, str | None]:
        identity = self._served.identity if params.get("identity") is None else params["identity"]
        return locate(self._served.home, event, identity)

    def _answer_chat(self, layout: Layout, start: str | None, method: str, event: Event, params: Params) -> object:
        if method in _SPEAKING:
            text, failed = self._run(layout, start, method, event, params)
            return {"text": text, "failed": failed}
        store, warm = self._served.open(layout, start)
        verdict = guard(layout, start, event, store.clock(), warm)
        if event.is_for_guards_alone:
            return verdict.stop
        # Unlike what a prompt recalls, what is told at a tool call stays in the chat.
        stays = event.call is not None
        delivery = Delivery("bridge", stays=stays, names_chat=True, shows_notices=bool(params.get("shows_notices")))
        delivery = self._deliveries.setdefault((layout.root, stays), delivery)
        reply = respond(layout, start, event, store.clock(), delivery, warm, partial(self._learn_here, store))
        if reply.crossing:
            raise reply.crossing
        return {"data_dir": reply.data_dir} if reply.data_dir else reply.context or reply.notices

    def _run(self, layout: Layout, start: str | None, method: str, event: Event, params: Params) -> tuple[str, bool]:
        """Run one of mdbrain's tools or a `/brain`, either of which may ask the chat's own model."""
        directory, is_off = whereabouts(layout, start, event, time.time())
        store, _ = self._served.open(layout, directory)
        model = self.host.following(event.route)
        if method == "command":
            return run_slash(store, params["line"], model)
        if is_off:
            return TURNED_OFF, True
        return call_tool(store, params["name"], params.get("args"), model, event.chat, event.parent)

    def _tools(self, params: Params) -> object:
        """A host lists its tools once for all chats. Each call is still checked against its own store's settings."""
        store = None
        with suppress(InputError):
            store, _ = self._served.open(*self._locate(_event(Moment.IDLE, params), params))
        return [tool.definition() for tool in offered_tools(store)]

    def _learn_here(self, store: Store, view: View) -> bool:
        """Only this process can reach the host's model, so for that it is the worker."""
        if model_route(view.settings) != "host":
            return False
        # If the host ends this process first, the worker on standby finishes the queue by the rules.
        standby = partial(start_worker, store.layout, standby=True)
        work = partial(drain, store, host_for=lambda turn: self.host.following(turn.route), on_start=standby)
        threading.Thread(target=work).start()
        return True


def _event(moment: str, params: Params) -> Event:
    event = Event(moment, text_field(params, "host"), str(params.get("session", "")), text_field(params, "cwd"))
    # This process's own directory is that of the host, and means nothing.
    event.start = text_field(params, "start") or event.cwd or None
    event.is_subagent, event.parent = bool(params.get("subagent")), text_field(params, "parent")
    event.is_unattended = bool(params.get("unattended")) or params.get("profile") in _SCRIPTED_PROFILES
    event.route = params.get("route")
    match moment:
        case Moment.START if event.is_subagent:
            event.moment = Moment.SUBAGENT_START
        case Moment.PROMPT:
            event.prompt = params["prompt"]
        case Moment.BEFORE_TOOL | Moment.AFTER_TOOL:
            event.call = _tool_call(event.cwd or event.start or "", params)
        case Moment.TURN_END:
            event.turn, event.prompt, event.answer = f"/{params['turn']}", params["text"], text_field(params, "answer")
        case Moment.COMPACTED:
            event.summary = text_field(params, "text")
    return event


def _tool_call(cwd: str, params: Params) -> ToolCall:
    """A request gives a command's `output` and whether it `succeeded`, or for short its `failure`."""
    command, patch, failure = (text_field(params, name) for name in ("command", "patch", "failure"))
    file_kind = ToolKind.PATCH if patch else _EDITING_TOOLS.get(text_field(params, "tool"), ToolKind.READ)
    return ToolCall(
        ToolKind.SHELL if command else file_kind,
        os.path.join(cwd, text_field(params, "workdir")),
        command=command,
        files=[text_field(params, "file")],
        old_text=text_field(params, "old"),
        new_text=patch or text_field(params, "new"),
        call_id=text_field(params, "call"),
        succeeded=False if failure else params.get("succeeded"),
        output=failure or text_field(params, "output"),
    )


def serve(home: Layout, identity: str | None, requests: BinaryIO, replies: BinaryIO) -> None:
    """Answer until `requests` ends."""
    served = Served(home, None, identity)
    bridge = _Bridge(served, replies)
    with ThreadPoolExecutor(_THREADS) as pool:
        while line := requests.readline(MAX_EVENT_BYTES):
            if line.strip():
                pool.submit(bridge.answer, line)
    bridge.host.close()
    served.close()
