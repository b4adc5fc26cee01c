"""What holds for a chat's whole life, compaction included. A mark is an empty file, so it holds no text."""

from __future__ import annotations

import os

from mdbrain.store.layout import Layout, remove_file, replace_file, safe_name
from mdbrain.store.state.files import CHAT_MARKS

# A program runs the chat, and no person is at it.
UNATTENDED = "unattended"
# Something in the chat was off the record, and any later answer or summary may echo it.
PRIVATE = "private"

_KEPT_SECONDS = 90 * 86400


def _file(layout: Layout, chat: str, mark: str) -> str:
    return layout.state_file(CHAT_MARKS, f"{safe_name(chat)}.{mark}")


def marked_at(layout: Layout, chat: str, mark: str) -> float:
    """Return when a chat was given a mark, or 0 if it was not."""
    try:
        return os.stat(_file(layout, chat, mark)).st_mtime
    except OSError:
        return 0


def set_mark(layout: Layout, chat: str, mark: str) -> None:
    file = _file(layout, chat, mark)
    replace_file(file, b"")
    now = os.stat(file).st_mtime
    for entry in list(os.scandir(layout.state_file(CHAT_MARKS))):
        try:
            if now - entry.stat().st_mtime > _KEPT_SECONDS:
                remove_file(entry.path)
        except FileNotFoundError:
            continue


def clear_mark(layout: Layout, chat: str, mark: str) -> None:
    remove_file(_file(layout, chat, mark))
