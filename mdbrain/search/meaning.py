"""Closeness in meaning. A process that has the model loaded embeds a query with it; any other sums the vectors of
the query's words, from a table.

Memories were embedded earlier, off the prompt path. One that has changed since has no vector until the next time.
The constants were fitted as benchmarks/README.md describes.
"""

from __future__ import annotations

import re
from array import array
from math import log
from operator import mul

from mdbrain.search.query import Query
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.vectors import SCALE, SHORTLIST, VectorReader, read_vectors
from mdbrain.store.view import View
from mdbrain.text.terms import terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mdbrain.store.cache.vectors import Closeness

# A longer prompt is a paste, of which the model reads only the likeliest sentences, each alone.
_WHOLE_CHARS = 320
_SENTENCES = 4
_SENTENCE_CHARS = 160
_SENTENCE_TERMS = 3

# In a search, a section that is close to everything in the store is marked down by this share of that.
_TYPICAL_SHARE = 0.4
_LEADERS = 50

# A prompt's meaning counts for each of its telling words, up to this many.
_TELLING_WORDS = 5
# A prompt that is close to a whole scope is close to each of its memories by this share of that.
_SCOPE_SHARE = 0.6
# The closest of a paste's sentences is closer by chance than a single one.
_CHANCE_A_SENTENCE = 0.1
# Shared words can outweigh a difference in meaning, since the model does not know a project's own names.
_MOST_LOST = 1.9


class _Scale:
    """What closeness is worth, which differs between the model and the word table."""

    def __init__(self, *, in_search: float, least_lead: float, a_word: float, usual: float, by_chance: float) -> None:
        # A search's score for each unit of lead over the field, which is never taken to be below `least_lead`.
        self.in_search = in_search
        self.least_lead = least_lead
        # Relevance for each telling word and unit of closeness beyond the usual.
        self.a_word = a_word
        self.usual = usual
        # The closest of many sections is closer by chance than a single one.
        self.by_chance = by_chance


_MODEL = _Scale(in_search=2.5, least_lead=0.1, a_word=14.5, usual=0.245, by_chance=0.05)
_WORD_TABLE = _Scale(in_search=1.1, least_lead=0, a_word=1.85, usual=0.185, by_chance=0)


class Meaning:
    """The memories that are nearest to one query; none if the vectors cannot be used, so that keywords serve."""

    def __init__(self, view: View, query: Query, weights: dict[str, float]) -> None:
        self._view = view
        self._is_paste = len(query.text) > _WHOLE_CHARS
        texts = _likeliest_sentences(query) if self._is_paste else [query.text]
        found = view.encoder.closest(view, texts) if view.encoder else None
        self._scale = _WORD_TABLE if found is None else _MODEL
        self._by_chance = 0 if found is None else _CHANCE_A_SENTENCE * log(len(texts))
        if found is None:
            found = read_vectors(view, lambda stored: _closest(view, stored, _query_vector(stored, query, weights)))

        best: dict[tuple[str, str], tuple[float, float, int]] = {}
        for path, blob, section, typical, closeness, to_scope in found or ():
            own = (closeness - _TYPICAL_SHARE * typical, closeness - _SCOPE_SHARE * to_scope, max(section, 1))
            best[path, blob] = max(best.get((path, blob), own), own)
        current = view.catalog.versions([path for path, _ in best])
        near = {memory: best[path, blob] for memory, path, blob in current if (path, blob) in best}
        self.leads = {memory: lead for memory, (lead, _, _) in near.items()}
        self._closeness = {memory: closeness for memory, (_, closeness, _) in near.items()}
        # Each memory's closest section.
        self.sections = {memory: section for memory, (_, _, section) in near.items()}

    def search_scores(self) -> dict[int, float]:
        """Score the memories that are ahead of the field, by how far."""
        field = max([self._scale.least_lead, *sorted(self.leads.values(), reverse=True)[_LEADERS : _LEADERS + 1]])
        return {memory: self._scale.in_search * (lead - field) for memory, lead in self.leads.items() if lead > field}

    def relevance(self, rows: list[Row], telling_words: float) -> dict[int, float]:
        """Return what meaning adds to each memory's relevance. It says nothing of one that has no vector."""
        scale = self._scale
        # A paste may be about a memory in a sentence that was not read, so being far from it proves nothing.
        least = 0 if self._is_paste else -_MOST_LOST

        def worth(row: Row, closeness: float) -> float:
            usual = scale.usual + scale.by_chance * log(row.sections) + self._by_chance
            return max(least, scale.a_word * min(telling_words, _TELLING_WORDS) * (closeness - usual))

        found = {row.rowid: worth(row, self._closeness[row.rowid]) for row in rows if row.rowid in self._closeness}
        others = [row for row in rows if row.rowid not in found]
        if others and self._closeness:
            # One that missed the shortlist is taken to be as far as the last that made it, and gains nothing.
            farthest, embedded = min(self._closeness.values()), self._embedded(others)
            found |= {row.rowid: min(0, worth(row, farthest)) for row in others if row.rowid in embedded}
        return found

    def _embedded(self, rows: list[Row]) -> set[int]:
        versions = self._view.catalog.versions([row.path for row in rows])

        def with_vectors(stored: VectorReader) -> set[int]:
            return {memory for memory, path, blob in versions if stored.has_vector(path, blob)}

        return read_vectors(self._view, with_vectors) or set()


def _likeliest_sentences(query: Query) -> list[str]:
    texts = [sentence.text[:_SENTENCE_CHARS] for sentence in query.sentences if len(sentence.terms) >= _SENTENCE_TERMS]
    return texts[:_SENTENCES] or [query.text[:_WHOLE_CHARS]]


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


def _closest(view: View, stored: VectorReader, vector: list[float]) -> list[Closeness]:
    """Compare a vector with the sections, without numpy, which takes longer to import than a hook may run."""
    if not vector:
        return []
    signs = int("".join("1" if value > 0 else "0" for value in vector), 2) << -len(vector) % 8
    width = -(-len(vector) // 8)
    distances = []
    for ids, packed in stored.signs(view.roots):
        differing = [
            (int.from_bytes(packed[at : at + width]) ^ signs).bit_count() for at in range(0, len(packed), width)
        ]
        distances += list(zip(differing, array("i", ids), strict=True))
    shortlist = [section for _, section in sorted(distances)[:SHORTLIST]]
    # The table's vectors have lost what all words have in common, so no scope is close to them as a whole.
    return [
        (path, blob, section, typical, sum(map(mul, vector, array("b", own))), 0)
        for path, blob, section, typical, own in stored.sections(shortlist)
    ]
