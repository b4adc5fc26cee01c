"""Merges two changed versions of one file. It never writes conflict markers."""

import tomllib
from collections.abc import Mapping
from typing import TypeGuard, TypeVar

from mdbrain.errors import InputError
from mdbrain.memory.document import read_document, read_tags, tidy_text
from mdbrain.memory.header import read_header, split
from mdbrain.memory.personality_file import State, read_state, write_state
from mdbrain.memory.splice import Field, edit_file
from mdbrain.operations.workspaces.linking import edit_record
from mdbrain.text.lines import merge_lines
from mdbrain.text.terms import outdates

_Value = TypeVar("_Value")

# When both sides changed one of these, the later value simply stands: nothing that a person wrote is lost.
_BOOKKEEPING = ("created", "updated", "source", "imported_from", "invalid", "invalid_reason")


def pick(base: _Value, earlier: _Value, later: _Value) -> _Value:
    return earlier if later == base else later


def merge_lists(base: list[_Value], earlier: list[_Value], later: list[_Value]) -> list[_Value]:
    """Keep what either side added, and drop what either removed."""
    return [item for item in dict.fromkeys(later + earlier) if item not in base or (item in earlier and item in later)]


def merge_memory(path: str, base: bytes, earlier: bytes, later: bytes) -> bytes | None:
    """Return the merged file, or None if the two sides clash."""
    try:
        sides = [split(data.decode()) for data in (base, earlier, later)]
        headers = [read_header(parts) for parts in sides]
        if any(header.problem for header in headers[1:]):
            return None
        fields, clashes = _merge_fields(
            *({name.lower(): value for name, value in header.fields.items()} for header in headers)
        )
        old, first, second = (tidy_text(parts.body) for parts in sides)
        text = merge_lines(old, first, second)
        if clashes or text is None:
            return None
        fields |= _merge_cues(base, earlier, later, text)
        return edit_file(path, later, fields, text=None if text == second else text)
    except (InputError, UnicodeDecodeError):
        return None


def _merge_cues(base: bytes, earlier: bytes, later: bytes, text: str) -> dict[str, Field]:
    """Cues never clash. Those that one side wrote go if the other has replaced the text that they were for."""
    old, first, second = map(read_document, (base, earlier, later))
    stale = {cue for side in (first, second) if outdates("\n".join(side.cues), side.text, text) for cue in side.cues}
    cues = [cue for cue in merge_lists(old.cues, first.cues, second.cues) if cue not in stale]
    return {} if cues == second.cues else {"when": cues or None}


def _is_field(value: object) -> TypeGuard[Field]:
    if isinstance(value, dict | list):
        return all(
            item is not None and _is_field(item) for item in (value.values() if isinstance(value, dict) else value)
        )
    return value is None or isinstance(value, str | bool)


def _merge_fields(
    base: Mapping[str, object], earlier: Mapping[str, object], later: Mapping[str, object]
) -> tuple[dict[str, Field], bool]:
    """Return the earlier side's changes to make in the later file, and whether any could not be."""
    changes: dict[str, Field] = {}
    clashes = False
    for name in dict.fromkeys([*earlier, *base]):
        old, first, second = base.get(name), earlier.get(name), later.get(name)
        if first in (old, second) or name == "when":
            continue
        if name == "tags":
            changes[name] = merge_lists(*(read_tags(value or "") for value in (old, first, second)))
        elif second == old and _is_field(first):
            changes[name] = first == "true" if first in ("true", "false") else first
        else:
            clashes |= name not in _BOOKKEEPING or (name == "invalid" and None in (first, second))
    return changes, clashes


def merge_personality(path: str, base: bytes, earlier: bytes, later: bytes) -> bytes:
    old, first, second = map(read_state, (base, earlier, later))
    merged = State(
        {trait: pick(old.traits[trait], first.traits[trait], value) for trait, value in second.traits.items()},
        pick(old.frozen, first.frozen, second.frozen),
        tuple(sorted(merge_lists(list(old.signals), list(first.signals), list(second.signals)))),
    )
    try:
        return write_state(path, later, merged, "")
    except (InputError, UnicodeDecodeError):
        return later


def merge_record(base: bytes, earlier: bytes, later: bytes) -> bytes:
    """Merge what two machines know of where a project is."""
    try:
        old, first, second = (tomllib.loads(data.decode("utf-8-sig")) for data in (base, earlier, later))
        merged = {
            name: merge_lists(old.get(name, []), value, second.get(name, []))
            if isinstance(value, list)
            else pick(old.get(name), value, second.get(name, old.get(name)))
            for name, value in first.items()
        }
    except (ValueError, TypeError):
        return later
    return edit_record(later, {name: value for name, value in merged.items() if value != second.get(name)})
