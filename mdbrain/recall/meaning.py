"""Closeness in meaning, with no model loaded: a query's vector is the sum of its words' vectors, from a table.

Memories were embedded earlier, off the prompt path. One that has changed since has no vector until the next time.
"""

from __future__ import annotations

import re
from array import array
from operator import mul

from mdbrain.memory.terms import terms
from mdbrain.recall.query import Query
from mdbrain.store.cache.vectors import SCALE, VectorReader, read_vectors
from mdbrain.store.view import View

# Sections are shortlisted by the signs of their vectors, and only those are compared in full.
_SHORTLIST = 300
# A section that is close to everything in the store is marked down by this share of that.
_TYPICAL_SHARE = 0.4
_LEADERS = 50

# How far ahead of the field a memory is, its closeness, and its closest section.
Nearness = tuple[float, float, int]


def by_meaning(view: View, query: Query, weights: dict[str, float]) -> dict[int, Nearness]:
    """Return the memories that are nearest to a query; none if the vectors cannot be used, so that keywords serve."""

    def search(stored: VectorReader) -> dict[int, Nearness]:
        vector = _query_vector(stored, query, weights)
        return _nearest(view, stored, vector) if vector else {}

    return read_vectors(view, search) or {}


def _query_vector(stored: VectorReader, query: Query, weights: dict[str, float]) -> list[float]:
    words: dict[str, str] = {}
    for word in set(re.findall(r"[^\W\d_]+", query.text.lower())):
        term = next(iter(terms(word)), "")
        if term in weights and word[0] < "\u3000":
            words[word] = term
    # Where the text does not split into words, as in Chinese, the terms stand in for them.
    spelled = set(words.values())
    words |= {term: term for term in query.terms if not term.isascii() and term not in spelled}
    shares, vectors = [], []
    for word, term in sorted(words.items()):
        # A form that the table lacks, such as a plural, falls back on a shorter one.
        for form in (word, word[:-1], term, term + "e") if word.isascii() else (word,):
            if found := stored.word(form):
                shares.append(weights[term])
                vectors.append(array("b", found))
                break
    # A few stray words, as in a language that the model does not know, would say something else than the query.
    if sum(shares) < 0.4:
        return []
    total = [sum(map(mul, shares, column)) for column in zip(*vectors, strict=True)]
    length = sum(map(mul, total, total)) ** 0.5
    return [value / length / SCALE for value in total] if length else []


def _nearest(view: View, stored: VectorReader, vector: list[float]) -> dict[int, Nearness]:
    signs = int("".join("1" if value > 0 else "0" for value in vector), 2) << -len(vector) % 8
    width = -(-len(vector) // 8)
    distances = []
    for ids, packed in stored.signs(view.roots):
        differing = [
            (int.from_bytes(packed[at : at + width]) ^ signs).bit_count() for at in range(0, len(packed), width)
        ]
        distances += list(zip(differing, array("i", ids), strict=True))
    shortlist = [section for _, section in sorted(distances)[:_SHORTLIST]]
    best: dict[tuple[str, str], Nearness] = {}
    for path, blob, section, typical, own in stored.sections(shortlist):
        closeness = sum(map(mul, vector, array("b", own)))
        best[path, blob] = max(
            best.get((path, blob), (-2, 0, 0)), (closeness - _TYPICAL_SHARE * typical, closeness, max(section, 1))
        )
    leads = sorted((lead for lead, _, _ in best.values()), reverse=True)
    field = leads[_LEADERS] if len(leads) > _LEADERS else 0
    current = view.catalog.versions([path for path, _ in best])
    return {memory: (near[0] - field, *near[1:]) for memory, path, blob in current if (near := best.get((path, blob)))}
