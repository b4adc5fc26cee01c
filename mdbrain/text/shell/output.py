"""Whether a command's output reports an error, where its exit status does not say so, as behind a pipe.

This runs after every command, so most output is dismissed by a search for a few letters.
"""

from __future__ import annotations

import re

_END_CHARS = 8000
_LINE_CHARS = 400
_HINTS = ("err", "exception", "fail", "fata", "panic", "conflict", "not ", "n't", "unable", "no such", "denied")
_MORE_HINTS = ("refused", "timed out", "错误", "失败", "无法")
# The forms in which programs report one. The word alone is not enough: tests and files are named for errors too.
_REPORT = (
    r"(?i:(?:error|exception|fatal|panic|failed) ?[:\[]|\berror +[a-z]*\d|\d +error |\bnpm error|panicked at)"
    r"|\b(?:ERROR|ERR!|ERR_[A-Z]|FAIL(?:ED|URE)?\b|FATAL?\b|CONFLICT\b)|^E +\S"
    r"|(?i:(?:^|: )(?:cannot|can't|could not|couldn't|unable to|failed to|no such) )"
    r"|(?i:(?:not found|denied|refused|timed out)\W*$|\b[1-9]\d* (?:failed|failing|errors?)\b)|错误[:：]|失败|无法"
)
# A test that passed, whatever its name, or a count of none.
PASSED = r"[✓✔√]|\bPASS(?:ED)?\b|^ok\b|\.\.\. ok$"
_ALL_WELL = PASSED + r"|(?i:(?:errors?|failed|失败|错误)[:：] ?0\b)"
_ECHO_CHARS = 30


def without_colours(output: str) -> str:
    return re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", output) if "\x1b" in output else output


def reports_error(output: str, command: str) -> bool:
    """A line that only repeats the command, as a commit's subject does, reports nothing."""
    ends = output if len(output) <= 2 * _END_CHARS else f"{output[:_END_CHARS]}\n{output[-_END_CHARS:]}"
    lowered = ends.lower()
    hints = [hint for hint in (*_HINTS, *_MORE_HINTS) if hint in lowered]
    if not hints:
        return False
    lines = zip(ends.split("\n"), lowered.split("\n"), strict=True)
    hinted = (line for line, lower in lines if any(map(lower.__contains__, hints)))
    return any(
        not re.search(_ALL_WELL, line) and re.search(_REPORT, line) and line[-_ECHO_CHARS:] not in command
        for line in (without_colours(line[:_LINE_CHARS]).strip() for line in hinted)
    )
