"""Reads part of a transcript, which has one JSON object a row and may be far too large to read whole."""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    Found = TypeVar("Found")

_ROW_BYTES = 1024 * 1024


def read_part(transcript: str, start: int = 0, size: int = -1) -> bytes:
    """Return `size` bytes from `start`, and the rest of the row that they end in. A negative start is from the end."""
    if not os.path.isfile(transcript):
        return b""
    try:
        with open(transcript, "rb") as file:
            file.seek(start if start >= 0 else max(file.seek(0, os.SEEK_END) + start, 0))
            return file.read(size) + file.readline(_ROW_BYTES)
    except OSError:
        return b""


def last_found(part: bytes, marker: str, find: Callable[[Any], Found | None]) -> Found | None:
    """Return what `find` gets from the last row in which it gets anything. Only rows with `marker` are parsed."""
    end = len(part)
    while (at := part.rfind(marker.encode(), 0, end)) >= 0:
        start, stop = part.rfind(b"\n", 0, at) + 1, part.find(b"\n", at)
        try:
            if (found := find(json.loads(part[start : stop if stop >= 0 else None]))) is not None:
                return found
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            pass  # the row is cut off, or of another shape
        end = start
    return None
