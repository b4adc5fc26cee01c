"""Fills the cache when more files need reading than a prompt can wait for, as after an upgrade.

A prompt reads the most important ones until its deadline and commits them. It never serves the older text of a file
that it did not get to. A background process reads the rest in short transactions, so each prompt sees more.
"""

from __future__ import annotations

import os
import re
import sqlite3
import stat
import time

from mdbrain.store.cache.bookmarks import Bookmarks
from mdbrain.store.cache.catalog import Catalog
from mdbrain.store.cache.database import Cache, is_damage
from mdbrain.store.cache.filter import INSTRUCTION_TIER, OTHER_TIER, PINNED_TIER
from mdbrain.store.cache.indexer import MAX_FILE_BYTES, drop_file, index_file
from mdbrain.store.cache.refresh import differences, refresh, stale_areas, unfinished_paths
from mdbrain.store.cache.scan import digest, list_areas, scan
from mdbrain.store.layout import Layout, blob_id, role_of
from mdbrain.store.scopes import is_team
from mdbrain.store.view import Deadline

# Reading a file cannot be cut short, so one is begun only if it should end in time at this cautious pace.
_BYTES_A_SECOND = 400_000
_OVERHEAD_BYTES = 500
# This much is read however late it is, so that a slow machine still sees its hand edits and a small store whole.
_ALWAYS_READ_BYTES = 100_000
_SORTING_S = 0.25
_HEAD_BYTES = 1024
# These only guess at a header, to put the files in order. The indexer decides what each one is.
_PINNED = rb"(?im)^\s*pinned\W+(?:true|yes|on|y|1)\b"
_GUIDANCE = rb"(?im)^\s*(?:kind|type)\W+(?:instruction|feedback|preference|user)\b|^alwaysApply: *true"

_TRANSACTION_S = 0.08
# SQLite keeps no queue of writers: one that waits tries again every 25 ms or so, and needs a gap to get in.
_PAUSE_S = 0.03


class _Backlog:
    """How some areas differ from the cache. Paths leave `changed` and `gone` as they are dealt with."""

    def __init__(self, layout: Layout, cache: Cache, areas: list[str]) -> None:
        self.changed: dict[str, int] = {}
        self.gone: set[str] = set()
        self.areas: dict[str, str] = {}
        self.digests: dict[str, str] = {}
        unfinished = unfinished_paths(layout)
        for area in areas:
            listing = scan(layout, area)
            changed, gone = differences(cache._db, area, listing, unfinished)
            self.changed |= changed
            self.gone |= gone
            self.areas |= dict.fromkeys([*changed, *gone], area)
            self.digests[area] = "" if unfinished else digest(listing)
        query = "SELECT path, blob FROM files WHERE area = ? AND blob NOTNULL"
        self.cached_blobs: dict[str, str] = {
            path: blob for area in areas for path, blob in cache._db.execute(query, (area,)) if path in self.changed
        }

    def by_importance(self, layout: Layout, deadline: Deadline | None = None) -> list[tuple[str, int]]:
        """Return (path, size) of the changed files: pinned, rules, the rest; in each, edits first and then by size.

        Files that there is no time even to glance at are left out.
        """
        ranked: list[tuple[int, bool, int, str]] = []
        for path in sorted(self.changed, key=lambda path: path not in self.cached_blobs):
            if deadline and deadline.seconds_left() < 0 and len(ranked) * _OVERHEAD_BYTES > _ALWAYS_READ_BYTES:
                break
            head, size = _peek(layout, path, _HEAD_BYTES)
            tier = (
                PINNED_TIER
                if re.search(_PINNED, head)
                else INSTRUCTION_TIER
                if re.search(_GUIDANCE, head)
                else OTHER_TIER
            )
            ranked.append((tier, path not in self.cached_blobs, size, path))
        return [(path, size) for _, _, size, path in sorted(ranked)]


def _peek(layout: Layout, path: str, max_bytes: int) -> tuple[bytes, int]:
    """Return a file's first bytes and its size; nothing for one that the indexer will refuse without reading."""
    try:
        status = os.lstat(layout.file(path))
        if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES:
            with open(layout.file(path), "rb", buffering=0) as stream:
                return stream.read(min(max_bytes, status.st_size + 1)), status.st_size
    except OSError:
        pass
    return b"", 0


def read_until(layout: Layout, cache: Cache, areas: list[str], deadline: Deadline) -> tuple[frozenset[str], bool]:
    """Read what there is time for, and hide the rest. Return the unread notes, and whether no work at all is left."""
    backlog = None
    try:
        if cache.begin_cheaply():
            backlog = _read_some(layout, cache, areas, deadline)
    except sqlite3.OperationalError as error:
        if is_damage(error):
            raise
        if cache.copy_if_small(error):  # the disk has filled up, or a reader stands in the way of the commit
            backlog = _read_some(layout, cache, areas, deadline)
    if backlog is None:
        backlog = _compare_only(layout, cache, areas, deadline)
    if outdated := backlog.gone | (backlog.changed.keys() & backlog.cached_blobs.keys()):
        cache.hide(outdated)
    unread = frozenset(path for path in backlog.changed if role_of(path) == "memory")
    return unread, not backlog.changed and not backlog.gone


def _read_some(layout: Layout, cache: Cache, areas: list[str], deadline: Deadline) -> _Backlog:
    with cache:
        db = cache._db
        backlog = _Backlog(layout, cache, areas)
        spent_bytes = 0

        def take(size: int) -> bool:
            nonlocal spent_bytes
            cost = size + _OVERHEAD_BYTES
            if spent_bytes + cost > _ALWAYS_READ_BYTES and cost > deadline.seconds_left() * _BYTES_A_SECOND:
                return False
            spent_bytes += cost
            return True

        for path, size in backlog.by_importance(layout, Deadline(_SORTING_S, deadline.clock)):
            if take(size):
                index_file(layout, db, path, backlog.areas[path], backlog.changed.pop(path))
        while backlog.gone and take(0):
            drop_file(db, backlog.gone.pop())
        behind = {backlog.areas[path] for path in (*backlog.changed, *backlog.gone)}
        for area in areas:
            Bookmarks(cache).mark_area(area, "" if area in behind else backlog.digests[area])
    return backlog


def _compare_only(layout: Layout, cache: Cache, areas: list[str], deadline: Deadline) -> _Backlog:
    """Find what is outdated in a cache that cannot be written. A file with new times but the same bytes is not."""
    backlog = _Backlog(layout, cache, areas)
    for path, blob in backlog.cached_blobs.items():
        if blob_id(_peek(layout, path, MAX_FILE_BYTES)[0]) == blob:
            del backlog.changed[path]
        if deadline.seconds_left() < 0:
            break
    return backlog


def read_the_rest(layout: Layout) -> None:
    """Bring every area up to date, without ever keeping the cache from a prompt for long."""
    cache = Cache(layout, writer=True)
    try:
        areas = [*list_areas(layout), *filter(is_team, Catalog(cache, 0).areas())]
        backlog = _Backlog(layout, cache, stale_areas(layout, cache, areas))
        # An area has a size once a chat has looked at it, and that chat is waiting.
        wanted = {area for area in backlog.digests if Bookmarks(cache).size(area)}
        ordered = [path for path, _ in backlog.by_importance(layout)] + sorted(backlog.gone)
        waiting = sorted(ordered, key=lambda path: backlog.areas[path] not in wanted)[::-1]
        while waiting:
            _read_batch(layout, cache, backlog, waiting)
            time.sleep(_PAUSE_S if waiting else 0)
        refresh(layout, cache, list(backlog.digests))
    finally:
        cache.close()


def _read_batch(layout: Layout, cache: Cache, backlog: _Backlog, waiting: list[str]) -> None:
    """Read files off the end of `waiting` for one transaction.

    The listing may be old by now. That is safe, since a signature older than the bytes only has them read again.
    """
    with cache:
        db = cache._db
        deadline = Deadline(_TRANSACTION_S)
        unfinished = unfinished_paths(layout)
        touched: set[str] = set()
        while waiting and (not touched or deadline.seconds_left() > 0):
            path = waiting.pop()
            touched.add(backlog.areas[path])
            if path in unfinished:
                continue
            if path in backlog.changed:
                index_file(layout, db, path, backlog.areas[path], backlog.changed[path])
            elif not os.path.lexists(layout.file(path)):
                drop_file(db, path)
        for area in touched:
            Bookmarks(cache).mark_area(area, "")
