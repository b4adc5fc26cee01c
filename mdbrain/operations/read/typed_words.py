"""Searching as a person at a search box expects: every word counts, and a word's beginning is enough."""

import re

from mdbrain.operations.read.listing import find
from mdbrain.recall.budget import shorten
from mdbrain.recall.preview import passage
from mdbrain.search.ranking import Match
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.view import View
from mdbrain.text.terms import word_terms

_MAX_WORDS = 24
_MAX_WORD_CHARS = 200
_SNIPPET_CHARS = 220
_LEAD_CHARS = 60
# A heading's hashes, and the stars around bold words.
_MARKUP = re.compile(r"(?<![^\s…])(?:#{1,6} |\*\*([\w`(][^*]*)\*\*)")
_PUNCTUATION = "\"'“”‘’.,;:!?()，。；：！？、"


def _starting(word: str) -> str:
    """Return a pattern for a word's beginning. In scripts without spaces, a word may begin anywhere."""
    return ("(?<![a-zA-Z0-9])" if word[0].isascii() and word[0].isalnum() else "") + re.escape(word)


class TypedWords:
    """A query's words. `pattern` finds them, and their stems, in a text; it is None for an empty query."""

    def __init__(self, query: str) -> None:
        self._query = query
        typed = [(word.strip(_PUNCTUATION) or word)[:_MAX_WORD_CHARS] for word in query.lower().split()[:_MAX_WORDS]]
        terms = {word: set(word_terms(word)) for word in typed}
        # Words such as "the" count only when there are no others.
        self._terms = {word: own for word, own in terms.items() if own} or terms
        marked = {*self._terms, *(term for own in self._terms.values() for term in own if len(term) > 1)}
        longest_first = sorted(marked, key=len, reverse=True)
        self.pattern = re.compile("|".join(map(_starting, longest_first)), re.IGNORECASE) if marked else None

    def search(self, view: View, among: Filter) -> tuple[list[Match], list[Match]]:
        """Return the memories that hold every word, and then the others that `search` finds; each best first."""
        rows = view.catalog.select(among)
        if not self._terms:
            return list(map(Match, rows)), []
        ranked = find(view, self._query, among, None, wide=False)
        found = {match.row.path for match in ranked}
        begun = [Match(row) for row in rows if row.path not in found]
        begun = [match for match in begun if self._holds_all(view, match)]
        begun.sort(key=lambda match: not self._is_named(match.row))
        whole: list[Match] = []
        partial: list[Match] = []
        for match in ranked:
            (whole if self._holds_all(view, match) else partial).append(match)
        return whole + begun, partial

    def _is_named(self, row: Row) -> bool:
        return bool(self.pattern and self.pattern.search(f"{row.key}\n{row.point}"))

    def _holds_all(self, view: View, match: Match) -> bool:
        held = match.found.terms()
        lacking = [word for word, own in self._terms.items() if not (own and own <= held)]
        if not lacking:
            return True
        row = match.row
        text = f"{row.key}\n{row.point}\n{row.description}\n{row.tags}\n{view.catalog.text(row)}".lower()
        return all(word in text and re.search(_starting(word), text) for word in lacking)

    def snippet(self, view: View, match: Match) -> str:
        """Return the part of a memory that shows why it was found."""
        best = passage(view, match, _SNIPPET_CHARS)
        text = view.catalog.text(match.row)
        if self.pattern and not self.pattern.search(best) and (hit := self.pattern.search(text)):
            start = max(0, hit.start() - _LEAD_CHARS)
            best = ("…" if start else "") + shorten(text[start : start + 2 * _SNIPPET_CHARS], _SNIPPET_CHARS)
        return _MARKUP.sub(r"\1", " ".join(best.split()))
