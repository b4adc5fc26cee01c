"""Remembers what each chat has been sent, for hosts whose injected context stays in the chat."""

from __future__ import annotations

import json
import os

from mdbrain.store.layout import Layout, read_file, remove_file, replace_file, safe_name
from mdbrain.store.state.files import CHATS

# What a chat has been sent of each path: the version, and whether that was all there is to send.
Sent = dict[str, tuple[int, bool]]

_KEPT_SECONDS = 30 * 86400


def _file(layout: Layout, chat: str) -> str:
    return layout.state_file(CHATS, safe_name(chat) + ".json")


def load_sent(layout: Layout, chat: str) -> Sent:
    try:
        saved = json.loads(read_file(_file(layout, chat)) or "{}")
        return {path: (version, complete) for path, (version, complete) in saved.items()}
    except (ValueError, TypeError, AttributeError):
        return {}


def save_sent(layout: Layout, chat: str, sent: Sent) -> None:
    replace_file(_file(layout, chat), json.dumps(sent).encode())


def restart_chat(layout: Layout, chat: str, now: float) -> None:
    """Forget what a chat was sent, as the chat itself has, and drop the records of long-idle chats."""
    remove_file(_file(layout, chat))
    try:
        for entry in list(os.scandir(layout.state_file(CHATS))):
            if now - entry.stat().st_mtime > _KEPT_SECONDS:
                remove_file(entry.path)
    except FileNotFoundError:
        pass
