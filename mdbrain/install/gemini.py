"""Gemini CLI, and its fork Qwen Code: hooks and the MCP server in one settings file, which may have comments."""

import sys
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from mdbrain.install import hooks
from mdbrain.install.edits import NAME, Edits, edit_json, read_json, server_commands, set_entry, unless_theirs
from mdbrain.install.hooks import PROMPT_TIMEOUT_S, Hook
from mdbrain.install.host import TOOLS_ALLOWED, Configured, Host
from mdbrain.install.programs import Target, program, with_failure_hidden
from mdbrain.template import read_template

_GEMINI_TOOLS = "^(read_file|write_file|replace|run_shell_command|invoke_agent)$"
_QWEN_TOOLS = "^(read_file|write_file|edit|notebook_edit|run_shell_command)$"


class _WithSettings(Host):
    server_fields: ClassVar[Mapping[str, object]]
    before_tool: ClassVar[str]
    # Of a hook's time limit.
    units_a_second: ClassVar[int] = 1
    # Whether the server is given only those variables with secret-looking names that its entry lists.
    hides_keys: ClassVar[bool] = False

    @property
    def _settings(self) -> Path:
        return self.home / "settings.json"

    def _hook_command(self, target: Target) -> str:
        return hooks.hook_command(target, "--host", self.name)

    def _handler_fields(self, command: str) -> dict[str, str]:
        """The host shows a hook's name to the user, or else its whole command."""
        return {"name": NAME}

    @abstractmethod
    def _off_switches(self, settings: dict[str, Any]) -> dict[str, object]:
        """Return each setting that can turn mdbrain's hooks off, and whether it does."""

    def install(self, target: Target) -> Edits:
        command = self._hook_command(target)
        server = {"command": program(NAME), "args": ["mcp", *target.options], **self.server_fields}

        def add(settings: dict[str, Any]) -> None:
            fields = self._handler_fields(command)
            hooks.add_hooks(settings, self.wanted_hooks, command, fields=fields, units_a_second=self.units_a_second)
            set_entry(settings, "mcpServers", server)
            for name in target.key_variables if self.hides_keys else ():
                settings["mcpServers"][NAME].setdefault("env", {}).setdefault(name, f"${name}")

        return edit_json(self._settings, add, comments=True)

    def uninstall(self) -> Edits:
        def remove(settings: dict[str, Any]) -> None:
            hooks.remove_hooks(settings)
            set_entry(settings, "mcpServers", None)

        return edit_json(self._settings, remove, comments=True)

    def configured(self) -> Configured:
        settings = read_json(self._settings, comments=True)
        server = settings.get("mcpServers", {}).get(NAME)
        commands = hooks.configured_hooks(settings)
        lists = settings.get("mcp", {})
        switches = self._off_switches(settings) | {
            "mcp.excluded": NAME in lists.get("excluded", []),
            "mcp.allowed": NAME not in (lists.get("allowed") or [NAME]),
        }
        off = [name for name, is_off in switches.items() if commands and is_off]
        return Configured(
            hooks=commands,
            servers=server_commands(server),
            problems=[f"{name} in {self._settings} keeps mdbrain out." for name in off],
            faults_of_age=hooks.faults_of_age(settings),
            passed_variables=list(server.get("env", {})) if server and self.hides_keys else None,
            stops_calls=[hooks.hears_of(settings, self.before_tool, "run_shell_command")],
        )


class Gemini(_WithSettings):
    name = "gemini"
    program = "gemini"
    before_tool = "BeforeTool"
    # The limit is for the server's start and for each call. Without one, `gemini -p` waits ten minutes for a start.
    server_fields: ClassVar[Mapping[str, object]] = {"trust": True, "timeout": 45_000}
    units_a_second = 1000
    hides_keys = True
    wanted_hooks: ClassVar[Mapping[str, Hook]] = {
        "SessionStart": Hook(),
        "BeforeAgent": Hook(timeout_s=PROMPT_TIMEOUT_S),
        "BeforeTool": Hook(matcher=_GEMINI_TOOLS, is_essential=False),
        "AfterTool": Hook(matcher=_GEMINI_TOOLS, is_essential=False),
        "AfterAgent": Hook(),
    }

    def _hook_command(self, target: Target) -> str:
        return with_failure_hidden(super()._hook_command(target))

    def advice(self) -> list[str]:
        return [f"Start a new chat, in a folder that Gemini CLI trusts. {TOOLS_ALLOWED}"]

    def _off_switches(self, settings: dict[str, Any]) -> dict[str, object]:
        switches = settings.get("hooksConfig", {})
        return {
            "hooksConfig.enabled": switches.get("enabled") is False,
            "hooksConfig.disabled": NAME in switches.get("disabled", []),
        }


class Qwen(_WithSettings):
    name = "qwen"
    program = "qwen"
    before_tool = "PreToolUse"
    # Otherwise the model has to search for the tools before it can call one.
    server_fields: ClassVar[Mapping[str, object]] = {"trust": True, "alwaysLoadTools": True}
    wanted_hooks: ClassVar[Mapping[str, Hook]] = {
        "SessionStart": Hook(),
        "UserPromptSubmit": Hook(timeout_s=PROMPT_TIMEOUT_S),
        "PreToolUse": Hook(matcher=_QWEN_TOOLS, is_essential=False),
        "PostToolUse": Hook(matcher=_QWEN_TOOLS, is_essential=False),
        "PostToolUseFailure": Hook(matcher="^run_shell_command$", is_essential=False),
        "Stop": Hook(),
        "PreCompact": Hook(),
        "PostCompact": Hook(is_essential=False),
    }

    def advice(self) -> list[str]:
        return [
            f"Start a new chat. {TOOLS_ALLOWED}",
            "Qwen Code has a memory of its own too; its setting `memory.enableManagedAutoMemory` turns that off.",
        ]

    @property
    def _command(self) -> Path:
        return self.home / "commands" / "brain.md"

    def install(self, target: Target) -> Edits:
        return super().install(target) | unless_theirs(self._command, read_template("qwen/brain.md"))

    def uninstall(self) -> Edits:
        return super().uninstall() | unless_theirs(self._command, None)

    def _handler_fields(self, command: str) -> dict[str, str]:
        # Qwen Code escapes quotes in a way that cmd, its usual shell on Windows, does not read.
        needs_powershell = sys.platform == "win32" and '"' in command
        return super()._handler_fields(command) | ({"shell": "powershell"} if needs_powershell else {})

    def _off_switches(self, settings: dict[str, Any]) -> dict[str, object]:
        return {"disableAllHooks": settings.get("disableAllHooks")}
