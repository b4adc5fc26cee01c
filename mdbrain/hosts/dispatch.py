"""Takes an `Event` to its `Chat`, and returns the `Reply`. Every host's events pass through here.

A tool call goes to the guards first. That is all that most of them need, so the rest is imported late.
"""

from __future__ import annotations

import os

from mdbrain.chat.place import follow, locate_chat
from mdbrain.errors import InputError
from mdbrain.hosts.event import Event, Moment, Reply
from mdbrain.store.chats.marks import SMALL_TALK, UNATTENDED, clear_mark, marked_at
from mdbrain.store.layout import Layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from mdbrain.chat.life import Chat
    from mdbrain.chat.moment import Delivery
    from mdbrain.store.view import View
    from mdbrain.store.warm import Warm


def locate(home: Layout, event: Event, identity: object = None) -> tuple[Layout, str | None]:
    """Return the store of an event's chat, and the directory that the chat started in."""
    return locate_chat(home, event.chat, event.start, identity, begins=event.is_new_process, parent=event.parent)


def whereabouts(layout: Layout, start: str | None, event: Event, now: float) -> tuple[str | None, bool]:
    """Return the directory to answer from, and whether memory is off. Raise if the chat is of two identities."""
    files = event.call.files if event.call else ()
    return follow(layout, start, event.cwd or start, now, event.parent or event.chat, files)


def guard(layout: Layout, start: str | None, event: Event, now: float, warm: Warm | None = None) -> Reply:
    """Hold a tool call to the guards, before it runs or after. Whatever goes wrong here, the call goes ahead."""
    call, chat = event.call, event.parent or event.chat
    if call is None or not (start and os.path.isdir(layout.root)):
        return Reply()
    from mdbrain.chat.guarding import Guarding

    try:
        guarding = Guarding(layout, start, now, chat, warm)
        if event.moment == Moment.AFTER_TOOL:
            clear_mark(layout, chat, SMALL_TALK)  # most calls get no further than this
            guarding.after(call)
            return Reply()
        stop, notices = guarding.before(call, event.chat + event.agent, event.turn or "")
    except Exception as error:  # noqa: BLE001 (a fault of ours must not stop the agent)
        from mdbrain.store.state.faults import cause_of, record_fault

        record_fault(layout, now, "guards", cause_of(error))
        return Reply()
    if notices and (not event.shows_notices or marked_at(layout, chat, UNATTENDED)):
        from mdbrain.store.state.notices import add_notice

        for notice in notices:
            add_notice(layout, notice)
    return Reply(notices="\n".join(f"mdbrain: {notice}" for notice in notices if event.shows_notices), stop=stop)


def respond(
    layout: Layout,
    start: str | None,
    event: Event,
    now: float,
    delivery: Delivery,
    warm: Warm | None = None,
    learn_here: Callable[[View], bool] = lambda _: False,
) -> Reply:
    """Answer an event of a chat that began in `start`. `learn_here` may take a turn's learning on from the worker."""
    from mdbrain.chat.life import Chat
    from mdbrain.recall.budget import HOOK_JSON_BYTES

    crossing = None
    try:
        directory, is_off = whereabouts(layout, start, event, now)
    except InputError as error:
        directory, is_off, crossing = start, True, error

    name = _record_name(event, delivery)
    # A host loads the rule files of the place where its chat began, and does not give them to every sub-agent.
    has_own_rules = event.moment in (Moment.START, Moment.RESTART, Moment.PROMPT) and not event.is_subagent
    host = event.host if has_own_rules and directory == start else ""
    chat = Chat(
        layout,
        directory,
        now,
        delivery,
        name,
        host=host,
        is_subagent=event.is_subagent,
        is_genuine=event.is_genuine,
        warm=warm,
    )
    if delivery.part > 1 and event.moment in (Moment.START, Moment.RESTART, Moment.SUBAGENT_START):
        return Reply("" if is_off else chat.further_part(is_empty=not event.is_resumed))
    if event.is_unattended is not None:
        chat.set_unattended(event.is_unattended, begins=event.settles_attendance)

    # A command runs where memory is off, so that the person can see why.
    if event.moment == Moment.COMMAND and not crossing:
        return Reply(command_output=_run_command(layout, directory, event.prompt or ""))
    if is_off:
        return _without_memory(chat, event, crossing)
    if event.moment == Moment.CHECK:
        chat.check()
        return Reply(data_dir=layout.home)

    context = _context(chat, event, start, learn_here)
    # A host's limit is on the whole output, so beside a large block the notices wait for the next event.
    has_room = len(context.encode("utf-8", "replace")) < HOOK_JSON_BYTES / 2
    return Reply(context, chat.notices() if event.shows_notices and has_room else "")


def _record_name(event: Event, delivery: Delivery) -> str:
    """Return the name under which it is recorded what the agent was sent. A sub-agent lacks what its parent got."""
    if event.moment == Moment.SUBAGENT_START and not delivery.stays:
        return ""  # its system prompt is built anew at each step
    return event.chat and event.chat + event.agent


def _context(chat: Chat, event: Event, start: str | None, learn_here: Callable[[View], bool]) -> str:
    current = event.cwd or start
    match event.moment:
        case Moment.START:
            return chat.start(is_empty=not event.is_resumed, tells=event.takes_context)
        case Moment.RESTART:
            return chat.restart()
        case Moment.PROMPT:
            return chat.prompt(event.prompt or "", event.turn, is_typed=event.is_typed and event.is_genuine, at=current)
        case Moment.AFTER_TOOL if call := event.call:
            if start and current and current != start:
                chat.moved_to(current)
            # A sub-agent that is a chat of its own leaves no handoff.
            has_handoff = bool(event.agent) or not event.is_subagent
            edited = call.written if has_handoff else []
            return chat.tool_used(call.files, call.failure, call.command, edited=edited, by=event.chat)
        case Moment.SUBAGENT_START if event.is_subagent:
            return chat.subagent_started()
        case Moment.TURN_END:
            chat.turn_ended(event.turn or "", event.prompt, event.route, learn_here, event.answer)
        case Moment.COMPACTING:
            chat.compacting()
        case Moment.COMPACTED:
            chat.compaction_ended(event.summary)
    return ""


def _without_memory(chat: Chat, event: Event, crossing: InputError | None) -> Reply:
    from mdbrain.store.chats.prompts import TURNED_OFF

    is_prompt = event.moment in (Moment.PROMPT, Moment.COMMAND)
    if event.moment in (Moment.RESTART, Moment.COMPACTING, Moment.COMPACTED):
        chat.compacted()
    elif is_prompt or event.moment in (Moment.AFTER_TOOL, Moment.TURN_END):
        chat.refuse_tools(str(crossing or TURNED_OFF), has_stopped=event.moment == Moment.TURN_END)
    return Reply(notices=f"mdbrain: {crossing}" if crossing and is_prompt else "", crossing=crossing)


def _run_command(layout: Layout, directory: str | None, prompt: str) -> str:
    """Carry out `/brain` here. Claude Code's own way to run a program would put the user's text through a shell."""
    from mdbrain.hosts.slash import run_slash
    from mdbrain.store.store import Store

    return run_slash(Store(layout, directory), prompt.strip().removeprefix("/brain"))[0]
