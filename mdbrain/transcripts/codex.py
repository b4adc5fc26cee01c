"""Codex's transcripts, whose rows have a `type` and a `payload`."""

from __future__ import annotations

import json

from mdbrain.transcripts.rows import last_found, read_part

_END_BYTES = 4 * 1024 * 1024
# A command's row is nearly always this close to the end. It holds the output, so at times it begins earlier.
_NEAR_END_BYTES = 64 * 1024


def is_scripted(transcript: str) -> bool | None:
    """Return whether `codex exec` runs the chat, or None if the transcript does not say."""
    opening = _last_payload(read_part(transcript, size=0), "session_meta")
    return (opening.get("source") == "exec" or opening.get("originator") == "codex_exec") if opening else None


def last_summary(transcript: str) -> str:
    message = _last_payload(read_part(transcript, -_END_BYTES), "compacted").get("message")
    return message if isinstance(message, str) else ""


def has_succeeded(transcript: str, call: str) -> bool | None:
    """Return whether a command ended with exit code 0, or None if the transcript does not say."""
    marker = f'"id":{json.dumps(call)}'
    for size in (_NEAR_END_BYTES, _END_BYTES):
        code = last_found(read_part(transcript, -size), marker, lambda row: row["payload"]["item"]["exit_code"])
        if code is not None:
            return not code
    return None


def _last_payload(part: bytes, kind: str) -> dict[str, object]:
    return last_found(part, f'"{kind}"', lambda row: dict(row["payload"]) if row["type"] == kind else None) or {}
