"""Reads an import's files and checks their values. Each is UTF-8 text of a bounded size, or is refused."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mdbrain.errors import InputError
from mdbrain.memory.header import decode, unix_lines
from mdbrain.memory.splice import Field
from mdbrain.store.projects.project import as_text
from mdbrain.text.dates import format_time, parse_time
from mdbrain.transfer.source import MAX_IMPORT_BYTES

MARKDOWN_SUFFIXES = (".md", ".markdown")
_OPENING_BYTES = 4096


def read_bytes(file: Path, max_bytes: int = MAX_IMPORT_BYTES) -> bytes:
    try:
        if file.stat().st_size > max_bytes:
            raise InputError(f"{file.name} is over the limit of {max_bytes // 1024**2} MiB.", "Split it.")
        return file.read_bytes()
    except OSError as error:
        raise unreadable(file, error) from error


def read_text(file: Path) -> str:
    return decode(read_bytes(file), file.name)


def opening(file: Path) -> str:
    """Return enough of a file to tell its shape. One that cannot be read has none, and is reported when it is read."""
    try:
        with file.open("rb") as stream:
            return unix_lines(stream.read(_OPENING_BYTES).decode("utf-8-sig", "replace"))
    except OSError:
        return ""


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot read {path}: {error.strerror}.", "Check the path and its permissions.")


def modified_at(file: Path) -> int:
    try:
        return int(file.stat().st_mtime)
    except OSError as error:
        raise unreadable(file, error) from error


def label(path: Path, folder: Path) -> str:
    """Return a file's name below a folder as text, whatever the locale."""
    return as_text(path.relative_to(folder).as_posix())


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
