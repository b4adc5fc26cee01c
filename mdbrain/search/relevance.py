"""Whether a prompt is about a memory. Ranking only says which memory is best; this says whether any is good.

Relevance is the logarithm of the odds that the prompt's words came from the memory rather than from everyday talk:

    the sum, over the prompt's words, of  weight × (ln(1 + share in the memory / usual share) - cost of a word)
    less a toll for the size of the store, which holds more chance matches the larger it is.

A word's weight falls to nothing as it gets common, so a follow-up scores nothing. A telling word that the memory lacks
counts against it. Each sentence and line is also judged alone, at a toll, so that one question in a paste is found.
A memory with cues has said which words will ask for it, so any one word counts for less there, and it pays a toll.
That raises the bar for it alone: a memory without cues is judged as if none had any.
With semantic recall, `meaning.py` adds one more term.
The constants were fitted as benchmarks/README.md describes.
"""

from __future__ import annotations

import re
from math import log, log1p

from mdbrain.errors import Said
from mdbrain.search.keywords import Keywords
from mdbrain.search.query import Query
from mdbrain.search.ranking import Match, leaders
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.cache.postings import TITLE
from mdbrain.store.view import View
from mdbrain.text.function_words import function_terms
from mdbrain.text.language_data import STOP_CHARACTERS
from mdbrain.text.terms import word_terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mdbrain.search.meaning import Meaning

POINTER_BAR = 0.8
PREVIEW_BAR = 4.5

# The usual share of a term that the table does not list, and the share at which a term tells nothing.
_RARE_SHARE = 0.0004
_EMPTY_SHARE = 0.028
# A term that many of the store's memories hold is usual here too.
_STORE_SHARE = 0.01
_UNSEEN_MEMORIES = 10
# People ask about a memory in its own words this many times more often than it uses them.
_KEENNESS = 7
_CUED_KEENNESS = 3.5
_CUED_TOLL = 0.5
# Fewer terms than this raise the bar only in part, so that a cue of a word or two does not hide its memory.
_FULL_CUE_TERMS = 10
# Cues foresee only some of the wordings, so their shares are taken as if this many more terms had gone unwritten.
_UNWRITTEN_CUE_TERMS = 15
# A longer memory holds more words by chance, so each word of the prompt costs it more: 1 at this length.
_USUAL_LENGTH = 500
_LENGTH_POWER = 0.22
_STORE_TOLL = 0.5
_QUESTION_TOLL = 1.0
_SENTENCE_TOLL = 1.5
_SKIMMED_FOR_ONE = 2
# Unspaced scripts are matched by overlapping pieces, each of which is only part of a word's evidence.
_PIECE_WEIGHT = 0.5
_FIRST_UNSPACED = "\u3000"

# How many memories are judged: those with the most of the whole prompt, and of each of its parts.
_CANDIDATES = 16
_CANDIDATES_A_PART = 3
_MOST_CANDIDATES = 48
_WORDS_NAMED = 5
# A word of a script with spaces, and then each part of an identifier.
_WORDS = (r"[^\x00-/:-@\[-`{-\xbf\u2000-\uffff]+", r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def _with_overlaps(usual: dict[str, float]) -> dict[str, float]:
    """In an unspaced script, a common word's characters are as common as it, and so is a pair across two such."""
    pairs = [term for term in usual if len(term) == 2 and term >= _FIRST_UNSPACED]
    covering: dict[str, float] = {}
    for pair in pairs:
        covering |= {char: max(covering.get(char, 0), usual[pair]) for char in pair}
    pieces = (term for term in usual if term in covering or term in pairs)
    return usual | {term: max(usual[term], min(map(covering.__getitem__, term))) for term in pieces}


class _Part:
    """Some of a prompt's terms, their weight together, and the toll for judging them alone."""

    def __init__(self, weights: dict[str, float], toll: float) -> None:
        self.weights = weights
        # A piece that takes in a grammatical character mostly straddles two words, so lacking it means nothing.
        self.weight = sum(weight for term, weight in weights.items() if STOP_CHARACTERS.isdisjoint(term))
        self.toll = toll


class Relevance:
    """One prompt against the memories in view."""

    def __init__(self, view: View, query: Query, *, by_meaning: bool = True) -> None:
        self._view = view
        self._uses_meaning = by_meaning and view.settings.flag("search.semantic")
        self._query = query
        self._usual = {term: share + _RARE_SHARE for term, share in _with_overlaps(query.usual).items()}
        grammar = function_terms(query.text)
        self.weights = {term: self._weight(term) for term in query.terms if term not in grammar}
        self.weights = {term: weight for term, weight in self.weights.items() if weight > 0}
        self._keywords = Keywords(view, list(self.weights))
        self._parts = self._parts_of(query)
        self._store_toll = _STORE_TOLL * log(1 + self._keywords.length)

    def _weight(self, term: str) -> float:
        weight = log(_EMPTY_SHARE / self._usual[term]) / log(_EMPTY_SHARE / _RARE_SHARE)
        return weight * _PIECE_WEIGHT if term >= _FIRST_UNSPACED else weight

    def _parts_of(self, query: Query) -> list[_Part]:
        # A question is read for being one, while any other sentence may have been picked out of many.
        question_toll = _QUESTION_TOLL * log(max(1, len(query.sentences)))
        sentence_toll = _SENTENCE_TOLL * log(max(1, len(query.sentences), query.sentence_count // _SKIMMED_FOR_ONE))
        tolls = {frozenset(query.terms): 0.0}
        lines: dict[int, frozenset[str]] = {}
        for sentence in query.sentences:
            lines[sentence.line] = lines.get(sentence.line, frozenset()).union(sentence.terms)
            tolls.setdefault(frozenset(sentence.terms), question_toll if sentence.is_question else sentence_toll)
        for line in lines.values():
            tolls.setdefault(line, sentence_toll)
        return [
            _Part({term: self.weights[term] for term in sorted(part) if term in self.weights}, toll)
            for part, toll in tolls.items()
        ]

    def likeliest(self, among: Filter) -> list[Match]:
        """Return the memories that the prompt may be about, each with its relevance as its score, best first."""
        if not self.weights:
            return []
        keywords = self._keywords
        meaning = self._meaning()
        near = meaning.leads if meaning else {}
        shortlists = [near] if near else []
        shortlists += [
            keywords.scores({term: weight * keywords.rarity(term) for term, weight in part.weights.items()})
            for part in self._parts
        ]
        rows: dict[int, Row] = {}
        for number, scores in enumerate(shortlists):
            is_for_a_part = number > len(shortlists) - len(self._parts)
            count = _CANDIDATES_A_PART if is_for_a_part else _CANDIDATES
            if len(rows) < _MOST_CANDIDATES:
                rows |= {row.rowid: row for row in leaders(self._view, scores, count, among)}

        by_meaning = meaning.relevance(list(rows.values()), self._parts[0].weight) if meaning else {}
        matches = []
        for memory, found in keywords.found(set(rows)).items():
            match = Match(rows[memory])
            match.found = found
            match.section = meaning.sections.get(memory, 1) if meaning else 1
            self._judge(match)
            if memory in by_meaning:
                match.signals["(meaning)"] = by_meaning[memory]
                match.score += by_meaning[memory]
            matches.append(match)
        return sorted(matches, key=lambda match: (-match.score, -match.row.updated, match.row.path))

    def _meaning(self) -> Meaning | None:
        if not self._uses_meaning:
            return None
        from mdbrain.search.meaning import Meaning

        weights = {term: self._keywords.rarity(term) * self.weights.get(term, 0) for term in self._query.terms}
        total = sum(weights.values())
        return Meaning(self._view, self._query, {term: weight / total for term, weight in weights.items()})

    def _judge(self, match: Match) -> None:
        """Give a match the score, the words and the section of the part of the prompt that suits it best."""
        row = match.row
        cued = min(1, row.cue_terms / _FULL_CUE_TERMS)
        keenness = _KEENNESS + cued * (_CUED_KEENNESS - _KEENNESS)
        shares = {term: count / (_UNWRITTEN_CUE_TERMS + row.cue_terms) for term, count in match.found.cues.items()}
        for section, counts in match.found.sections.items():
            length = 1 + (row.title_terms if section == TITLE else row.text_terms)
            for term, count in counts.items():
                shares[term] = shares.get(term, 0) + count / length
        evidence = {term: log1p(keenness * share / self._usual_here(term)) for term, share in shares.items()}
        cost: float = ((row.text_terms + row.cue_terms + 5) / _USUAL_LENGTH) ** _LENGTH_POWER

        def worth(part: _Part) -> float:
            held = sum(part.weights[term] * evidence[term] for term in evidence.keys() & part.weights.keys())
            return held - cost * part.weight - part.toll

        part = max(self._parts, key=worth)
        match.signals = {term: part.weights[term] * evidence[term] for term in evidence if term in part.weights}
        match.score = worth(part) - self._store_toll - cued * _CUED_TOLL
        if match.signals:
            match.section = match.found.best_section(part.weights)[0]

    def _usual_here(self, term: str) -> float:
        keywords = self._keywords
        others = max(0, keywords.spread[term] - 1) / (keywords.memories + _UNSEEN_MEMORIES)
        return float(self._usual[term] + _STORE_SHARE * others / keywords.mean_length**0.5)

    def described(self, match: Match) -> str:
        """Say in words how a match came by its relevance."""

        def named(worth: dict[str, float]) -> list[tuple[str, str]]:
            best_first = sorted(worth, key=lambda term: (-worth[term], term))
            return list(own_words(self._query.text, best_first).items())[:_WORDS_NAMED]

        held = match.found.terms()
        lacking = [word for _, word in named({term: self.weights[term] for term in self.weights.keys() - held})]
        relevance = Said(
            "relevance {score}, where a pointer needs {pointer} and a preview {preview}; for it: {gains}",
            score=f"{match.score:.1f}",
            pointer=POINTER_BAR,
            preview=PREVIEW_BAR,
            gains=", ".join(f"{word} {match.signals[term]:+.1f}" for term, word in named(match.signals)),
        )
        if not lacking:
            return relevance
        return Said("{relevance}; it lacks: {words}", relevance=relevance, words=", ".join(lacking))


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
