"""What the server keeps between requests. All of it is in memory, and goes when the server stops."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from mdbrain.store.store import Store

_Value = TypeVar("_Value")
_KEPT = 50


@dataclass(frozen=True)
class Notice:
    """What an action did. Undoing its `commit` leads to the place `undo_to`, or else stays where the notice is."""

    lines: list[str]
    commit: str | None = None
    undo_to: str = ""
    is_warning: bool = False


class Kept(Generic[_Value]):
    """The last few values, each under a name that an address can carry. Its text stays out of the browser's history."""

    def __init__(self) -> None:
        self._values: dict[str, _Value] = {}
        self._lock = threading.Lock()

    def put(self, value: _Value) -> str:
        name = secrets.token_hex(6)
        with self._lock:
            self._values = dict([*self._values.items(), (name, value)][-_KEPT:])
        return name

    def get(self, name: str) -> _Value | None:
        return self._values.get(name)


class Once:
    """Runs one action at a time. The same form sent twice in a row, as by a double click, acts once."""

    def __init__(self) -> None:
        self._last: tuple[object, str] | None = None
        self._lock = threading.Lock()

    def run(self, form: object, act: Callable[[], str]) -> str:
        """Return the address that an action leads to. A `form` of None is never taken for a repeat."""
        with self._lock:
            if form is None or self._last is None or self._last[0] != form:
                self._last = (form, act())
            return self._last[1]


@dataclass(frozen=True)
class Site:
    """`store` is seen from the directory in which the page was started."""

    store: Store
    token: str
    notices: Kept[Notice] = field(default_factory=Kept)
    trials: Kept[str] = field(default_factory=Kept)
    once: Once = field(default_factory=Once)
