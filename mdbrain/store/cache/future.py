"""Keeps a clock that was ahead from making a memory the newest: a time in the future counts as history dates it.

Only the cache's dates change, and they are worked out again at each write. So if it is the present clock that is
wrong, no harm outlasts it.
"""

from __future__ import annotations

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
