"""BM25 over the memories in view, with key, description and cues weighted above the text."""

from __future__ import annotations

from math import log

from mdbrain.store.cache.postings import CUES, FIELD_BITS, FIELD_MASK, MEMORY_SHIFT, TITLE, Postings
from mdbrain.store.view import View

_K1 = 1.2
_B = 0.4
TITLE_WEIGHT = 2
# Terms are read rarest first until this many postings have been; commoner ones could change little.
_MAX_POSTINGS = 2500
# In a very large store, where every term has more, the room grows with it.
_MEMORIES_PER_POSTING = 4
_ALL_TERMS_UP_TO_MEMORIES = 600


def idf(memories: int, spread: int) -> float:
    return log(1 + max(0.5, memories - spread + 0.5) / (spread + 0.5))


class Found:
    """How one memory matches: for each section that does, the count of each term. Section 0 is the title.

    Its cues are apart, as no passage may come from them.
    """

    __slots__ = ("cues", "length", "sections")

    def __init__(self) -> None:
        self.length = 0
        self.sections: dict[int, dict[str, int]] = {}
        self.cues: dict[str, int] = {}

    def terms(self) -> set[str]:
        return set(self.cues).union(*self.sections.values())

    def best_section(self, weights: dict[str, float]) -> tuple[int, float]:
        """Return the section that holds most of some terms, with the help of title and cues, and their weight."""
        title = self.sections.get(TITLE, {}) | self.cues
        held = {
            number: (sum(weights.get(term, 0) for term in counts | title), len(counts))
            for number, counts in sorted(({TITLE: title} | self.sections).items())
        }
        best = max((number for number in held if number != TITLE), key=held.__getitem__, default=TITLE)
        return best or 1, held[best][0]


class Keywords:
    """The postings of some terms, and the scores that follow from them."""

    def __init__(self, view: View, wanted: list[str]) -> None:
        self.index = Postings(view.cache, view.roots)
        self.memories, self.length = self.index.size()
        self.mean_length = max(1, self.length) / max(1, self.memories)
        # How many memories hold each term. For one that is too common to be read, how many rows do.
        self.spread: dict[str, int] = {}
        if self.memories > _ALL_TERMS_UP_TO_MEMORIES:
            counts = self.index.row_counts(wanted)
            self.spread = {term: min(counts.get(term, 0), self.memories) for term in wanted}
        self._postings: dict[str, dict[int, int]] = {}
        # Each term's unweighted score in each memory.
        self._scores: dict[str, dict[int, float]] = {}
        room = max(_MAX_POSTINGS, self.memories // _MEMORIES_PER_POSTING)
        for term in sorted(wanted, key=lambda term: self.spread.get(term, 0)):
            room -= self.spread.get(term, 0)
            if room < 0 and any(self._postings.values()):
                break
            self._postings[term] = {} if self.spread.get(term) == 0 else self.index.of(term)
            self._scores[term] = self._saturated(self._postings[term])
            self.spread[term] = len(self._scores[term])
        self._unread = set(wanted) - self._postings.keys()

    def _saturated(self, rows: dict[int, int]) -> dict[int, float]:
        counts: dict[int, float] = {}
        per_term = _B / self.mean_length
        # These loops are most of a prompt's cost in a very large store, so nothing constant is worked out in them.
        base, ceiling = 1 - _B, _K1 + 1
        section, heavy = FIELD_MASK << FIELD_BITS, (TITLE << FIELD_BITS, CUES << FIELD_BITS)
        for row, count in rows.items():
            memory = row >> MEMORY_SHIFT
            share = count * TITLE_WEIGHT if row & section in heavy else count / (base + per_term * (row & FIELD_MASK))
            counts[memory] = counts[memory] + share if memory in counts else share
        return {memory: count * ceiling / (count + _K1) for memory, count in counts.items()}

    def rarity(self, term: str) -> float:
        """Return a term's IDF. One that is in no memory counts as one that is in a single memory."""
        return idf(self.memories, max(1, self.spread.get(term, 0)))

    def scores(self, weights: dict[str, float]) -> dict[int, float]:
        totals: dict[int, float] = {}
        for term, weight in weights.items():
            for memory, score in self._scores.get(term, {}).items():
                totals[memory] = totals[memory] + weight * score if memory in totals else weight * score
        return totals

    def term_scores(self, memory: int, weights: dict[str, float]) -> dict[str, float]:
        return {term: weights[term] * scores[memory] for term, scores in self._scores.items() if memory in scores}

    def found(self, memories: set[int]) -> dict[int, Found]:
        found = {memory: Found() for memory in memories}
        postings = {
            term: {row: rows[row] for row in rows if row >> MEMORY_SHIFT in memories}
            for term, rows in self._postings.items()
        }
        if self._unread:
            # These were too common to read for the whole store, and are counted in the few sections that matched.
            postings |= self.index.within({row for rows in postings.values() for row in rows}, self._unread)
        for term, rows in postings.items():
            for row, count in rows.items():
                match = found[row >> MEMORY_SHIFT]
                match.length = row & FIELD_MASK
                section = row >> FIELD_BITS & FIELD_MASK
                (match.cues if section == CUES else match.sections.setdefault(section, {}))[term] = count
        return found
