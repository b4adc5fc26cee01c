"""`mdbrain bridge`: answers the DeepSeek Harness plugin, one JSON object a line in each direction.

A request is {id, method, params}, and its reply {id, result} or {id, error}. Requests run side by
side, so that a prompt never queues behind a write. The bridge may also send {ask, ...}, a question for
the host's model, which comes back as an `answer` request. The plugin and this module ship together.
"""

import json
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

from mdbrain.errors import InputError
from mdbrain.hosts.chat import Chat, Delivery
from mdbrain.hosts.hook import MAX_EVENT_BYTES
from mdbrain.hosts.host_model import HostLine
from mdbrain.hosts.slash import run_slash
from mdbrain.hosts.tool_events import ToolUse, command_use, text_field
from mdbrain.hosts.toolbox import call_tool, offered_tools
from mdbrain.hosts.worker import drain, start_worker
from mdbrain.memory.off_record import SWITCHED_OFF, is_switched_off
from mdbrain.semantic.resident import with_background_encoder
from mdbrain.settings import model_route
from mdbrain.store.state.faults import cause_of, record_fault
from mdbrain.store.state.turns import INNER_VARIABLE
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.store.warm import Warm

Params = dict[str, Any]

_THREADS = 16
_SCRIPTED_PROFILES = ("headless", "sdk")


class _Bridge:
    def __init__(self, store: Store, replies: BinaryIO) -> None:
        self._store = store
        self._replies = replies
        self.warm = Warm(store.encoder)
        self._deliveries = {stays: Delivery("bridge", stays=stays) for stays in (False, True)}
        self._writing = threading.Lock()
        self.host = HostLine(self._send)
        self._methods: dict[str, Callable[[Store, Params], object]] = {
            "tools": lambda store, params: [tool.definition() for tool in offered_tools(store)],
            "standing": self._standing,
            "recalled": lambda store, params: self._chat(store, params).prompt(params["prompt"]),
            "used": self._used,
            "check": self._check,
            "tool": self._tool,
            "command": self._command,
            "compaction": lambda store, params: self._chat(store, params).compacting(),
            "summary": lambda store, params: self._chat(store, params).compaction_ended(text_field(params, "text")),
            "turn": self._turn,
            "answer": lambda store, params: self.host.receive(params),
        }

    def _send(self, message: dict[str, object]) -> None:
        with self._writing, suppress(OSError, ValueError):  # the host has gone
            self._replies.write(json.dumps(message).encode() + b"\n")
            self._replies.flush()

    def answer(self, line: bytes) -> None:
        store = self._store
        reply: dict[str, object] = {"id": None}
        try:
            request = json.loads(line)
            reply["id"] = request["id"]
            params = request.get("params") or {}
            if request["method"] not in self._methods:
                raise InputError("The plugin is from another version of mdbrain.", "Run `mdbrain install dsh` again.")
            if is_switched_off() and request["method"] in ("tool", "command"):
                reply["result"] = {"text": SWITCHED_OFF, "failed": True}
            elif not (os.environ.get(INNER_VARIABLE) or is_switched_off()):
                # The directory is the chat's. This process's own is that of the host, and means nothing.
                reply["result"] = self._methods[request["method"]](replace(store, directory=params.get("cwd")), params)
        except Exception as error:  # noqa: BLE001 (nothing may fail the user's turn)
            record_fault(store.layout, store.clock(), "bridge", cause_of(error))
            reply["error"] = cause_of(error)
        self._send(reply)

    def _chat(self, store: Store, params: Params, *, stays: bool = False) -> Chat:
        delivery, session = self._deliveries[stays], str(params.get("session", ""))
        is_subagent = bool(params.get("subagent"))
        chat = Chat(
            store.layout, store.directory, store.clock(), delivery, session, is_subagent=is_subagent, warm=self.warm
        )
        chat.set_unattended(params.get("profile") in _SCRIPTED_PROFILES)
        return chat

    def _standing(self, store: Store, params: Params) -> str:
        if not params.get("subagent"):
            return self._chat(store, params).start()
        # The system prompt is built anew at each step, so no record is kept of what it held.
        return self._chat(store, params | {"session": ""}).subagent_started()

    def _used(self, store: Store, params: Params) -> str:
        """Answer a tool call of the agent's. Unlike what a prompt recalls, this stays in the chat."""
        directory = os.path.join(store.directory or "", text_field(params, "workdir"))
        if command := text_field(params, "command"):
            use = command_use(directory, command, text_field(params, "failure"))
        else:
            use = ToolUse(directory, [text_field(params, "file")])
        if use.is_empty:
            return ""
        is_edit = params.get("tool") in ("edit", "write") and not params.get("subagent")
        edited_for = text_field(params, "session") if is_edit else ""
        return self._chat(store, params, stays=True).tool_used(
            use.files, use.failure, use.command, edited_for=edited_for
        )

    def _check(self, store: Store, params: Params) -> object:
        self._chat(store, params).check()
        return {"data_dir": store.layout.root}

    def _tool(self, store: Store, params: Params) -> object:
        host = self.host.following(params.get("route"))
        text, failed = call_tool(store, params["name"], params.get("args"), host, str(params.get("session", "")))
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


def serve(store: Store, requests: BinaryIO, replies: BinaryIO) -> None:
    """Answer until `requests` ends."""
    bridge = _Bridge(with_background_encoder(store), replies)
    with ThreadPoolExecutor(_THREADS) as pool:
        while line := requests.readline(MAX_EVENT_BYTES):
            if line.strip():
                pool.submit(bridge.answer, line)
    bridge.host.close()
    bridge.warm.close()
