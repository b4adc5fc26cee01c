"""Turns a prompt's terms back into the words that the person typed, for an explanation. No hook loads this."""

import re

from mdbrain.memory.terms import word_terms

# A word of a script with spaces, and then each part of an identifier.
_WORDS = (r"[^\x00-/:-@\[-`{-\xbf\u2000-\uffff]+", r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def own_words(prompt: str, terms: list[str]) -> dict[str, str]:
    """Return the word for each term, in their order. A character is left out where a pair that holds it is named."""
    typed: dict[str, str] = {}
    for word in (word for pattern in _WORDS for word in re.findall(pattern, prompt)):
        found = word_terms(word)
        if len(found) == 1 or (found and word.isascii()):
            typed.setdefault(found[0], word)
    paired = {char for term in terms if len(term) == 2 and not term.isascii() for char in term}
    words = {}
    for term in (term for term in terms if term not in paired):
        own = term.removeprefix("my#")
        words[term] = ("" if own == term else "my ") + typed.get(own, own)
    return words
