"""`mdbrain bridge`: answers the plugin of DeepSeek Harness or OpenCode, one JSON object a line in each direction.

A request is {id, method, params}, and its reply {id, result} or {id, error}. Requests run side by
side, so that a prompt never queues behind a write. The bridge may also send {ask, ...}, a question for
the host's model, which comes back as an `answer` request. The plugin and this module ship together.

A chat's params name its `session`, the `cwd` that it is in now, and may name its `start` directory, its `parent` if
it is a sub-agent's, its `identity`, and whether its host `shows_notices`.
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

from mdbrain.chat.life import Chat, Delivery
from mdbrain.chat.place import follow, locate_chat
from mdbrain.errors import InputError
from mdbrain.hosts.hook import MAX_EVENT_BYTES
from mdbrain.hosts.host_model import HostLine
from mdbrain.hosts.served import Served
from mdbrain.hosts.slash import run_slash
from mdbrain.hosts.tool_events import ToolUse, command_use, files_in_patch, text_field
from mdbrain.hosts.tools.calls import call_tool, offered_tools
from mdbrain.jobs.worker import drain, start_worker
from mdbrain.settings import model_route
from mdbrain.store.chats.prompts import TURNED_OFF
from mdbrain.store.chats.turns import INNER_VARIABLE
from mdbrain.store.layout import Layout
from mdbrain.store.state.faults import cause_of, record_fault
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.text.privacy.off_record import SWITCHED_OFF, is_switched_off

Params = dict[str, Any]

_THREADS = 16
_SCRIPTED_PROFILES = ("headless", "sdk")
# Their answer is text for the model or the user, also when they fail.
_SPEAKING = ("tool", "command")


class _Bridge:
    def __init__(self, served: Served, replies: BinaryIO) -> None:
        self._served = served
        self._replies = replies
        self._deliveries: dict[tuple[str, bool], Delivery] = {}
        self._writing = threading.Lock()
        self.host = HostLine(self._send)
        self._methods: dict[str, Callable[[Store, Params], object]] = {
            "standing": self._standing,
            "recalled": self._recalled,
            "used": self._used,
            "check": self._check,
            "tool": self._tool,
            "command": self._command,
            "compaction": lambda store, params: self._chat(store, params).compacting(),
            "summary": lambda store, params: self._chat(store, params).compaction_ended(text_field(params, "text")),
            "turn": self._turn,
            "notices": lambda store, params: self._chat(store, params).notices(),
        }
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
            if method not in self._methods and method not in self._host_methods:
                raise InputError("The plugin is from another version of mdbrain.", "Run `mdbrain install` again.")
            if is_switched_off() or os.environ.get(INNER_VARIABLE):
                if is_switched_off() and method in _SPEAKING:
                    reply["result"] = {"text": SWITCHED_OFF, "failed": True}
            elif method in self._host_methods:
                reply["result"] = self._host_methods[method](params)
            else:
                try:
                    layout, start = self._locate(params)
                    directory, is_off = _follow(layout, start, params)
                except InputError as refusal:
                    reply["warning"] = str(refusal)
                    if method in _SPEAKING:
                        reply["result"] = {"text": str(refusal), "failed": True}
                    raise
                reply["result"] = self._answer_chat(layout, directory, is_off, method, params)
        except Exception as error:  # noqa: BLE001 (nothing may fail the user's turn)
            record_fault(layout, time.time(), "bridge", cause_of(error))
            reply["error"] = cause_of(error)
        self._send(reply)

    def _locate(self, params: Params) -> tuple[Layout, str | None]:
        """The directory is the chat's. This process's own is that of the host, and means nothing."""
        first = text_field(params, "start") or text_field(params, "cwd") or None
        identity = self._served.identity if params.get("identity") is None else params["identity"]
        chat, parent = str(params.get("session", "")), text_field(params, "parent")
        return locate_chat(self._served.home, chat, first, identity, parent=parent)

    def _answer_chat(self, layout: Layout, directory: str | None, is_off: bool, method: str, params: Params) -> object:
        store, _ = self._served.open(layout, directory)
        if not is_off or method == "command":
            return self._methods[method](store, params)
        if method == "compaction":
            self._chat(store, params).compacted()
        return {"text": TURNED_OFF, "failed": True} if method == "tool" else ""

    def _tools(self, params: Params) -> object:
        """A host lists its tools once for all chats. Each call is still checked against its own store's settings."""
        store = None
        with suppress(InputError):
            store, _ = self._served.open(*self._locate(params))
        return [tool.definition() for tool in offered_tools(store)]

    def _chat(self, store: Store, params: Params, *, stays: bool = False) -> Chat:
        _, warm = self._served.open(store.layout, store.directory)
        delivery = Delivery("bridge", stays=stays, names_chat=True, shows_notices=bool(params.get("shows_notices")))
        delivery = self._deliveries.setdefault((store.layout.root, stays), delivery)
        session = str(params.get("session", ""))
        is_subagent = bool(params.get("subagent"))
        chat = Chat(store.layout, store.directory, store.clock(), delivery, session, is_subagent=is_subagent, warm=warm)
        chat.set_unattended(bool(params.get("unattended")) or params.get("profile") in _SCRIPTED_PROFILES)
        return chat

    def _standing(self, store: Store, params: Params) -> str:
        if not params.get("subagent"):
            return self._chat(store, params).start()
        # The system prompt is built anew at each step, so no record is kept of what it held.
        return self._chat(store, params | {"session": ""}).subagent_started()

    def _recalled(self, store: Store, params: Params) -> str:
        return self._chat(store, params).prompt(params["prompt"], at=text_field(params, "cwd"))

    def _used(self, store: Store, params: Params) -> str:
        """Answer a tool call of the agent's. Unlike what a prompt recalls, this stays in the chat."""
        directory = os.path.join(text_field(params, "cwd") or store.directory or "", text_field(params, "workdir"))
        if command := text_field(params, "command"):
            use = command_use(directory, command, text_field(params, "failure"))
        else:
            use = ToolUse(directory, [text_field(params, "file"), *files_in_patch(text_field(params, "patch"))])
        if use.is_empty:
            return ""
        is_edit = params.get("tool") in ("edit", "write", "apply_patch") and not params.get("subagent")
        edited_for = text_field(params, "session") if is_edit else ""
        return self._chat(store, params, stays=True).tool_used(
            use.files, use.failure, use.command, edited_for=edited_for
        )

    def _check(self, store: Store, params: Params) -> object:
        self._chat(store, params).check()
        return {"data_dir": store.layout.home}

    def _tool(self, store: Store, params: Params) -> object:
        host = self.host.following(params.get("route"))
        chat, parent = str(params.get("session", "")), text_field(params, "parent")
        text, failed = call_tool(store, params["name"], params.get("args"), host, chat, parent)
        return {"text": text, "failed": failed}

    def _command(self, store: Store, params: Params) -> object:
        text, failed = run_slash(store, params["line"], self.host.following(params.get("route")))
        return {"text": text, "failed": failed}

    def _turn(self, store: Store, params: Params) -> None:
        def learn_here(view: View) -> bool:
            """Only this process can reach the host's model, so for that it is the worker."""
            if model_route(view.settings) != "host":
                return False
            # If the host ends this process first, the worker on standby finishes the queue by the rules.
            standby = partial(start_worker, store.layout, standby=True)
            work = partial(drain, store, host_for=lambda turn: self.host.following(turn.route), on_start=standby)
            threading.Thread(target=work).start()
            return True

        self._chat(store, params).turn_ended(
            f"/{params['turn']}", params["text"], params.get("route"), learn_here, text_field(params, "answer")
        )


def _follow(layout: Layout, start: str | None, params: Params) -> tuple[str | None, bool]:
    cwd, chat = text_field(params, "cwd"), text_field(params, "parent") or str(params.get("session", ""))
    files = [os.path.join(cwd, file)] if (file := text_field(params, "file")) else []
    return follow(layout, start, cwd, time.time(), chat, files)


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
