"""The fields that the cache copies from a memory's header."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mdbrain.memory.document import Document


class Fields:
    """Each is copied from the `Document` attribute of the same name, and a list is kept as JSON text.

    The table's columns, the indexer and `Row` all follow from this list. To cache another field, add it here and
    raise `database.VERSION`.
    """

    kind: str
    description: str
    cues: str
    tags: str
    paths: str
    guard: str
    overrides: str
    source: str
    pinned: int
    pending: int
    invalid: int
    invalid_reason: str
    expires: int | None

    @property
    def is_locked(self) -> bool:
        """Whether only the person may change it: it is pinned, or has a strict guard."""
        return bool(self.pinned) or '"strict": true' in self.guard

    def state(self, now: float) -> str:
        if self.invalid:
            return "invalid"
        if self.pending:
            return "pending"
        return "expired" if self.expires is not None and self.expires < now else "valid"


def fields_of(document: Document) -> Fields:
    fields = Fields()
    for name in Fields.__annotations__:
        value = getattr(document, name)
        setattr(fields, name, json.dumps(value) if isinstance(value, list) else value)
    return fields


def field_columns() -> str:
    """Return the fields as columns for the schema."""
    return ", ".join(
        f"{name} {'INTEGER' if kind.startswith('int') else 'TEXT'}" for name, kind in Fields.__annotations__.items()
    )
