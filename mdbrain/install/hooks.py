"""Hooks, which every host that has them configures in the same shape.

A hook either starts `mdbrain-hook`, or calls the chat's running MCP server, which starts no process.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from mdbrain.install.edits import NAME
from mdbrain.install.programs import Target, program, shell_command, with_failure_shown
from mdbrain.recall.parts import ALL, NO_LIMIT, PARTS

EVENT_TOOL = "brain_event"
_PROGRAM = "mdbrain-hook"
# Left to itself, a host waits up to ten minutes for a hook that hangs.
_TIMEOUT_S = 10
# A prompt may have to wait for the server to start, and may be a `/brain` command.
PROMPT_TIMEOUT_S = 30
_OWN_KEYS = ("type", "command", "server", "tool", "input", "additionalContextLimit")
_PART_OPTION = " --part "

Handler = dict[str, Any]


@dataclass(frozen=True)
class Hook:
    """How to hear of one event: the `fields` to send to the server, or none if it must be a command.

    A field with a dot is part of an object. `matcher` names the tools whose events are wanted. Without
    a hook that `is_essential` a chat loses its memory; the others only add moments. The event has a handler for each
    of the `parts`, which tells the hook how much its host takes: see `Delivery`.
    """

    fields: tuple[str, ...] = ()
    matcher: str = ""
    is_essential: bool = True
    timeout_s: int = _TIMEOUT_S
    parts: tuple[str, ...] = ("",)


def hook_command(target: Target, *options: str) -> str:
    return shell_command([program(_PROGRAM), *target.options, *options])


def _handler(event: str, hook: Hook, command: str, calls_server: bool, part: str) -> Handler:
    # Codex alone has a limit that can be lifted.
    lifted = {"additionalContextLimit": 0} if part == ALL else {}
    if not (calls_server and hook.fields):
        return {"type": "command", "command": command + (part and _PART_OPTION + part), **lifted}
    template: dict[str, Any] = {"hook_event_name": event} | ({"part": part} if part else {})
    for field in hook.fields:
        parent, _, name = field.rpartition(".")
        (template.setdefault(parent, {}) if parent else template)[name] = f"${{{field}}}"
    return {"type": "mcp_tool", "server": NAME, "tool": EVENT_TOOL, "input": template}


def _calls_server(handler: Handler) -> bool:
    return (handler.get("type"), handler.get("server"), handler.get("tool")) == ("mcp_tool", NAME, EVENT_TOOL)


def _is_ours(handler: Handler) -> bool:
    """Return whether this is mdbrain's hook itself, and not some script that mentions it."""
    command = with_failure_shown(str(handler.get("command")))
    first_word = re.match(r"""\s*((?:'[^']*'|"[^"]*"|[^\s'"])*)""", command)
    is_program = first_word and re.search(rf"""(?:^|[/\\'"]){_PROGRAM}(?:\.exe)?['"]?$""", first_word[1])
    return bool(is_program) or _calls_server(handler)


def _ours(document: dict[str, Any]) -> Iterator[tuple[str, Handler]]:
    for event, groups in document.get("hooks", {}).items():
        # Earlier versions of Gemini CLI kept their switches beside the events, whose names begin with a capital.
        for group in groups if event[:1].isupper() else ():
            for handler in filter(_is_ours, group.get("hooks", [])):
                yield event, handler


def configured_hooks(document: dict[str, Any]) -> dict[str, str | None]:
    """Return mdbrain's command for each event that has a hook, or None where the hook calls the server."""
    return {
        event: None if _calls_server(handler) else with_failure_shown(handler["command"]).partition(_PART_OPTION)[0]
        for event, handler in _ours(document)
    }


def hears_of(document: dict[str, Any], event: str, tool: str) -> bool:
    """Return whether mdbrain's hook for an event is run for a tool."""
    groups = document.get("hooks", {}).get(event, [])
    matchers = [str(group.get("matcher", "")) for group in groups if any(map(_is_ours, group.get("hooks", [])))]
    return any(tool in matcher or matcher in ("", "*", ".*") for matcher in matchers)


def parts_at_start(document: dict[str, Any]) -> int:
    """Return how many hooks the rules are shared among, in a host that limits each unless its hook says otherwise."""
    starts = (str(handler.get("command")) for event, handler in _ours(document) if event == "SessionStart")
    parts = {command.partition(_PART_OPTION)[2] for command in starts}
    return NO_LIMIT if ALL in parts else PARTS if any(parts) else 1


def faults_of_age(document: dict[str, Any], *, needs_parts: bool = False) -> list[str]:
    if any("timeout" not in handler for _, handler in _ours(document)):
        return ["its hooks are from an earlier release, and one that fails can hold up the chat"]
    starts = [str(handler.get("command")) for event, handler in _ours(document) if event == "SessionStart"]
    is_narrow = needs_parts and any(_PART_OPTION not in command for command in starts)
    return ["its hooks are from an earlier release, and carry only some 40 rules at once"] if is_narrow else []


def add_hooks(
    document: dict[str, Any],
    wanted: Mapping[str, Hook],
    command: str,
    *,
    calls_server: bool = False,
    fields: Mapping[str, str] | None = None,
    units_a_second: int = 1,
) -> None:
    """Add the hooks, or bring them up to date where they stand: Codex approves each hook by its position.

    Each handler gets the `fields` and a time limit, unless the user has set them.
    """
    for event, hook in wanted.items():
        ours = [handler for name, handler in _ours(document) if name == event]
        if not ours:
            ours = [{}]
            document.setdefault("hooks", {}).setdefault(event, []).append({"hooks": [*ours]})
        further: list[Handler] = [{} for _ in hook.parts[len(ours) :]]
        for group in document["hooks"][event]:
            if any(handler is ours[0] for handler in group.get("hooks", [])):
                group["hooks"] += further
        ours = [*ours, *further]
        for handler, part in zip(ours, cycle(hook.parts)):
            added_by_user = {key: value for key, value in handler.items() if key not in _OWN_KEYS}
            handler.clear()
            handler.update(_handler(event, hook, command, calls_server, part) | dict(fields or {}) | added_by_user)
            handler.setdefault("timeout", hook.timeout_s * units_a_second)
        for group in document["hooks"][event]:
            # The matcher of a group that the user's own handlers share is theirs.
            if hook.matcher and group.get("hooks") == ours:
                group["matcher"] = hook.matcher


def remove_hooks(document: dict[str, Any]) -> None:
    """Remove mdbrain's handlers, and whatever only they kept from being empty."""
    for event in configured_hooks(document):
        groups = document["hooks"][event]
        for group in [group for group in groups if any(map(_is_ours, group.get("hooks", [])))]:
            group["hooks"] = [handler for handler in group["hooks"] if not _is_ours(handler)]
            if not group["hooks"]:
                groups.remove(group)
        if not groups:
            del document["hooks"][event]
        if not document["hooks"]:
            del document["hooks"]
