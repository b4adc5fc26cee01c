"""Reads one file into the cache's rows. Parsers are imported only for a file whose bytes changed."""

from __future__ import annotations

import json
import os
import stat
import time
import zlib
from itertools import pairwise

from mdbrain.errors import packed
from mdbrain.memory.origin import rule_digest
from mdbrain.store import gate, memory_index, sync_copies
from mdbrain.store.cache import team_cues
from mdbrain.store.cache.bookmarks import believable
from mdbrain.store.cache.database import Cache
from mdbrain.store.cache.descriptions import drop_described, set_aside_outdated
from mdbrain.store.cache.fields import fields_of
from mdbrain.store.cache.filter import IN_STORE, KIND_TIERS, OTHER_TIER, PINNED_TIER, SCOPED_TIER, is_rule
from mdbrain.store.cache.made_keys import key_to_tell, note_if_made
from mdbrain.store.cache.postings import add_postings, drop_postings
from mdbrain.store.chats.records import GUARD_LISTS
from mdbrain.store.layout import LINKABLE, Layout, blob_id, key_of, role_of
from mdbrain.store.scopes import is_team, place_of, scope_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

    from mdbrain.memory.document import Document
    from mdbrain.store.cache.in_place.team_notes import TeamNotes

MAX_FILE_BYTES = 1024 * 1024
_HEADER_BYTES = 4096
# The role of a team's file that is cut into rules, and so is no memory itself.
_CUT_ROLE = "rules"
_INDEX_COPY = "is a copy of a generated MEMORY.md. Take out anything that you typed into it, then delete it."
# Why a file is held out that was never a memory of its own.
COPY_REASONS = (_INDEX_COPY, sync_copies.REASON)

# The place in history of a version that is not committed yet: after every commit.
_UNCOMMITTED = 1 << 62


def restamp(db: sqlite3.Connection, path: str) -> None:
    """Work out a memory's dates again. The file's own time stands in for what git does not have yet."""
    query = (
        "SELECT id, header_created, header_updated, coalesce(born, modified), iif(blob != committed, modified, edited),"
        " iif(blob IS committed, files.sequence, ?) FROM files JOIN memories USING (id) WHERE files.path = ?"
    )
    for memory, *times, sequence in db.execute(query, (_UNCOMMITTED, path)).fetchall():
        from mdbrain.text.dates import memory_times

        dates = memory_times(*times)
        db.execute(
            "UPDATE memories SET created = ?, updated = ?, sequence = ? WHERE id = ?",
            (*(dates if sequence in (None, _UNCOMMITTED) else believable(db, dates, sequence)), sequence, memory),
        )


def hold_out(cache: Cache, paths: set[str], reason: str) -> None:
    """Keep files out of git and prompts until they are next read."""
    with cache:
        cache._db.executemany("UPDATE files SET held = ? WHERE path = ?", ((_kept(reason), path) for path in paths))


def drop_untracked(cache: Cache, path: str) -> None:
    """Remove the row of a file that is gone and that git never had, so that no deletion waits to be committed."""
    with cache:
        db = cache._db
        db.execute("UPDATE files SET committed = NULL WHERE path = ?", (path,))
        drop_file(db, path)


def drop_file(db: sqlite3.Connection, path: str) -> None:
    """Record that a file is gone. Its row stays until git has the deletion too."""
    for (file_id,) in db.execute("SELECT id FROM files WHERE path = ?", (path,)).fetchall():
        _drop_memory(db, file_id)
    drop_described(db, path)
    db.execute(
        "UPDATE files SET signature = NULL, blob = NULL, held = NULL, problems = NULL, parsed = NULL WHERE path = ?",
        (path,),
    )
    db.execute("DELETE FROM files WHERE path = ? AND (committed ISNULL OR role = 'config')", (path,))


def index_file(
    layout: Layout, db: sqlite3.Connection, path: str, area: str, signature: int, team: TeamNotes | None
) -> None:
    """Bring a file's rows up to date. One whose bytes are unchanged is not parsed again."""
    role = role_of(path)
    try:
        data, modified, held = _read(layout, path, role, team)
    except FileNotFoundError:
        drop_file(db, path)
        return
    if not role and not held:
        return
    blob = None if held else blob_id(data)
    known_id, known_blob = db.execute("SELECT id, blob FROM files WHERE path = ?", (path,)).fetchone() or (None, None)
    if blob and blob == known_blob:
        db.execute("UPDATE files SET signature = ? WHERE id = ?", (signature, known_id))
        return
    file_id = _empty_row(db, known_id, path, area)
    if b"guard" in data[:_HEADER_BYTES].lower():  # the lists of guards watch only the files that had rules
        GUARD_LISTS.clear(layout)
    if team and role == "memory":
        role = _CUT_ROLE if not held and team.is_cut(path, data) else role
        db.execute("UPDATE files SET role = ? WHERE id = ?", (role, file_id))
    if role == "index":
        data = memory_index.typed_text(data)
    held, parsed, problems = (held, None, []) if held else _read_content(db, file_id, path, role, data, modified)
    if role == "record" and parsed:
        team_cues.note_change(db, file_id, parsed)
    # A typo in a settings file leaves its last readable content in force, so that an opt-out holds.
    db.execute(
        "UPDATE files SET signature = ?, blob = ?, held = ?, problems = ?, parsed = coalesce(?, parsed) WHERE id = ?",
        (signature, blob, _kept(held), _all_kept(problems), parsed, file_id),
    )
    # A file whose blob differs from its committed one is a hand edit that waits for a commit. config.toml and
    # MEMORY.md are never committed, so they would wait for ever, and are marked as committed instead. The exception
    # is a MEMORY.md that someone has typed into: that must be noticed, so that the text is saved as a memory.
    if role == "config" or (role == "index" and not data):
        db.execute("UPDATE files SET committed = blob WHERE id = ?", (file_id,))
    restamp(db, path)


def index_piece(db: sqlite3.Connection, path: str, data: bytes, modified: int) -> None:
    """Give rows to one rule of a file that is read in place."""
    drop_file(db, path)
    query = "INSERT INTO files (path, area, role, blob) VALUES (?, ?, 'piece', ?)"
    file_id = db.execute(query, (path, scope_of(path), blob_id(data))).lastrowid or 0
    held, problems = _index_memory(db, file_id, path, data, modified)
    db.execute("UPDATE files SET held = ?, problems = ? WHERE id = ?", (_kept(held), _all_kept(problems), file_id))
    restamp(db, path)


def index_again(db: sqlite3.Connection, path: str, data: bytes) -> None:
    """Read a memory once more, if these are the bytes that the cache has of it."""
    query = "SELECT id, modified FROM files JOIN memories USING (id) WHERE files.path = ? AND blob = ?"
    for file_id, modified in db.execute(query, (path, blob_id(data))).fetchall():
        _drop_memory(db, file_id)
        _, problems = _index_memory(db, file_id, path, data, modified)
        db.execute("UPDATE files SET problems = ? WHERE id = ?", (_all_kept(problems), file_id))


def _kept(reason: str) -> str | None:
    return json.dumps(packed(reason)) if reason else None


def _all_kept(problems: list[str]) -> str | None:
    return json.dumps(list(map(packed, problems))) if problems else None


def _empty_row(db: sqlite3.Connection, known_id: int | None, path: str, area: str) -> int:
    """Return the id of a file's row, new if need be, with nothing left of the memory that the file held before."""
    if known_id is None:
        query = "INSERT INTO files (path, area, role) VALUES (?, ?, ?)"
        return db.execute(query, (path, area, role_of(path))).lastrowid or 0
    _drop_memory(db, known_id)
    return known_id


def _read_content(
    db: sqlite3.Connection, file_id: int, path: str, role: str, data: bytes, modified: int
) -> tuple[str, str | None, list[str]]:
    """Read a file as its role asks. Return why it is held out, any content to keep as JSON, and its problems."""
    if role in ("config", "record"):
        return "", *_read_toml(data)
    if role == "personality":
        return _read_personality(data)
    if role == "memory" or (role == "index" and data):
        held, problems = _index_memory(db, file_id, path, data, modified)
        return held, None, problems
    return "", None, []


def _read(layout: Layout, path: str, role: str, team: TeamNotes | None) -> tuple[bytes, int, str]:
    """Return a file's bytes and time, or why it cannot be read."""
    if "\ufffd" in path or "/git~1" in path.lower():
        return b"", 0, "has a name that is not UTF-8, or that git reserves. Rename it."
    if path in LINKABLE:
        return b"", 0, layout.dead_link(path)
    file = layout.file(path)
    if role == "memory" and (sync_copies.is_sync_copy(path) or sync_copies.is_onedrive_copy(file)):
        return b"", 0, sync_copies.REASON
    too_big = f"is over the limit of {MAX_FILE_BYTES // 1024**2} MiB. Split it."
    if team and team.is_unmerged(path):
        data = team.served(path)
        if data is None:
            raise FileNotFoundError(file)
        modified = os.path.getmtime(file) if os.path.exists(file) else time.time()
        return (data, int(modified), "") if len(data) <= MAX_FILE_BYTES else (b"", 0, too_big)
    try:
        status = os.stat(file, follow_symlinks=role == "config")
        if not stat.S_ISREG(status.st_mode):
            return b"", 0, "is a link or a special file, which mdbrain does not follow. Put a copy in its place."
        if status.st_size > MAX_FILE_BYTES:
            return b"", 0, too_big
        with open(file, "rb") as stream:
            return stream.read(), int(status.st_mtime), ""
    except FileNotFoundError:
        if role in ("", "index") or not sync_copies.is_evicted(file):
            raise
        return b"", 0, sync_copies.EVICTED_REASON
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
    query = f"SELECT path, text FROM memories JOIN texts USING (id) WHERE id = ? AND {IN_STORE}"
    for path, text in db.execute(query, (file_id,)).fetchall():
        note_if_made(db, path, text)
    for table in ("memories", "texts"):
        db.execute(f"DELETE FROM {table} WHERE rowid = ?", (file_id,))
    drop_postings(db, file_id)


def _is_rule_file(path: str, has_globs: bool) -> bool:
    """Agents take every .md file in a folder of rules as one, and a .mdc file that has globs."""
    *folders, name = place_of(path).lower().split("/")
    return bool({"rules", ".clinerules"} & set(folders)) if name.endswith(".md") else has_globs


def gives_orders(path: str, data: bytes) -> bool:
    """Return whether a team's file would stand as a rule, or come unasked with the files that it names."""
    from mdbrain.memory.document import read_document

    document = read_document(data)
    return bool(is_rule(document) or document.paths or _is_rule_file(path, False))


def _matching(guards: list[dict[str, list[str] | bool]]) -> str:
    if not guards:
        return "[]"
    from mdbrain.memory.guard import for_matching

    return json.dumps(for_matching(guards))


def _cue_terms(document: Document) -> list[str]:
    """Return the terms of the cues that a memory is found by."""
    from mdbrain.text.terms import terms

    return terms("\n".join(document.cues))


def _index_memory(db: sqlite3.Connection, file_id: int, path: str, data: bytes, modified: int) -> tuple[str, list[str]]:
    from mdbrain.memory.document import read_document
    from mdbrain.memory.keys import fold
    from mdbrain.memory.outline import section_starts
    from mdbrain.text.fingerprint import fingerprint
    from mdbrain.text.globs import as_pattern
    from mdbrain.text.terms import language_of, own_terms, terms

    if memory_index.is_index(data):
        return _INDEX_COPY, []
    own = document = read_document(data)
    if document.held and not document.has_secret:
        return document.held, []
    set_aside_outdated(db, path, document, only_cues=is_team(path))
    if is_team(path) and document.kind == "fact" and _is_rule_file(path, bool(document.paths)):
        document.kind = "instruction"
    mark = fingerprint(own.text)
    if is_team(path) and not own.cues:
        own.cues = team_cues.cues_for(db, mark)
    document = gate.document_to_give(own)
    if document is not own and not is_team(path):
        note_if_made(db, path, own.text)
    scope = scope_of(path)
    key = key_of(path)
    told_key = key_to_tell(db, path, document.text)
    starts = section_starts(document.text)
    sections = [terms(document.text[start:end]) for start, end in pairwise([*starts, len(document.text)])]
    opening = next(iter(sections[0]), "")
    sections[0] += terms(document.properties)
    if len(starts) == 1:
        sections[0] += own_terms(document.text)
    # A short memory's description is often just its text, which must not count twice.
    description = "" if len(starts) == 1 and document.is_described_by_text else document.description
    title = terms(f"{told_key or key} {document.titles} {description} {' '.join(document.tags)}")
    cues = _cue_terms(document)
    wording = document.text or document.description
    point = document.point(key)
    tier = PINNED_TIER if document.pinned else KIND_TIERS.get(document.kind, OTHER_TIER)
    row = {
        "id": file_id,
        "path": path,
        "scope": scope,
        "folded_key": fold(key),
        **vars(fields_of(document)),
        "tier": SCOPED_TIER if document.paths else tier,
        "path_pattern": as_pattern(document.paths) if document.paths else "",
        "matching": _matching(document.guard),
        "point": point,
        "is_short": point == wording,
        "version": zlib.crc32(f"{point}\0{wording}".encode()),
        "script": language_of(wording),
        "chars": len(wording),
        "text_terms": sum(map(len, sections)),
        "title_terms": len(title),
        "cue_terms": len(cues),
        "fingerprint": mark,
        "imported_from": own.imported_from,
        "digest": rule_digest(mark, own.kind, own.paths),
        "is_cut": document is not own,
        "told_key": told_key,
        "header_created": document.created,
        "header_updated": document.updated,
        "modified": modified,
        "length": add_postings(db, file_id, scope, title, sections, cues),
        "sections": len(sections),
        "opening": opening,
    }
    db.execute(f"INSERT INTO memories ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", tuple(row.values()))
    db.execute("INSERT INTO texts VALUES (?, ?, ?, ?)", (file_id, document.text, document.titles, json.dumps(starts)))
    return document.held, document.problems
