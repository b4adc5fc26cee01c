"""Which tools a chat is offered, and how a call to one is checked and answered."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from pydantic import ValidationError

from mdbrain.errors import BrainError, InputError
from mdbrain.hosts.tools import changing, reading, transfer
from mdbrain.hosts.tools.caller import find_caller
from mdbrain.hosts.tools.paging import encode
from mdbrain.hosts.tools.tool import PagedConflictError, Tool
from mdbrain.model import HostModel
from mdbrain.operations.notices import as_told
from mdbrain.store.cache.database import despite_damage
from mdbrain.store.state.faults import cause_of, record_fault
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.text.privacy.off_record import is_switched_off, refuse_if_switched_off, without_private

_Answer = TypeVar("_Answer")

_EVERYDAY: tuple[type[Tool], ...] = (
    reading.Search,
    reading.List,
    reading.Read,
    changing.Remember,
    changing.Forget,
    reading.ShowPersonality,
    changing.Consolidate,
)
TOOLS: tuple[type[Tool], ...] = (*_EVERYDAY, transfer.Export, transfer.Import)
_MAX_ERROR_CHARS = 500
_MAX_IGNORED = 5
_MAX_NAME_CHARS = 40


def _glance(store: Store, question: Callable[[View], _Answer]) -> _Answer:
    """Ask something of the settings and the workspace. This scans no memories."""

    def attempt() -> _Answer:
        with View(store.layout, store.directory, store.clock()) as view:
            return question(view)

    with store.failures():
        return despite_damage(store.layout, attempt)


def _allowed_tools(view: View) -> tuple[type[Tool], ...]:
    return TOOLS if view.settings.flag("tools.allow_transfer") and not view.setting_errors else _EVERYDAY


def offered_tools(store: Store | None) -> tuple[type[Tool], ...]:
    """Return the tools that the settings allow. With no store to read, the everyday ones say why."""
    if is_switched_off():
        return ()
    with suppress(BrainError):
        return _glance(store, _allowed_tools) if store and store.layout.check() else _EVERYDAY
    return _EVERYDAY


def call_tool(
    store: Store, name: str, arguments: object, host: HostModel | None = None, chat: str = "", parent: str = ""
) -> tuple[str, bool]:
    """Return a tool's answer as text, and whether it is an error. This never raises.

    Where the host tells, `chat` is the one that calls, and for a sub-agent `parent` is the person's.
    """
    tool = None
    try:
        refuse_if_switched_off()
        with store.failures():
            store.ensure()
        allowed, caller = _glance(store, lambda view: (_allowed_tools(view), find_caller(view, chat, parent)))
        store = replace(store, directory=caller.directory, actor="tool")
        tool = _checked(allowed, name, arguments)
        tool._host, tool._caller = host, caller
        page = tool.run(store)
        return encode(page | _ignored(tool, arguments)), False
    except PagedConflictError as error:
        return error.message, True
    except BrainError as error:
        # A call that was refused before it ran names no memory, and must not open the store.
        return (as_told(store, str(error)) if tool else str(error))[:_MAX_ERROR_CHARS], True
    except Exception as error:  # noqa: BLE001 (one bad call must not end the server)
        record_fault(store.layout, store.clock(), "tool call", cause_of(error))
        return f"mdbrain failed: {cause_of(error)}.", True


def _ignored(tool: Tool, arguments: object) -> dict[str, object]:
    """Some clients add arguments of their own. Naming them also tells a model that misspelt one."""
    given = arguments if isinstance(arguments, dict) else {}
    unknown = [str(name)[:_MAX_NAME_CHARS] for name in given if name not in type(tool).model_fields]
    return {"ignored_arguments": unknown[:_MAX_IGNORED]} if unknown else {}


def _public(value: object) -> object:
    if isinstance(value, list):
        return list(map(_public, value))
    if not isinstance(value, str):
        return value
    public = without_private(value)
    if public != value and not public.strip():
        raise InputError("Nothing was saved, because the text is marked as private.")
    return public


def _checked(offered: tuple[type[Tool], ...], name: str, arguments: object) -> Tool:
    tool = next((tool for tool in offered if tool.name == name), None)
    if tool is None:
        raise InputError(f"There is no tool named {name!r:.60}.")
    if isinstance(arguments, dict):
        # Models send null for an argument that they mean to leave out.
        arguments = {key: value for key, value in arguments.items() if value is not None}
        if not tool.read_only:
            arguments = {key: _public(value) for key, value in arguments.items()}
    try:
        return tool.model_validate(arguments or {})
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc'])) or 'arguments'}: {fault['msg']}" for fault in error.errors())
        raise InputError(f"Bad arguments for {name}. {'; '.join(faults)}.") from None
