"""Looks for the rows of templates/forms.txt in a text. The top of that file explains how they are written."""

import re
from functools import cache

from mdbrain.template import read_table

_SIGNS = {
    "…": ".*?",
    "^": "^",
    "$": r"\W*$",
    ",": "[,，:：!]?",
    ":": "[:：]",
    "{word}": r"(?<![a-z\d])[a-z\d@][a-z\d@./+#'-]*+",
    "{Name}": r"(?-i:[A-ZÀ-ÞА-Я])[\w'./+-]*+",
    "{字}": r"[^\W\x00-\x7f]",
}


def find(row: str, text: str) -> re.Match[str] | None:
    return re.search(pattern(row), text, re.IGNORECASE)


def opening(row: str, text: str) -> re.Match[str] | None:
    """Match a row at the start of a text, after any words such as "by the way"."""
    return re.match(f"(?:{pattern('opener')} ?+)*{pattern(row)}", text, re.IGNORECASE)


def without(row: str, text: str) -> str:
    return re.sub(pattern(row), " ", text, flags=re.IGNORECASE)


@cache
def pattern(row: str) -> str:
    # A space is never given back, or a run of openers could be matched in very many ways.
    phrases = "|".join(" ?+".join(map(_part, phrase.split())) for phrase in read_table("forms.txt")[row])
    return f"(?={phrases})" if row.endswith("-next") else f"(?:{phrases})"


def _part(part: str) -> str:
    if part in _SIGNS:
        return _SIGNS[part]
    if part.endswith("*}"):
        return f"(?:{_part(part.replace('*', ''))} ?+)*"
    if part.startswith("{"):
        return pattern(part[1:-1])
    # Chinese has no spaces, so only a word in Latin letters must be whole.
    return rf"(?a:\b){part}(?a:\b)(?!')" if part.isascii() and part[0].isalpha() else re.escape(part)
