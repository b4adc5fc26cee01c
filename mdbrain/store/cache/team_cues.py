"""The person's own cues for team notes, which mdbrain may not edit.

They are a list in the workspace's record, which every release syncs item by item. An item is the start of a text's
fingerprint, a space and one cue, so it lapses when the note says something else.
"""

from __future__ import annotations

import json

from mdbrain.store.cache.filter import IN_STORE
from mdbrain.store.cache.scan import UNTRUSTED

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

FIELD = "cues"
MARK_CHARS = 16


def items_in(record: dict[str, object]) -> list[str]:
    items = record.get(FIELD)
    return [item for item in items if isinstance(item, str)] if isinstance(items, list) else []


def cues_for(db: sqlite3.Connection, fingerprint: str) -> list[str]:
    start = f"{fingerprint[:MARK_CHARS]} "
    records = db.execute("SELECT parsed FROM files WHERE area = '' AND role = 'record' AND instr(parsed, ?)", (start,))
    items = (item for (parsed,) in records.fetchall() for item in items_in(json.loads(parsed)))
    return list(dict.fromkeys(item.removeprefix(start) for item in items if item.startswith(start)))


def note_change(db: sqlite3.Connection, record_id: int, parsed: str) -> None:
    """Have the team notes read again whose cues differ in this new content of a record."""
    (before,) = db.execute("SELECT ifnull(parsed, '{}') FROM files WHERE id = ?", (record_id,)).fetchone()
    marks = {item[:MARK_CHARS] for item in {*items_in(json.loads(before))} ^ {*items_in(json.loads(parsed))}}
    if marks:
        db.execute(
            "UPDATE files SET signature = ?, blob = '' WHERE role = 'memory' AND id IN (SELECT id FROM memories"
            f" WHERE NOT {IN_STORE} AND substr(fingerprint, 1, ?) IN (SELECT value FROM json_each(?)))",
            (UNTRUSTED, MARK_CHARS, json.dumps(sorted(marks))),
        )
        db.execute("DELETE FROM notes WHERE name GLOB 'digest:/*'")
