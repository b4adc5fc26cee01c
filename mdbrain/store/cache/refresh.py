"""Keeps the cache equal to the files on disk. When nothing changed, that costs one stat a file.

Commands, writers, prompts and the indexing chore all go through `Backlog.read`. They differ only in which files they
hand to it before their deadline.
"""

from __future__ import annotations

import json
import time

from mdbrain.store.cache.bookmarks import Bookmarks
from mdbrain.store.cache.database import Cache, RefusedError, is_damage
from mdbrain.store.cache.scan import UNTRUSTED, digest, scan
from mdbrain.store.disk import read_file
from mdbrain.store.layout import Layout
from mdbrain.store.scopes import is_team
from mdbrain.store.state.names import INTENT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

# How long a prompt may spend on reading files into the cache. Starting, committing and composing come on top.
PROMPT_READING_S = 0.8


class Deadline:
    """The moment, some seconds from now, at which the reading of files stops."""

    def __init__(self, seconds: float = PROMPT_READING_S, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock = clock
        self._end = clock() + seconds

    def seconds_left(self) -> float:
        return self._end - self.clock()


class Backlog:
    """How some areas differ from the cache. Paths leave `changed` and `gone` as they are dealt with."""

    def __init__(self, layout: Layout, cache: Cache, areas: list[str], *, writer: bool = False) -> None:
        self._layout = layout
        self._cache = cache
        self._digests: dict[str, str] = {}
        # The signature of each file that needs reading.
        self.changed: dict[str, int] = {}
        self.gone: set[str] = set()
        self.areas: dict[str, str] = {}
        for area in areas:
            listing = scan(layout, area)
            unfinished = frozenset() if writer else unfinished_paths(layout)
            query = "SELECT path, signature FROM files WHERE area = ? AND signature NOTNULL"
            known = dict(cache._db.execute(query, (area,)))
            for name, signature in listing.items():
                path = name.decode("utf-8", "replace")
                if (known.pop(path, None) != signature or signature == UNTRUSTED) and path not in unfinished:
                    self.changed[path] = signature
                    self.areas[path] = area
            gone = known.keys() - unfinished
            self.gone |= gone
            self.areas |= dict.fromkeys(gone, area)
            self._digests[area] = "" if unfinished else digest(listing)

    def read(self, paths: Iterable[str]) -> None:
        """Bring the rows of these files up to date, inside the caller's transaction."""
        from mdbrain.store.cache.in_place.team_notes import TeamNotes
        from mdbrain.store.cache.indexer import drop_file, index_file

        db = self._cache._db
        touched = set()
        teams = {area: TeamNotes(self._layout, area) for area in self._digests if is_team(area)}
        for path in paths:
            area, signature = self.areas.pop(path), self.changed.pop(path, None)
            self.gone.discard(path)
            touched.add(area)
            # A workspace's record stays in force while its drive is away, so that an opt-out holds.
            if not area and "/" in path and self._layout.dead_link(path.partition("/")[0]):
                continue
            if signature is None:
                drop_file(db, path)
            else:
                index_file(self._layout, db, path, area, signature, teams.get(area))
        for area in touched:
            Bookmarks(self._cache).mark_area(area, "")

    def mark_fresh(self) -> None:
        """Record which areas are now up to date. Only the transaction that scanned them can know that."""
        behind = set(self.areas.values())
        for area, value in self._digests.items():
            Bookmarks(self._cache).mark_area(area, "" if area in behind else value)


def refresh(layout: Layout, cache: Cache, areas: list[str], *, writer: bool = False) -> None:
    """Bring these areas of the cache up to date."""
    stale = stale_areas(layout, cache, areas)
    if not stale:
        return
    try:
        update(layout, cache, stale, writer=writer)
    except RefusedError as error:
        if writer or is_damage(error):
            raise
        cache.copy_to_memory()  # the disk has filled up
        update(layout, cache, stale, writer=writer)


def stale_areas(layout: Layout, cache: Cache, areas: list[str]) -> list[str]:
    return [area for area in areas if not _is_fresh(layout, cache, area)]


def _is_fresh(layout: Layout, cache: Cache, area: str) -> bool:
    known = Bookmarks(cache).digest(area)
    return bool(known) and known == digest(scan(layout, area))


def update(layout: Layout, cache: Cache, areas: list[str], *, writer: bool) -> None:
    """Compare each file of these areas with its row, and read the ones that differ."""
    with cache:
        for area in areas:
            # Scanned inside the cache's transaction, so that an older listing never overwrites a newer one.
            backlog = Backlog(layout, cache, [area], writer=writer)
            backlog.read(list(backlog.areas))
            backlog.mark_fresh()


def drop_area(cache: Cache, area: str) -> None:
    """Take an area's files out of the cache, wherever they are on disk."""
    from mdbrain.store.cache.indexer import drop_file

    with cache:
        for (path,) in cache._db.execute("SELECT path FROM files WHERE area = ?", (area,)).fetchall():
            drop_file(cache._db, path)
        Bookmarks(cache).mark_area(area, "")


def unfinished_paths(layout: Layout) -> frozenset[str]:
    """Return the paths of a write in progress. Readers keep their old rows, so they see all of it or none."""
    intent = read_file(layout.state_file(INTENT))
    try:
        return frozenset(json.loads(intent)["paths"]) if intent else frozenset()
    except ValueError:
        return frozenset()
