"""The ranker of `search`. A memory's score is the sum of named signals, each a share of a perfect keyword match.

words       BM25; for a long note, mostly the terms that one of its sections holds together
subject     the query names the word that the memory opens with
date        the query names a date, and the memory was written then or just after
meaning     closeness in meaning, when semantic recall is on
neighbours  terms of the memories written just before and after it
related     terms that it shares with the best matches
"""

from __future__ import annotations

import re

from mdbrain.errors import InputError
from mdbrain.search.keywords import Found, Keywords
from mdbrain.search.query import Query
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.view import View
from mdbrain.text.terms import is_whole

_SLIGHT_WEIGHT = 0.5
# A path, version or compound name as a whole must outweigh its parts in another order.
_WHOLE_WEIGHT = 3
_SECTION_SHARE = 0.8
_SUBJECT_BONUS = 0.4
_DATE_BONUS = 0.5
# This many of the best by their first score are looked at closely, when fewer than that are asked for.
_CLOSE_LOOK = 40
_YEAR = r"(?:19|20)\d\d"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    rf"\b(?:{_DAY} {_MONTH},? {_YEAR}|{_MONTH} {_DAY},? {_YEAR}|(?P<month>{_MONTH}),? {_YEAR})"
    rf"|{_YEAR}(?:-\d\d-\d\d|年\d\d?月(?:\d\d?日)?)"
)
# People write things down in the days after they happen.
_DAYS_AFTER = 8
_MONTH_DAYS = 30


class Match:
    """A memory that a query found. `section` counts from 1."""

    __slots__ = ("found", "row", "score", "section", "signals")

    def __init__(self, row: Row) -> None:
        self.row = row
        self.score = 0.0
        self.signals: dict[str, float] = {}
        self.section = 1
        self.found = Found()


def leaders(view: View, scores: dict[int, float], count: int, among: Filter) -> list[Row]:
    """Return the `count` best of the memories that a filter covers, best first; newest first in a tie."""
    ordered = sorted(scores.values(), reverse=True)
    tried = count
    while ordered:
        lowest = ordered[min(tried, len(ordered)) - 1]
        chosen = [memory for memory, score in scores.items() if score >= lowest]
        rows = view.catalog.numbered(chosen, among)
        if len(rows) >= count or len(chosen) == len(ordered):
            return sorted(rows, key=lambda row: -scores[row.rowid])[:count]
        tried *= 4
    return []


class Ranking:
    """One query against the memories that a filter covers."""

    def __init__(self, view: View, query: Query, among: Filter) -> None:
        self.view = view
        self.query = query
        self._among = among
        self.keywords = Keywords(view, query.terms)
        weights = {
            term: self.keywords.rarity(term) * (_SLIGHT_WEIGHT if query.is_slight(term) else 1) for term in query.terms
        }
        weights |= {term: weight * _WHOLE_WEIGHT for term, weight in weights.items() if is_whole(term)}
        self.perfect = sum(weights.values())
        self.weights = {term: weight / self.perfect for term, weight in weights.items()}
        self.words = self.keywords.scores(self.weights)
        self.signals = {"words": self.words}
        self._closest_sections: dict[int, int] = {}
        if any(char.isdigit() for char in query.text) and self.words:
            bonus = _DATE_BONUS * max(self.words.values())
            self.signals["date"] = dict.fromkeys(written_then(view, query.text) & self.words.keys(), bonus)
        if view.settings.flag("search.semantic"):
            from mdbrain.search.meaning import Meaning

            meaning = Meaning(view, query, self.weights)
            self.signals["meaning"] = meaning.search_scores()
            self._closest_sections = meaning.sections

    def leaders(self, scores: dict[int, float], count: int) -> list[Row]:
        return leaders(self.view, scores, count, self._among)

    def best(self, limit: int) -> list[Match]:
        totals = dict(self.words)
        for scores in list(self.signals.values())[1:]:
            for memory, score in scores.items():
                totals[memory] = totals.get(memory, 0) + score
        rows = self.leaders(totals, max(limit, _CLOSE_LOOK))
        found = self.keywords.found({row.rowid for row in rows})
        return sorted((self._match(row, found[row.rowid]) for row in rows), key=lambda match: -match.score)[:limit]

    def _match(self, row: Row, found: Found) -> Match:
        match = Match(row)
        match.found = found
        match.signals = {name: scores[row.rowid] for name, scores in self.signals.items() if row.rowid in scores}
        match.section = self._closest_sections.get(row.rowid, 1)
        if row.sections > 1 and found.sections:
            match.section, held = found.best_section(self.weights)
            match.signals["words"] += _SECTION_SHARE * (held - match.signals["words"])
        if row.opening in self.weights:
            match.signals["subject"] = _SUBJECT_BONUS * sum(
                value for name, value in match.signals.items() if name != "meaning"
            )
        match.score = sum(match.signals.values())
        return match


def written_then(view: View, query: str) -> set[int]:
    match = re.search(_YEAR, query) and re.search(_DATE, query.lower().replace(" of ", " "))
    if not match:
        return set()
    from mdbrain.text.dates import DAY_SECONDS, parse_time

    first_day, days = match[0], _DAYS_AFTER
    if match["month"] or match[0].endswith("月"):
        first_day = f"1 {match[0]}" if match["month"] else f"{match[0]}1日"
        days += _MONTH_DAYS
    try:
        start = parse_time(first_day)
    except InputError:
        return set()
    end = start + days * DAY_SECONDS
    return view.catalog.created_between(view.roots, start - DAY_SECONDS, end)
