"""Tells a text that was replaced from one that was added to or corrected, by the words that it kept."""

from mdbrain.memory.terms import terms

_KEPT_SHARE = 2 / 3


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
