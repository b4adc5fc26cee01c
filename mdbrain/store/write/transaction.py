"""The one write path.

A write notes its intent, moves the branch, then rolls the files forward. Moving the branch is the only
commit point: a writer killed before it changed nothing, and the next one finishes what was killed after.
"""

import json
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from mdbrain.errors import ConflictError, InputError, Said, StoreError
from mdbrain.memory.keys import fold
from mdbrain.store.cache import refresh, timeline
from mdbrain.store.cache.database import CacheError, discard_cache
from mdbrain.store.disk import read_file, remove_file, replace_file
from mdbrain.store.flushing import flush
from mdbrain.store.git.locks import clear_if_abandoned
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import BRANCH, LINKABLE, area_of, blob_id
from mdbrain.store.projects.team import refuse_team_note
from mdbrain.store.state.names import INTENT
from mdbrain.store.sync_copies import is_evicted
from mdbrain.store.view import View
from mdbrain.store.write.generated import update_derived
from mdbrain.store.write.replace import Checkout
from mdbrain.store.write.strangers import put_strangers
from mdbrain.store.write.unwritten import (
    account_for_unwritten,
    load_unwritten,
    save_unwritten,
    unwritable,
)

# What a commit does to each path: its new bytes, or None to delete it.
Files = Mapping[str, bytes | None]

# The note in a commit that appends. It tells sync that two new memories with one key may be joined.
APPENDED = "Appended"

_EMPTY_LOCK_WAIT_S = 0.5


class RacedError(ConflictError):
    """Something changed under a write before it committed, so running it again is safe."""


class Transaction:
    """Write access to a store, for as long as its lock is held."""

    def __init__(self, view: View, git: Git, actor: str) -> None:
        self.view = view
        self.git = git
        self.actor = actor
        self.head = view.layout.head()
        self._intent = view.layout.state_file(INTENT)

    @property
    def _parents(self) -> list[str]:
        return [self.head] if self.head else []

    def read(self, path: str) -> bytes | None:
        """Return a file as the newest commit has it."""
        self.refuse_held([path])
        blob = self.view.catalog.committed(path)
        return self.git.content(blob)

    def refuse_held(self, paths: Sequence[str]) -> None:
        """Refuse the files that git does not follow: those that are held out, and the team's."""
        held = self.view.catalog.held()
        for path in paths:
            refuse_team_note(path)
            if path in held:
                raise InputError(f"{path} is held out of the store, and was left alone.", f"{path} {held[path]}")

    def commit(
        self,
        action: str,
        files: Files,
        *,
        actor: str | None = None,
        times: Mapping[str, tuple[int, int]] | None = None,
        is_append: bool = False,
        even_if_empty: bool = False,
    ) -> str | None:
        """Change these files in one commit and return its id, or None if they are already so.

        `times` gives (created, updated) for files that are older than this commit.
        """
        for path in files:
            refuse_team_note(path)
        changes = self._changes(files)
        if not changes and not even_if_empty:
            return None
        self._check(changes)
        now = int(self.view.now)
        changed = {path: files[path] for path in changes}
        notes = [*timeline.date_notes(times or {}), *([f"{APPENDED}: yes"] if is_append else [])]
        commit = self.git.write_commit(self._parents, changed, actor or self.actor, action, (now, now), notes)
        self._publish(commit, changes)
        return commit

    def adopt(self, commit: str) -> list[str]:
        """Make a commit that is already written the newest: one that was fetched, merged or rewritten.

        Return the paths that it changed and that stay in git alone.
        """
        layout, before = self.view.layout, self.head
        differences = self.git.diff(before, commit)
        unwritten = load_unwritten(layout)
        leaving = {path for path, _, new in differences if not new}
        arriving = {path for path, old, new in differences if new and (not old or path in unwritten)}
        present = self.view.catalog.files_in_git().keys() - unwritten - leaving if arriving else set()
        refused = unwritable(layout, arriving, present)
        changes = {
            path: (None if path in unwritten or is_evicted(layout.file(path)) else old, self.git.content(new))
            for path, old, new in differences
            if path not in refused and (new or path not in unwritten)
        }
        renamed = {fold(path) for path in leaving}
        for path, (expected, data) in changes.items():
            is_gone = data is None and not os.path.lexists(layout.file(path))  # purge deletes a held-out file itself
            if not is_gone and not _is_changing_case(path, expected, renamed):
                self._check_adoptable(path, expected)
        save_unwritten(layout, unwritten | refused)
        strangers: list[str] = []
        self._publish(commit, changes, lambda: strangers.extend(put_strangers(self.git, before, commit)))
        return [*refused, *strangers]

    def _check_adoptable(self, path: str, expected: str | None) -> None:
        """A held-out file may be replaced while git has its bytes, as when it came from another machine that way."""
        try:
            self._check_unchanged(path, expected)
        except RacedError:
            self.refuse_held([path])
            raise

    def _check(self, changes: Mapping[str, tuple[str | None, bytes | None]]) -> None:
        self.refuse_held(list(changes))
        leaving = {fold(path) for path, (_, data) in changes.items() if data is None}
        for path, (expected, _) in changes.items():
            if not _is_changing_case(path, expected, leaving):
                self._check_unchanged(path, expected)

    def commit_as_found(self, edits: Sequence[tuple[Files, int, int]], actor: str, action: str) -> None:
        """Commit files that are already on disk: one commit for each (files, when written, when the store got them)."""
        now = int(self.view.now)
        parents = self._parents
        committed: dict[str, bytes | None] = {}
        for files, written, arrived in edits:
            if changed := {path: files[path] for path in self._changes(files)}:
                notes = [f"Arrived: {arrived}"] if arrived > written else []
                parents = [self.git.write_commit(parents, changed, actor, action, (max(0, written), now), notes)]
                committed |= changed
        if committed:
            self._move_branch(parents[0], [])
            # The scan that found these files has already read most of them into the cache.
            unread = [path for path, data in committed.items() if self.view.catalog.on_disk(path) != _blob_of(data)]
            self._conclude(unread)

    def _changes(self, files: Files) -> dict[str, tuple[str | None, bytes | None]]:
        pairs = {path: (self.view.catalog.committed(path), data) for path, data in files.items()}
        return {path: (old, data) for path, (old, data) in pairs.items() if old != _blob_of(data)}

    def _check_unchanged(self, path: str, expected: str | None) -> None:
        layout = self.view.layout
        file = layout.file(path)
        folder = path
        while folder := folder.rpartition("/")[0]:
            if folder in LINKABLE and os.path.islink(layout.file(folder)):
                layout.require_reachable(folder)
            elif os.path.islink(layout.file(folder)) or os.path.isfile(layout.file(folder)):
                raise InputError(f"{folder} is a link or a file, not a folder.", "Move it away, or choose another key.")
        if os.path.isdir(file):
            raise InputError(f"{path} is a folder.", "Move it away, or choose another key.")
        if _blob_of(read_file(file)) != expected:
            raise RacedError(f"{path} keeps changing on disk, so nothing was written.", Said("Try again."))

    def _publish(
        self,
        commit: str,
        changes: Mapping[str, tuple[str | None, bytes | None]],
        when_in_place: Callable[[], None] = lambda: None,
    ) -> None:
        checkout = Checkout(self.view.layout, changes)
        try:
            self._move_branch(commit, list(changes))
            kept = checkout.apply()
            when_in_place()
        except OSError as error:
            if self.head != commit:
                raise
            raise StoreError(
                f"The change is saved as commit {commit[:8]}, but its files are not in place yet: {error.strerror}.",
                "Check the store's permissions and free space, and that no program has a note open. "
                "The next command finishes it, so do not repeat it.",
            ) from error
        try:
            self._conclude(list(changes))
            if load_unwritten(self.view.layout):
                account_for_unwritten(self.view, self.git)
            update_derived(self.view, self.git)
        except (CacheError, OSError):
            # The write has happened and must not be reported as failed. The next command rebuilds the rest.
            with suppress(OSError):  # Windows deletes no open file
                discard_cache(self.view.layout)
        if kept:
            raise ConflictError(
                f"{kept[0]} was saved by hand at the same moment, and that version was kept.",
                f"The other one is in history, at commit {commit[:8]}.",
            )

    def _move_branch(self, commit: str, paths: list[str]) -> None:
        replace_file(self._intent, json.dumps({"old": self.head, "new": commit, "paths": paths}).encode())
        if paths:  # or else, after a power cut, files that are still to be replaced would pass for hand edits
            flush([self._intent, self.view.layout.state])
        try:
            if not self.git.move_branch(self.head, commit):
                raise RacedError(
                    "A git program keeps committing to the store, so nothing was written.", Said("Try again.")
                )
        finally:
            # The branch's flush can fail after it has moved.
            if self.view.layout.head() == commit:
                self.head = commit
            else:
                remove_file(self._intent)
        self.head = commit

    def _conclude(self, paths: list[str]) -> None:
        """Show a finished write to readers, all at once. `paths` are the files that the cache has yet to read."""
        view = self.view
        areas = sorted({area_of(path) for path in paths})
        with view.cache:
            timeline.catch_up(view.layout, self.git, view.cache, self.head, view.now)
            refresh.update(view.layout, view.cache, areas, writer=True)
        remove_file(self._intent)
        if "" in areas:
            view.load_top_level()

    def recover(self) -> None:
        """Take in new commits, and finish a write whose process was killed."""
        for name in ("index", "HEAD", "packed-refs", "shallow", BRANCH):
            clear_if_abandoned(os.path.join(self.view.layout.git, f"{name}.lock"), self.view.layout.root)
        timeline.catch_up(self.view.layout, self.git, self.view.cache, self.head, self.view.now)
        try:
            intent = json.loads(read_file(self._intent) or "null")
        except ValueError:
            intent = None
        if intent is None:
            remove_file(self._intent)
            return
        self._clear_branch_lock(intent["new"])
        if self.view.history.has(intent["new"]):
            paths = set(intent["paths"])
            changes = [change for change in self.git.diff(intent["old"], self.head) if change.path in paths]
            files = {path: (old, self.git.content(new)) for path, old, new in changes}
            Checkout(self.view.layout, files).apply()
        self._conclude(intent["paths"])

    def _clear_branch_lock(self, commit: str) -> None:
        """Remove the branch's lock if the killed writer made it: it names that commit, or stays empty."""
        lock = os.path.join(self.view.layout.git, BRANCH + ".lock")
        if read_file(lock) == b"":
            time.sleep(_EMPTY_LOCK_WAIT_S)
        if read_file(lock) in (b"", f"{commit}\n".encode()):
            remove_file(lock)


def _is_changing_case(path: str, expected: str | None, leaving: set[str]) -> bool:
    """Where letter case is ignored, a file that is only changing its case is already there under its new name."""
    return expected is None and fold(path) in leaving


def _blob_of(data: bytes | None) -> str | None:
    return None if data is None else blob_id(data)
