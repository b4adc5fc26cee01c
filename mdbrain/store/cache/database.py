"""The SQLite cache. It mirrors the files and their history, and can be deleted at any time."""

from __future__ import annotations

import os

from mdbrain.store.cache.fields import field_columns
from mdbrain.store.disk import remove_file
from mdbrain.store.layout import Layout
from mdbrain.store.state.names import CACHE

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable
    from typing import TypeVar

    Result = TypeVar("Result")
else:
    # The same functions and classes. The package around them adds only adapters for dates, which cost the hook 3 ms.
    import _sqlite3 as sqlite3

# Raise this when the schema, or the way that files are read into it, changes.
VERSION = 18
_READER_WAIT_MS = 1500
_READER_WRITE_WAIT_MS = 100
_WRITER_WAIT_MS = 120_000
# Longer than one of the background indexer's transactions.
_HURRIED_WAIT_MS = 300
# The largest cache that a prompt copies into memory. A busy one will soon be free again, but a read-only one will not.
_BUSY_COPY_BYTES = 16 * 1024**2
_READ_ONLY_COPY_BYTES = 256 * 1024**2

_SCHEMA = f"""
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- `blob` is what is on disk and `committed` what git has; where they differ there is an outside change.
-- `born`, `edited` and `sequence` say when the committed version was added, last edited by hand and last changed.
CREATE TABLE files (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, area TEXT NOT NULL, role TEXT NOT NULL,
    signature INTEGER, blob TEXT, held TEXT, problems TEXT, parsed TEXT,
    committed TEXT, born INTEGER, edited INTEGER, sequence INTEGER
);
CREATE INDEX files_by_area ON files (area);
CREATE INDEX files_changed ON files (id) WHERE blob IS NOT committed;
CREATE INDEX files_forgotten ON files (path) WHERE role = 'tombstone';
-- For rule files that are read in place: see `readings.py`.
CREATE INDEX files_cut ON files (area) WHERE role = 'rules';
CREATE INDEX files_pieces ON files (area, path) WHERE role = 'piece';
CREATE INDEX files_held ON files (path) WHERE held IS NOT NULL;

CREATE TABLE memories (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL, scope TEXT NOT NULL, folded_key TEXT NOT NULL,
    {field_columns()},
    tier INTEGER, fingerprint TEXT, point TEXT, is_short INTEGER, version INTEGER, script TEXT,
    chars INTEGER, text_terms INTEGER, title_terms INTEGER, cue_terms INTEGER, path_pattern TEXT,
    matching TEXT, is_cut INTEGER, told_key TEXT,
    length INTEGER, sections INTEGER, opening TEXT, header_created INTEGER, header_updated INTEGER, modified INTEGER,
    created INTEGER, updated INTEGER, sequence INTEGER, imported_from TEXT, digest TEXT
);
CREATE INDEX memories_by_key ON memories (scope, folded_key);
CREATE INDEX memories_by_fingerprint ON memories (fingerprint);
CREATE INDEX memories_by_time ON memories (scope, created, length);
-- The last columns let the memories that may reach a prompt be counted from the index alone.
CREATE INDEX memories_standing ON memories (
    scope, tier, updated DESC, path, invalid, pending, expires, kind, source
);
CREATE INDEX memories_guarded ON memories (scope) WHERE guard != '[]';
CREATE INDEX memories_imported ON memories (imported_from) WHERE imported_from != '';
CREATE INDEX memories_overriding ON memories (overrides) WHERE overrides != '[]';
CREATE INDEX memories_by_script ON memories (scope, script) WHERE script != '' AND script != 'English';
CREATE TABLE texts (id INTEGER PRIMARY KEY, text TEXT NOT NULL, titles TEXT NOT NULL, starts TEXT NOT NULL);
CREATE VIRTUAL TABLE terms USING fts5 (words, tokenize = "ascii tokenchars '_+#./'", columnsize = 0);
CREATE VIRTUAL TABLE term_counts USING fts5vocab (terms, row);
CREATE VIRTUAL TABLE term_places USING fts5vocab (terms, instance);

-- The text that a header's description, or its cues, were written for.
CREATE TABLE described (path TEXT, field TEXT, value TEXT NOT NULL, text TEXT NOT NULL, PRIMARY KEY (path, field));
-- Files whose key was made from a text that has changed, and the name that agents were last told in its place.
CREATE TABLE made_keys (path TEXT PRIMARY KEY, told TEXT NOT NULL);

CREATE TABLE commits (
    sequence INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, parent TEXT, time INTEGER, actor TEXT, action TEXT
);
CREATE TABLE changes (
    sequence INTEGER NOT NULL, path TEXT NOT NULL, folded_path TEXT NOT NULL, old TEXT, new TEXT, renamed_from TEXT,
    born INTEGER, edited INTEGER, PRIMARY KEY (sequence, path)
) WITHOUT ROWID;
CREATE INDEX changes_by_path ON changes (folded_path, sequence);
"""


# What any use of the cache may raise.
CacheError = sqlite3.Error
# A cache that is busy, read-only or full raises this, as do some kinds of damage.
RefusedError = sqlite3.OperationalError


class StaleCacheError(sqlite3.DatabaseError):
    """The cache was made by another version of mdbrain."""


def is_damage(error: sqlite3.Error) -> bool:
    """Tell a cache that should be thrown away from one that is only busy, read-only or out of room."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)


def discard_cache(layout: Layout) -> None:
    for suffix in ("-journal", ""):
        remove_file(layout.state_file(CACHE + suffix))


def despite_damage(layout: Layout, attempt: Callable[[], Result]) -> Result:
    """Run something that uses the cache, and once more on a new cache if this one is damaged or outdated."""
    try:
        return attempt()
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
    discard_cache(layout)
    return attempt()


class Cache:
    """One connection. Use it as a context manager around writes, which then land together.

    `_db` is private to this package. Beginning a write may replace it, so it is not to be kept from before that.

    Only the holder of the store's lock waits to write. Anyone else who finds the cache busy, read-only or full
    carries on with a private copy in memory, so that no prompt waits for a writer. A `hurried` reader,
    which is what a prompt is, gives up sooner on a cache that it cannot open or commit to.
    """

    def __init__(self, layout: Layout, *, writer: bool, hurried: bool = False) -> None:
        self._writer = writer
        self._hurried = hurried
        self._depth = 0
        self.is_private = False
        self._hidden: set[str] = set()
        self._db = sqlite3.connect(":memory:", isolation_level=None)
        try:
            self._open(layout.state_file(CACHE))
        except BaseException:
            self._db.close()
            raise

    def _open(self, file: str) -> None:
        version = 0
        try:
            wait_ms = _WRITER_WAIT_MS if self._writer else _READER_WAIT_MS
            self._use(sqlite3.connect(os.fsencode(file), timeout=wait_ms / 1000, isolation_level=None))
            if self._hurried:
                self._wait_up_to(_HURRIED_WAIT_MS)
            version = self._version()
            self._wait_up_to(wait_ms)
        except sqlite3.OperationalError as error:
            if self._writer or is_damage(error):
                raise
            self._use(sqlite3.connect(":memory:", isolation_level=None))
            self.is_private = True
        if version == 0:
            with self:
                if self._version() == 0:
                    for statement in _SCHEMA.split(";\n"):
                        self._db.execute(statement)
                    self._db.execute(f"PRAGMA user_version = {VERSION}")
        elif version != VERSION:
            raise StaleCacheError(f"cache version {version}")

    def _use(self, connection: sqlite3.Connection) -> None:
        self._db.close()
        self._db = connection

    def _version(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    def _wait_up_to(self, wait_ms: int) -> None:
        self._db.execute(f"PRAGMA busy_timeout = {wait_ms}")

    def __enter__(self) -> None:
        if self._depth == 0 and not self._db.in_transaction:
            self._begin()
        self._depth += 1

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._depth -= 1
        if self._depth == 0 and self._db.in_transaction:
            self._db.execute("ROLLBACK" if error_type else "COMMIT")
            if self._hurried:
                self._wait_up_to(_READER_WAIT_MS)

    def begin_cheaply(self) -> bool:
        """Begin the transaction of the next `with`, or return False if that would take a copy of a big cache."""
        return self._begin(copy_any_size=False)

    def _begin(self, *, copy_any_size: bool = True) -> bool:
        # Nothing here is worth an fsync, and a spill to disk would lock readers out until the commit.
        self._db.executescript("PRAGMA synchronous = OFF; PRAGMA cache_spill = OFF")
        if self._writer:
            self._db.execute("BEGIN IMMEDIATE")
            return True
        try:
            self._wait_up_to(_HURRIED_WAIT_MS if self._hurried else _READER_WRITE_WAIT_MS)
            self._db.execute("BEGIN IMMEDIATE")
            self._wait_up_to(_HURRIED_WAIT_MS if self._hurried else _READER_WAIT_MS)
            self._db.execute(f"PRAGMA user_version = {self._version()}")  # the first write finds a read-only file
        except sqlite3.OperationalError as error:
            if is_damage(error):
                raise
            if copy_any_size:
                self.copy_to_memory()
            elif not self.copy_if_small(error):
                return False
            self._db.execute("BEGIN")
        return True

    def copy_if_small(self, refusal: sqlite3.OperationalError) -> bool:
        """Carry on in memory after a write was refused, unless the copy would hold up a prompt."""
        self._db.rollback()
        self._wait_up_to(_READER_WAIT_MS)
        (size,) = self._db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
        is_busy = refusal.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
        if size > (_BUSY_COPY_BYTES if is_busy else _READ_ONLY_COPY_BYTES):
            return False
        self.copy_to_memory()
        return True

    def hide(self, paths: set[str]) -> None:
        """Keep these files' memories out of this connection's answers. It cannot index anything meanwhile."""
        self._hidden = paths
        self._db.executescript("PRAGMA temp_store = MEMORY; CREATE TEMP TABLE hidden (path TEXT PRIMARY KEY)")
        self._db.executemany("INSERT INTO hidden VALUES (?)", zip(paths))
        # SQLite looks a name up among the temporary ones first, so every query gets this in place of the table.
        self._db.execute(
            "CREATE TEMP VIEW memories AS SELECT id AS rowid, * FROM main.memories WHERE path NOT IN hidden"
        )

    def unhide(self) -> set[str]:
        """Undo `hide`, and return what was hidden."""
        hidden, self._hidden = self._hidden, set()
        if hidden:
            self._db.executescript("DROP VIEW IF EXISTS temp.memories; DROP TABLE IF EXISTS temp.hidden")
        return hidden

    def copy_to_memory(self) -> None:
        self._db.rollback()
        self._wait_up_to(_READER_WAIT_MS)
        self._db.execute("BEGIN")
        self._version()  # takes the read lock with a timeout, where backup would wait for ever
        private = sqlite3.connect(":memory:", isolation_level=None)
        self._db.backup(private)
        self._use(private)
        self.is_private = True

    def close(self) -> None:
        self._db.close()
