"""Keeps the cache equal to the files on disk. When nothing changed, that costs one stat a file."""

from __future__ import annotations

import json

from mdbrain.store.cache.bookmarks import Bookmarks
from mdbrain.store.cache.database import Cache, RefusedError, is_damage
from mdbrain.store.cache.scan import UNTRUSTED, Listing, digest, scan
from mdbrain.store.layout import Layout, read_file
from mdbrain.store.state.files import INTENT

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3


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
    from mdbrain.store.cache.indexer import drop_file, index_file

    with cache:
        db = cache._db
        for area in areas:
            # Scanned inside the cache's transaction, so that an older listing never overwrites a newer one.
            listing = scan(layout, area)
            unfinished = frozenset() if writer else unfinished_paths(layout)
            changed, gone = differences(db, area, listing, unfinished)
            for path, signature in changed.items():
                index_file(layout, db, path, area, signature)
            for path in gone:
                # A workspace's record stays in force while its drive is away, so that an opt-out holds.
                if area or not layout.dead_link(path.partition("/")[0]):
                    drop_file(db, path)
            Bookmarks(cache).mark_area(area, "" if unfinished else digest(listing))


def drop_area(cache: Cache, area: str) -> None:
    """Take an area's files out of the cache, wherever they are on disk."""
    from mdbrain.store.cache.indexer import drop_file

    with cache:
        for (path,) in cache._db.execute("SELECT path FROM files WHERE area = ?", (area,)).fetchall():
            drop_file(cache._db, path)
        Bookmarks(cache).mark_area(area, "")


def differences(
    db: sqlite3.Connection, area: str, listing: Listing, unfinished: frozenset[str]
) -> tuple[dict[str, int], set[str]]:
    """Return the signature of each file that needs reading, and the paths of those that have gone."""
    known = dict(db.execute("SELECT path, signature FROM files WHERE area = ? AND signature NOTNULL", (area,)))
    changed = {}
    for name, signature in listing.items():
        path = name.decode("utf-8", "replace")
        if (known.pop(path, None) != signature or signature == UNTRUSTED) and path not in unfinished:
            changed[path] = signature
    return changed, known.keys() - unfinished


def unfinished_paths(layout: Layout) -> frozenset[str]:
    """Return the paths of a write in progress. Readers keep their old rows, so they see all of it or none."""
    intent = read_file(layout.state_file(INTENT))
    try:
        return frozenset(json.loads(intent)["paths"]) if intent else frozenset()
    except ValueError:
        return frozenset()
