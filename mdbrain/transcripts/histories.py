"""What a person has typed in each host, oldest first within a chat.

A host's history of its input box is read where that has times and projects, since it holds no tool's output, no
sub-agent's task and no script's prompt. DeepSeek Harness has none, and compresses its chats in a way that Python cannot
read by itself.
"""

import hashlib
import json
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

_Found = TypeVar("_Found")

_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)
# Gemini CLI and Qwen Code remember this many shell lines.
_SHELL_LINES_KEPT = 100
# `opencode run` denies its chat the tool that asks a person. A sub-agent's chat has a parent.
_OPENCODE_TYPED = """
    SELECT part.data, part.time_created, session.id, session.directory
    FROM session JOIN message ON message.session_id = session.id JOIN part ON part.message_id = message.id
    WHERE session.parent_id IS NULL AND coalesce(session.permission, '') NOT LIKE '%"question"%'
        AND json_valid(message.data) AND json_extract(message.data, '$.role') = 'user'
    ORDER BY part.time_created
"""


class Typed(NamedTuple):
    """One message. `directory` is "" where the host does not say."""

    text: str
    time: float
    chat: str
    directory: str


def typed_in(host: str, home: Path) -> Iterator[Typed]:
    """Yield the messages of a host that has its settings in `home`."""
    return _READERS[host](home) if host in _READERS else iter(())


def _typed(text: str, time: float | str, chat: object, directory: object) -> Typed:
    seconds = datetime.fromisoformat(time).timestamp() if isinstance(time, str) else float(time)
    datetime.fromtimestamp(seconds)  # refuses what is no date
    return Typed(text.encode("utf-8", "replace").decode().replace("\r\n", "\n"), seconds, str(chat), str(directory))


def _rows(file: Path, read: Callable[[Any], _Found | None]) -> Iterator[_Found]:
    """Yield what `read` gets from each row of a file that has one JSON value a line."""
    with suppress(OSError), file.open(encoding="utf-8-sig", errors="replace") as lines:
        for line in lines:
            with suppress(*_UNREADABLE):
                if (found := read(json.loads(line))) is not None:
                    yield found


def _text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def _claude_code(home: Path) -> Iterator[Typed]:
    def read(row: Any) -> Typed:
        # Early versions name no chat.
        chat = row.get("sessionId") or f"day {row['timestamp'] // 86_400_000}"
        return _typed(row["display"], row["timestamp"] / 1000, chat, row["project"])

    return _rows(home / "history.jsonl", read)


def _codex(home: Path) -> Iterator[Typed]:
    directories: dict[str, str] = {}
    for file in home.glob("*sessions/**/rollout-*.jsonl"):
        directories.update(islice(_rows(file, lambda row: (str(row["payload"]["id"]), row["payload"]["cwd"])), 1))
    return _rows(
        home / "history.jsonl",
        lambda row: _typed(row["text"], row["ts"], row["session_id"], directories.get(row["session_id"], "")),
    )


def _gemini(home: Path) -> Iterator[Typed]:
    for log in sorted(home.glob("tmp/*/logs.json")):
        yield from _logged(log, _text(log.with_name(".project_root")).strip())


def _qwen(home: Path) -> Iterator[Typed]:
    """A log's folder is a hash of its project's path, which only the saved chats spell out."""
    directories = {
        hashlib.sha256(spelling.encode("utf-8", "replace")).hexdigest(): directory
        for file in home.glob("projects/*/chats/*.jsonl")
        for directory in islice(_rows(file, lambda row: str(row["cwd"])), 1)
        for spelling in (directory, os.path.normcase(directory))
    }
    for log in sorted(home.glob("tmp/*/logs.json")):
        yield from _logged(log, directories.get(log.parent.name, ""))


def _logged(log: Path, directory: str) -> Iterator[Typed]:
    """Shell lines are unmarked here, but listed beside the log. Once that list is full, a program's name must tell."""
    shell_lines = _text(log.with_name("shell_history")).splitlines()
    listed = set(map(str.strip, shell_lines))
    is_program: dict[str, bool] = {}

    def is_shell_line(text: str) -> bool:
        if text.strip() in listed or len(shell_lines) < _SHELL_LINES_KEPT:
            return text.strip() in listed
        first = text.split()[0]
        if first not in is_program:
            is_program[first] = first in ("cd", "export", "source") or "=" in first or "/" in first
            is_program[first] |= bool(shutil.which(first))
        return is_program[first]

    with suppress(*_UNREADABLE):
        for row in json.loads(_text(log)):
            with suppress(*_UNREADABLE):
                if row["type"] == "user" and not is_shell_line(row["message"]):
                    yield _typed(row["message"], row["timestamp"], row["sessionId"], directory)


def _opencode(_: Path) -> Iterator[Typed]:
    """Its chats are not kept with its settings."""
    folder = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share").absolute() / "opencode"
    file = folder / (os.environ.get("OPENCODE_DB") or "opencode.db")
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as database:
        for data, time_ms, chat, directory in database.execute(_OPENCODE_TYPED):
            with suppress(*_UNREADABLE):
                part = json.loads(data)
                if part["type"] == "text" and not (part.get("synthetic") or part.get("ignored")):
                    yield _typed(part["text"], time_ms / 1000, chat, directory)


def _copilot(home: Path) -> Iterator[Typed]:
    """A script's chat looks like a person's, so a chat counts only if the input box remembers one of its messages."""
    try:
        remembered = set(json.loads(_text(home / "command-history-state.json"))["commandHistory"])
    except _UNREADABLE:
        return
    for file in sorted(home.glob("session-state/*/events.jsonl")):
        messages = _copilot_chat(file)
        if any(message.text in remembered for message in messages):
            yield from messages


def _copilot_chat(file: Path) -> list[Typed]:
    directory = next(_rows(file, lambda row: row["data"]["context"]["cwd"]), "")

    reasons = set()

    def read(row: Any) -> Typed | None:
        # A stop hook's reason for going on is saved as the user's next message.
        if row["type"] == "hook.end":
            reasons.add((row["data"].get("output") or {}).get("reason"))
        is_typed = row["type"] == "user.message" and not (row.get("agentId") or row["data"].get("source"))
        is_typed = is_typed and row["data"]["content"] not in reasons
        return _typed(row["data"]["content"], row["timestamp"], file.parent.name, directory) if is_typed else None

    return list(_rows(file, read))


_READERS: dict[str, Callable[[Path], Iterator[Typed]]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "gemini": _gemini,
    "qwen": _qwen,
    "opencode": _opencode,
    "copilot": _copilot,
}
