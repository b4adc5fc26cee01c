"""The stores that a process which stays up has served, each with its own warm state and sentence model."""

import threading
from dataclasses import replace

from mdbrain.hosts.places import make_room
from mdbrain.semantic.resident import with_background_encoder
from mdbrain.store.identities import choose_store
from mdbrain.store.layout import MAIN, Layout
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
        self._lock = threading.Lock()

    def own(self) -> tuple[Store, Warm]:
        """Return the store of a server that has one chat, which started in the server's directory."""
        layout = choose_store(self.home, self._directory, self.identity, kept=self._kept_identity)
        self._kept_identity = layout.identity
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
