"""What a text shows about where it came from. Sync and purge act on these exact tests, never on likeness."""

import re

from mdbrain.memory.document import tidy_text
from mdbrain.memory.header import split

# A heading, a label with nothing after it, a template's variable, or only punctuation.
_FORM_LINE = r"#{1,6}\s.*|.*[:：]\W*|\W*(?:\{\{.*\}\}|<%.*%>)\W*|\W*"
_MAX_FORM_LINE_CHARS = 200


def text_of(data: bytes) -> str:
    """Return a memory file's text without reading its header."""
    return tidy_text(split(data.decode("utf-8", "replace")).body)


def is_blank(text: str) -> bool:
    """Return whether a text is empty, or a form that no one has filled in. Any number of notes begin so."""
    return all(len(line) <= _MAX_FORM_LINE_CHARS and re.fullmatch(_FORM_LINE, line) for line in text.split("\n"))


def continues(old: bytes, new: bytes) -> bool:
    """Return whether a file holds every line of an earlier one that said something."""
    earlier = text_of(old)
    return not is_blank(earlier) and set(earlier.split("\n")) <= set(text_of(new).split("\n"))
