"""What happens in a chat, and what mdbrain answers, in words that belong to no host.

These are plain classes, because the hook cannot afford to import dataclasses.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from mdbrain.errors import InputError
    from mdbrain.guards.call import ToolCall


class Moment:
    START = "start"
    # The chat starts again, having been compacted.
    RESTART = "restart"
    PROMPT = "prompt"
    # The person has typed `/brain`.
    COMMAND = "command"
    BEFORE_TOOL = "before tool"
    AFTER_TOOL = "after tool"
    SUBAGENT_START = "sub-agent start"
    TURN_END = "turn end"
    COMPACTING = "compacting"
    COMPACTED = "compacted"
    # Nothing has happened in the chat: the host asks only for the notices, or where the chat is.
    IDLE = "idle"
    # `doctor` asks whether a prompt would be answered.
    CHECK = "check"


class Event:
    """One moment of one chat. An adapter fills in what its host tells."""

    def __init__(self, moment: str, host: str, chat: str, cwd: str) -> None:
        self.moment = moment
        # The name that `mdbrain install` has for the host, or "" if it cannot be told.
        self.host = host
        self.chat = chat
        # Where the agent is now, and where the host says that the chat started.
        self.cwd = cwd
        self.start: str | None = None

        # A sub-agent either shares its parent's `chat` and has an `agent` id, or is a chat with a `parent`.
        self.is_subagent = False
        self.agent = ""
        self.parent = ""

        # A START is that of a new process, or of a chat that still holds what it was sent, or both or neither.
        self.is_new_process = False
        self.is_resumed = False
        # What the person said. A TURN_END has it only from a host whose prompts have no `turn`.
        self.prompt: str | None = None
        # The turn's id: "" if turns have none, and None if the host does not yet know it.
        self.turn: str | None = None
        self.answer = ""
        self.summary = ""
        # The chat's own model, where the host lends it.
        self.route: object = None
        self.call: ToolCall | None = None

        # An event that is not genuine may be a model's tool call. A prompt that is not typed came from a program.
        self.is_genuine = True
        self.is_typed = True
        # Whether a program runs the chat, if this event tells, and whether that outweighs what earlier ones told.
        self.is_unattended: bool | None = None
        self.settles_attendance = False
        self.takes_context = True
        self.shows_notices = False

    def at(self, moment: str) -> Event:
        """Return an event for another moment of the same agent, which its host did not report."""
        other = Event(moment, self.host, self.chat, self.cwd)
        other.start, other.is_genuine = self.start, self.is_genuine
        other.is_subagent, other.agent, other.parent = self.is_subagent, self.agent, self.parent
        return other

    @property
    def is_for_guards_alone(self) -> bool:
        """Most tool calls name no file and do not fail, and for those nothing more is loaded."""
        return self.call is not None and (
            self.moment == Moment.BEFORE_TOOL or not (self.call.failure or self.call.files)
        )


class Reply:
    """The answer to an event: `context` for the model and `notices` for the person.

    A COMMAND gets `command_output` and a CHECK `data_dir`. `crossing` is why a chat of two identities has no memory.
    `stop` is the reason for which a tool call must not run.
    """

    def __init__(
        self,
        context: str = "",
        notices: str = "",
        *,
        command_output: str | None = None,
        data_dir: str = "",
        crossing: InputError | None = None,
        stop: str = "",
    ) -> None:
        self.context = context
        self.notices = notices
        self.command_output = command_output
        self.data_dir = data_dir
        self.crossing = crossing
        self.stop = stop


def text_field(fields: Mapping[str, object], name: str) -> str:
    value = fields.get(name)
    return value if isinstance(value, str) else ""
