"""Keeps words that have left a memory's text out of the id that agents are told.

A key that mdbrain made is the opening of the first text, so it would go on saying an old salary or port. The file
keeps its name, and with it the person's id, links and history; agents get a name made from the text as it now is. The
cache knows a made key by the text that it last read, and history has the last word, as for a description.
"""

from __future__ import annotations

import zlib

from mdbrain.errors import StoreError
from mdbrain.store.layout import key_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable

# Such a name ends with this and a checksum of the key, by which it still leads to its memory after another edit.
MARK = "~"


def mark_of(key: str) -> str:
    return f"{MARK}{zlib.crc32(key.encode()) & 0xFFFF:04x}"


def note_if_made(db: sqlite3.Connection, path: str, text: str) -> bool:
    """Record that a file's key was made from a text that it has had, if so, and return whether that is news."""
    from mdbrain.memory.keys import is_made_from

    query = "INSERT OR IGNORE INTO made_keys VALUES (?, '')"
    return is_made_from(key_of(path), text) and db.execute(query, (path,)).rowcount > 0


def key_to_tell(db: sqlite3.Connection, path: str, text: str) -> str:
    """Return the name that stands for a key, given the text that agents get; "" if the key itself will do."""
    if not _is_noted(db, path):
        return ""
    from mdbrain.memory.keys import made_keys, says_more_than

    key = key_of(path)
    told = next(made_keys(text)) + mark_of(key) if says_more_than(key, text) else ""
    db.execute("UPDATE made_keys SET told = ? WHERE path = ?", (told, path))
    return told


def trace_made_key(db: sqlite3.Connection, path: str, read_blob: Callable[[str], bytes]) -> bool:
    """Look at the first version under a key, in this scope or the one that it was moved from. Return if it is news."""
    from mdbrain.memory.document import read_document
    from mdbrain.memory.keys import fold

    query = "SELECT new, renamed_from FROM changes WHERE folded_path = ? AND new NOTNULL ORDER BY sequence LIMIT 2"
    versions = db.execute(query, (fold(path),)).fetchall()
    # Most files have one version only, and must not be read a second time.
    if not versions or (len(versions) == 1 and not versions[0][1]) or _is_noted(db, path):
        return False
    blob, source = versions[0]
    if source and key_of(source) == key_of(path):
        blob = (db.execute(query, (fold(source),)).fetchone() or (blob,))[0]
    try:
        return note_if_made(db, path, read_document(read_blob(blob)).text)
    except StoreError:
        return False  # a damaged old version must not stop every command


def _is_noted(db: sqlite3.Connection, path: str) -> bool:
    return db.execute("SELECT 1 FROM made_keys WHERE path = ?", (path,)).fetchone() is not None
