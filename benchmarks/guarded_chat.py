"""What the benchmarks of guards share: a real store, a checkout, and Claude Code's hooks in a chat there."""

import json
import time
from pathlib import Path

from dulwich.repo import Repo

from mdbrain import Brain
from mdbrain.hosts.hook import answer
from mdbrain.store.layout import Layout
from mdbrain.store.warm import Warm


class Checkout:
    def __init__(self, folder: Path) -> None:
        self.top = folder / "project"
        self.top.mkdir(parents=True)
        Repo.init(str(self.top), default_branch=b"main").close()
        self.brain = Brain(folder / "store", self.top)
        self.brain.list()
        self.layout = Layout(str(folder / "store"))
        self._warm = Warm()

    def send(self, chat: str, name: str, **fields: object) -> dict[str, str]:
        event = {"hook_event_name": name, "session_id": chat, "cwd": str(self.top), **fields}
        output = answer(self.layout, event, time.time(), start=str(self.top), warm=self._warm)
        return json.loads(output or "{}").get("hookSpecificOutput", {})

    def stop(self, chat: str, tool: str, arguments: dict[str, str], **fields: object) -> str:
        """Return the reason for which a call is stopped, or ""."""
        decision = self.send(chat, "PreToolUse", tool_name=tool, tool_input=arguments, **fields)
        return decision.get("permissionDecisionReason", "")

    def finish(self, chat: str, tool: str, arguments: dict[str, str], *, succeeded: bool = True) -> None:
        self.send(chat, "PostToolUse" if succeeded else "PostToolUseFailure", tool_name=tool, tool_input=arguments)
