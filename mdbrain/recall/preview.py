"""Cuts a long text down to the part that a query matched."""

from __future__ import annotations

import re

from mdbrain.recall.budget import shorten
from mdbrain.search.ranking import Match
from mdbrain.store.view import View
from mdbrain.text.terms import terms

_SENTENCE = r"[^\n]{1,200}?(?:[.!?](?= )|[。！？]|$)|[^\n]{1,200}"


def excerpt(text: str, wanted: list[str], limit: int, mark: str = "…") -> str:
    """Return at most `limit` characters, from the sentence on after which most of the wanted terms appear."""
    if len(text) <= limit or not wanted:
        return shorten(text, limit, mark)
    hits = [
        (sentence.start(), sentence.end(), found)
        for sentence in re.finditer(_SENTENCE, text, re.MULTILINE)
        if (found := set(wanted).intersection(terms(sentence[0])))
    ]
    room = limit - len(mark)
    best_start = 0
    best_count = len({term for _, end, found in hits if end <= room for term in found})
    for index, (start, _, covered) in enumerate(hits):
        for _, end, found in hits[index + 1 : index + 20]:
            covered = covered | found if end - start <= room else covered
        if len(covered) > best_count:
            best_start, best_count = start, len(covered)
    if best_start == 0:
        return shorten(text, limit, mark)
    rest = "…" + text[best_start:].lstrip()
    return rest + mark.removeprefix("…") if len(rest) <= room else shorten(rest + " " * limit, limit, mark)


def passage(view: View, match: Match, limit: int, mark: str = "…", said: str = "") -> str:
    """Return the part of a memory that matched. `said` is an opening that is not to be shown again."""
    sections = view.catalog.sections(match.row)
    index = min(match.section, len(sections)) - 1
    text = sections[index].strip("\n") or match.row.description
    is_start = index == 0
    if said:
        _, repeated, rest = " ".join(text.split()).partition(" ".join(said.split()))
        if repeated:
            if re.match(r"[!-~]*[A-Za-z0-9]", rest):  # the opening was cut within a word, which is given whole
                rest = re.split(r"[^!-~]", repeated)[-1] + rest
            next_section = "".join(sections[index + 1 : index + 2])
            text, is_start = rest.lstrip(". ") or next_section.strip(), False
    if text and not is_start:
        text = "…" + text
    shown = excerpt(text, list(match.found.sections.get(match.section, ())), limit, mark)
    if len(sections) > 1 and not shown.endswith(mark.removeprefix("…") or mark):
        return shorten(shown + " " * limit, limit, mark)  # the padding forces the mark, as there is more to read
    return shown
