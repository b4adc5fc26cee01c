"""Stops a chat's call that breaks a guard, once, and keeps what the guards need to know of its other calls.

The same call, repeated in that turn, goes ahead: a wrong guard costs one step and never traps a chat. Of a call, only a
checksum is kept. Most calls break nothing, and for those neither the cache nor the block's code is loaded.
"""

from __future__ import annotations

import zlib
from functools import partial

from mdbrain.guards.call import ToolCall
from mdbrain.guards.checking import breaches, may_change_passed, note_call
from mdbrain.guards.guard import Guard
from mdbrain.guards.listing import Places
from mdbrain.store.chats.records import GUARDED, PROMPTS, load_fields, save_fields
from mdbrain.store.layout import Layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mdbrain.store.view import View
    from mdbrain.store.warm import Warm

_GONE_AHEAD = "gone ahead"
_MAX_STOPS = 200


class _Record:
    def __init__(self) -> None:
        self.passed: dict[str, list[int]] = {}
        # For each call that was stopped, by its checksum: the host's id for it, or that it has gone ahead since.
        self.stops: dict[str, str] = {}


class _Turn:
    """The time of a chat's latest prompt tells one turn from the next, also in a host that gives them no id."""

    def __init__(self) -> None:
        self.time = 0.0


class Guarding:
    """One call in a chat. A sub-agent works in its parent's checkout, so `chat` is the person's and `agent` its own."""

    def __init__(self, layout: Layout, directory: str, now: float, chat: str, warm: Warm | None) -> None:
        self._layout = layout
        self._now = now
        self._chat = chat
        self._warm = warm
        self._places = Places(layout, directory, now, warm)
        self._file = GUARDED.file(layout, chat)

    def after(self, call: ToolCall) -> None:
        if self._places.own.is_off or not may_change_passed(call, self._places):
            return
        with GUARDED.lock(self._layout, self._chat):
            record = self._load()
            before = dict(record.passed)
            note_call(call, self._places, record.passed)
            if record.passed != before:
                save_fields(record, self._file)

    def before(self, call: ToolCall, agent: str, turn: str) -> tuple[str, list[str]]:
        """Return why the call is stopped, or "" if it is not, and the lines for the person."""
        broken = {} if self._places.own.is_off else breaches(call, self._places, self._load().passed)
        if not broken:
            return "", []
        prompt = _Turn()
        load_fields(prompt, PROMPTS.file(self._layout, self._chat))
        try:
            stopped, overridden = self._decide(list(broken), call, f"{agent}\0{turn}\0{prompt.time}\0{call.wording}")
        except OSError:  # a stop that cannot be recorded could not be overridden
            stopped, overridden = [guard for guard in broken if guard.is_strict], []
        return self._tell({guard: broken[guard] for guard in stopped}, overridden)

    def _load(self) -> _Record:
        record = _Record()
        load_fields(record, self._file)
        return record

    def _decide(self, broken: list[Guard], call: ToolCall, sameness: str) -> tuple[list[Guard], list[Guard]]:
        """Return the guards that stop a call or, if none does, those that it overrides for the first time."""
        names = {guard: str(zlib.crc32(f"{guard.path}\0{sameness}".encode("utf-8", "replace"))) for guard in broken}
        with GUARDED.lock(self._layout, self._chat):
            record = self._load()

            def is_repeated(guard: Guard) -> bool:
                # Two hooks may be told of one call.
                return names[guard] in record.stops and not (
                    call.call_id and record.stops[names[guard]] == call.call_id
                )

            stopped = [guard for guard in broken if guard.is_strict or not is_repeated(guard)]
            overridden = [] if stopped else [guard for guard in broken if record.stops[names[guard]] != _GONE_AHEAD]
            record.stops |= {names[guard]: call.call_id for guard in stopped}
            record.stops |= {names[guard]: _GONE_AHEAD for guard in overridden}
            record.stops = dict(list(record.stops.items())[-_MAX_STOPS:])
            save_fields(record, self._file)
        return stopped, overridden

    def _tell(self, stopped: dict[Guard, list[str]], overridden: list[Guard]) -> tuple[str, list[str]]:
        from mdbrain.recall.stops import reason_for_stop, rule_of, stop_notice
        from mdbrain.store.state.usage import note_stop
        from mdbrain.store.view import look

        rules: dict[str, str] = {}
        notices: list[str] = []

        def read(guard: Guard, view: View) -> None:
            view.confirm([guard.path])
            if row := view.catalog.at(guard.path):
                rules[guard.path] = rule_of(view, row)
                note_stop(view, guard.path, is_overridden=not stopped)
                if view.settings.flag("context.notices"):
                    notices.append(stop_notice(row, is_overridden=not stopped))

        for guard in {guard.path: guard for guard in (*stopped, *overridden)}.values():
            look(self._layout, guard.directory, self._now, partial(read, guard), warm=self._warm)
        holding = {guard: due for guard, due in stopped.items() if guard.path in rules}
        return reason_for_stop(list(rules.values()), holding) if holding else "", notices
