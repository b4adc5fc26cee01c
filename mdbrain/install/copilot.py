"""GitHub Copilot CLI: a file of hooks under Claude Code's event names, and the MCP server."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from mdbrain.install import hooks
from mdbrain.install.edits import NAME, Edits, edit_json, read_json, server_commands, set_entry
from mdbrain.install.hooks import PROMPT_TIMEOUT_S, Hook
from mdbrain.install.host import Configured, Host
from mdbrain.install.programs import Target, program

_TOOLS = "^(Bash|Read|Write|Edit)$"
_EMPTY = {"version": 1}


class Copilot(Host):
    name = "copilot"
    program = "copilot"
    wanted_hooks: ClassVar[Mapping[str, Hook]] = {
        "SessionStart": Hook(),
        "UserPromptSubmit": Hook(timeout_s=PROMPT_TIMEOUT_S),
        "PreToolUse": Hook(matcher=_TOOLS, is_essential=False),
        "PostToolUse": Hook(matcher=_TOOLS, is_essential=False),
        "SubagentStart": Hook(is_essential=False),
        "Stop": Hook(),
    }

    @property
    def _hooks(self) -> Path:
        return self.home / "hooks" / f"{NAME}.json"

    @property
    def _servers(self) -> Path:
        return self.home / "mcp-config.json"

    def advice(self) -> list[str]:
        return ["Start a new chat. Copilot CLI asks before a tool of mdbrain's is used, unless you allow it for good."]

    def install(self, target: Target) -> Edits:
        # Copilot denies a call whose hook fails, as it does once the program is gone.
        command = f"{hooks.hook_command(target, '--host', self.name)}; exit 0"
        server = {"type": "local", "command": program(NAME), "args": ["mcp", *target.options], "tools": ["*"]}

        def add_hooks(document: dict[str, Any]) -> None:
            document.update(_EMPTY)
            hooks.add_hooks(document, self.wanted_hooks, command)

        return edit_json(self._hooks, add_hooks) | self._with_server(server)

    def uninstall(self) -> Edits:
        left = read_json(self._hooks)
        hooks.remove_hooks(left)
        edits: Edits = {self._hooks: None} if left == _EMPTY else edit_json(self._hooks, hooks.remove_hooks)
        return edits | self._with_server(None)

    def _with_server(self, server: dict[str, Any] | None) -> Edits:
        return edit_json(self._servers, lambda document: set_entry(document, "mcpServers", server), comments=True)

    def configured(self) -> Configured:
        document, settings = read_json(self._hooks), self.home / "settings.json"
        commands = hooks.configured_hooks(document)
        is_off = commands and read_json(settings, comments=True).get("disableAllHooks")
        return Configured(
            hooks=commands,
            servers=server_commands(read_json(self._servers, comments=True).get("mcpServers", {}).get(NAME)),
            problems=[f"disableAllHooks in {settings} keeps mdbrain out."] if is_off else [],
            stops_calls=[hooks.hears_of(document, "PreToolUse", "Bash")],
        )
