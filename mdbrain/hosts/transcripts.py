"""What a hook's event leaves out about a chat, and the host's environment or Codex's transcript tells.

The transcript's format is Codex's own and may change, so a row that cannot be read counts as absent.
"""

from __future__ import annotations

import json
import os

_FIRST_ROW_BYTES = 1024 * 1024
_END_BYTES = 4 * 1024 * 1024


def is_unattended(transcript: str) -> bool:
    """Return whether a program runs this chat. Only a hook that is a command has the host's environment."""
    # Codex comes first, since one that was started from Claude Code has that host's variables too.
    if opening := _payload(_read(transcript, at_end=False), "session_meta"):
        return opening.get("source") == "exec" or opening.get("originator") == "codex_exec"
    attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")
    return attended == "0" if attended else os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")


def last_summary(transcript: str) -> str:
    for row in reversed(_read(transcript, at_end=True).splitlines()):
        if compacted := _payload(row, "compacted"):
            message = compacted.get("message")
            return message if isinstance(message, str) else ""
    return ""


def _read(transcript: str, *, at_end: bool) -> bytes:
    if not os.path.isfile(transcript):
        return b""
    try:
        with open(transcript, "rb") as file:
            if not at_end:
                return file.readline(_FIRST_ROW_BYTES)
            file.seek(max(file.seek(0, os.SEEK_END) - _END_BYTES, 0))
            return file.read()
    except OSError:
        return b""


def _payload(row: bytes, kind: str) -> dict[str, object]:
    try:
        parsed = json.loads(row) if f'"{kind}"'.encode() in row else {}
        return dict(parsed["payload"]) if parsed["type"] == kind else {}
    except (ValueError, LookupError, TypeError):
        return {}
