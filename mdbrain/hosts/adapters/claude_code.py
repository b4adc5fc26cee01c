"""Claude Code, and any other program that runs its hooks."""

from __future__ import annotations

import os
import re

from mdbrain.guards.call import ToolKind
from mdbrain.hosts.adapter import Adapter
from mdbrain.hosts.event import text_field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import ClassVar


class ClaudeCode(Adapter):
    tools: ClassVar[Mapping[str, str]] = {
        "Bash": ToolKind.SHELL,
        "PowerShell": ToolKind.POWERSHELL,
        "Edit": ToolKind.EDIT,
        "MultiEdit": ToolKind.EDIT,
        "NotebookEdit": ToolKind.EDIT,
        "Write": ToolKind.WRITE,
        # Codex's, whose hooks have the same command.
        "apply_patch": ToolKind.PATCH,
    }

    def is_unattended(self) -> bool:
        attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")
        return attended == "0" if attended else os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")

    def outcome(self) -> tuple[bool | None, str]:
        if self.field("error") or self.name == "PostToolUseFailure":
            return False, re.sub(r"\AExit code \d+", "", self.field("error"))
        response = self.message.get("tool_response")
        streams = [text_field(response, name) for name in ("stdout", "stderr")] if isinstance(response, dict) else []
        return True, "\n".join(filter(None, streams))

    def follows_cd(self) -> bool:
        return True


ADAPTER = ClaudeCode
