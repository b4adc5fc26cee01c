"""Sets a header's description and cues aside once a hand edit has replaced the text that they were written for.

The cache notes that text when it first reads such a field, which is all that a prompt can go by. History then has
the last word, so a rebuilt cache comes to the same answer. The file is never changed.

A team's note has no history in the store, so only a cache that saw the edit can tell. That is enough for its cues. Its
description stays, since all of a team must be told the same.
"""

from __future__ import annotations

from mdbrain.errors import Said, StoreError

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable

    from mdbrain.memory.document import Document

_PROBLEMS = {
    "description": Said(
        "has a description that was written for an earlier text, so its first paragraph is used instead. "
        "Change or remove `description` in the header, or give it again with `mdbrain update ID "
        "--description TEXT`."
    ),
    "when": Said(
        "has cues that were written for an earlier text, so they are not used. "
        "Change or remove `when` in the header, or give them again with `mdbrain update ID --when TEXT`."
    ),
}
# These writes drop a field that no longer fits, or bring their own, so one that they leave is true.
_VOUCHING_ACTIONS = ("remember", "update", "import")
_MAX_VERSIONS = 50


def set_aside_outdated(db: sqlite3.Connection, path: str, document: Document, *, only_cues: bool) -> None:
    """Make a document read as if its header lacked each field that was written for a text that is gone."""
    from mdbrain.memory.outline import describe
    from mdbrain.text.terms import outdates

    noted = _noted(db, path)
    for name, value in document.written_for_text().items():
        if only_cues and name != "when":
            continue
        noted_value, text = noted.get(name, ("", ""))
        if noted_value != value:
            _note(db, path, name, value, document.text)
        elif value and outdates(value, text, document.text):
            document.problems.append(_PROBLEMS[name])
            if name == "when":
                document.cues = []
            else:
                document.description, document.is_described_by_text = describe(document.text), True


def drop_described(db: sqlite3.Connection, path: str) -> None:
    db.execute("DELETE FROM described WHERE path = ?", (path,))


def trace_described(db: sqlite3.Connection, path: str, blob: str, read_blob: Callable[[str], bytes]) -> bytes | None:
    """Note which text each such field of a committed version was written for. Return its bytes if that is news."""
    try:
        return _trace(db, path, blob, read_blob)
    except StoreError:
        return None  # a damaged old version must not stop every command


def _trace(db: sqlite3.Connection, path: str, blob: str, read_blob: Callable[[str], bytes]) -> bytes | None:
    from mdbrain.memory.document import read_document
    from mdbrain.memory.keys import fold

    # Most files have one version only, and must not be read a second time.
    query = "SELECT count(*) + count(renamed_from) FROM changes WHERE folded_path = ?"
    if db.execute(query, (fold(path),)).fetchone()[0] < 2:
        return None
    data = read_blob(blob)
    if not any(name.encode() in data.lower() for name in _PROBLEMS):
        return None
    version, noted = read_document(data), _noted(db, path)
    is_news = False
    for name, value in version.written_for_text().items():
        if value and noted.get(name) != (value, text := _first_text(db, path, blob, version, name, read_blob)):
            _note(db, path, name, value, text)
            is_news = True
    return data if is_news else None


def _first_text(
    db: sqlite3.Connection, path: str, blob: str, version: Document, name: str, read_blob: Callable[[str], bytes]
) -> str:
    """Return the text that a version had when one of its fields was last written or vouched for."""
    from mdbrain.memory.document import read_document

    for _ in range(_MAX_VERSIONS):
        action, path, earlier_blob = _origin(db, path, blob)
        if earlier_blob is None:
            break
        earlier = read_document(read_blob(earlier_blob))
        is_vouched = action in _VOUCHING_ACTIONS and (earlier.text, earlier.updated) != (version.text, version.updated)
        if is_vouched or earlier.written_for_text()[name] != version.written_for_text()[name]:
            break
        version, blob = earlier, earlier_blob
    return version.text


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


def _noted(db: sqlite3.Connection, path: str) -> dict[str, tuple[str, str]]:
    rows = db.execute("SELECT field, value, text FROM described WHERE path = ?", (path,))
    return {name: (value, text) for name, value, text in rows}


def _note(db: sqlite3.Connection, path: str, name: str, value: str, text: str) -> None:
    db.execute("INSERT OR REPLACE INTO described VALUES (?, ?, ?, ?)", (path, name, value, text if value else ""))
