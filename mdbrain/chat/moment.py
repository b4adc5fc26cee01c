"""What every moment of a chat has in common: a look at the store, telling what is new, and keeping records."""

from __future__ import annotations

from mdbrain.errors import InputError
from mdbrain.recall.block import Block
from mdbrain.recall.budget import UNLIMITED
from mdbrain.recall.context import compose, compose_further_part, note_injection
from mdbrain.recall.parts import ALL, EACH, NO_LIMIT, PARTS
from mdbrain.recall.recap import Recap
from mdbrain.store.cache.refresh import PROMPT_READING_S, Deadline
from mdbrain.store.chats.marks import UNATTENDED, marked_at
from mdbrain.store.chats.records import SENT
from mdbrain.store.chats.sent import Sent, forget_sent, load_sent, part_name, save_sent, take_in_parts
from mdbrain.store.layout import Layout
from mdbrain.store.state.faults import cause_of, record_fault
from mdbrain.store.state.notices import add_notice
from mdbrain.store.view import View, look

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from mdbrain.store.warm import Warm

    Result = TypeVar("Result")

_RENEW = "This agent's hooks cannot carry all your rules at once. Run `mdbrain install HOST` for it again."


class Delivery:
    """How a host takes context.

    With `stays`, what is sent remains in the chat, so each memory is sent once. Otherwise the host asks afresh at each
    prompt, for the standing part and the recalled part apart. With `names_chat`, its tool calls say whose they are.
    `part` is what a hook says of its room: "all", "2/5" for the second of five hooks, or nothing if it is the only one.
    """

    def __init__(
        self, name: str, *, stays: bool, names_chat: bool = False, shows_notices: bool = True, part: str = ""
    ) -> None:
        self.part, self.parts = _read_part(part if stays else ALL)
        self.name = name
        self.stays = stays
        self.names_chat = names_chat
        self.shows_notices = shows_notices
        # The line on the handoff that each chat was first given, where the host would not keep it.
        self.opening_lines: dict[str, str] | None = None if stays else {}
        # The chats that have started, where the host would not say so only once.
        self._started: set[str] = set()

    def is_first_start(self, chat: str) -> bool:
        is_first = chat not in self._started
        if not self.stays:
            self._started.add(chat)
        return is_first


def _read_part(part: str) -> tuple[int, int]:
    known = {name: (number, PARTS) for number, name in enumerate(EACH, 1)} | {"": (1, 1), ALL: (1, NO_LIMIT)}
    if part not in known:
        raise InputError(f"Unknown part {part!r:.40}.", f"Give {ALL}, or one of {EACH[0]} to {EACH[-1]}.")
    return known[part]


class Moment:
    """One chat at one moment. `name` is the host's id for it, or "" if it gives none.

    Unless the moment `is_genuine`, a model may have made it up: it is answered, and nothing is kept of it. It is not
    told the rules that `host`, if given, loads by itself.
    """

    def __init__(
        self,
        layout: Layout,
        directory: str | None,
        now: float,
        delivery: Delivery,
        name: str = "",
        *,
        host: str = "",
        is_subagent: bool = False,
        is_genuine: bool = True,
        warm: Warm | None = None,
    ) -> None:
        layout.prepare_to_read()
        self._layout = layout
        self._directory = directory
        self._now = now
        self._delivery = delivery
        self._name = name
        self._host = host
        self._warm = warm
        # A sub-agent's task looks like a prompt, but a model wrote it, so nothing is learned from it.
        self._learns = bool(name) and is_genuine and not is_subagent
        self._is_subagent = is_subagent
        self._recap = None if is_subagent else Recap(name, delivery.opening_lines)

    def _follow_marks(self, view: View) -> None:
        if self._name and marked_at(self._layout, self._name, UNATTENDED):
            view.go_unattended()

    def _look(self, operation: Callable[[View], Result]) -> Result:
        # A host that asks twice for each prompt shares the time between the two.
        deadline = Deadline(PROMPT_READING_S if self._delivery.stays else PROMPT_READING_S / 2)
        return look(self._layout, self._directory, self._now, operation, deadline, self._warm, self._host)

    def _tell(self, view: View, prompt: str | None, *, is_typed: bool = True) -> str:
        delivery = self._delivery
        learns = is_typed and not self._is_subagent
        if view.setting_errors and delivery.stays:
            hint = "The last readable settings, or the defaults, were used."
            self._record(InputError(view.setting_errors[0], hint))
        if not delivery.stays:
            lasting = load_sent(self._layout, self._name) if self._name and prompt is not None else None
            block = compose(
                view,
                prompt or "",
                json_bytes=UNLIMITED,
                frames=2,
                learns=learns,
                recap=self._recap,
                lasting=lasting,
            )
            if prompt is not None:
                self._note(view, block)
            return block.text(standing=prompt is None)

        sent = load_sent(self._layout, self._name) if self._name else None
        if sent and prompt is not None and delivery.parts != NO_LIMIT:
            self._keeping_record(lambda: take_in_parts(self._layout, self._name, sent, PARTS))
        block = compose(view, prompt or "", sent=sent, parts=delivery.parts, learns=learns, recap=self._recap)
        if block.is_overfull and prompt is None and delivery.parts == 1 and self._learns:
            add_notice(self._layout, _RENEW)
        if block.entries and sent:
            block.open_once(sent)
            self._keeping_record(lambda: save_sent(self._layout, self._name, sent))
        self._note(view, block)
        return block.text()

    def further_part(self, *, is_empty: bool) -> str:
        """Return the rules that fall to a hook after the first. The first sees to all else that a start needs."""
        layout, delivery = self._layout, self._delivery
        name = part_name(self._name, delivery.part)

        def answer(view: View) -> str:
            own = Sent() if is_empty else load_sent(layout, name)
            held = Sent() if is_empty else Sent(own.items | load_sent(layout, self._name).items)
            is_wanted = view.settings.flag("context.subagents") or not self._is_subagent
            block = compose_further_part(view, held, delivery.part, delivery.parts) if is_wanted else None
            for entry in block.entries if block else ():
                if entry.row:
                    own.note(entry.row.path, entry.row.version, entry.told)
            if self._name:
                self._keeping_record(lambda: save_sent(layout, name, own) if own.items else forget_sent(layout, name))
            return block.text() if block else ""

        return self._look(answer)

    def _tell_once(self, composing: Callable[[View, Sent], Block]) -> str:
        """Tools run side by side, so a call that has something to say takes its turn, and looks again."""

        def answer(view: View) -> str:
            block = composing(view, load_sent(self._layout, self._name) if self._name else Sent())
            if block.entries and self._name:
                try:
                    with SENT.lock(self._layout, self._name):
                        block = composing(view, sent := load_sent(self._layout, self._name))
                        block.open_once(sent)
                        save_sent(self._layout, self._name, sent)
                except OSError as error:
                    self._record(error)
            self._note(view, block)
            return block.text()

        return self._look(answer)

    def _note(self, view: View, block: Block) -> None:
        self._keeping_record(lambda: note_injection(view, block, self._name))

    def _keeping_record(self, write: Callable[[], None]) -> None:
        try:
            write()
        except OSError as error:
            self._record(error)

    def _record(self, error: Exception) -> None:
        record_fault(self._layout, self._now, self._delivery.name, cause_of(error))
