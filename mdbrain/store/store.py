"""Runs operations on a store: makes it if need be, takes its lock, and commits outside changes first.

Each call opens the store afresh and keeps nothing, so threads can share a Store and no copy goes stale.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from mdbrain.errors import BrainError, Said, StoreError
from mdbrain.settings import Settings
from mdbrain.store.cache.database import CacheError, despite_damage
from mdbrain.store.disk import replace_file
from mdbrain.store.layout import FORMAT, FORMAT_FILE, Layout
from mdbrain.store.scopes import GLOBAL
from mdbrain.store.state import background
from mdbrain.store.state.names import ERASING, EXCHANGE_LOCK, INTENT, REPACKING_LOCK, STORE_LOCK
from mdbrain.store.view import View
from mdbrain.store.write.replace import due_batches

if TYPE_CHECKING:
    from mdbrain.store.cache.vectors import PromptEncoder
    from mdbrain.store.write.transaction import Transaction

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_REPACKING_WAIT_S = 120
_ATTEMPTS = 5
_LOCK_POLL_S = 0.01


class BusyError(StoreError):
    """Another process holds the store's lock."""


def is_settled(view: View) -> bool:
    """Return whether a writer would find nothing to catch up on. This is how a read avoids the lock and dulwich."""
    has_hand_edits = bool(view.catalog.outside_changes())
    return not has_hand_edits and _is_generated_current(view) and not _has_leftovers(view.layout)


def _is_generated_current(view: View) -> bool:
    """Return whether each MEMORY.md, git's index and its ignore rules are as `generated.py` would now write them."""
    head = view.layout.head()
    follows_newest_commit = bool(head) and view.bookmarks.generated_at() == head
    ignores_held_files = view.bookmarks.ignored_paths() == list(view.catalog.held())
    return follows_newest_commit and ignores_held_files


def _has_leftovers(layout: Layout) -> bool:
    """Return whether a write or a purge is unfinished, or replaced files are due their check for a late save."""
    return any(os.path.exists(layout.state_file(name)) for name in (INTENT, ERASING)) or bool(due_batches(layout))


@dataclass(frozen=True)
class Store:
    """A store as seen from one directory, by one actor."""

    layout: Layout
    directory: str | None = None
    actor: str = "user"
    clock: Callable[[], float] = time.time
    # A workspace's folder, to use in place of the directory's.
    scope: str | None = None
    # The sentence model, in a process that stays up.
    encoder: "PromptEncoder | None" = None
    is_unattended: bool = False
    # A sync sends its own commits, so they start no other.
    is_syncing: bool = False

    def read(
        self,
        operation: Callable[Concatenate[View, _Arguments], _Result],
        *args: _Arguments.args,
        **kwargs: _Arguments.kwargs,
    ) -> _Result:
        """Run a reading operation on the files as they are now."""

        def checked(view: View) -> _Result:
            view.require_settings()
            view.encoder = self.encoder
            return operation(view, *args, **kwargs)

        return self.inspect(checked)

    def inspect(self, operation: Callable[[View], _Result]) -> _Result:
        """Like `read`, but it runs even when the settings are wrong."""

        def attempt() -> _Result:
            with self._view() as view:
                view.refresh_everything()
                if is_settled(view):
                    return operation(view)
                scanned = view.scanned()
            # The files are the truth, so a read goes on when they cannot be committed. `doctor` says why not.
            with suppress(BrainError, OSError):
                self._transact(lambda _: None, wait=False, scanned=scanned)
            with self._view() as view:
                if scanned and scanned == view.scanned() and is_settled(view):
                    view.follow_files()
                else:
                    view.refresh_everything()
                return operation(view)

        with self.failures():
            self.ensure()
            return despite_damage(self.layout, attempt)

    def catch_up(self) -> None:
        """Make the store and commit hand edits, for a command that does not otherwise read it."""
        self.inspect(lambda _: None)

    def settings(self) -> Settings:
        return self.read(lambda view: view.settings)

    def write(
        self,
        operation: Callable[Concatenate["Transaction", _Arguments], _Result],
        *args: _Arguments.args,
        **kwargs: _Arguments.kwargs,
    ) -> _Result:
        """Run a writing operation under the lock, after outside changes are committed."""

        def checked(transaction: "Transaction") -> _Result:
            transaction.view.require_settings()
            return operation(transaction, *args, **kwargs)

        result = self._transact(checked, wait=True)
        if self.encoder:
            self.encoder.notice_write()
        return result

    def settle(self, *, wait: bool = True) -> None:
        """Commit outside changes, and nothing else."""
        self._transact(lambda _: None, wait=wait)

    def _transact(
        self, operation: Callable[["Transaction"], _Result], *, wait: bool, scanned: dict[str, str] | None = None
    ) -> _Result:
        from mdbrain.store.git.objects import Git
        from mdbrain.store.write.hand_edits import settle
        from mdbrain.store.write.transaction import RacedError, Transaction

        def attempt() -> _Result:
            with closing(Git(self.layout)) as git, self._view(writer=True) as view:
                transaction = Transaction(view, git, self.actor)
                before = transaction.head
                try:
                    settle(transaction, scanned)
                    return operation(transaction)
                finally:
                    if transaction.head != before:
                        self._start_sync_if_automatic(view)

        with self.failures():
            self.ensure()
            with self.locked(wait=wait):
                try:
                    for _ in range(_ATTEMPTS - 1):
                        with suppress(RacedError):
                            return despite_damage(self.layout, attempt)
                    return despite_damage(self.layout, attempt)
                finally:
                    self._finish_erasure()
                    self._start_packing_if_due()

    def _start_sync_if_automatic(self, view: View) -> None:
        if view.settings.flag("sync.auto") and not self.is_syncing:
            from mdbrain.store.state.auto_sync import start_sync

            start_sync(self.layout)

    def _start_packing_if_due(self) -> None:
        if background.is_packing_due(self.layout):
            background.start_job(self.layout, "packing")

    def _finish_erasure(self) -> None:
        # Finishing a write needs the old objects, so they outlive its intent.
        is_due, is_writing = (os.path.exists(self.layout.state_file(name)) for name in (ERASING, INTENT))
        if is_due and not is_writing:
            from mdbrain.store.purge.erasure import finish_erasure

            finish_erasure(self.layout)

    @contextmanager
    def exchanging(self) -> Iterator[None]:
        """Take turns with any other sync or purge. Both hold objects that no branch reaches yet."""
        with self.failures():
            self.ensure()
            with self.locked(name=EXCHANGE_LOCK):
                yield

    def _view(self, *, writer: bool = False) -> View:
        view = View(self.layout, self.directory, self.clock(), writer=writer, scope=self.scope)
        if self.is_unattended:
            view.go_unattended()
        return view

    @contextmanager
    def locked(self, *, wait: bool = True, name: str = STORE_LOCK) -> Iterator[None]:
        """Hold the store's one lock, which the system frees if this process dies."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.layout.state_file(name))
        timeout_ms = 0
        try:
            try:
                lock.acquire(timeout=0)
            except Timeout:
                if not wait:
                    raise
                timeout_ms = despite_damage(self.layout, self._lock_timeout_ms)
                try:
                    lock.acquire(timeout=timeout_ms / 1000, poll_interval=_LOCK_POLL_S)
                except Timeout:
                    if name != EXCHANGE_LOCK:
                        raise
                    self._outwait_packing()
                    lock.acquire(timeout=timeout_ms / 1000, poll_interval=_LOCK_POLL_S)
        except Timeout:
            raise BusyError(
                Said("Another mdbrain process still held the store's lock after {time} ms.", time=timeout_ms),
                Said("Try again, or raise store.lock_timeout_ms."),
            ) from None
        try:
            yield
        finally:
            lock.release()

    def _outwait_packing(self) -> None:
        """Wait for packing to end, as no one asked for it and no sync should fail for it. Raise if there is none."""
        from filelock import FileLock, Timeout

        repacking = FileLock(self.layout.state_file(REPACKING_LOCK))
        try:
            repacking.acquire(timeout=0)
        except Timeout:
            repacking.acquire(timeout=_REPACKING_WAIT_S, poll_interval=_LOCK_POLL_S)
        else:
            raise Timeout(repacking.lock_file)
        finally:
            repacking.release()

    def _lock_timeout_ms(self) -> int:
        with self._view() as view:
            return view.settings.number("store.lock_timeout_ms")

    def ensure(self) -> None:
        """Make the store if it is not there yet."""
        layout = self.layout
        if layout.check():
            with suppress(OSError):  # a read-only clone can still be read
                layout.make_state_folder()
            return
        from mdbrain.store.git.repository import create_repository

        layout.make_state_folder()
        with self.locked():
            if layout.check():
                return
            os.makedirs(layout.file(GLOBAL), mode=0o700, exist_ok=True)
            if not os.path.exists(layout.file(FORMAT_FILE)):
                replace_file(layout.state_file(FORMAT_FILE), f"{FORMAT}\n".encode())
                os.replace(layout.state_file(FORMAT_FILE), layout.file(FORMAT_FILE))
            create_repository(layout)

    @contextmanager
    def failures(self) -> Iterator[None]:
        """Turn the disk's errors into ones that name the cause."""
        hint = "Check the store's permissions and free space, then try again."
        try:
            yield
        except OSError as error:
            place = os.fsdecode(error.filename) if isinstance(error.filename, str | bytes) else self.layout.root
            raise StoreError(f"Cannot use {place}: {error.strerror or error}.", hint) from error
        except CacheError as error:
            raise StoreError(f"Cannot use the cache in {self.layout.state}: {error}.", hint) from error
