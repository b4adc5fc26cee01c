"""Claude Code: hooks, the MCP server with leave to call its tools, and the /brain command."""

from pathlib import Path
from typing import Any

from mdbrain.install import hooks
from mdbrain.install.edits import NAME, Edits, edit_json, read_json, server_commands, set_entry, unless_theirs
from mdbrain.install.hooks import PROMPT_TIMEOUT_S, Hook
from mdbrain.install.host import TOOLS_ALLOWED, Configured, Host, is_at_least
from mdbrain.install.programs import Target, program
from mdbrain.recall.parts import EACH
from mdbrain.rule_files.homes import moved_home, usual_home
from mdbrain.template import read_template

_PERMISSION = f"mcp__{NAME}"
# The oldest version whose hooks were seen to call a tool that the server does not list.
_CALLS_SERVER_SINCE = (2, 1, 358)
# A field that an event lacks is sent as "".
_CHAT = ("session_id", "agent_id", "cwd")
_TOOL = (*_CHAT, "tool_name", "tool_input.command")
_TOOLS = "Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell"
_HOOKS = {
    # The server is not yet connected when a chat starts.
    "SessionStart": Hook(parts=EACH),
    "UserPromptSubmit": Hook((*_CHAT, "prompt_id", "prompt"), timeout_s=PROMPT_TIMEOUT_S),
    # All of `tool_input` comes as JSON, with the text of each edit.
    "PreToolUse": Hook(
        (*_CHAT, "prompt_id", "tool_name", "tool_input", "tool_use_id"), matcher=_TOOLS, is_essential=False
    ),
    "PostToolUse": Hook(
        (*_TOOL, "tool_input.file_path", "tool_input.notebook_path", "tool_response.stdout", "tool_response.stderr"),
        matcher=_TOOLS,
        is_essential=False,
    ),
    "PostToolUseFailure": Hook((*_TOOL, "error"), matcher="Bash|PowerShell", is_essential=False),
    "SubagentStart": Hook(_CHAT, is_essential=False, parts=EACH),
    "Stop": Hook((*_CHAT, "prompt_id", "last_assistant_message")),
    "PreCompact": Hook(),
    "PostCompact": Hook(is_essential=False),
}


class ClaudeCode(Host):
    name = "claude-code"
    program = "claude"
    wanted_hooks = _HOOKS
    calls_server_since = _CALLS_SERVER_SINCE

    def advice(self) -> list[str]:
        return [
            f"Start a new chat. {TOOLS_ALLOWED}",
            'Claude Code has a memory of its own too; `"autoMemoryEnabled": false` in its settings turns that off.',
        ]

    @property
    def _settings(self) -> Path:
        return self.home / "settings.json"

    @property
    def _servers(self) -> Path:
        is_usual = self.home == Path(usual_home(self.name)) and not moved_home(self.name)
        return (self.home.parent if is_usual else self.home) / ".claude.json"

    @property
    def _command(self) -> Path:
        return self.home / "commands" / "brain.md"

    def install(self, target: Target) -> Edits:
        def add(settings: dict[str, Any]) -> None:
            calls_server = is_at_least(self.program, _CALLS_SERVER_SINCE)
            hooks.add_hooks(settings, _HOOKS, hooks.hook_command(target), calls_server=calls_server)
            allowed = settings.setdefault("permissions", {}).setdefault("allow", [])
            allowed.extend({_PERMISSION}.difference(allowed))

        server = {
            "type": "stdio",
            "command": program(NAME),
            "args": ["mcp", *target.options],
            # Otherwise `claude -p` sends its first request before the server is up.
            "alwaysLoad": True,
        }
        return (
            edit_json(self._settings, add)
            | edit_json(self._servers, lambda document: set_entry(document, "mcpServers", server))
            | unless_theirs(self._command, read_template("claude-code/brain.md"))
        )

    def uninstall(self) -> Edits:
        def remove(settings: dict[str, Any]) -> None:
            hooks.remove_hooks(settings)
            permissions = settings.get("permissions", {})
            if _PERMISSION in permissions.get("allow", []):
                permissions["allow"].remove(_PERMISSION)
                if not permissions["allow"]:
                    del permissions["allow"]
                if not permissions:
                    del settings["permissions"]

        return (
            edit_json(self._settings, remove)
            | edit_json(self._servers, lambda document: set_entry(document, "mcpServers", None))
            | unless_theirs(self._command, None)
        )

    def configured(self) -> Configured:
        settings = read_json(self._settings)
        server = read_json(self._servers).get("mcpServers", {}).get(NAME)
        commands = hooks.configured_hooks(settings)
        is_off = commands and settings.get("disableAllHooks")
        return Configured(
            hooks=commands,
            servers=server_commands(server),
            problems=[f"disableAllHooks is set in {self._settings}."] if is_off else [],
            faults_of_age=hooks.faults_of_age(settings, needs_parts=True),
            stops_calls=[hooks.hears_of(settings, "PreToolUse", "Bash")],
            parts=hooks.parts_at_start(settings),
        )
