"""Questions about commits and what each one changed, answered from the cache. `timeline.py` fills it."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from mdbrain.memory.keys import fold
from mdbrain.store.cache.database import Cache
from mdbrain.store.layout import AUDIT

_END_OF_TIME = 1 << 62


class Point(NamedTuple):
    """A commit, and its place in the history."""

    id: str
    sequence: int
    parent: str | None
    time: int
    actor: str
    action: str


class FileChange(NamedTuple):
    """One commit's change to the file at `path`, from the blob `old` to `new`.

    `born` and `edited` say when the new version's file was added, and last edited by hand.
    """

    sequence: int
    path: str
    old: str | None
    new: str | None
    renamed_from: str | None
    born: int
    edited: int | None


_POINT = ", ".join(Point._fields)
_CHANGE = ", ".join(FileChange._fields)


class History:
    """Where a query looks for the start of an id, it ends the range with "g", which sorts after every hex digit."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def has(self, commit: str) -> bool:
        return self.sequence_of(commit) is not None

    def sequence_of(self, commit: str) -> int | None:
        found = self._cache._db.execute("SELECT sequence FROM commits WHERE id = ?", (commit,)).fetchone()
        return found[0] if found else None

    def point(self, sequence: int) -> Point:
        query = f"SELECT {_POINT} FROM commits WHERE sequence = ?"
        return Point._make(self._cache._db.execute(query, (sequence,)).fetchone())

    def starting_with(self, prefix: str) -> list[Point]:
        """Return the commit whose id starts so, or two of them if there are several."""
        query = f"SELECT {_POINT} FROM commits WHERE id BETWEEN ?1 AND ?1 || 'g' LIMIT 2"
        return list(map(Point._make, self._cache._db.execute(query, (prefix,))))

    def sequences(self) -> list[int]:
        """Return every commit's place, newest first."""
        return [sequence for (sequence,) in self._cache._db.execute("SELECT sequence FROM commits ORDER BY 1 DESC")]

    def points(self) -> list[Point]:
        """Return every commit, newest first."""
        return list(map(Point._make, self._cache._db.execute(f"SELECT {_POINT} FROM commits ORDER BY sequence DESC")))

    def latest_by(self, actor: str) -> int | None:
        query = "SELECT max(sequence) FROM commits WHERE actor = ?"
        sequence: int | None = self._cache._db.execute(query, (actor,)).fetchone()[0]
        return sequence

    def purges(self) -> list[str]:
        return [commit for (commit,) in self._cache._db.execute("SELECT id FROM commits WHERE action = 'purge'")]

    def changes_in(self, sequence: int) -> list[FileChange]:
        query = f"SELECT {_CHANGE} FROM changes WHERE sequence = ?"
        return list(map(FileChange._make, self._cache._db.execute(query, (sequence,))))

    def changes_to(self, path: str) -> Iterator[FileChange]:
        """Yield the changes to a file, newest first, following it back through renames."""
        query = (
            f"SELECT {_CHANGE} FROM changes INDEXED BY changes_by_path"
            " WHERE folded_path = ? AND path = ? AND sequence < ? ORDER BY sequence DESC"
        )
        name: str | None = path
        before = _END_OF_TIME
        while name:
            rows = self._cache._db.execute(query, (fold(name), name, before)).fetchall()
            name = None
            for change in map(FileChange._make, rows):
                yield change
                if change.renamed_from:
                    name, before = change.renamed_from, change.sequence
                    break

    def removals(self, path: str, after: int) -> list[int]:
        """Return the places of the later commits that deleted or renamed a file, oldest first."""
        query = (
            "SELECT sequence FROM changes INDEXED BY changes_by_path"
            " WHERE folded_path = ? AND path = ? AND new ISNULL AND sequence > ? ORDER BY sequence"
        )
        return [sequence for (sequence,) in self._cache._db.execute(query, (fold(path), path, after))]

    def every_change(self) -> Iterator[tuple[FileChange, Point]]:
        """Yield each change with its commit, oldest first."""
        query = f"SELECT {_CHANGE}, {_POINT} FROM changes JOIN commits USING (sequence) ORDER BY sequence"
        width = len(FileChange._fields)
        for row in self._cache._db.execute(query):
            yield FileChange._make(row[:width]), Point._make(row[width:])

    def last_change(self, folded_path: str) -> FileChange | None:
        """Return the newest change to a path, in whatever letter case it was spelt."""
        query = f"SELECT {_CHANGE} FROM changes WHERE folded_path = ? ORDER BY sequence DESC LIMIT 1"
        return next(map(FileChange._make, self._cache._db.execute(query, (folded_path,))), None)

    def first_change_to(self, path: str, blob: str) -> FileChange:
        """Return the change that first gave a file this version."""
        query = f"SELECT {_CHANGE} FROM changes WHERE path = ? AND new = ? ORDER BY sequence"
        return FileChange._make(self._cache._db.execute(query, (path, blob)).fetchone())

    def blob_starting_with(self, prefix: str) -> str | None:
        query = "SELECT new FROM changes WHERE new BETWEEN ?1 AND ?1 || 'g'"
        found = self._cache._db.execute(query, (prefix,)).fetchone()
        return found[0] if found else None

    def version_count(self, path: str) -> int:
        query = "SELECT count(DISTINCT new) FROM changes WHERE path = ?"
        return int(self._cache._db.execute(query, (path,)).fetchone()[0])

    def paths_by_blob(self) -> dict[str, str]:
        """Return, for each version of any file, a path that has held it."""
        return dict(self._cache._db.execute("SELECT new, path FROM changes WHERE new NOTNULL"))

    def last_action(self, path: str) -> str | None:
        """Return the action of the commit that gave a file its present version."""
        query = "SELECT action FROM files JOIN commits USING (sequence) WHERE path = ?"
        found = self._cache._db.execute(query, (path,)).fetchone()
        return found[0] if found else None

    def has_kept_any(self, blobs: list[str]) -> bool:
        """Return whether a file that was once one of these blobs is still there."""
        query = (
            "SELECT 1 FROM changes JOIN files USING (path)"
            " WHERE new IN (SELECT value FROM json_each(?)) AND committed NOTNULL"
        )
        return self._cache._db.execute(query, (json.dumps(blobs),)).fetchone() is not None

    def audit_records(self) -> list[tuple[str, str | None]]:
        """Return the path of each audit record and its commit, newest first."""
        # A record's path starts with its time, to the second, and the order of commits settles a tie.
        query = (
            "SELECT path, commits.id FROM files LEFT JOIN commits USING (sequence)"
            " WHERE area = ? AND blob NOTNULL ORDER BY substr(path, 1, 22) DESC, sequence DESC"
        )
        return self._cache._db.execute(query, (AUDIT,)).fetchall()
