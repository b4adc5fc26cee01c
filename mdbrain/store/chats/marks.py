"""What holds for a chat's whole life, compaction included. A mark is a file that holds none of the chat's text."""

from __future__ import annotations

import os

from mdbrain.store.layout import Layout, read_file, remove_file, replace_file, safe_name
from mdbrain.store.state.names import CHAT_MARKS, CHATS, HANDOFFS

# A program runs the chat, and no person is at it.
UNATTENDED = "unattended"
# Something in the chat was off the record, and any later answer or summary may echo it.
PRIVATE = "private"
# The identity and the directory that the chat started with.
STARTED = "started"
# For a host that tells hooks neither: a sub-agent is at work; how far the transcript was searched for compactions.
DELEGATING = "delegating"
READ_TO = "read-to"
# For a host that sends other programs' text as prompts: which input of the person's or the script's was taken last.
LAST_INPUT = "last-input"
# The latest message may have been off the record, or only about a program that should not save.
WITHHELD = "withheld"
# Some message was so. A summary covers the whole chat, and would repeat it.
ONCE_WITHHELD = "once-withheld"
# A memory was purged after the chat began, and any later answer or summary may repeat it.
PURGED = "purged"
# Checksums of the notices on held-out memories that the person has had in the chat.
TOLD_OF_HELD = "told-of-held"

_KEPT_SECONDS = 90 * 86400


def _file(layout: Layout, chat: str, mark: str) -> str:
    return layout.state_file(CHAT_MARKS, f"{safe_name(chat)}.{mark}")


def marked_at(layout: Layout, chat: str, mark: str) -> float:
    """Return when a chat was given a mark, or 0 if it was not."""
    try:
        return os.stat(_file(layout, chat, mark)).st_mtime
    except OSError:
        return 0


def read_mark(layout: Layout, chat: str, mark: str) -> bytes | None:
    try:
        return read_file(_file(layout, chat, mark))
    except OSError:
        return None


def set_mark(layout: Layout, chat: str, mark: str, content: bytes = b"") -> None:
    file = _file(layout, chat, mark)
    replace_file(file, content)
    now = os.stat(file).st_mtime
    for entry in list(os.scandir(layout.state_file(CHAT_MARKS))):
        try:
            if now - entry.stat().st_mtime > _KEPT_SECONDS:
                remove_file(entry.path)
        except FileNotFoundError:
            continue


def clear_mark(layout: Layout, chat: str, mark: str) -> None:
    remove_file(_file(layout, chat, mark))


def mark_every_chat(layout: Layout, mark: str) -> None:
    """Mark each chat that has been told something or has left a handoff. A handoff's name begins with its project."""
    for folder in (CHATS, HANDOFFS):
        for file in os.listdir(layout.state_file(folder)) if os.path.isdir(layout.state_file(folder)) else ():
            if file.endswith(".json"):
                name = file.partition("-")[2] if folder == HANDOFFS else file
                replace_file(layout.state_file(CHAT_MARKS, name.removesuffix("json") + mark), b"")
