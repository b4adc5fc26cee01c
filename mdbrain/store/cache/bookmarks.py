"""What the cache records of how far it, and the files that are generated from it, have been brought."""

from __future__ import annotations

import json

from mdbrain.store.cache.database import Cache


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
            self._cache._db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", (name, value))
