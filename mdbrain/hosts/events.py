"""The hook events of Claude Code and Codex, to and from a chat's life.

Other hosts' events are translated into these by `adapters/`, which may add fields: `is_unattended`; `takes_context`
and `shows_notices`, false where the host would mishandle or drop that text; `cwd_follows`, false if `cd` has no effect;
`is_typed`, false for a prompt that a program sent.
"""

from __future__ import annotations

import json
import os

from mdbrain.chat.life import Chat, Delivery
from mdbrain.chat.place import follow, locate_chat
from mdbrain.errors import InputError
from mdbrain.hosts.tool_events import ToolUse, read_tool_event, text_field
from mdbrain.hosts.transcripts import is_unattended, last_summary
from mdbrain.recall.block import SHORTENED, defuse
from mdbrain.recall.budget import HOOK_JSON_BYTES, Budget, shorten, size_of
from mdbrain.store.chats.prompts import TURNED_OFF
from mdbrain.store.layout import Layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mdbrain.store.warm import Warm

Event = dict[str, object]

# The events at which a host shows `systemMessage` to the user, and keeps it from the model.
_SHOWING = ("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop")
_SILENT = ("SubagentStart", "PreCompact", "PostCompact", "MdbrainCheck")
RESULT_OPENING, RESULT_CLOSING = "<mdbrain-result>\n", "\n</mdbrain-result>"
# The user is shown this much of a `/brain` result directly, in case the model then fails to repeat it.
_SHOWN_RESULT_CHARS = 300
# A host that sets this keeps it at the directory that the chat started in.
_START_VARIABLE = "CLAUDE_PROJECT_DIR"


class Reply:
    """The answer to an event: text for the model, lines for the user, and fields to print as they are."""

    def __init__(self, context: str = "", notices: str = "", fields: Event | None = None) -> None:
        self.context = context
        self.notices = notices
        self.fields = fields or {}

    def printed(self, name: str) -> bytes:
        output = self.fields | ({"systemMessage": self.notices} if self.notices else {})
        # On Stop, context makes Claude Code go on with the turn, and fails the hook in Codex.
        if (self.context or self.notices) and name != "Stop":
            output["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": self.context}
        return json.dumps(output, ensure_ascii=False).encode("utf-8", "replace") + b"\n" if output else b""


def is_foreign(event: Event) -> bool:
    """Return whether an event means nothing here. Cursor, for one, runs Claude Code's hooks with its own events."""
    return text_field(event, "hook_event_name") not in ("", *_SHOWING, *_SILENT)


def locate(home: Layout, event: Event, identity: str | None = None) -> tuple[Layout, str | None]:
    """Return the store of an event's chat, and the directory that the chat started in."""
    source = text_field(event, "source") if text_field(event, "hook_event_name") == "SessionStart" else None
    first = text_field(event, "cwd") or os.getcwd()
    chat = text_field(event, "session_id")
    # A new process is where it says, and may have inherited the variable from another host.
    if chat and source != "startup":
        first = os.environ.get(_START_VARIABLE) or first
    # A chat that is resumed gets a new server, whose tools know only where it was started this time.
    return locate_chat(home, chat, first, identity, begins=source in ("startup", "resume"))


def refusal(event: Event, error: InputError) -> bytes:
    """Return what to print for an event that no store may answer: the reason, for the user alone."""
    name = text_field(event, "hook_event_name")
    if name not in ("SessionStart", "UserPromptSubmit"):
        return b""
    return json.dumps({"systemMessage": f"mdbrain: {error}"}).encode() + b"\n"


def answer(
    layout: Layout,
    event: Event,
    now: float,
    *,
    is_from_host: bool = True,
    is_genuine: bool = True,
    warm: Warm | None = None,
    use: ToolUse | None = None,
    start: str | None = None,
) -> bytes:
    """Return what to print for an event."""
    reply = reply_to(
        layout, event, now, is_from_host=is_from_host, is_genuine=is_genuine, warm=warm, use=use, start=start
    )
    return reply.printed(text_field(event, "hook_event_name"))


def reply_to(
    layout: Layout,
    event: Event,
    now: float,
    *,
    is_from_host: bool = True,
    is_genuine: bool = True,
    warm: Warm | None = None,
    use: ToolUse | None = None,
    start: str | None = None,
) -> Reply:
    """Return the answer to an event, which is empty for those that take no context.

    An event `is_from_host` if it started this process, which so has the host's environment. One that is not known to
    be genuine may be a model's tool call, and is never the person's word. `use` is for a caller that has read a tool
    event already. `start` is the directory that the chat started in.
    """
    name = text_field(event, "hook_event_name")
    if not name:
        raise InputError("The event had no hook_event_name.")
    use = use or read_tool_event(event)
    if is_foreign(event) or (use and use.is_empty):
        return Reply()
    current = text_field(event, "cwd") or start or os.getcwd()
    directory: str | None = start or current
    crossing = ""
    try:
        files = use.files if use else ()
        directory, is_off = follow(layout, start or current, current, now, text_field(event, "session_id"), files)
    except InputError as error:
        is_off, crossing = True, str(error)
    is_subagent = bool(event.get("agent_id"))
    # A sub-agent shares its parent's session id, but not what the parent was sent.
    session = text_field(event, "session_id") and text_field(event, "session_id") + text_field(event, "agent_id")
    delivery = Delivery("hook", stays=True, names_chat=not is_from_host)
    chat = Chat(layout, directory, now, delivery, session, is_subagent=is_subagent, is_genuine=is_genuine, warm=warm)
    is_typed = is_genuine and event.get("is_typed") is not False
    prompt, turn = text_field(event, "prompt"), text_field(event, "prompt_id") or text_field(event, "turn_id")

    transcript = text_field(event, "transcript_path")
    is_compacted = name == "SessionStart" and text_field(event, "source") == "compact"
    if is_from_host and name in ("SessionStart", "UserPromptSubmit") and not is_compacted:
        said = event.get("is_unattended")
        # Only `codex exec --ephemeral` says outright that it keeps no transcript.
        is_ephemeral = event.get("transcript_path", "") is None
        unattended = is_ephemeral or is_unattended(transcript) if said is None else bool(said)
        chat.set_unattended(unattended, begins=name == "SessionStart" or said is False)

    is_command = name == "UserPromptSubmit" and prompt.split(None, 1)[:1] == ["/brain"]
    is_command = is_command and is_typed and not is_subagent
    if crossing or (is_off and not is_command):
        if is_compacted or name in ("PreCompact", "PostCompact"):
            chat.compacted()
        elif use or name in ("UserPromptSubmit", "Stop"):
            chat.refuse_tools(crossing or TURNED_OFF, has_stopped=name == "Stop")
        return Reply(notices=f"mdbrain: {crossing}" if crossing and name == "UserPromptSubmit" else "")

    context = ""
    match name:
        case "MdbrainCheck":  # `doctor` asks for this
            chat.check()
            return Reply(fields={"result": {"data_dir": layout.home}})
        case "SessionStart" if is_compacted:
            context = chat.restart()
        case "SessionStart":
            context = chat.start(
                is_empty=text_field(event, "source") != "resume", tells=event.get("takes_context") is not False
            )
        case "UserPromptSubmit" if is_command:
            return _run_command(layout, directory, prompt.strip().removeprefix("/brain"))
        case "UserPromptSubmit":
            context = chat.prompt(prompt, turn, is_typed=is_typed, at=current)
        case _ if use:
            if start and current != start:
                chat.moved_to(current)
            edited_for = text_field(event, "session_id") if use.edits else ""
            context = chat.tool_used(use.files, use.failure, use.command, edited_for=edited_for)
        case "SubagentStart" if is_subagent:
            context = chat.subagent_started()
        case "Stop":
            chat.turn_ended(turn, answer=text_field(event, "last_assistant_message"))
        case "PreCompact":
            chat.compacting()
        case "PostCompact":
            chat.compaction_ended(text_field(event, "compact_summary") or last_summary(transcript))
    # The host's limit is on the whole output, so beside a large block the notices wait for the next event.
    is_showing = name in _SHOWING and not is_compacted and len(context.encode("utf-8", "replace")) < HOOK_JSON_BYTES / 2
    return Reply(context, chat.notices() if is_showing and event.get("shows_notices", True) else "")


def _run_command(layout: Layout, directory: str | None, line: str) -> Reply:
    """Carry out `/brain` here. Claude Code's own way to run a program would put the user's text through a shell."""
    from mdbrain.hosts.slash import run_slash
    from mdbrain.store.store import Store

    text = defuse(run_slash(Store(layout, directory), line)[0])
    shown = shorten(text, _SHOWN_RESULT_CHARS)
    while Budget(json_bytes=HOOK_JSON_BYTES).lacks(size_of(shown + RESULT_OPENING + text + RESULT_CLOSING)):
        text = text[: len(text) * 9 // 10] + SHORTENED
    return Reply(RESULT_OPENING + text + RESULT_CLOSING, shown)
