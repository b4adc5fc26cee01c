"""Turns text into search terms, the same way for a memory and for a query.

A word's term never depends on the text around it, since a query is too short to show its language. So a word is
stemmed by its script, and scripts with no spaces to split on count by short runs of characters.
"""

import re
from itertools import groupby, pairwise

import Stemmer

from mdbrain.text.compounds import is_whole, whole_terms
from mdbrain.text.language_data import STOP_CHARACTERS, STOP_PAIRS, STOP_WORDS
from mdbrain.text.letters import NON_ASCII, fold_letters, script_of, script_of_letter

__all__ = ["is_whole", "language_of", "own_terms", "parts_of", "script_of", "stems", "terms", "word_terms"]

_UNSPACED_ALPHABETS = ("Thai", "Lao", "Khmer", "Myanmar")
_CJK = ("Chinese", "Japanese", "Korean")
# Each script has the stemmer of its most widely used language.
_STEMMERS = {
    "Latin": "english",
    "Cyrillic": "russian",
    "Greek": "greek",
    "Arabic": "arabic",
    "Devanagari": "hindi",
    "Tamil": "tamil",
    "Armenian": "armenian",
}

# Once folded, all that is beyond ASCII is part of a word. Naming those ranges would be slow to compile.
_WORD = r"[^\x00-/:-@\[-`{-\x7f]+(?:\+\+|#(?!\w)|'[a-zA-Z]{1,2}\b)?"
_IDENTIFIER_PART = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+"
_LANGUAGE_SAMPLE_CHARS = 1000
_MAX_WORD_CHARS = 64
_KEPT_SHARE = 2 / 3


def terms(text: str) -> list[str]:
    """Return the terms of a text, with repeats: those of its words, then its whole paths, versions and names."""
    folded = fold_letters(text)
    return _folded_terms(folded) + whole_terms(folded)


def word_terms(text: str) -> list[str]:
    """Return the terms of a text's words alone, with repeats."""
    return _folded_terms(fold_letters(text))


def own_terms(text: str) -> list[str]:
    """Return a term for each word that follows "my" or "I", which marks it as said of the user."""
    words = [word.strip(".,;:!?") for word in text.lower().split()]
    following = (word_terms(word)[:1] for before, word in pairwise(words) if before in ("my", "i"))
    return list(dict.fromkeys(f"my#{term}" for found in following for term in found))


def language_of(text: str) -> str:
    """Return "English" for a text with hardly a letter beyond it, and otherwise the name of its main script."""
    if text.isascii():
        return "English"
    script = script_of(text)
    accented = sum(1 for char in text[:_LANGUAGE_SAMPLE_CHARS] if char.isalpha() and not char.isascii())
    return "English" if script == "Latin" and accented * 100 < len(text[:_LANGUAGE_SAMPLE_CHARS]) else script


def parts_of(term: str) -> list[str]:
    """Return the terms of the words in a whole term."""
    return word_terms(term)


def stems(words: list[str], language: str = "english") -> list[str]:
    # A stemmer is not thread-safe, and costs a microsecond to make.
    stemmed: list[str] = Stemmer.Stemmer(language, 0).stemWords(words)
    return stemmed


def _folded_terms(text: str) -> list[str]:
    if text.isascii():
        return stems(_words(text))
    unspaced: list[str] = []

    def take_unspaced(match: re.Match[str]) -> str:
        rest = ""
        for script, letters in groupby(match[0], _script_group):
            if script == "CJK":
                unspaced.extend(_character_terms("".join(letters)))
            elif script in _UNSPACED_ALPHABETS:
                unspaced.extend(_letter_runs("".join(letters)))
            else:
                rest += "".join(letters)
                continue
            rest += " "
        return rest

    found: list[str] = []
    spaced = _words(re.sub(NON_ASCII, take_unspaced, text))
    for script, group in groupby(spaced, lambda word: "Latin" if word.isascii() else script_of_letter(word[-1])):
        words = list(group)
        found += filter(None, stems(words, _STEMMERS[script])) if script in _STEMMERS else words
    return found + unspaced


def _script_group(char: str) -> str:
    script = script_of_letter(char)
    return "CJK" if script in _CJK else script


def _character_terms(run: str) -> list[str]:
    """Return each character and each pair, as most Chinese, Japanese and Korean words are one or two long."""
    pairs = map("".join, pairwise(run))
    return [
        *(char for char in run if char not in STOP_CHARACTERS),
        *(pair for pair in pairs if pair not in STOP_PAIRS and not STOP_CHARACTERS.issuperset(pair)),
    ]


def _letter_runs(run: str) -> list[str]:
    """Return every two and three letters in a row, each with its marks. Two find a short word, and three rank it."""
    starts = [index for index, char in enumerate(run) if char.isalpha()] + [len(run)]
    runs = [run[start:end] for size in (2, 3) for start, end in zip(starts, starts[size:], strict=False)]
    return [letters for letters in runs or [run] if len(letters) <= _MAX_WORD_CHARS]


def _words(text: str) -> list[str]:
    """Return the words that are searched, in lower case. An identifier is followed by its parts."""
    words = []
    for token in re.findall(_WORD, text):
        word = token.casefold()
        if word in STOP_WORDS or len(word) > _MAX_WORD_CHARS:
            continue
        if not word.isalnum():
            word = word.partition("'")[0]
            if word in STOP_WORDS or token.endswith("n't"):
                continue
        words.append(word)
        if token.isascii() and not (token.isalpha() and (token[1:].islower() or token.isupper())):
            parts = re.findall(_IDENTIFIER_PART, token.partition("'")[0])
            if len(parts) > 1:
                words += [part.casefold() for part in parts if len(part) > 1 and part.lower() not in STOP_WORDS]
    return words


def outdates(description: str, old_text: str, new_text: str) -> bool:
    """Return whether a description that was written for one text can no longer be trusted for another.

    That is so if the new text has lost a word that the description took from the old one, or if the two texts
    have too few words in common, counted against the shorter so that adding and trimming do not count.
    """
    if not old_text or not new_text or new_text.startswith(old_text):
        return False
    old, new = set(terms(old_text)), set(terms(new_text))
    if (old - new).intersection(terms(description)):
        return True
    return len(old & new) < _KEPT_SHARE * max(1, min(len(old), len(new)))
