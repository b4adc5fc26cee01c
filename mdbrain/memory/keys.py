"""Keys: the names of memories, which are also file names on every system."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import count

from mdbrain.errors import InputError, Said
from mdbrain.text.letters import normalize

MAX_KEY_CHARS = 64
_MAX_NAME_BYTES = 250
_MADE_KEY_CHARS = 48
_MADE_KEY_WIDE_CHARS = 20
_MADE_KEY_WORDS = 7
_ILLEGAL = r'[<>:"\\|?*\x00-\x1f\x7f-\x9f\u200b-\u200f\u202a-\u202e\ufeff]'
_DEVICE = r"(?i)(con|prn|aux|nul|com\d|lpt\d|git~1)(\..*)?"
# What the page calls the kinds in its other languages.
_KINDS = {"事实": "fact", "偏好": "preference", "指令": "instruction", "风格": "style"}


def fold(name: str) -> str:
    """Return the form under which two names are one file on macOS or Windows."""
    return normalize("NFC", name.casefold())


def kind_named(name: str) -> str:
    """Return the kind that a person means by a name."""
    return _KINDS.get(name, name.lower())


def check_key(key: str) -> str:
    """Return a key that someone chose, or say why it cannot name a file."""
    key = normalize("NFC", key.strip())
    if key.lower().endswith(".md"):
        key = key[:-3]
    reason = _fault(key)
    if reason:
        raise InputError(
            Said("{key} cannot be a key: {reason}.", key=f"{key!r:.80}", reason=reason),
            Said("Choose a name such as package-manager."),
        )
    return key


def _fault(key: str) -> str:
    if len(key) > MAX_KEY_CHARS or len(key.encode()) > _MAX_NAME_BYTES:
        return Said("it is longer than {limit} characters", limit=MAX_KEY_CHARS)
    if fold(key) == "memory":
        return Said("MEMORY.md is the generated index")
    if illegal := re.search(_ILLEGAL, key):
        return Said("{character} is not allowed in a file name", character=f"{illegal[0]!r}")
    for part in key.split("/"):
        if not part:
            return Said("it has an empty part")
        if part.startswith((".", " ")) or part.lower().endswith((".", " ", ".md")):
            return Said("no part may start or end with a dot or a space, or end with .md")
        if re.fullmatch(_DEVICE, part):
            return Said("Windows reserves the name {name}", name=part)
    return ""


def slug(text: str) -> str:
    """Return the opening words of a text as a readable file name, or "" if it has none."""
    words = _words(text.lstrip()[:400])[:_MADE_KEY_WORDS]
    wide = any(unicodedata.east_asian_width(word[0]) == "W" for word in words)
    limit = _MADE_KEY_WIDE_CHARS if wide else _MADE_KEY_CHARS
    while len(words) > 1 and len("-".join(words)) > limit:
        words.pop()
    return normalize("NFC", "-".join(words)[:limit])


def _words(text: str) -> list[str]:
    plain = normalize("NFKC", text).lower()
    plain = re.sub(r"(?<=\w)['’](?=\w)", "", plain).replace("c++", "cpp").replace("c#", "csharp")
    return "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in plain).split()


def is_made_from(key: str, text: str) -> bool:
    """Return whether a key is one that `made_keys` gives for a text. A single plain word may as well be chosen."""
    is_one_word = key.isascii() and key.isalpha()
    return not is_one_word and bool(base := slug(text)) and base in (key, re.sub(r"-\d+$", "", key))


def says_more_than(key: str, text: str) -> bool:
    """Return whether a made key has a word that a text lacks."""
    if is_made_from(key, text) and (key == slug(text) or len(key.rpartition("-")[2]) == 1):
        return False
    words = set(_words(text))
    return not all(word in words or (not word.isascii() and word in text) for word in key.split("-"))


def made_keys(text: str) -> Iterator[str]:
    """Yield the keys that a text may have, without end: its opening words, and then those with a number."""
    base = slug(text) or "note"
    if _fault(base):
        base += "-note"
    yield base
    yield from (f"{base}-{number}" for number in count(2))
