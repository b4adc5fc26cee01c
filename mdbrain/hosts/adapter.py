"""What the adapters of all hosts with hooks share: the fields and the output that they took from Claude Code.

A host's adapter is the class `ADAPTER` of the module in `adapters/` that has the host's name, so nothing lists them.
"""

from __future__ import annotations

import json
import os
import sys

from mdbrain.errors import InputError
from mdbrain.guards.call import SHELLS, ToolCall, ToolKind
from mdbrain.hosts.event import Event, Moment, Reply, text_field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import ClassVar

    from mdbrain.store.layout import Layout

_RESULT_OPENING, _RESULT_CLOSING = "<mdbrain-result>\n", "\n</mdbrain-result>"
# The user is shown this much of a `/brain` result directly, in case the model then fails to repeat it.
_SHOWN_RESULT_CHARS = 300
# A host that sets this keeps it at the directory that the chat started in.
_START_VARIABLE = "CLAUDE_PROJECT_DIR"
# Copilot CLI sets this. It runs a project's Claude Code hooks beside its own, and drops what they would tell.
_BORROWER_VARIABLE = "COPILOT_PROJECT_DIR"
# The moments at which a host shows `systemMessage` to the user, and keeps it from the model.
_SHOWING = (Moment.START, Moment.PROMPT, Moment.BEFORE_TOOL, Moment.AFTER_TOOL, Moment.TURN_END)


class Adapter:
    """Turns one message of a host into events, and their replies into its output.

    A message `is_from_host` if it started this process, which so has the host's environment.
    """

    moments: ClassVar[Mapping[str, str]] = {
        "SessionStart": Moment.START,
        "UserPromptSubmit": Moment.PROMPT,
        "PreToolUse": Moment.BEFORE_TOOL,
        "PostToolUse": Moment.AFTER_TOOL,
        "PostToolUseFailure": Moment.AFTER_TOOL,
        "SubagentStart": Moment.SUBAGENT_START,
        "Stop": Moment.TURN_END,
        "PreCompact": Moment.COMPACTING,
        "PostCompact": Moment.COMPACTED,
        "MdbrainCheck": Moment.CHECK,
    }
    # The kind of each tool. Any other is taken to read the file that it names.
    tools: ClassVar[Mapping[str, str]] = {}
    # How much the host takes, unless the hook says: see `Delivery`.
    usual_part: ClassVar[str] = ""

    def __init__(self, host: str, message: Mapping[str, object], *, is_from_host: bool = True) -> None:
        self.host = host
        self.message = message
        self.is_from_host = is_from_host
        self.name = self.field("hook_event_name")
        self.part = self.field("part") or self.usual_part
        self.transcript = self.field("transcript_path")
        arguments = message.get("tool_input")
        self.arguments: Mapping[str, object] = arguments if isinstance(arguments, dict) else {}

    def field(self, name: str) -> str:
        return text_field(self.message, name)

    def read(self) -> Event | None:
        """Return the event, or None if the message means nothing here. The store is not yet known.

        Cursor, for one, runs Claude Code's hooks with events of its own.
        """
        if not self.name:
            raise InputError("The event had no hook_event_name.")
        if self.name not in self.moments or (not self.host and _BORROWER_VARIABLE in os.environ):
            return None
        event = Event(self.moments[self.name], self.host, self.field("session_id"), self.field("cwd"))
        event.agent = self.field("agent_id")
        event.is_subagent = bool(self.message.get("agent_id"))
        event.turn = self.field("prompt_id") or self.field("turn_id")
        match event.moment:
            case Moment.START if self.source() == "compact":
                event.moment = Moment.RESTART
            case Moment.START:
                # A chat that is resumed gets a new server, whose tools know only where it was started this time.
                event.is_new_process = self.source() in ("startup", "resume")
                event.is_resumed = self.source() == "resume"
            case Moment.PROMPT:
                event.prompt = self.field("prompt")
            case Moment.BEFORE_TOOL | Moment.AFTER_TOOL:
                event.call = self.tool_call(has_run=event.moment == Moment.AFTER_TOOL)
            case Moment.TURN_END:
                event.answer = self.field("last_assistant_message")
            case Moment.COMPACTED:
                event.summary = self.field("compact_summary")
        if self.is_from_host and event.moment in (Moment.START, Moment.PROMPT):
            event.is_unattended = self.is_unattended()
            event.settles_attendance = event.moment == Moment.START
        event.shows_notices = event.moment in _SHOWING
        # A new chat is where it says, and its process may have inherited the variable from another host.
        is_new = not event.chat or (event.is_new_process and not event.is_resumed)
        event.start = (not is_new and os.environ.get(_START_VARIABLE)) or self.directory()
        return event

    def source(self) -> str:
        """Return why the chat starts: startup, resume, clear or compact."""
        return self.field("source")

    def directory(self) -> str:
        return self.field("cwd") or os.getcwd()

    def is_unattended(self) -> bool | None:
        """Return whether a program runs the chat, or None if that cannot be told."""
        return None

    def outcome(self) -> tuple[bool | None, str]:
        """Return whether the tool call succeeded, and its output."""
        return None, ""

    def follows_cd(self) -> bool:
        """Return whether the directory is where the command ended, and not where it began."""
        return False

    def tool_call(self, *, has_run: bool) -> ToolCall:
        kind = self.tools.get(self.field("tool_name"), ToolKind.READ)

        def argument(*names: str) -> str:
            edits = self.arguments.get("edits")
            parts = (
                [self.arguments, *(part for part in edits if isinstance(part, dict))]
                if isinstance(edits, list)
                else [self.arguments]
            )
            return "\n".join(filter(None, (text_field(part, name) for part in parts for name in names)))

        succeeded, output = self.outcome() if has_run else (None, "")
        return ToolCall(
            kind,
            self.directory(),
            command=argument("command") if kind in SHELLS else "",
            files=[argument("file_path"), argument("notebook_path")],
            old_text=argument("old_string"),
            new_text=argument("command") if kind == ToolKind.PATCH else argument("new_string", "content", "new_source"),
            call_id=self.field("tool_use_id"),
            succeeded=succeeded,
            output=output,
            has_moved=has_run and self.follows_cd(),
        )

    def expand(self, layout: Layout, event: Event) -> list[Event]:
        """Complete the event from the store's records, and return it after any that the host did not report."""
        is_the_persons = event.is_typed and event.is_genuine and not event.is_subagent
        if event.moment == Moment.PROMPT and is_the_persons and (event.prompt or "").split(None, 1)[:1] == ["/brain"]:
            event.moment = Moment.COMMAND
        return [event]

    def printed(self, replies: list[Reply]) -> bytes:
        """Return the host's output for the replies to all the events of its message."""
        last = replies[-1]
        if last.data_dir:
            return _line({"result": {"data_dir": last.data_dir}})
        if last.command_output is not None:
            return _line(self.command_fields(*_fitted(last.command_output)))
        if self.moments.get(self.name) == Moment.BEFORE_TOOL:
            # A call that is not stopped gets no decision at all, so the host's own permissions stand.
            shown = {"systemMessage": last.notices} if last.notices else {}
            return _line((self.stop_fields(last.stop) if last.stop else {}) | shown)
        context = "\n".join(reply.context for reply in replies if reply.context)
        return _line(self._fields(context, "\n".join(reply.notices for reply in replies if reply.notices)))

    def stop_fields(self, reason: str) -> dict[str, object]:
        """Return what keeps a tool call from running, and gives the model the reason."""
        decision = {"hookEventName": self.name, "permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": decision}

    def command_fields(self, output: str, opening: str) -> dict[str, object]:
        """Return what shows the output of a `/brain` to the person. The model is asked to repeat it."""
        return self._fields(_RESULT_OPENING + output + _RESULT_CLOSING, opening)

    def _fields(self, context: str, notices: str) -> dict[str, object]:
        fields: dict[str, object] = {"systemMessage": notices} if notices else {}
        # On Stop, context makes Claude Code go on with the turn, and fails the hook in Codex.
        if (context or notices) and self.name != "Stop":
            fields["hookSpecificOutput"] = {"hookEventName": self.name, "additionalContext": context}
        return fields

    def printed_error(self, error: InputError) -> bytes:
        """Return the output for a message that no store may answer: the reason, for the user alone."""
        is_shown = self.moments.get(self.name) in (Moment.START, Moment.PROMPT)
        return _line({"systemMessage": f"mdbrain: {error}"} if is_shown else {})


def _line(fields: dict[str, object]) -> bytes:
    return json.dumps(fields, ensure_ascii=False).encode("utf-8", "replace") + b"\n" if fields else b""


def _fitted(output: str) -> tuple[str, str]:
    """Return as much of a command's output as a hook may print, and its opening."""
    from mdbrain.recall.block import SHORTENED, defuse
    from mdbrain.recall.budget import HOOK_JSON_BYTES, Budget, shorten, size_of

    text = defuse(output)
    opening = shorten(text, _SHOWN_RESULT_CHARS)
    while Budget(json_bytes=HOOK_JSON_BYTES).lacks(size_of(opening + _RESULT_OPENING + text + _RESULT_CLOSING)):
        text = text[: len(text) * 9 // 10] + SHORTENED
    return text, opening


def adapter_for(host: str, message: Mapping[str, object], *, is_from_host: bool = True) -> Adapter:
    """Return the adapter for a message. The hooks of Claude Code and Codex name no host, so it is told from that."""
    host = host or _host_of(message)
    module = f"mdbrain.hosts.adapters.{(host or 'claude-code').replace('-', '_')}"
    try:
        __import__(module)
        adapter: type[Adapter] = sys.modules[module].ADAPTER
    except (ModuleNotFoundError, AttributeError):
        hint = "Give the name that `mdbrain install` has for a host with hooks, or leave --host out."
        raise InputError(f"Unknown host {host!r:.40}.", hint) from None
    return adapter(host, message, is_from_host=is_from_host)


def _host_of(message: Mapping[str, object]) -> str:
    """Other programs run Claude Code's hooks too, so only the place of its transcript shows that it is the sender."""
    folder, name = os.path.split(text_field(message, "transcript_path"))
    if message.get("turn_id") or name.startswith("rollout") or message.get("transcript_path", "") is None:
        return "codex"
    return "claude-code" if os.path.basename(os.path.dirname(folder)) == "projects" else ""
