"""Gemini CLI's transcripts, and the history of its input box."""

from __future__ import annotations

import json
import os

from mdbrain.transcripts.rows import last_found, read_part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SUMMARY_TAG = "<state_snapshot>"


def last_summary(part: bytes) -> str:
    """Return the summary of the last compaction in part of a transcript."""
    return last_found(part, _SUMMARY_TAG, _summary_in) or ""


def _summary_in(row: Any) -> str | None:
    text = row["content"][0]["text"]
    return str(text[text.index(_SUMMARY_TAG) :]) if row["type"] == "user" else None


def input_history(transcript: str) -> tuple[list[tuple[str, str, str]], float]:
    """Return the chat, the text and a stamp of each line typed in a transcript's project, and the time of the last."""
    folder = os.path.dirname(os.path.dirname(transcript))
    log = os.path.join(folder, "logs.json") if folder else ""
    try:
        lines = [
            (line["sessionId"], str(line["message"]), f"{number} {line.get('timestamp')}")
            for number, line in enumerate(json.loads(read_part(log)))
        ]
        return lines, os.path.getmtime(log)
    except (OSError, ValueError, LookupError, TypeError):
        return [], 0
