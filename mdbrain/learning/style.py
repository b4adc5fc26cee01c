"""Recognises feedback on how the agent talks: a clause made only of the words that templates/forms.txt has for it."""

import re

from mdbrain.settings import TRAITS
from mdbrain.text import forms
from mdbrain.text.sentences import clauses, masked
from mdbrain.text.terms import word_terms

_QUALITIES = [f"{direction}-{trait}" for trait in TRAITS for direction in ("more", "less")]
_OPPOSITE = {"more": "less", "less": "more"}


def style_feedback(sentence: str) -> tuple[tuple[str, str], ...]:
    """Return the (trait, direction) pairs that a sentence asks for."""
    found = []
    for clause in clauses(masked(sentence)):
        qualities = [row for row in _QUALITIES if forms.find(row, clause)]
        known = "|".join(map(forms.pattern, [*qualities, "against", "talk", "style-filler"]))
        if qualities and forms.find("talk", clause) and not re.search(r"\w", re.sub(f"(?i){known}", "", clause)):
            for direction, trait in (row.split("-") for row in qualities):
                found.append((trait, _OPPOSITE[direction] if forms.find("against", clause) else direction))
    return tuple(dict.fromkeys(found))


def beside_style(text: str) -> str:
    """Return what else a sentence of style feedback asks for, as in "reply in Chinese, and be brief"; or ""."""
    parts = re.split(r"(?=[,，;；]| and )", text)
    rest = "".join(part for part in parts if not style_feedback(part)).strip(",，;； ")
    return rest if len(word_terms(forms.without("style-filler", rest))) >= 2 else ""
