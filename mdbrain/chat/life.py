"""A chat's life, the same for every host: it starts, takes prompts, uses tools, ends turns and is compacted.

An adapter turns its host's messages into these calls, and their text into its host's answers. Nothing here takes the
store's lock, and a failure to keep a record never costs the chat its memories.
"""

from __future__ import annotations

import os

from mdbrain.chat.handoff import note_answer, note_edits, note_request, note_summary
from mdbrain.chat.moment import Moment
from mdbrain.jobs.table import COMPACTION, START, TURN, start_due_jobs
from mdbrain.recall.block import Block
from mdbrain.recall.context import compose, compose_for_subagent, compose_for_tool
from mdbrain.search.query import typed_part
from mdbrain.store.chats.handoffs import expire_handoffs
from mdbrain.store.chats.marks import UNATTENDED, clear_mark, marked_at, set_mark
from mdbrain.store.chats.prompts import TURNED_OFF, Prompt, end_turn, latest_prompt, note_prompt
from mdbrain.store.chats.records import expire_records
from mdbrain.store.chats.sent import WHOLE, Sent, forget_sent, load_sent, save_sent
from mdbrain.store.chats.turns import complete_turn, open_turn, rename_turn
from mdbrain.store.projects.project import repository_of
from mdbrain.store.projects.suggestions import suggest_once
from mdbrain.store.state.notices import has_notices, take_notices
from mdbrain.store.view import View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence


# Among what a chat has been sent: it has started again, after a compaction whose end is yet to be reported.
_RESTARTED = "restarted"
# Likewise: it held nothing when it was resumed. Codex may compact a chat first, and then report both starts.
_RESUMED_EMPTY = "resumed empty"
# It begins the name of what came from another repository.
_APART = "elsewhere: "


class Chat(Moment):
    """What can happen in a chat. A host makes one for each event."""

    def set_unattended(self, is_unattended: bool, *, begins: bool = False) -> None:
        """Record whether a program runs the chat, for the events that cannot tell."""
        if not self._learns:
            return
        if not is_unattended:
            if begins:
                self._keeping_record(lambda: clear_mark(self._layout, self._name, UNATTENDED))
        elif begins or not marked_at(self._layout, self._name, UNATTENDED):
            self._keeping_record(lambda: set_mark(self._layout, self._name, UNATTENDED))

    def notices(self) -> str:
        """Take the lines that wait for the user. A script is shown only new ones, and leaves them for a person."""

        def take(view: View) -> str:
            if view.is_disabled or not view.settings.flag("context.notices"):
                return ""
            return take_notices(self._layout, since=marked_at(self._layout, self._name, UNATTENDED))

        return self._look(take) if self._learns and has_notices(self._layout) else ""

    def check(self) -> None:
        """Raise whatever would keep a prompt from being answered."""
        self._look(lambda view: compose(view, "check"))

    def start(self, *, is_empty: bool = True, tells: bool = True) -> str:
        """Return the standing part. A chat that is resumed, and so not empty, gets only what it lacks.

        Unless this `tells` it, the standing part comes with the first prompt.
        """
        if is_empty and self._delivery.stays:
            self.compacted()
        elif self._delivery.stays and not load_sent(self._layout, self._name).items:
            self._note_start(_RESUMED_EMPTY)

        def answer(view: View) -> str:
            self._follow_marks(view)
            if self._learns:
                if self._delivery.is_first_start(self._name):
                    self._keeping_record(lambda: start_due_jobs(view, START))
                    if not self._delivery.stays:  # elsewhere, a chat that starts empty has seen to it
                        self._expire()
                self._keeping_record(lambda: suggest_once(view))
            return self._tell(view, None) if tells else ""

        return self._look(answer)

    def restart(self) -> str:
        """Return the standing part for a chat that has just been compacted."""
        told = self.start(is_empty=not load_sent(self._layout, self._name).told(_RESUMED_EMPTY))
        self._note_start(_RESTARTED)
        return told

    def _note_start(self, kind: str) -> None:
        if self._name:
            sent = load_sent(self._layout, self._name)
            sent.items.pop(_RESUMED_EMPTY, None)
            sent.note(kind, 0, WHOLE)
            self._keeping_record(lambda: save_sent(self._layout, self._name, sent))

    def prompt(self, text: str, turn: str | None = None, *, is_typed: bool = True, at: str | None = None) -> str:
        """Return what to add to a prompt, and keep it for learning as part of `turn`: "" if turns have no ids.

        `at` is the directory that the agent has gone to. A prompt that a program sent is answered, and no more.
        """

        def answer(view: View) -> str:
            self._follow_marks(view)
            told = self._tell(view, text, is_typed=is_typed)
            typed = text if is_typed else ""
            if self._learns:
                self._keeping_record(lambda: self._note_prompt(view, typed_part(typed), turn or "", at))
            if typed and self._learns and (recap := self._recap):
                self._keeping_record(lambda: note_request(view, self._name, typed, recap.picked_up))
            if self._is_subagent and not view.settings.flag("context.subagents"):
                return ""
            if typed and turn is not None and self._learns:
                self._keeping_record(lambda: self._open_turn(view, turn, typed, adding=bool(turn)))
            return told

        return self._look(answer)

    def moved_to(self, directory: str) -> None:
        """Note where the agent has gone within a turn. A chat that began in no project saves in the one there."""
        prompt = latest_prompt(self._layout, self._name) if self._learns else None
        if prompt and not prompt.place and prompt.directory != directory:
            prompt.directory = directory
            self._keeping_record(lambda: prompt.save(self._layout))

    def _open_turn(self, view: View, turn: str, text: str, *, route: object = None, adding: bool = False) -> None:
        """What is learned goes where the chat's tools would save it."""
        prompt = None if view.project else latest_prompt(self._layout, self._name)
        open_turn(view, self._name + turn, text, route=route, adding=adding, at=prompt.directory if prompt else "")

    def refuse_tools(self, refusal: str, *, has_stopped: bool) -> None:
        """Keep the chat's tools from memory, until its next prompt from a place where memory is on."""

        def note(view: View) -> None:
            prompt = latest_prompt(self._layout, self._name) or self._new_prompt(view)
            prompt.refusal, prompt.is_open, prompt.time = refusal, not has_stopped, self._now
            prompt.save(self._layout)

        if self._learns:
            self._look(lambda view: self._keeping_record(lambda: note(view)))

    def _new_prompt(self, view: View) -> Prompt:
        prompt = Prompt(self._name)
        prompt.time, prompt.refusal = self._now, TURNED_OFF if view.is_disabled else ""
        prompt.place = view.project.root if view.project else ""
        prompt.names_itself, prompt.shows_notices = self._delivery.names_chat, self._delivery.shows_notices
        return prompt

    def _note_prompt(self, view: View, typed: str, turn: str, at: str | None) -> None:
        prompt = self._new_prompt(view)
        prompt.turn, prompt.directory = turn, (view.directory if view.project else at) or ""
        note_prompt(self._layout, prompt, "" if view.is_disabled else typed)

    def tool_used(
        self, files: list[str], failure: str = "", command: str = "", *, edited: Sequence[str] = (), by: str = ""
    ) -> str:
        """Return what to add to a tool's result: it used these files, or ran a command that failed with this output.

        Those that it `edited` are named in the handoff of the chat `by`: for a sub-agent, its parent.
        """
        own = repository_of(os.path.realpath(self._directory or "/"))
        tops = {file: repository_of(os.path.realpath(file)) for file in files if "\0" not in file}
        elsewhere = [file for file, top in tops.items() if top not in ("", own)]

        def composing(view: View, sent: Sent) -> Block:
            if edited and by:
                self._keeping_record(lambda: note_edits(view, by, list(edited)))
            return compose_for_tool(view, [file for file in tops if file not in elsewhere], failure, command, sent, {})

        told = self._tell_once(composing)
        if told or not elsewhere:
            return told
        there = Chat(self._layout, tops[elsewhere[0]], self._now, self._delivery, self._name, warm=self._warm)
        return there._visited([file for file in elsewhere if tops[file] == tops[elsewhere[0]]])

    def _visited(self, files: list[str]) -> str:
        """Return what comes with files of this repository, for a chat that began elsewhere.

        That is recorded apart, or the chat's next prompt would find it out of view and take it back.
        """

        def composing(view: View, sent: Sent) -> Block:
            apart = Sent({name.removeprefix(_APART): told for name, told in sent.items.items() if _APART in name})
            block = compose_for_tool(view, files, "", "", apart, {})
            sent.items |= {_APART + name: told for name, told in apart.items.items()}
            return block

        return self._tell_once(composing)

    def subagent_started(self) -> str:
        return self._tell_once(lambda view, sent: compose_for_subagent(view, sent, self._delivery.parts))

    def turn_ended(
        self,
        turn: str,
        text: str | None = None,
        route: object = None,
        learn_here: Callable[[View], bool] = lambda _: False,
        answer: str = "",
    ) -> None:
        """Queue a completed turn, with its `text` if no prompt kept that, and start whatever work is due.

        `route` is the chat's own model. `learn_here` may take the learning on, in place of a worker.
        """

        def queue(view: View) -> None:
            self._follow_marks(view)
            self._keeping_record(lambda: note_answer(view, self._name, answer))
            if text is not None:
                rename_turn(view.layout, self._name, self._name + turn)
                self._open_turn(view, turn, text, route=route)
            end_turn(view.layout, self._name, self._now)
            # A host that numbers no turns has one open at a time, and each is a new one.
            has_turns = complete_turn(view, self._name + turn, rename="" if turn else os.urandom(8).hex())
            if not (has_turns and learn_here(view)):
                start_due_jobs(view, TURN)

        if self._learns:
            self._look(queue)

    def compacting(self) -> None:
        self.compacted()
        self._look(lambda view: start_due_jobs(view, COMPACTION))

    def compaction_ended(self, summary: str) -> None:
        """Keep the host's summary. One host starts the chat again before it says this, and another after."""
        if self._delivery.stays and not load_sent(self._layout, self._name).told(_RESTARTED):
            self.compacted()
        if summary and self._learns:
            self._look(lambda view: self._keeping_record(lambda: note_summary(view, self._name, summary)))

    def compacted(self) -> None:
        """Forget what the chat was sent, as the chat itself has."""
        if self._name:
            self._keeping_record(lambda: forget_sent(self._layout, self._name))
            self._expire()

    def _expire(self) -> None:
        self._keeping_record(lambda: expire_records(self._layout, self._now))
        self._keeping_record(lambda: expire_handoffs(self._layout, self._now))
