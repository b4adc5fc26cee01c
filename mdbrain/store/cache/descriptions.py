"""Keeps a header's description out of prompts once a hand edit has replaced the text that it was written for.

The cache notes that text when it first reads a description, which is all that a prompt can go by. History then has
the last word, so a rebuilt cache comes to the same answer. The file is never changed.
"""

from __future__ import annotations

from mdbrain.errors import Said, StoreError

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable

    from mdbrain.memory.document import Document

_PROBLEM = Said(
    "has a description that was written for an earlier text, so its first paragraph is used instead. "
    "Change or remove `description` in the header, or give it again with `mdbrain update ID "
    "--description TEXT`."
)
# These writes drop a description that no longer fits, or bring their own, so one that they leave is true.
_VOUCHING_ACTIONS = ("remember", "update", "import")
_MAX_VERSIONS = 50


def set_aside_outdated(db: sqlite3.Connection, path: str, document: Document) -> None:
    """Make a document read as if its header had no description, if that was written for a text that is gone."""
    if document.is_described_by_text:
        drop_described(db, path)
        return
    description, text = _described(db, path)
    if description != document.description:
        _note_described(db, path, document)
        return
    from mdbrain.memory.outline import describe
    from mdbrain.text.terms import outdates

    if outdates(description, text, document.text):
        document.description = describe(document.text)
        document.is_described_by_text = True
        document.problems.append(_PROBLEM)


def drop_described(db: sqlite3.Connection, path: str) -> None:
    db.execute("DELETE FROM described WHERE path = ?", (path,))


def trace_described(db: sqlite3.Connection, path: str, blob: str, read_blob: Callable[[str], bytes]) -> bytes | None:
    """Note which text a committed version's description was written for. Return its bytes if that is news."""
    try:
        return _trace(db, path, blob, read_blob)
    except StoreError:
        return None  # a damaged old version must not stop every command


def _trace(db: sqlite3.Connection, path: str, blob: str, read_blob: Callable[[str], bytes]) -> bytes | None:
    from mdbrain.memory.document import read_document
    from mdbrain.memory.keys import fold

    # Most files have one version only, and must not be read a second time.
    query = "SELECT count(*) + count(renamed_from) FROM changes WHERE folded_path = ?"
    if db.execute(query, (fold(path),)).fetchone()[0] < 2 or b"description" not in (data := read_blob(blob)).lower():
        return None
    version = read_document(data)
    if version.is_described_by_text:
        return None
    place = path
    for _ in range(_MAX_VERSIONS):
        action, place, earlier_blob = _origin(db, place, blob)
        if earlier_blob is None:
            break
        earlier = read_document(read_blob(earlier_blob))
        is_vouched = action in _VOUCHING_ACTIONS and (earlier.text, earlier.updated) != (version.text, version.updated)
        if is_vouched or earlier.is_described_by_text or earlier.description != version.description:
            break
        version, blob = earlier, earlier_blob
    if _described(db, path) == (version.description, version.text):
        return None
    _note_described(db, path, version)
    return data


def _origin(db: sqlite3.Connection, path: str, blob: str) -> tuple[str, str, str | None]:
    """Return the action that first made a version, and the path and blob that it was made from.

    Going by the first passes over the undo or the merge that only brought the version back.
    """
    from mdbrain.memory.keys import fold

    found: tuple[str, str, str | None] | None = db.execute(
        "SELECT action, coalesce(made.renamed_from, made.path), coalesce(source.old, made.old)"
        " FROM changes AS made INDEXED BY changes_by_path JOIN commits ON commits.sequence = made.sequence"
        " LEFT JOIN changes AS source ON source.sequence = made.sequence AND source.path = made.renamed_from"
        " WHERE made.folded_path = ? AND made.path = ? AND made.new = ? ORDER BY made.sequence LIMIT 1",
        (fold(path), path, blob),
    ).fetchone()
    return found or ("", path, None)


def _described(db: sqlite3.Connection, path: str) -> tuple[str, str]:
    return db.execute("SELECT description, text FROM described WHERE path = ?", (path,)).fetchone() or ("", "")


def _note_described(db: sqlite3.Connection, path: str, document: Document) -> None:
    db.execute("INSERT OR REPLACE INTO described VALUES (?, ?, ?)", (path, document.description, document.text))
