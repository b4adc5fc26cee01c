"""Checks the values of another tool's JSON, so that one of the wrong type is named and never misread."""

from collections.abc import Mapping
from typing import Any

from mdbrain.errors import InputError
from mdbrain.memory.splice import Field
from mdbrain.text.dates import format_time, parse_time


def text_of(record: Mapping[str, Any], name: str) -> str:
    """Return a text value, or "" if it is absent or null."""
    value = record.get(name)
    if value is not None and not isinstance(value, str):
        raise InputError(f"Its `{name}` is not text.")
    return value or ""


def list_of(record: Mapping[str, Any], name: str) -> list[Any]:
    value = record.get(name)
    if value is not None and not isinstance(value, list):
        raise InputError(f"`{name}` is not a list.", "Export it again.")
    return value or []


def time_of(typed: str, *, end_of_day: bool = False) -> str | None:
    return format_time(parse_time(typed, end_of_day=end_of_day)) if typed else None


def time_fields(created: str, updated: str) -> dict[str, Field]:
    """Either time stands in for the other, since the time of import would make an old memory look new."""
    return {"created": time_of(created or updated), "updated": time_of(updated or created)}


def file_name(key: str) -> str:
    # A lone surrogate, which JSON can spell, fails here as one record and not later as the whole import.
    return f"{key}.md".encode().decode() if key else ""
