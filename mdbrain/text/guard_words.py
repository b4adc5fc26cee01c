"""Says in plain words what a guard stops."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mdbrain.errors import Said


def what_stops(guards: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return a sentence for each kind of call that some guards stop."""
    return [_sentence(guard, what) for guard in guards for what in _calls(guard)]


def _calls(guard: Mapping[str, Any]) -> Iterator[str]:
    run, after, edit, read, text = (_listed(guard, key) for key in ("run", "after", "edit", "read", "text"))
    if run and after:
        yield Said("running {commands} without a successful {first} since the last edit", commands=run, first=after)
    elif run:
        yield Said("running {commands}", commands=run)
    if text and edit:
        yield Said("adding a line that matches {texts} to {files}", texts=text, files=edit)
    elif text:
        yield Said("adding a line that matches {texts}", texts=text)
    elif edit:
        yield Said("changing {files}", files=edit)
    if read:
        yield Said("reading {files}", files=read)


def _sentence(guard: Mapping[str, Any], what: str) -> str:
    if branches := _listed(guard, "branch"):
        what = Said("{what}, on the branch {branches}", what=what, branches=branches)
    if guard.get("strict"):
        return Said("It stops an agent from {what}, every time.", what=what)
    return Said("It stops an agent from {what}.", what=what)


def _listed(guard: Mapping[str, Any], key: str) -> str:
    return ", ".join(f"`{value}`" for value in guard.get(key, ()))
