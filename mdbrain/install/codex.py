"""Codex: hooks, which the user must approve there, and the MCP server."""

import re
import tomllib
from collections.abc import MutableMapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit

from mdbrain.errors import Said
from mdbrain.install import hooks
from mdbrain.install.edits import (
    NAME,
    OWN_FILE,
    Edits,
    edit_json,
    in_style_of,
    read_json,
    read_plain,
    server_commands,
    set_entry,
    unreadable,
)
from mdbrain.install.hooks import PROMPT_TIMEOUT_S, Hook
from mdbrain.install.host import TOOLS_ALLOWED, Configured, Host, version_of
from mdbrain.install.programs import Target, program
from mdbrain.recall.parts import ALL

_SERVERS = "mcp_servers"
# Codex passes a server only the variables that its entry lists.
_VARIABLES = (
    *("MDBRAIN_OFF", "MDBRAIN_INNER", "MDBRAIN_IDENTITY"),
    # The server starts automatic syncs, which reach the remote and its login as the person's own git does.
    *("SSH_AUTH_SOCK", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_CONFIG_GLOBAL", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"),
    *("DBUS_SESSION_BUS_ADDRESS", "SSL_CERT_FILE", "GIT_SSL_CAINFO", "GIT_SSL_CERT", "GIT_SSL_KEY"),
    *(spell(f"{kind}_proxy") for kind in ("http", "https", "all", "no") for spell in (str.lower, str.upper)),
)
# Codex gives its servers about a second to start, and then sends the first request without their tools. It does wait
# for a server that is `required`, but exits if that one fails.
_GRACE = "mcp_optional_startup_grace_ms"
_GRACE_LINE = f"{_GRACE} = 10000 # {OWN_FILE}\n"
_APPROVE = Said("Codex skips hooks until you approve them: start Codex, type /hooks, and approve mdbrain's.")
# The oldest version whose hooks were seen to call the server.
_CALLS_SERVER_SINCE = (0, 177, 3)
# Codex fails a hook that names a field which the event lacks. So `agent_id` is not named, and
# the server knows a sub-agent by the thread that calls it.
_TURN = ("session_id", "turn_id", "cwd", "transcript_path")
_HOOKS = {
    "SessionStart": Hook(),
    "UserPromptSubmit": Hook((*_TURN, "prompt"), timeout_s=PROMPT_TIMEOUT_S),
    # A process of its own: Codex does not restart a server that has died, and the rest of the chat would be unguarded.
    "PreToolUse": Hook(matcher="Bash|apply_patch", is_essential=False),
    "PostToolUse": Hook(
        (*_TURN, "tool_name", "tool_input", "tool_response", "tool_use_id"),
        matcher="Bash|apply_patch",
        is_essential=False,
    ),
    "SubagentStart": Hook(is_essential=False),
    "Stop": Hook((*_TURN, "last_assistant_message")),
    "PreCompact": Hook(),
    "PostCompact": Hook(is_essential=False),
}
# The events that bring every rule. Codex cuts what a server answers at 40,000 bytes, whatever the hook's own limit.
# A version that is too old to call the server may not lift that limit at all.
_WITHOUT_LIMIT = {event: replace(_HOOKS[event], parts=(ALL,)) for event in ("SessionStart", "SubagentStart")}


class Codex(Host):
    name = "codex"
    program = "codex"
    wanted_hooks = _HOOKS
    calls_server_since = _CALLS_SERVER_SINCE

    def advice(self) -> list[str]:
        return [_APPROVE, TOOLS_ALLOWED]

    @property
    def _hooks(self) -> Path:
        return self.home / "hooks.json"

    @property
    def _config(self) -> Path:
        return self.home / "config.toml"

    def _read_config(self) -> dict[str, Any]:
        try:
            config = tomllib.loads(read_plain(self._config))
        except (ValueError, RecursionError) as error:
            raise unreadable(self._config, error) from None
        servers = config.get(_SERVERS, {})
        if not isinstance(servers, dict) or not isinstance(servers.get(NAME, {}), dict):
            raise unreadable(self._config, f"{_SERVERS} is not a table of tables")
        return config

    def _set_server(self, server: dict[str, Any] | None) -> Edits:
        """Change the server's table, and use the result only if nothing else in the file changed its meaning."""
        before, source = self._read_config(), read_plain(self._config)
        if server is None:
            source = re.sub(f"(?m)^{_GRACE_LINE}", "", source)
        elif _GRACE not in before:
            source = _GRACE_LINE + source
        wanted = tomllib.loads(source)
        _set_entry(wanted, server)
        if wanted == before:
            return {}
        for rewrite in (_as_own_table, _in_place):
            with suppress(ValueError, tomlkit.exceptions.TOMLKitError):
                text = rewrite(source, server)
                if {_SERVERS: {}} | tomllib.loads(text) == {_SERVERS: {}} | wanted:
                    return {self._config: in_style_of(self._config, text)}
        raise unreadable(self._config, f"{_SERVERS} is laid out in a way that cannot be changed safely")

    def install(self, target: Target) -> Edits:
        listed = self._read_config().get(_SERVERS, {}).get(NAME, {}).get("env_vars", [])
        if not isinstance(listed, list):
            raise unreadable(self._config, "env_vars is not a list")
        server = {
            "command": program(NAME),
            "args": ["mcp", *target.options],
            # Otherwise Codex cancels tools that write.
            "default_tools_approval_mode": "approve",
            "env_vars": [*listed, *(name for name in (*_VARIABLES, *target.key_variables) if name not in listed)],
        }

        def add(document: dict[str, Any]) -> None:
            version = version_of(self.program)
            calls_server = (version or ()) >= _CALLS_SERVER_SINCE
            wanted = _HOOKS if version and not calls_server else _HOOKS | _WITHOUT_LIMIT
            hooks.add_hooks(document, wanted, hooks.hook_command(target), calls_server=calls_server)

        return edit_json(self._hooks, add) | self._set_server(server)

    def uninstall(self) -> Edits:
        return edit_json(self._hooks, hooks.remove_hooks) | self._set_server(None)

    def configured(self) -> Configured:
        config = self._read_config()
        server = config.get(_SERVERS, {}).get(NAME)
        document = read_json(self._hooks)
        commands = hooks.configured_hooks(document)
        required = ["its server is marked as required, so Codex will not start if mdbrain is removed or slow"]
        faults = hooks.faults_of_age(document, needs_parts=None in commands.values())
        approvals = config.get("hooks", {}).get("state", {})
        approved = all(any(f"{self._hooks}:{_snake_case(event)}:" in key for key in approvals) for event in commands)
        return Configured(
            hooks=commands,
            servers=server_commands(server),
            problems=[_APPROVE] if not approved else [],
            faults_of_age=required if server and server.get("required") else faults,
            passed_variables=list(server.get("env_vars", [])) if server else None,
            stops_calls=[hooks.hears_of(document, "PreToolUse", "Bash")],
            parts=hooks.parts_at_start(document),
        )


def _set_entry(config: MutableMapping[str, Any], server: dict[str, Any] | None) -> None:
    set_entry(config, _SERVERS, server)
    if server:
        config[_SERVERS][NAME].pop("required", None)


def _snake_case(event: str) -> str:
    return re.sub(r"\B(?=[A-Z])", "_", event).lower()


def _as_own_table(source: str, server: dict[str, Any] | None) -> str:
    """Add the table at the end, or take out its lines. A TOML editor would take the comments after it along."""
    if server is None:
        return re.sub(rf"(?m)(?:^\n)?^\[{_SERVERS}\.{NAME}[.\]].*\n?(?:[^\[#\n].*\n?)*", "", source)
    gap = "" if not source else "\n" if source.endswith("\n") else "\n\n"
    return f"{source}{gap}[{_SERVERS}.{NAME}]\n{tomlkit.dumps(server)}"


def _in_place(source: str, server: dict[str, Any] | None) -> str:
    document = tomlkit.parse(source)
    _set_entry(document, server)
    return tomlkit.dumps(document)
