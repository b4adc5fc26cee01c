"""Reads one file into the cache's rows. Parsers are imported only for a file whose bytes changed."""

from __future__ import annotations

import json
import os
import sqlite3
import stat
from itertools import pairwise

from mdbrain.store import memory_index, sync_copies
from mdbrain.store.cache.catalog import GUIDANCE_TIER, OTHER_TIER, PINNED_TIER
from mdbrain.store.cache.postings import add_postings, drop_postings
from mdbrain.store.layout import GLOBAL, LINKABLE, Layout, blob_id, key_of, role_of, scope_of

MAX_FILE_BYTES = 1024 * 1024

# `feedback` and `user` are Claude Code's names for these kinds.
_INSTRUCTIONS = ("instruction", "feedback")
_PREFERENCES = ("preference", "user")

# `updated` is the header's time, unless a hand edit is later; then git's; then the file's.
_RESTAMP = """
UPDATE memories SET updated = times.updated, sequence = times.sequence,
    created = coalesce(header_created, min(times.born, times.updated))
FROM (
    SELECT id, coalesce(born, modified) AS born,
        iif(blob IS committed, files.sequence, 1 << 62) AS sequence,
        max(coalesce(header_updated, born, modified), coalesce(iif(blob != committed, modified, edited), -(1 << 62)))
            AS updated
    FROM files JOIN memories USING (id) WHERE files.path = ?
) AS times WHERE memories.id = times.id
"""


def restamp(db: sqlite3.Connection, path: str) -> None:
    db.execute(_RESTAMP, (path,))


def drop_file(db: sqlite3.Connection, path: str) -> None:
    """Record that a file is gone. Its row stays until git has the deletion too."""
    for (file_id,) in db.execute("SELECT id FROM files WHERE path = ?", (path,)).fetchall():
        _drop_memory(db, file_id)
    db.execute(
        "UPDATE files SET signature = NULL, blob = NULL, held = NULL, problems = NULL, parsed = NULL WHERE path = ?",
        (path,),
    )
    db.execute("DELETE FROM files WHERE path = ? AND (committed ISNULL OR role = 'config')", (path,))


def index_file(layout: Layout, db: sqlite3.Connection, path: str, area: str, signature: int) -> None:
    role = role_of(path)
    try:
        data, modified, held = _read(layout, path, role)
    except FileNotFoundError:
        drop_file(db, path)
        return
    if not role and not held:
        return
    blob = None if held else blob_id(data)
    known = db.execute("SELECT id, blob FROM files WHERE path = ?", (path,)).fetchone()
    if known and blob and known[1] == blob:
        db.execute("UPDATE files SET signature = ? WHERE id = ?", (signature, known[0]))
        return
    if known:
        file_id = known[0]
        _drop_memory(db, file_id)
    else:
        file_id = db.execute("INSERT INTO files (path, area, role) VALUES (?, ?, ?)", (path, area, role)).lastrowid
    problems: list[str] = []
    parsed = None
    if role == "index" and not held:
        data = memory_index.typed_text(data)
    if role in ("config", "record") and not held:
        parsed, problems = _read_toml(data)
    elif role == "personality" and not held:
        held, parsed, problems = _read_personality(data)
    elif (role == "memory" or (role == "index" and data)) and not held:
        held, problems = _index_memory(db, file_id, path, data, modified)
    # Git never has these two, so they count as an outside change only while MEMORY.md holds typed text.
    at_rest = role == "config" or (role == "index" and not data)
    # A typo in a settings file leaves its last readable content in force, so that an opt-out holds.
    db.execute(
        "UPDATE files SET signature = ?, blob = ?, held = ?, problems = ?, parsed = coalesce(?, parsed),"
        " committed = iif(?, ?, committed) WHERE id = ?",
        (signature, blob, held or None, json.dumps(problems) if problems else None, parsed, at_rest, blob, file_id),
    )
    restamp(db, path)


def _read(layout: Layout, path: str, role: str) -> tuple[bytes, int, str]:
    """Return a file's bytes and time, or why it cannot be read."""
    if "\ufffd" in path or "/git~1" in path.lower():
        return b"", 0, "has a name that is not UTF-8, or that git reserves. Rename it."
    if path in LINKABLE:
        return b"", 0, layout.dead_link(path)
    if role == "memory" and sync_copies.is_sync_copy(path):
        return b"", 0, sync_copies.REASON
    file = layout.file(path)
    try:
        status = os.stat(file, follow_symlinks=role == "config")
        if not stat.S_ISREG(status.st_mode):
            return b"", 0, "is a link or a special file, which mdbrain does not follow. Put a copy in its place."
        if status.st_size > MAX_FILE_BYTES:
            return b"", 0, f"is over the limit of {MAX_FILE_BYTES // 1024**2} MiB. Split it."
        with open(file, "rb") as stream:
            return stream.read(), int(status.st_mtime), ""
    except FileNotFoundError:
        raise
    except OSError as error:
        return b"", 0, f"cannot be read: {error.strerror}. Check the file and its permissions."


def _read_toml(data: bytes) -> tuple[str | None, list[str]]:
    import tomllib

    try:
        return json.dumps(tomllib.loads(data.decode("utf-8-sig")), default=str), []
    except UnicodeDecodeError:
        return None, ["is not UTF-8 text. Save it as UTF-8."]
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        return None, [f"is not valid TOML: {error}."]


def _read_personality(data: bytes) -> tuple[str, str, list[str]]:
    from mdbrain.memory.document import read_document
    from mdbrain.memory.personality_file import read_state

    held = read_document(data).held
    state = read_state(None if held else data)
    return held, json.dumps(state.traits), list(state.problems)


def _drop_memory(db: sqlite3.Connection, file_id: int) -> None:
    for table in ("memories", "texts"):
        db.execute(f"DELETE FROM {table} WHERE rowid = ?", (file_id,))
    drop_postings(db, file_id)


def _index_memory(db: sqlite3.Connection, file_id: int, path: str, data: bytes, modified: int) -> tuple[str, list[str]]:
    from mdbrain.memory.document import read_document
    from mdbrain.memory.fingerprint import fingerprint
    from mdbrain.memory.keys import fold
    from mdbrain.memory.outline import section_starts
    from mdbrain.memory.terms import terms

    if memory_index.is_index(data):
        return "is a copy of a generated MEMORY.md. Take out anything that you typed into it, then delete it.", []
    document = read_document(data)
    if document.held:
        return document.held, []
    scope = scope_of(path)
    key = key_of(path)
    starts = section_starts(document.text)
    sections = [terms(document.text[start:end]) for start, end in pairwise([*starts, len(document.text)])]
    opening = next(iter(sections[0]), "")
    sections[0] += terms(document.properties)
    # A short memory's description is often just its text, which must not count twice.
    description = "" if len(starts) == 1 and document.is_described_by_text else document.description
    title = terms(f"{key} {document.titles} {description} {' '.join(document.tags)}")
    guiding = document.kind in _INSTRUCTIONS or (document.kind in _PREFERENCES and scope == GLOBAL)
    row = {
        "id": file_id,
        "path": path,
        "scope": scope,
        "folded_key": fold(key),
        "kind": document.kind,
        "description": document.description,
        "tags": json.dumps(document.tags),
        "source": document.source,
        "pinned": document.pinned,
        "tier": PINNED_TIER if document.pinned else GUIDANCE_TIER if guiding else OTHER_TIER,
        "pending": document.pending,
        "invalid": document.invalid,
        "invalid_reason": document.invalid_reason,
        "expires": document.expires,
        "fingerprint": fingerprint(document.text),
        "header_created": document.created,
        "header_updated": document.updated,
        "modified": modified,
        "length": add_postings(db, file_id, scope, title, sections),
        "sections": len(sections),
        "opening": opening,
    }
    db.execute(f"INSERT INTO memories ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", tuple(row.values()))
    db.execute("INSERT INTO texts VALUES (?, ?, ?, ?)", (file_id, document.text, document.titles, json.dumps(starts)))
    return "", document.problems
