import json
import time

import pytest

from mdbrain.hosts.hook import answer
from mdbrain.store.layout import Layout
from tests.support import make_project


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "shop")


class Agent:
    """Claude Code's hooks in one chat. `output` has all that the last one printed."""

    def __init__(self, store, directory, chat):
        self.store, self.directory, self.chat = store, directory, chat

    def send(self, name, **fields):
        event = {"hook_event_name": name, "session_id": self.chat, "cwd": str(self.directory)} | fields
        self.output = json.loads(answer(Layout(self.store), event, time.time(), start=str(self.directory)) or "{}")
        return self.output.get("hookSpecificOutput", {})

    def tries(self, tool, arguments, **fields):
        """Return the reason for which a call is stopped, or ""."""
        decision = self.send("PreToolUse", tool_name=tool, tool_input=arguments, **fields)
        assert decision.get("permissionDecision", "deny") == "deny"
        return decision.get("permissionDecisionReason", "")

    def runs(self, command, **fields):
        return self.tries("Bash", {"command": command}, **fields)

    def edits(self, file, new="x", old=""):
        return self.tries("Edit", {"file_path": str(self.directory / file), "old_string": old, "new_string": new})

    def ran(self, command, *, fails=False, **fields):
        name = "PostToolUseFailure" if fails else "PostToolUse"
        return self.send(name, tool_name="Bash", tool_input={"command": command}, **fields).get("additionalContext", "")

    def edited(self, file, **fields):
        self.send("PostToolUse", tool_name="Edit", tool_input={"file_path": str(self.directory / file)}, **fields)


@pytest.fixture
def chat_in(store, brain):
    brain.list()
    return lambda directory, chat="one": Agent(store, directory, chat)


@pytest.fixture
def agent(chat_in, project):
    return chat_in(project)


@pytest.fixture
def guard(brain):
    def save(yaml, text="Follow the rule.", **details):
        return brain.remember(text, guard=yaml, **{"key": "rule", "scope": "workspace"} | details)

    return save
