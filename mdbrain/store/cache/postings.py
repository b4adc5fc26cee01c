"""The FTS5 index: a row for each section of each memory, and one for its title.

Ranking reads the postings directly, as FTS5's own bm25 cannot be tuned or explained. Each term carries
its scope as a prefix, so another project's memories cost a query nothing and never sway it. A row's id
holds all else that ranking needs, which saves a look-up for every posting.
"""

from __future__ import annotations

import json
import sqlite3
import zlib
from collections import Counter

# A row's id is the memory's id, the section's number and the memory's length in terms.
FIELD_BITS = 12
FIELD_MASK = (1 << FIELD_BITS) - 1
MEMORY_SHIFT = 2 * FIELD_BITS
TITLE = 0


def _prefix(scope: str) -> str:
    return f"{zlib.crc32(scope.encode()):08x}"


def add_postings(db: sqlite3.Connection, memory: int, scope: str, title: list[str], sections: list[list[str]]) -> int:
    """Index a memory, and return its length."""
    length = min(sum(map(len, sections)), FIELD_MASK)
    prefix = _prefix(scope)
    rows = [
        (memory << MEMORY_SHIFT | number << FIELD_BITS | length, prefix + f" {prefix}".join(terms))
        for number, terms in enumerate([title, *sections[:FIELD_MASK]])
        if terms
    ]
    db.executemany("INSERT INTO terms (rowid, words) VALUES (?, ?)", rows)
    return length


def drop_postings(db: sqlite3.Connection, memory: int) -> None:
    db.execute("DELETE FROM terms WHERE rowid >= ? AND rowid < ?", (memory << MEMORY_SHIFT, memory + 1 << MEMORY_SHIFT))


def postings(db: sqlite3.Connection, scopes: list[str], term: str) -> Counter[int]:
    """Return how often a term is in each row."""
    query = "SELECT json_group_array(doc) FROM term_places WHERE term IN (?, ?)"
    return Counter(json.loads(db.execute(query, (_prefix(scopes[0]) + term, _prefix(scopes[-1]) + term)).fetchone()[0]))


def row_count(db: sqlite3.Connection, scopes: list[str], term: str) -> int:
    query = "SELECT total(doc) FROM term_counts WHERE term IN (?, ?)"
    return int(db.execute(query, (_prefix(scopes[0]) + term, _prefix(scopes[-1]) + term)).fetchone()[0])


def section_terms(db: sqlite3.Connection, memory: int, section: int) -> list[str]:
    first = memory << MEMORY_SHIFT | section << FIELD_BITS
    rows = db.execute("SELECT words FROM terms WHERE rowid BETWEEN ? AND ?", (first, first | FIELD_MASK))
    return [word[len(_prefix("")) :] for (words,) in rows for word in words.split()]
