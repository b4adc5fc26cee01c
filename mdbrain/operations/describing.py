"""Keeps a header's description true when mdbrain changes the text below it."""

from mdbrain.memory.document import Document, read_document
from mdbrain.memory.splice import edit_file
from mdbrain.store.view import View
from mdbrain.text.terms import outdates


def is_set_aside(view: View, path: str, current: Document) -> bool:
    """Return whether a hand edit has outdated the description that a file still has."""
    row = view.catalog.at(path)
    return row is not None and not current.is_described_by_text and row.description != current.description


def is_outdated_by(view: View, path: str, current: Document, text: str) -> bool:
    """Return whether a file's description must go when this becomes its text."""
    if current.is_described_by_text or text == current.text:
        return False
    return is_set_aside(view, path, current) or outdates(current.description, current.text, text)


def without_description(path: str, data: bytes) -> bytes:
    removed = edit_file(path, data, {"description": None})
    # One under `metadata:` is not edited, but an empty one at the top overrides it.
    return removed if read_document(removed).is_described_by_text else edit_file(path, data, {"description": ""})
