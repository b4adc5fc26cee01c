"""What holds for a chat's whole life, compaction included. A mark holds none of the chat's text.

Each is a file of its own, so that two processes need no lock to set two, and neither can undo the other's.
"""

from __future__ import annotations

import os

from mdbrain.store.chats.records import HANDOFFS, MARKS, SENT
from mdbrain.store.disk import read_file, remove_file, replace_file
from mdbrain.store.layout import Layout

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
# The latest request was very short, and no tool has run since.
SMALL_TALK = "small-talk"
# Checksums of the notices on held-out memories that the person has had in the chat.
TOLD_OF_HELD = "told-of-held"


def _file(layout: Layout, chat: str, mark: str) -> str:
    return f"{MARKS.file(layout, chat)}.{mark}"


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
    replace_file(_file(layout, chat, mark), content)


def clear_mark(layout: Layout, chat: str, mark: str) -> None:
    remove_file(_file(layout, chat, mark))


def mark_every_chat(layout: Layout, mark: str) -> None:
    """Mark each chat that has been told something or has left a handoff. A handoff's name begins with its project."""
    told = (os.path.basename(file) for file in SENT.files(layout))
    stopped = (os.path.basename(file).partition("-")[2] for file in HANDOFFS.files(layout))
    for name in {*told, *stopped}:
        replace_file(layout.state_file(MARKS.name, name.removesuffix("json") + mark), b"")
