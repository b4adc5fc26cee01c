"""Turns text into search terms, the same way for a memory and for a query.

English words are stemmed, accents are folded, identifiers count whole and by their parts, and
Chinese, Japanese and Korean count by character and by pair, since they have no spaces to split on.
"""

import re
from itertools import groupby

import Stemmer

from mdbrain.memory.compounds import is_whole, whole_terms
from mdbrain.memory.stop_words import STOP_CHARACTERS, STOP_PAIRS, STOP_WORDS
from mdbrain.memory.unicode_forms import normalize

__all__ = ["is_whole", "parts_of", "stems", "terms", "word_terms"]

_ENDING = r"(?:\+\+|#(?!\w)|'[a-zA-Z]{1,2}\b)?"
_ASCII_WORD = rf"\w+{_ENDING}"
# The vowel signs of Indic scripts are not \w, but are part of a word. Wide ranges are slow to compile.
_WORD = rf"[\w\u0900-\u0963\u0980-\u0dff]+{_ENDING}"
_IDENTIFIER_PART = r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+"
_ACCENTS = dict.fromkeys(range(0x300, 0x370))
_MAX_WORD_CHARS = 64


def terms(text: str) -> list[str]:
    """Return the terms of a text, with repeats: those of its words, then its whole paths, versions and names."""
    return word_terms(text) + whole_terms(text if text.isascii() else _fold_accents(text))


def parts_of(term: str) -> list[str]:
    """Return the terms of the words in a whole term."""
    return word_terms(term.replace("_", " "))


def word_terms(text: str) -> list[str]:
    """Return the terms of a text's words alone, with repeats."""
    if text.isascii():
        return _word_terms(text, _ASCII_WORD)
    # A pattern for these scripts would take the hook milliseconds to compile.
    runs = [(is_cjk, "".join(run)) for is_cjk, run in groupby(_fold_accents(text), _is_cjk)]
    rest = " ".join(run for is_cjk, run in runs if not is_cjk)
    found = _word_terms(rest, _ASCII_WORD if rest.isascii() else _WORD)
    for run in (run for is_cjk, run in runs if is_cjk):
        found += [char for char in run if char not in STOP_CHARACTERS]
        pairs = (run[start : start + 2] for start in range(len(run) - 1))
        found += [pair for pair in pairs if pair not in STOP_PAIRS and not STOP_CHARACTERS.issuperset(pair)]
    return found


def _is_cjk(char: str) -> bool:
    return char >= "\u3040" and (
        "\u3400" <= char <= "\u9fff"
        or char <= "\u30ff"
        or "\uac00" <= char <= "\ud7af"
        or "\U00020000" <= char <= "\U0003134f"
    )


def _fold_accents(text: str) -> str:
    bare = normalize("NFKD", text).translate(_ACCENTS)
    return normalize("NFC", bare).replace("’", "'")


def _word_terms(text: str, pattern: str) -> list[str]:
    words = []
    for token in re.findall(pattern, text.replace("_", " ")):
        word = token.casefold()
        if word in STOP_WORDS or len(word) > _MAX_WORD_CHARS:
            continue
        if not word.isalnum():
            word = word.partition("'")[0]
            if not word or word in STOP_WORDS or token.endswith("n't"):
                continue
        words.append(word)
        if token.isascii() and not (token.isalpha() and (token[1:].islower() or token.isupper())):
            parts = re.findall(_IDENTIFIER_PART, token.partition("'")[0])
            if len(parts) > 1:
                words += [part.casefold() for part in parts if len(part) > 1 and part.lower() not in STOP_WORDS]
    return stems(words)


def stems(words: list[str]) -> list[str]:
    # A stemmer is not thread-safe, and costs a microsecond to make.
    stemmed: list[str] = Stemmer.Stemmer("english", 0).stemWords(words)
    return stemmed
