"""Fills the cache when more files need reading than a prompt can wait for, as after an upgrade.

A prompt reads the most important ones until its deadline and commits them. It never serves the older text of a file
that it did not get to. A background process reads the rest in short transactions, so each prompt sees more.
"""

from __future__ import annotations

import os
import re
import stat
import time

from mdbrain.store.cache.bookmarks import Bookmarks
from mdbrain.store.cache.catalog import Catalog
from mdbrain.store.cache.database import Cache, RefusedError, is_damage
from mdbrain.store.cache.filter import INSTRUCTION_TIER, OTHER_TIER, PINNED_TIER
from mdbrain.store.cache.indexer import MAX_FILE_BYTES
from mdbrain.store.cache.refresh import Backlog, Deadline, refresh, stale_areas, unfinished_paths
from mdbrain.store.cache.scan import list_areas
from mdbrain.store.layout import Layout, blob_id, role_of
from mdbrain.store.scopes import is_team

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    # A path, its size, and whether it looks like a rule or a pinned note.
    Waiting = tuple[str, int, bool]

# Reading a file cannot be cut short, so one is begun only if it should end in time at this cautious pace.
_BYTES_A_SECOND = 400_000
_OVERHEAD_BYTES = 500
# This much is read however late it is, so that a slow machine still sees its hand edits and a small store whole.
_ALWAYS_READ_BYTES = 100_000
# So are all the rules that a chat has room for: a host's hooks share them out, and must each see the same ones.
_ALWAYS_READ_RULE_BYTES = 400_000
_SORTING_S = 0.25
_HEAD_BYTES = 1024
# These only guess at a header, to put the files in order. The indexer decides what each one is.
_PINNED = rb"(?im)^\s*pinned\W+(?:true|yes|on|y|1)\b"
_GUIDANCE = rb"(?im)^\s*(?:kind|type)\W+(?:instruction|feedback|preference|user)\b|^alwaysApply: *true"

_TRANSACTION_S = 0.08
# SQLite keeps no queue of writers: one that waits tries again every 25 ms or so, and needs a gap to get in.
_PAUSE_S = 0.03


def _cached_blobs(cache: Cache, backlog: Backlog) -> dict[str, str]:
    """Return the blob of each changed file that the cache has an earlier reading of."""
    query = "SELECT path, blob FROM files WHERE area = ? AND blob NOTNULL"
    rows = (row for area in set(backlog.areas.values()) for row in cache._db.execute(query, (area,)))
    return {path: blob for path, blob in rows if path in backlog.changed}


def _by_importance(layout: Layout, cache: Cache, backlog: Backlog, deadline: Deadline | None) -> list[Waiting]:
    """Return pinned notes, rules, the rest, and what has gone; in each, edits first and then by size.

    Files that there is no time even to glance at are left out.
    """
    edited = _cached_blobs(cache, backlog)
    ranked: list[tuple[int, bool, int, str]] = []
    for path in sorted(backlog.changed, key=lambda path: path not in edited):
        if deadline and deadline.seconds_left() < 0 and len(ranked) * _OVERHEAD_BYTES > _ALWAYS_READ_RULE_BYTES:
            break
        head, size = _peek(layout, path, _HEAD_BYTES)
        tier = (
            PINNED_TIER if re.search(_PINNED, head) else INSTRUCTION_TIER if re.search(_GUIDANCE, head) else OTHER_TIER
        )
        ranked.append((tier, path not in edited, size, path))
    present = [(path, size, tier != OTHER_TIER) for tier, _, size, path in sorted(ranked)]
    return present + [(path, 0, False) for path in sorted(backlog.gone)]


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
    except RefusedError as error:
        if is_damage(error):
            raise
        if cache.copy_if_small(error):  # the disk has filled up, or a reader stands in the way of the commit
            backlog = _read_some(layout, cache, areas, deadline)
    if backlog is None:
        backlog = _compare_only(layout, cache, areas, deadline)
    if outdated := backlog.gone | _cached_blobs(cache, backlog).keys():
        cache.hide(outdated)
    unread = frozenset(path for path in backlog.changed if role_of(path) == "memory")
    return unread, not backlog.changed and not backlog.gone


def _read_some(layout: Layout, cache: Cache, areas: list[str], deadline: Deadline) -> Backlog:
    with cache:
        backlog = Backlog(layout, cache, areas)
        ordered = _by_importance(layout, cache, backlog, Deadline(_SORTING_S, deadline.clock))
        backlog.read(_in_time(ordered, deadline))
        backlog.mark_fresh()
    return backlog


def _in_time(ordered: list[Waiting], deadline: Deadline) -> Iterator[str]:
    spent_bytes = 0
    for path, size, is_rule in ordered:
        cost = size + _OVERHEAD_BYTES
        always = _ALWAYS_READ_RULE_BYTES if is_rule else _ALWAYS_READ_BYTES
        if spent_bytes + cost <= always or cost <= deadline.seconds_left() * _BYTES_A_SECOND:
            spent_bytes += cost
            yield path


def _compare_only(layout: Layout, cache: Cache, areas: list[str], deadline: Deadline) -> Backlog:
    """Find what is outdated in a cache that cannot be written. A file with new times but the same bytes is not."""
    backlog = Backlog(layout, cache, areas)
    for path, blob in _cached_blobs(cache, backlog).items():
        if blob_id(_peek(layout, path, MAX_FILE_BYTES)[0]) == blob:
            del backlog.changed[path]
        if deadline.seconds_left() < 0:
            break
    return backlog


def read_the_rest(layout: Layout) -> None:
    """Bring every area up to date, without ever keeping the cache from a prompt for long."""
    cache = Cache(layout, writer=True)
    try:
        areas = stale_areas(layout, cache, [*list_areas(layout), *filter(is_team, Catalog(cache, 0).areas())])
        backlog = Backlog(layout, cache, areas)
        # An area has a size once a chat has looked at it, and that chat is waiting.
        wanted = {area for area in areas if Bookmarks(cache).size(area)}
        ordered = [path for path, *_ in _by_importance(layout, cache, backlog, None)]
        waiting = sorted(ordered, key=lambda path: backlog.areas[path] not in wanted)[::-1]
        while waiting:
            with cache:
                backlog.read(_next_batch(layout, backlog, waiting, Deadline(_TRANSACTION_S)))
            time.sleep(_PAUSE_S if waiting else 0)
        refresh(layout, cache, areas)
    finally:
        cache.close()


def _next_batch(layout: Layout, backlog: Backlog, waiting: list[str], deadline: Deadline) -> Iterator[str]:
    """Take at least one path off the end of `waiting`, and pass over those that have changed since the listing.

    A file that was only edited since is safe to read: a signature older than the bytes has them read again.
    """
    unfinished = unfinished_paths(layout)
    while waiting:
        path = waiting.pop()
        is_back = path in backlog.gone and os.path.lexists(layout.file(path))
        if path not in unfinished and not is_back:
            yield path
        if deadline.seconds_left() <= 0:
            return
