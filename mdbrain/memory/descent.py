"""What a file shows about where it came from. Sync and purge act on these exact tests, never on likeness.

A purge records hashes of `text_of` and `prose_of`, and every clone rewrites its history by them, whichever release it
runs. So both are part of the store's format, and `prose_of` reads a header for itself: `Document` is free to change.
"""

import re

from mdbrain.memory.document import tidy_text
from mdbrain.memory.header import read_header, split
from mdbrain.memory.outline import page_properties

_TITLES = ("title", "name", "aliases")
# Never add to this list. A field that mdbrain learns later stays prose here, as it is to earlier releases.
_NOT_PROSE = frozenset(
    {"description", "kind", "type", "tags", "source", "pinned", "expires", "review", "invalid", "invalid_reason"}
    | {"allow_secret", "supersedes", "imported_from", "alwaysapply", "paths", "globs", "applyto", *_TITLES}
    | {"created", "date created", "created_at", "date", "updated", "modified", "date modified", "updated_at", "lastmod"}
)
# A heading, a label with nothing after it, a template's variable, or only punctuation.
_FORM_LINE = r"#{1,6}\s.*|.*[:：]\W*|\W*(?:\{\{.*\}\}|<%.*%>)\W*|\W*"
_MAX_FORM_LINE_CHARS = 200


def text_of(data: bytes) -> str:
    """Return a memory file's text without reading its header."""
    return tidy_text(split(data.decode("utf-8", "replace")).body)


def prose_of(data: bytes) -> str:
    """Return all that a file says: the prose in its header, then its text. Dates, pins and the like do not count."""
    content, text = data.decode("utf-8", "replace"), text_of(data)
    if "\0" in content or content.encode() != data:
        return text
    parts = split(content)
    header = read_header(parts)
    top = {name.lower(): value for name, value in header.fields.items()}
    nested = top.get("metadata")
    inherited = {name.lower(): value for name, value in nested.items()} if isinstance(nested, dict) else {}
    fields = {name: value for name, value in (inherited | top).items() if value not in ("null", "~")}

    page = page_properties(text)
    titles = "\n".join(_words(title) for name in _TITLES for title in _listed(fields.get(name, [])))
    titles = titles or "\n".join(page[name] for name in ("title", "alias") if page.get(name))
    others = " ".join(_words(value) for name, value in top.items() if name not in _NOT_PROSE)
    said = (_words(fields.get("description", "")), titles.strip(), parts.header if header.problem else others, text)
    return "\n".join(filter(None, said))


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _words(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(_words, value)).strip()
    return "" if isinstance(value, dict) else " ".join(str(value).split())


def is_form(prose: str) -> bool:
    """Return whether a text is empty, or may be a form that no one has filled in. Any number of notes begin so."""
    return all(len(line) <= _MAX_FORM_LINE_CHARS and re.fullmatch(_FORM_LINE, line) for line in prose.split("\n"))


def continues(earlier: str, later: str) -> bool:
    """Return whether a text holds every line of an earlier one that was not empty."""
    return bool(earlier) and set(earlier.split("\n")) <= set(later.split("\n"))
