"""The sentence model of a process that stays up: it embeds each prompt, and keeps the memories' vectors current.

Nothing here downloads a model or fails a prompt. This module is cheap to import, and numpy comes only with the model.
"""

from __future__ import annotations

import threading
from dataclasses import replace
from typing import TYPE_CHECKING

from mdbrain.errors import InputError
from mdbrain.store.cache import vectors
from mdbrain.store.state.faults import cause_of, record_fault
from mdbrain.store.store import BusyError, Store
from mdbrain.store.view import View
from mdbrain.text.privacy.off_record import is_switched_off

if TYPE_CHECKING:
    from mdbrain.semantic.encoder import Encoder

# A command or a short script searches once or twice, and is better off without the second that loading takes.
_LOADS_AT_QUERY = 3


class ResidentEncoder:
    """Loads the model at the third query, and embeds a turn's worth of new memories before each from then on.

    The caller waits for both, so the same calls always give the same results.
    """

    def __init__(self, store: Store) -> None:
        self._store = replace(store, encoder=None)
        self._encoder: Encoder | None = None
        self._lock = threading.Lock()
        self._queries = 0
        # The state of the files and the vectors when they were last compared.
        self._compared: object = None

    def closest(self, view: View, texts: list[str]) -> list[vectors.Closeness] | None:
        """Return the sections that are closest to any of the texts, or None if the model cannot say."""
        self._prepare(view)
        encoder = self._encoder
        if encoder is None or encoder.name != view.settings.text("search.semantic_model"):
            return None
        from mdbrain.semantic.closest import closest_sections

        try:
            return closest_sections(view, encoder, texts)
        except InputError as error:
            self._record(error)
            return None

    def notice_write(self) -> None:
        """The next query will see what was written."""

    def _prepare(self, view: View) -> None:
        with self._lock:
            self._queries += 1
            if self._queries >= _LOADS_AT_QUERY and self._compared != (state := vectors.state(view)):
                self._compared = state
                if self._take_turn():
                    self._compared = None

    def _take_turn(self) -> bool:
        """Load the model if need be, and embed some memories. Return whether any are left."""
        try:
            settings = self._store.settings()
            if not settings.flag("search.semantic"):
                self._encoder = None
                return False
            from mdbrain.semantic.embedding import embed_a_turn
            from mdbrain.semantic.encoder import Encoder

            name = settings.text("search.semantic_model")
            if self._encoder is None or self._encoder.name != name:
                encoder = Encoder(name, may_download=False, progress=lambda _: None)
                encoder.load()
                self._encoder = encoder
            return self._store.read(vectors.is_embedding_due) and embed_a_turn(self._store, self._encoder) > 0
        except BusyError:
            # A sync, a purge or another process that embeds has the lock, so the next query tries again.
            self._compared = None
            return False
        except Exception as error:  # noqa: BLE001 (keywords and the word table still serve, and `doctor` shows why)
            self._record(error)
            return False

    def _record(self, error: Exception) -> None:
        record_fault(self._store.layout, self._store.clock(), "embedding", cause_of(error))


class BackgroundEncoder(ResidentEncoder):
    """For a server: a thread loads the model and embeds, so no prompt waits. The thread ends when it has no work."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._is_wanted = False
        self._is_working = False

    def notice_write(self) -> None:
        # The thread would scan the store only to find that semantic recall is off.
        if vectors.is_set_up(self._store.layout):
            self._start()

    def _prepare(self, view: View) -> None:
        if self._compared != (state := vectors.state(view)):
            self._compared = state
            self._start()

    def _start(self) -> None:
        with self._lock:
            self._is_wanted = True
            if not self._is_working:
                threading.Thread(target=self._work, name="embedding", daemon=False).start()
                self._is_working = True

    def _work(self) -> None:
        # A thread that is killed inside the model can crash the process, so this one stops between turns.
        while self._takes_on_work() and threading.main_thread().is_alive():
            if self._take_turn():
                self._is_wanted = True

    def _takes_on_work(self) -> bool:
        with self._lock:
            self._is_working, self._is_wanted = self._is_wanted, False
            return self._is_working


def with_background_encoder(store: Store) -> Store:
    """Return the store as a server uses it. If semantic recall is set up, the model starts loading now."""
    if is_switched_off():
        return store
    encoder = BackgroundEncoder(store)
    encoder.notice_write()
    return replace(store, encoder=encoder)
