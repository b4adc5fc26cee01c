"""`doctor`'s check of each installed host, which runs the very commands that are configured there."""

import asyncio
import json
import logging
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import TextIO, cast

from mdbrain.errors import BrainError, StoreError
from mdbrain.install.hooks import EVENT_TOOL
from mdbrain.install.host import Configured, Host, version_of
from mdbrain.install.installing import UNREADABLE_SETTINGS, install_command, key_variables, known_hosts, unguarded
from mdbrain.operations.health import note, ok, problem
from mdbrain.results.health import Finding
from mdbrain.settings import model_route, route_fault
from mdbrain.store.cache.filter import Filter
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.text.privacy.off_record import SWITCHED_OFF, is_switched_off

_TIMEOUT_S = 30
_MCP_LOGGERS = ("mcp", "client")
_QUIET = logging.NullHandler()


class _ProbeError(Exception):
    """A configured command ran, but not as it should."""


def check_hosts(store: Store) -> list[Finding]:
    if is_switched_off():
        return [problem(f"{SWITCHED_OFF} The hosts were not checked.")]
    with ThreadPoolExecutor() as pool:  # each check waits for programs to start
        checks = pool.map(lambda host: list(_check(store, host)), known_hosts(store.layout))
    return [finding for check in checks for finding in check] or [note("No host is set up. Run `mdbrain setup`.")]


def check_model_host(store: Store) -> list[Finding]:
    from mdbrain.model import ModelError, hosts

    settings = store.inspect(lambda view: view.settings)
    if model_route(settings) != "agent" or route_fault(settings):
        return []
    host = settings.text("model.host")
    try:
        hosts.check(host)
    except ModelError as error:
        return [problem(error.message)]
    return [ok(f"model.host: {host} is ready. To try its login too, run `mdbrain learn --dry-run TEXT`.")]


def _check(store: Store, host: Host) -> Iterator[Finding]:
    try:
        found = host.configured()
    except UNREADABLE_SETTINGS as error:
        cause = error.message if isinstance(error, BrainError) else f"its settings in {host.home} cannot be read."
        yield problem(f"{host.name}: {cause}")
        return
    for message in found.problems:
        yield problem(f"{host.name}: {message}")
    for message in found.notes:
        yield note(f"{host.name}: {message}")
    again = f"Run {install_command(host)} again."
    if found.is_unguarded:
        yield (problem if store.read(_has_guards) else note)(unguarded(host))
    for fault in found.faults_of_age:
        yield note(f"{host.name}: {fault}. {again}")
    if found.passed_variables is not None:
        for name in sorted(set(key_variables(store.layout)).difference(found.passed_variables)):
            yield problem(f"{host.name}: its MCP server is not given {name}, which model.api_key_env names. {again}")
    missing = [event for event in host.wanted_hooks if event not in found.hooks] if found.hooks or found.servers else []
    if essential := [event for event in missing if host.wanted_hooks[event].is_essential]:
        yield problem(f"{host.name}: there is no {' or '.join(essential)} hook. {again}")
    elif missing := [event for event in missing if event != "PreToolUse"]:  # the lack of that was named above
        lacking = "some recall for files, failed commands or sub-agents, or a compaction's summary"
        yield note(f"{host.name}: there is no {' or '.join(missing)} hook, so chats lack {lacking}. {again}")
    if found.hooks and not found.servers:
        yield problem(f"{host.name}: there is no MCP server. {again}")
    yield from _check_kind(host, found, again)
    for what, probe in _probes(store, found):
        try:
            probe()
        except (_ProbeError, OSError, subprocess.TimeoutExpired) as error:
            yield problem(f"{host.name}: its {what} does not work: {error}. {again}")
        except StoreError as refusal:
            # Where the person has turned memory off, that is the right answer.
            level = ok if store.inspect(lambda view: view.is_disabled) else problem
            yield level(f"{host.name}: its {what} runs, but refuses calls: {refusal}")
        else:
            yield ok(f"{host.name}: its {what} answers.")


def _has_guards(view: View) -> bool:
    return bool(view.catalog.with_guards(Filter.valid(view.roots)))


def _check_kind(host: Host, found: Configured, again: str) -> Iterator[Finding]:
    """Compare the kind of hook that is installed with what the host's version, if it tells, can run today."""
    if not (found.hooks and host.calls_server_since):
        return
    version, oldest = version_of(host.program), host.calls_server_since
    if version is None:
        return
    which = f"{host.name}: version {'.'.join(map(str, version))}"
    calls_server = None in found.hooks.values()
    if calls_server and version < oldest:
        yield problem(f"{which} is too old for the installed hooks, which call the MCP server. {again}")
    elif not calls_server and version >= oldest:
        yield note(f"{which} can use faster hooks, which start no process. {again}")


def _probes(store: Store, found: Configured) -> Iterator[tuple[str, Callable[[], None]]]:
    where = {"cwd": store.directory}
    check: dict[str, object] = {"hook_event_name": "MdbrainCheck", **where}
    for command in sorted(set(filter(None, found.hooks.values()))):
        yield "hook", partial(_ask, store, command, check)
    for words in sorted(set(map(tuple, found.bridges))):
        yield "plugin's bridge", partial(_ask, store, list(words), {"id": 1, "method": "check", "params": where})
    for server in found.servers:
        yield "MCP server", partial(_list_memories, store, server)
        if None in found.hooks.values():
            yield "hook through the MCP server", partial(_send_event, store, server, check)


def _ask(store: Store, command: str | list[str], request: dict[str, object]) -> None:
    """Have a hook or bridge compose a block, and say which store it read."""
    done = subprocess.run(
        command,
        shell=isinstance(command, str),  # as the host runs a hook
        input=json.dumps(request).encode() + b"\n",
        capture_output=True,
        timeout=_TIMEOUT_S,
        check=False,
    )
    _require_answer(store, done.stdout, done.stderr.decode("utf-8", "replace").strip().rpartition("\n")[2])


def _send_event(store: Store, server: list[str], event: dict[str, object]) -> None:
    text, failed = _call_server(server, EVENT_TOOL, event)
    _require_answer(store, text, text if failed else "")


def _require_answer(store: Store, answer: str | bytes, complaint: str) -> None:
    try:
        data_dir = json.loads(answer)["result"]["data_dir"]
    except (ValueError, KeyError, TypeError):
        raise _ProbeError(complaint or "it gave no answer") from None
    _require_same_store(store, data_dir)


def _require_same_store(store: Store, data_dir: str) -> None:
    if os.path.realpath(data_dir) != os.path.realpath(store.layout.root):
        raise _ProbeError(f"it reads another store, {data_dir}")


def _list_memories(store: Store, server: list[str]) -> None:
    text, failed = _call_server(server, "brain_list", {"scope": "global", "limit": 1})
    for option, value in pairwise(server):
        if option == "--data-dir":
            _require_same_store(store, value)
    if failed:
        raise StoreError(text)


def _call_server(command: list[str], tool: str, arguments: dict[str, object]) -> tuple[str, bool]:
    """Start the server and call one tool. Return its text, and whether it failed."""
    from mcp import Client, StdioServerParameters, stdio_client

    # With no handler, Python prints the client's warnings, such as that the event tool is not listed.
    for name in _MCP_LOGGERS:
        logging.getLogger(name).addHandler(_QUIET)

    async def call() -> tuple[str, bool]:
        with tempfile.TemporaryFile("w+") as errors:
            server = StdioServerParameters(command=command[0], args=command[1:])
            transport = stdio_client(server, cast(TextIO, errors))
            async with Client(transport, read_timeout_seconds=_TIMEOUT_S) as client:
                result = await client.call_tool(tool, arguments)
        return "".join(getattr(part, "text", "") for part in result.content), result.is_error

    try:
        # In a thread of its own, in case the caller is already inside an event loop.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, call()).result()
    except OSError:
        raise
    except Exception as error:
        raise _ProbeError("it did not start or answer") from error
