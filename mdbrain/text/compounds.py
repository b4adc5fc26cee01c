"""Finds the paths, versions and compound names in a text, and spells each in one way.

In a whole term `/` joins a path's folders, `.` joins the pieces of a dotted name or a version, and `_` joins the words
of a name, whether that was written `foo_bar`, `fooBar` or `foo-bar`. No other term holds one of those three.
"""

import re
from functools import lru_cache
from itertools import filterfalse

from mdbrain.text.language_data import STOP_WORDS

# A URL is taken to its end, so that its query string makes no names. A folder may be `[id]` or `@types`.
_CANDIDATE = r"(?a)\w+(?:://[!-&*-;=?-Z_a-z~]+|(?:(?:[-.]|[])]*[/\\][./\\[(@$]*)\w+)*)"
_CASE_CHANGE = r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
_VERSION = r"(?<![\d.])\d+(?:\.\d+)+"
_MAX_CHARS = 256
_MAX_NAME_CHARS = 64
# An absolute path and a relative one share their ends, and this many segments tell files apart.
_TAIL_SEGMENTS = 3
# Two numbers are a range or a fraction, while three are a date.
_DATE_NUMBERS = 3


def is_whole(term: str) -> bool:
    """Return whether a term stands for a whole path, version or compound name."""
    return "_" in term or "." in term or "/" in term


def whole_terms(text: str) -> list[str]:
    """Return the whole terms of a text, with repeats."""
    # Most words are plain, and passing them over here is much quicker than any pattern.
    chunks = [chunk for chunk in text.split() if not (chunk.isalpha() and chunk[1:].islower())]
    found: list[str] = []
    for token in filterfalse(str.isdigit, re.findall(_CANDIDATE, " ".join(chunks))):
        if len(token) <= _MAX_CHARS and not (token.isalnum() and (token[1:].islower() or token.isupper())):
            found += _token_terms(token)
    return found


@lru_cache(maxsize=4096)
def _token_terms(token: str) -> tuple[str, ...]:
    scheme, is_url, address = token.partition("://")
    if is_url and scheme != "file":
        return _url_terms(address)
    written = [segment.strip("[]()@$") for segment in (address or token).replace("\\", "/").split("/")]
    segments = [name for name in map(_spelling, written) if name]
    found = [term for segment in segments for term in _name_terms(segment)]
    # "and/or" and "3/4" are no paths.
    if len(segments) > 1 and any(map(_is_telling, segments)):
        lengths = [*range(2, _TAIL_SEGMENTS + 1), len(segments)]
        found += ["/".join(segments[-length:]) for length in lengths]
    return tuple(dict.fromkeys(found))


def _url_terms(address: str) -> tuple[str, ...]:
    """Return a URL's host and its page. Its other pieces, such as `blob/main`, name nothing."""
    host, *folders = address.partition("?")[0].split("/")
    host = host.rpartition("@")[2].partition(":")[0].removeprefix("www.")
    segments = [_spelling(".".join(re.findall(r"[\w-]+", segment))) for segment in (host, *folders)]
    return tuple(filter(is_whole, dict.fromkeys([segments[0], "/".join(filter(None, segments))])))


def _spelling(name: str) -> str:
    if not name.islower():
        name = re.sub(_CASE_CHANGE, "_", name).lower()
    if name.isalnum():
        return name
    pieces = ("_".join(filter(None, piece.split("_"))) for piece in name.replace("-", "_").split("."))
    spelled = ".".join(filter(None, pieces))
    return spelled[1:] if spelled.startswith("v") and spelled[1:].partition(".")[0].isdigit() else spelled


def _name_terms(name: str) -> list[str]:
    """Return a name if it is compound, and the versions and compound names inside it."""
    if name.isalnum() or len(name) > _MAX_NAME_CHARS:
        return []
    pieces = name.split(".")
    if len(pieces) == 1:
        return [name] if _is_name(name) else []
    if all(len(piece) == 1 and piece.isalpha() for piece in pieces):
        return []  # an abbreviation, such as "e.g."
    names = [piece for piece in pieces if _is_name(piece) and piece[0].isalpha()]
    return [name, *re.findall(_VERSION, name), *names]


def _is_name(piece: str) -> bool:
    words = piece.split("_")
    return len(words) >= (_DATE_NUMBERS if "".join(words).isdigit() else 2)


def _is_telling(segment: str) -> bool:
    return len(segment) > 1 and not segment.isdigit() and segment not in STOP_WORDS
