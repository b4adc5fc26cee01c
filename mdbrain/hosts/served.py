"""The stores that a process which stays up has served, each with its own warm state and sentence model."""

import threading
from dataclasses import replace

from mdbrain.chat.place import make_room, recorded_start
from mdbrain.errors import InputError
from mdbrain.semantic.resident import with_background_encoder
from mdbrain.store.layout import MAIN, Layout
from mdbrain.store.projects.identities import choose_store
from mdbrain.store.store import Store
from mdbrain.store.warm import Warm


class Served:
    """What a server was started with, and what it keeps for each store. Threads may share it. Close it after use."""

    def __init__(self, home: Layout, directory: str | None, identity: str | None) -> None:
        self.home = home
        self.identity = identity
        self._directory = directory
        self._kept_identity = MAIN
        self._stores: dict[str, tuple[Store, Warm]] = {}
        # The identity and the directory that each chat started with.
        self._starts: dict[str, tuple[str, str]] = {}
        # The chat of each thread that has sent an event, and under "" that of the latest event.
        self._chats: dict[str, str] = {}
        self._knows_chats = False
        self._lock = threading.Lock()

    def meet(self, chat: str, thread: object, directory: str, is_genuine: bool) -> None:
        """Note whose event has come, and from where."""
        if chat and chat not in self._starts and (start := recorded_start(self.home, chat) or (MAIN, directory))[1]:
            self._starts[chat] = start
        self._chats[""] = self._chats[_thread_name(thread)] = chat
        self._knows_chats |= is_genuine

    def chat_of(self, thread: object) -> str:
        """Return the chat that a tool call is from, if the host's hooks have told."""
        return self._latest_chat(thread) if self._knows_chats else ""

    def _latest_chat(self, thread: object) -> str:
        return self._chats.get(_thread_name(thread), self._chats.get("", ""))

    def own(self, thread: object = None, chat: str | None = None) -> tuple[Store, Warm]:
        """Return the store of an MCP server, which is that of the directory that it was started in.

        A host may share one server among chats, and a tool call does not always say whose it is. So a chat of another
        identity is refused, and so is a call that follows its event.
        """
        layout = choose_store(self.home, self._directory, self.identity, kept=self._kept_identity)
        self._kept_identity = layout.identity
        if chat is None:
            chat = self._latest_chat(thread)
        kept, start = self._starts.get(chat, (MAIN, self._directory))
        if start != self._directory or kept not in (MAIN, layout.identity):
            theirs = choose_store(self.home, start, self.identity, kept=kept).identity
            if theirs != layout.identity:
                raise InputError(
                    f"No memory is used, because this chat belongs to the identity {theirs}, "
                    f"but its host runs mdbrain's server for {layout.identity}.",
                    "Start the host in the chat's folder, or give the server --identity.",
                )
        make_room(layout)
        return self.open(layout, self._directory)

    def open(self, layout: Layout, directory: str | None) -> tuple[Store, Warm]:
        with self._lock:
            if layout.root not in self._stores:
                store = with_background_encoder(Store(layout))
                self._stores[layout.root] = (store, Warm(store.encoder))
            store, warm = self._stores[layout.root]
        return replace(store, layout=layout, directory=directory), warm

    def close(self) -> None:
        with self._lock:
            for _, warm in self._stores.values():
                warm.close()


def _thread_name(thread: object) -> str:
    return thread if isinstance(thread, str) else ""
