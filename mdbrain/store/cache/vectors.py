"""Where the memories' vectors are cached. Like the rest of the cache, the file can be deleted at any time."""

from __future__ import annotations

import os
import sqlite3
from array import array

from mdbrain.store.cache.filter import marks
from mdbrain.store.layout import Layout
from mdbrain.store.state.names import VECTORS
from mdbrain.store.view import View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Protocol, TypeVar

    Result = TypeVar("Result")
    # A section's path, blob and number, how typical it is, and how close a prompt is to it and to its scope's average.
    Closeness = tuple[str, str, int, float, float, float]

    class PromptEncoder(Protocol):
        """The model of a process that stays up. `semantic/resident.py` has the implementations."""

        def closest(self, view: View, texts: list[str]) -> list[Closeness] | None: ...

        def notice_write(self) -> None: ...


# A unit vector's parts are small, so they are stored as signed bytes after multiplying by this.
SCALE = 400
# Sections are shortlisted by the signs of their vectors, and only this many are compared in full.
SHORTLIST = 300

_SCHEMA = """
CREATE TABLE model (name TEXT NOT NULL, word_table TEXT NOT NULL);
-- `typical` is how close a section is to its scope's average. One that the model cannot read has no vector.
CREATE TABLE sections (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL, blob TEXT NOT NULL, section INTEGER, typical REAL, vector BLOB
);
CREATE INDEX sections_by_path ON sections (path, blob);
-- A scope's average, the ids of its sections, and for each the signs of its difference from that average.
CREATE TABLE scopes (scope TEXT PRIMARY KEY, average BLOB, ids BLOB, signs BLOB);
"""
_WAIT_S = 0.2


def _open(view: View) -> sqlite3.Connection | None:
    """Open the vectors with their model's word table attached, or return None if they are not ready to be used."""
    file = view.layout.state_file(VECTORS)
    if not os.path.exists(file):
        return None
    db = sqlite3.connect(os.fsencode(file), timeout=_WAIT_S)
    try:
        for name, word_table in db.execute("SELECT name, word_table FROM model").fetchall():
            if name == view.settings.text("search.semantic_model") and os.path.exists(word_table):
                db.execute("ATTACH ? AS word_table", (word_table,))
                return db
    except sqlite3.Error:
        pass
    db.close()
    return None


class VectorReader:
    """The vectors as a query reads them."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def word(self, word: str) -> bytes | None:
        found = self._db.execute("SELECT vector FROM words WHERE word = ?", (word,)).fetchone()
        return found[0] if found else None

    def signs(self, roots: list[str]) -> list[tuple[bytes, bytes]]:
        """Return, for each of these scopes, its sections' packed ids and their packed signs."""
        return self._db.execute(f"SELECT ids, signs FROM scopes WHERE scope IN ({marks(roots)})", roots).fetchall()

    def averages(self, roots: list[str]) -> list[tuple[str, bytes]]:
        """Return (root, average vector) for each of these scopes."""
        return self._db.execute(f"SELECT scope, average FROM scopes WHERE scope IN ({marks(roots)})", roots).fetchall()

    def has_vector(self, path: str, blob: str) -> bool:
        query = "SELECT 1 FROM sections WHERE path = ? AND blob = ? AND typical NOTNULL"
        return self._db.execute(query, (path, blob)).fetchone() is not None

    def sections(self, ids: list[int]) -> list[tuple[str, str, int, float, bytes]]:
        """Return (path, blob, section, typical, vector) for each of these sections."""
        query = "SELECT path, blob, section, typical, vector FROM sections WHERE id IN (SELECT value FROM json_each(?))"
        # An id can pass to a new section, which is not ready until its scope is summarised again.
        return self._db.execute(f"{query} AND typical NOTNULL", (str(ids),)).fetchall()


def read_vectors(view: View, reading: Callable[[VectorReader], Result]) -> Result | None:
    """Run something on the vectors. Return None if they are not set up, or are busy or damaged."""
    db = _open(view)
    if db is None:
        return None
    try:
        return reading(VectorReader(db))
    except (sqlite3.Error, ValueError, TypeError):  # damage can also show as a value of the wrong size or type
        return None
    finally:
        db.close()


class VectorWriter:
    """Changes the vectors in one transaction, which lasts for its `with` block."""

    def __init__(self, layout: Layout) -> None:
        self._db = sqlite3.connect(os.fsencode(layout.state_file(VECTORS)))

    def __enter__(self) -> VectorWriter:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            if error_type is None:
                self._db.commit()
        finally:
            self._db.close()

    def create(self, model: str, word_table: str) -> None:
        self._db.executescript(_SCHEMA)
        self._db.execute("INSERT INTO model VALUES (?, ?)", (model, word_table))

    def drop(self, versions: set[tuple[str, str]]) -> None:
        """Remove the sections of each (path, blob)."""
        rows = self._db.execute("SELECT id, path, blob FROM sections")
        ids = [(section,) for section, path, blob in rows if (path, blob) in versions]
        self._db.executemany("DELETE FROM sections WHERE id = ?", ids)

    def add(self, sections: Iterable[tuple[str, str, int, bytes | None]]) -> None:
        """Add each (path, blob, section, vector)."""
        self._db.executemany("INSERT INTO sections (path, blob, section, vector) VALUES (?, ?, ?, ?)", sections)

    def vectors(self) -> list[tuple[int, str, bytes]]:
        """Return (id, path, vector) for each section that has one."""
        return self._db.execute("SELECT id, path, vector FROM sections WHERE vector NOTNULL").fetchall()

    def clear_summaries(self) -> None:
        self._db.execute("DELETE FROM scopes")

    def add_summary(self, root: str, average: bytes, typical: dict[int, float], signs: bytes) -> None:
        """Record a scope's average, how typical of it each section is, by id, and their signs in the same order."""
        self._db.executemany(
            "UPDATE sections SET typical = ? WHERE id = ?", zip(typical.values(), typical, strict=True)
        )
        ids = array("i", typical).tobytes()
        self._db.execute("INSERT INTO scopes VALUES (?, ?, ?, ?)", (root, average, ids, signs))


def write_word_table(file: str, vectors: Iterable[tuple[str, bytes]]) -> None:
    db = sqlite3.connect(file)
    try:
        db.execute("CREATE TABLE words (word TEXT PRIMARY KEY, vector BLOB) WITHOUT ROWID")
        db.executemany("INSERT INTO words VALUES (?, ?)", vectors)
        db.commit()
    finally:
        db.close()


def is_sound_word_table(file: str) -> bool:
    from contextlib import closing

    if not os.path.exists(file):
        return False
    try:
        with closing(sqlite3.connect(file)) as db:
            return bool(db.execute("PRAGMA quick_check(words)").fetchall() == [("ok",)])
    except sqlite3.Error:
        return False


def embedded(view: View) -> set[tuple[str, str]] | None:
    """Return the (path, blob) of each memory that has vectors, or None if the model has not been set up."""
    db = _open(view)
    if db is None:
        return None
    try:
        # Damage here, or an earlier release's columns, must also lead to a rebuild.
        db.execute("SELECT average, ids, signs FROM scopes").fetchall()
        return set(db.execute("SELECT DISTINCT path, blob FROM sections"))
    except sqlite3.Error:
        return set()
    finally:
        db.close()


def is_set_up(layout: Layout) -> bool:
    return os.path.exists(layout.state_file(VECTORS))


def state(view: View) -> object:
    """Return a value that is cheap to find, and changes when the memories in view, the model or the vectors do."""
    try:
        written = os.stat(view.layout.state_file(VECTORS)).st_mtime_ns
    except OSError:
        written = None
    digests = [view.bookmarks.digest(root) for root in view.roots]
    return view.settings.text("search.semantic_model"), view.layout.head(), digests, written


def present(view: View) -> set[tuple[str, str]]:
    return set(view.cache._db.execute("SELECT files.path, blob FROM memories JOIN files USING (id)"))


def is_embedding_due(view: View) -> bool:
    """Return whether background work has memories to embed. It downloads nothing, so the model must be there."""
    return view.settings.flag("search.semantic") and embedded(view) != present(view)
