"""Finds the memories that were written on, or just after, a date that a query names."""

from __future__ import annotations

import re

from mdbrain.errors import InputError
from mdbrain.memory.dates import DAY_SECONDS, parse_time
from mdbrain.store.view import View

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


def written_then(view: View, query: str) -> set[int]:
    match = re.search(_YEAR, query) and re.search(_DATE, query.lower().replace(" of ", " "))
    if not match:
        return set()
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
