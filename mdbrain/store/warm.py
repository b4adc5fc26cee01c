"""What a process that stays up keeps from one prompt to the next, so that it need not scan or work it out again.

It holds no file open between prompts, so a purge, a sync or another release may replace the cache at any time.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from mdbrain.store.cache.refresh import Deadline
from mdbrain.store.cache.scan import signatures_of
from mdbrain.store.projects.default_branch import refs_state
from mdbrain.store.scopes import PIECE_MARK, is_team, scope_of, team_place
from mdbrain.store.view import OutdatedError, View
from mdbrain.store.watches import Mark, Watches

if TYPE_CHECKING:
    from mdbrain.store.cache.vectors import PromptEncoder

Result = TypeVar("Result")

_MAX_KEPT = 64


class Warm:
    """One process's knowledge of one store. Threads may share it. Close it after use."""

    def __init__(self, encoder: "PromptEncoder | None" = None) -> None:
        self._encoder = encoder
        self._watches = Watches(self._drop_kept)
        # For each scope's root, its folder's mark before the last whole scan, and the digest that the scan left.
        self._scanned: dict[str, tuple[Mark, str]] = {}
        self._kept: dict[Hashable, Any] = {}

    def close(self) -> None:
        self._watches.close()

    def refresh(self, view: View, deadline: Deadline, *, trusting: bool) -> bool:
        """Do what `View.refresh_scopes` does, and if `trusting`, leave out the scopes where nothing has happened."""
        view.encoder = self._encoder
        # Taken first, so that a change during the scan leads to another.
        kept = self._kept
        marks = {root: self._mark(view, root) for root in view.roots}
        digests = {root: view.bookmarks.digest(root) for root in marks}
        doubtful = [root for root in marks if not trusting or self._scanned.get(root) != (marks[root], digests[root])]
        is_complete = view.refresh_scopes(deadline, doubtful)
        for root in doubtful:
            mark, digests[root] = marks[root], view.bookmarks.digest(root)
            if is_complete and mark is not None and digests[root]:
                self._scanned[root] = (mark, digests[root])
            else:
                self._scanned.pop(root, None)
        is_known = is_complete and None not in marks.values() and all(digests.values())
        state = (view.bookmarks.digest(""), view.bookmarks.head(), *digests.items())
        may_keep = is_known and state[0] and not view.cache.is_private
        unscanned = {root: digests[root] for root in marks if root not in doubtful}
        view.trust = Trust(view, unscanned, kept if may_keep else None, state)
        return is_complete

    def while_still(self, name: Hashable, folders: Iterable[bytes], make: Callable[[], Result]) -> Result:
        """Return what `make` gave before, unless something has happened in these folders since."""
        kept, marks = self._kept, tuple(map(self._watches.mark, folders))
        if None in marks:
            return make()
        value: Result | None = kept.get((name, marks))
        if value is None:
            if len(kept) >= _MAX_KEPT:
                kept.clear()
            value = kept[name, marks] = make()
        return value

    def _mark(self, view: View, root: str) -> Mark | None:
        marks = tuple(map(self._watches.mark, view.layout.folders(root).values()))
        # A commit, a fetch or a merge changes which rules stand, and may change no file.
        refs = refs_state(team_place(root)[0]) if is_team(root) else ""
        return None if None in marks else (*marks, refs)

    def _drop_kept(self) -> None:
        """What is kept holds memories' text, which must not outlast a purge even in an idle process."""
        self._kept = {}


class Trust:
    """What one view takes on trust: the digests of the scopes that it did not scan, and earlier views' results."""

    def __init__(
        self, view: View, unscanned: dict[str, str], kept: dict[Hashable, Any] | None, state: Hashable
    ) -> None:
        self._layout = view.layout
        self._catalog = view.catalog
        self._bookmarks = view.bookmarks
        self._now = view.now
        self._unscanned = unscanned
        self._kept = kept
        self._state = state

    def confirm(self, paths: Iterable[str]) -> None:
        """Raise OutdatedError unless these files are as the cache has them. An event may still be on its way."""
        # A file that is cut into rules is checked by every view.
        wanted = [path for path in paths if scope_of(path) in self._unscanned and PIECE_MARK not in path]
        known = self._catalog.signatures(wanted) if wanted else {}
        if any(known.get(path) != signature for path, signature in signatures_of(self._layout, wanted).items()):
            raise OutdatedError
        # Another process may have read a change into the cache after this view took the old text from it.
        if any(self._bookmarks.digest(root) != self._unscanned[root] for root in set(map(scope_of, wanted))):
            raise OutdatedError

    def kept(self, name: Hashable, make: Callable[[], Result], lasts_until: Callable[[Result], float] | None) -> Result:
        """Return what `make` gave an earlier view of the same files, settings and history, if it still lasts."""
        if self._kept is None:
            return make()
        value: Result
        value, since, until = self._kept.get((name, self._state), (None, 0, 0))
        if not since <= self._now < until:
            value = make()
            if len(self._kept) >= _MAX_KEPT:
                self._kept.clear()
            self._kept[name, self._state] = (value, self._now, lasts_until(value) if lasts_until else float("inf"))
        return value
