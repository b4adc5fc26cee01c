"""The FTS5 index: a row for each section of each memory, one for its title and one for its cues.

Ranking reads the postings directly, as FTS5's own bm25 cannot be tuned or explained. Each term carries
its scope as a prefix, so another project's memories cost a query nothing and never sway it. A row's id
holds all else that ranking needs, which saves a look-up for every posting.
"""

from __future__ import annotations

import json
import zlib
from collections import Counter

from mdbrain.store.cache.bookmarks import Bookmarks
from mdbrain.store.cache.database import Cache
from mdbrain.store.cache.filter import marks

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

# A row's id is the memory's id, the section's number and the memory's length in terms.
FIELD_BITS = 12
FIELD_MASK = (1 << FIELD_BITS) - 1
MEMORY_SHIFT = 2 * FIELD_BITS
TITLE = 0
CUES = FIELD_MASK
_PREFIX_CHARS = 8


def _prefix(scope: str) -> str:
    return f"{zlib.crc32(scope.encode()):08x}"


def add_postings(
    db: sqlite3.Connection, memory: int, scope: str, title: list[str], sections: list[list[str]], cues: list[str]
) -> int:
    """Index a memory, and return its length."""
    length = min(sum(map(len, sections)), FIELD_MASK)
    prefix = _prefix(scope)
    rows = [
        (memory << MEMORY_SHIFT | number << FIELD_BITS | length, prefix + f" {prefix}".join(terms))
        for number, terms in [*enumerate([title, *sections[: CUES - 1]]), (CUES, cues)]
        if terms
    ]
    db.executemany("INSERT INTO terms (rowid, words) VALUES (?, ?)", rows)
    return length


def drop_postings(db: sqlite3.Connection, memory: int) -> None:
    db.execute("DELETE FROM terms WHERE rowid >= ? AND rowid < ?", (memory << MEMORY_SHIFT, memory + 1 << MEMORY_SHIFT))


class Postings:
    """The index as it is seen from the scopes with these roots."""

    def __init__(self, cache: Cache, roots: list[str]) -> None:
        self._cache = cache
        self._roots = roots
        self._prefixes = [_prefix(root) for root in roots]
        self._is_wanted = f"term IN ({marks(roots)})"

    def size(self) -> tuple[int, float]:
        """Return the number of memories, and their length in terms together."""
        sizes = [Bookmarks(self._cache).size(root) or (0, 0) for root in self._roots]
        return sum(size[0] for size in sizes), sum(size[1] for size in sizes)

    def of(self, term: str) -> Counter[int]:
        """Return how often a term is in each row."""
        query = f"SELECT json_group_array(doc) FROM term_places WHERE {self._is_wanted}"
        return Counter(json.loads(self._cache._db.execute(query, self._in_each_scope(term)).fetchone()[0]))

    def row_counts(self, terms: list[str]) -> dict[str, int]:
        """Return how many rows hold each of many terms, leaving out those that none holds."""
        wanted = json.dumps([name for term in terms for name in self._in_each_scope(term)])
        counts: Counter[str] = Counter()
        query = "SELECT term, doc FROM json_each(?) CROSS JOIN term_counts ON term = value"
        for name, count in self._cache._db.execute(query, (wanted,)):
            counts[name[_PREFIX_CHARS:]] += count
        return counts

    def section_terms(self, memory: int, section: int) -> list[str]:
        first = memory << MEMORY_SHIFT | section << FIELD_BITS
        query = "SELECT words FROM terms WHERE rowid BETWEEN ? AND ?"
        rows = self._cache._db.execute(query, (first, first | FIELD_MASK))
        return [word[_PREFIX_CHARS:] for (words,) in rows for word in words.split()]

    def within(self, rows: set[int], terms: set[str]) -> dict[str, dict[int, int]]:
        """Return what `of` would for each of a few terms, but only among some rows."""
        query = "SELECT terms.rowid, words || ' ' FROM json_each(?) CROSS JOIN terms ON terms.rowid = value"
        texts = self._cache._db.execute(query, (str(list(rows)),)).fetchall()
        return {
            term: {row: count for row, words in texts if (count := words.count(f"{words[:_PREFIX_CHARS]}{term} "))}
            for term in terms
        }

    def _in_each_scope(self, term: str) -> list[str]:
        return [prefix + term for prefix in self._prefixes]
