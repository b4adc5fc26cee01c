"""`mdbrain-hook`: a host's event on stdin, the context for it on stdout.

It runs at every prompt, so it takes no lock, loads no model and, while no file has changed, imports no
third-party package but the stemmer. An event loads only the code that it needs. It always exits 0, because
hosts take status 2 as "block this prompt".
"""

from __future__ import annotations

import _thread
import gc
import json
import os
import sys
import time

from mdbrain.errors import InputError
from mdbrain.hosts.adapter import Adapter, adapter_for
from mdbrain.store.layout import Layout
from mdbrain.text.privacy.off_record import INNER_VARIABLE, is_switched_off

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from mdbrain.hosts.event import Event
    from mdbrain.store.warm import Warm

MAX_EVENT_BYTES = 8 * 1024 * 1024
_INPUT_WAIT_S = 2.0
_READ_BYTES = 1024 * 1024
_OPTIONS = ("--data-dir", "--identity", "--host", "--part")
_USAGE = """Usage: mdbrain-hook [--data-dir DIR] [--identity NAME] [--host HOST] [--part PART]

Read a hook event from stdin and print the memories for it. Without --host, it is one of Claude Code or Codex.
It prints at most 10,000 bytes, unless PART is `all`, or one of `1/5` to `5/5` for five hooks that share the rules.

Example: echo '{"hook_event_name": "UserPromptSubmit", "prompt": "how do we lint?"}' | mdbrain-hook
"""


def main() -> None:
    # The process ends in a moment and buffers no output, so looking for garbage or taking Python down wastes time.
    gc.disable()
    serve()
    os._exit(0)


def serve() -> None:
    if os.environ.get(INNER_VARIABLE) or is_switched_off():
        return
    layout = Layout(None)
    try:
        arguments = [part for argument in sys.argv[1:] for part in _split_option(argument)]
        options = {}
        while arguments[1:] and arguments[0] in _OPTIONS:
            options[arguments[0]] = arguments[1]
            del arguments[:2]
        layout = Layout(options.get("--data-dir"))
        if arguments in (["--help"], ["-h"]):
            _print(_USAGE.encode())
            return
        if arguments:
            # Some other store may have been meant, so nothing is served from this one.
            raise InputError(
                f"Unknown argument {arguments[0]!r:.40}.", "The options are --data-dir, --identity, --host and --part."
            )
        adapter = adapter_for(options.get("--host", ""), _read_message(layout))
        adapter.part = options.get("--part", adapter.part)
        event = adapter.read()
        if event is None:
            return
        from mdbrain.hosts.dispatch import locate

        try:
            layout, start = locate(layout, event, options.get("--identity"))
        except InputError as error:
            _print(adapter.printed_error(error))
            raise
        _print(_output(layout, start, adapter, event, time.time()))
    except BaseException as error:  # noqa: BLE001 (nothing may fail the user's prompt)
        _record_failure(layout, error)


def answer(
    layout: Layout,
    message: Mapping[str, object],
    now: float,
    *,
    host: str = "",
    is_from_host: bool = True,
    is_genuine: bool = True,
    warm: Warm | None = None,
    start: str | None = None,
) -> bytes:
    """Return what the hook would print for a message, in a process that knows the store and where the chat started."""
    adapter = adapter_for(host, message, is_from_host=is_from_host)
    event = adapter.read()
    if event is None:
        return b""
    event.is_genuine = is_genuine
    return _output(layout, start or adapter.directory(), adapter, event, now, warm)


def _output(
    layout: Layout, start: str | None, adapter: Adapter, event: Event, now: float, warm: Warm | None = None
) -> bytes:
    from mdbrain.hosts.dispatch import guard, respond

    verdict = guard(layout, start, event, now, warm)
    if event.is_for_guards_alone:
        return adapter.printed([verdict])
    from mdbrain.chat.moment import Delivery

    delivery = Delivery("hook", stays=True, names_chat=not adapter.is_from_host, part=adapter.part)
    return adapter.printed(
        [respond(layout, start, each, now, delivery, warm) for each in adapter.expand(layout, event)]
    )


def _record_failure(layout: Layout, error: BaseException) -> None:
    from mdbrain.store.state.faults import cause_of, record_fault

    record_fault(layout, time.time(), "hook", cause_of(error))


def _split_option(argument: str) -> list[str]:
    return argument.split("=", 1) if argument.partition("=")[0] in _OPTIONS else [argument]


def _print(output: bytes) -> None:
    while output:
        output = output[os.write(1, output) :]


def _read_message(layout: Layout) -> dict[str, object]:
    """Read one JSON object. Some hosts keep stdin open, so its end is not waited for."""
    arrived = _thread.allocate_lock()
    arrived.acquire()
    _thread.start_new_thread(_exit_if_late, (layout, arrived))
    data = bytearray()
    try:
        while chunk := os.read(0, _READ_BYTES):
            data += chunk
            if len(data) > MAX_EVENT_BYTES:
                raise InputError(f"The event was over the limit of {MAX_EVENT_BYTES // 1024**2} MiB.")
            if data[-64:].rstrip().endswith(b"}") and (message := _parse(data)) is not None:
                return message
    finally:
        arrived.release()
    raise InputError("The input was not a JSON object." if data.strip() else "There was no event on stdin.")


def _exit_if_late(layout: Layout, arrived: _thread.LockType) -> None:
    if not arrived.acquire(timeout=_INPUT_WAIT_S):
        _record_failure(layout, InputError(f"No whole event arrived on stdin within {_INPUT_WAIT_S:.0f} seconds."))
        os._exit(0)


def _parse(data: bytearray) -> dict[str, object] | None:
    try:
        message = json.loads(data.decode("utf-8-sig", "replace"))
    except ValueError:
        return None
    return message if isinstance(message, dict) else None
