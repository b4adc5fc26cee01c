"""What the cache records of how far it, and the files that are generated from it, have been brought.

One bookmark is the clock at the last write. It keeps a clock that was ahead from making a memory the newest: a time in
the future counts as history dates it. Only the cache's dates change, and they are worked out again at each write. So
if it is the present clock that is wrong, no harm outlasts it.
"""

from __future__ import annotations

import json

from mdbrain.store.cache.database import Cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

_READ = "SELECT CAST(value AS INTEGER) FROM notes WHERE name = ?"
_WRITE = "INSERT OR REPLACE INTO notes VALUES (?, ?)"
# Bookmarks: the clock at the last write, and whether some memory's dates have been held back to it.
_CLOCK, _HELD_BACK = "clock", "held back"
# A commit was made before the next one that has a believable time, and after all those before it.
_MADE_BY = """
SELECT max(time) FROM commits
WHERE time <= :now AND sequence <= (SELECT min(sequence) FROM commits WHERE sequence >= :sequence AND time <= :now)
"""
_DATED_AFTER = """
SELECT files.path FROM files JOIN memories USING (id)
WHERE header_created > ?1 OR header_updated > ?1 OR born > ?1 OR edited > ?1
"""


class Bookmarks:
    """A bookmark that was never set reads as "", or as None where it is not text."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def head(self) -> str:
        """Return the newest commit that the cache's history has."""
        return self._read("head")

    def set_head(self, commit: str) -> None:
        self._write("head", commit)

    def generated_at(self) -> str:
        """Return the commit for which each MEMORY.md and git's index were last brought up to date."""
        return self._read("finished")

    def set_generated_at(self, commit: str) -> None:
        self._write("finished", commit)

    def ignored_paths(self) -> list[str] | None:
        """Return the held files that git's ignore rules were last written for."""
        paths: list[str] | None = json.loads(self._read("held") or "null")
        return paths

    def set_ignored_paths(self, paths: list[str]) -> None:
        self._write("held", json.dumps(paths))

    def digest(self, area: str) -> str:
        """Return the digest of an area's files as they were read: "" unless the cache has every one of them."""
        return self._read(f"digest:{area}")

    def size(self, area: str) -> tuple[int, float] | None:
        """Return how many memories an area has, and their length in terms together."""
        size = json.loads(self._read(f"size:{area}") or "null")
        return (size[0], size[1]) if size else None

    def mark_area(self, area: str, digest: str) -> None:
        """Record an area's digest, and count its size afresh."""
        query = "SELECT count(*), total(length) FROM memories WHERE scope = ?"
        self._write(f"size:{area}", json.dumps(self._cache._db.execute(query, (area,)).fetchone()))
        self._write(f"digest:{area}", digest)

    def _read(self, name: str) -> str:
        row = self._cache._db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return str(row[0]) if row else ""

    def _write(self, name: str, value: str) -> None:
        with self._cache:
            self._cache._db.execute(_WRITE, (name, value))


def believable(db: sqlite3.Connection, times: tuple[int, int], sequence: int) -> tuple[int, ...]:
    """Return the times of a version that the commit at `sequence` brought, with none left in the future."""
    now = _bookmark(db, _CLOCK)
    if not now or max(times) <= now:
        return times
    db.execute(_WRITE, (_HELD_BACK, 1))
    made_by = db.execute(_MADE_BY, {"now": now, "sequence": sequence}).fetchone()[0] or now
    return tuple(made_by if time > now else time for time in times)


def set_clock(db: sqlite3.Connection, now: int) -> list[str]:
    """Record the time, and return the paths of the memories whose dates must be worked out again for it."""
    before, is_any_held_back = _bookmark(db, _CLOCK), _bookmark(db, _HELD_BACK)
    db.executemany(_WRITE, [(_CLOCK, now), (_HELD_BACK, 0)])
    if now >= before and not is_any_held_back:
        return []
    return [path for (path,) in db.execute(_DATED_AFTER, (min(now, before),))]


def _bookmark(db: sqlite3.Connection, name: str) -> int:
    found = db.execute(_READ, (name,)).fetchone()
    return found[0] if found else 0
