"""What a file shows about where it came from. Sync and purge act on these exact tests, never on likeness."""

import re

from mdbrain.memory.document import read_document, tidy_text
from mdbrain.memory.header import split

# A heading, a label with nothing after it, a template's variable, or only punctuation.
_FORM_LINE = r"#{1,6}\s.*|.*[:：]\W*|\W*(?:\{\{.*\}\}|<%.*%>)\W*|\W*"
_MAX_FORM_LINE_CHARS = 200


def text_of(data: bytes) -> str:
    """Return a memory file's text without reading its header."""
    return tidy_text(split(data.decode("utf-8", "replace")).body)


def prose_of(data: bytes) -> str:
    """Return all that a file says: the prose in its header, then its text. Dates, pins and the like do not count."""
    document = read_document(data)
    description = "" if document.is_described_by_text else document.description
    return "\n".join(filter(None, (description, document.titles.strip(), document.properties, text_of(data))))


def is_form(prose: str) -> bool:
    """Return whether a text is empty, or may be a form that no one has filled in. Any number of notes begin so."""
    return all(len(line) <= _MAX_FORM_LINE_CHARS and re.fullmatch(_FORM_LINE, line) for line in prose.split("\n"))


def continues(earlier: str, later: str) -> bool:
    """Return whether a text holds every line of an earlier one that was not empty."""
    return bool(earlier) and set(earlier.split("\n")) <= set(later.split("\n"))
