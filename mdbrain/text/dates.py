"""Dates as people type them. A time with no zone is UTC, so a file means the same on every machine."""

import re
from datetime import UTC, datetime, timedelta

from mdbrain.errors import InputError, Said

DAY_SECONDS = 86400
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAMED = r"(?P<month>[a-z]{3,9})\.?"
_ORDINAL = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_DAY_FORMS = (
    r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d{1,2}) ?[-/.月] ?(?P<day>\d{1,2}) ?日?",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    rf"(?:[a-z]{{3,9}},? )?{_NAMED} {_ORDINAL},? (?P<year>\d{{4}})",
    rf"(?:[a-z]{{3,9}},? )?{_ORDINAL}[ -]{_NAMED},?[ -](?P<year>\d{{4}})",
    r"(?P<either>\d{1,2})[-/.](?P<other>\d{1,2})[-/.](?P<year>\d{4})",
)
_CLOCK = (
    r"(?:(?:t|,? |, at | at )?(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<zone_hours>1[0-4]|0?\d):?(?P<zone_minutes>[0-5]\d)?)?)?"
)
_OPENING_DATE = r"((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?:\d{4}|\d{6})?(?!\d)"


def parse_time(text: str, *, end_of_day: bool = False) -> int:
    """Return seconds since the epoch. With `end_of_day`, a date with no time means its last second."""
    typed = " ".join(text.lower().split())
    for form in _DAY_FORMS:
        if match := re.fullmatch(form + _CLOCK, typed):
            try:
                return _seconds(match.groupdict(), text, end_of_day)
            except (ValueError, OverflowError):
                break
    raise InputError(
        Said("{typed} is not a date.", typed=f"{text!r:.60}"), Said("Write it like 2026-06-30 or 2026-06-30 14:00.")
    )


def _seconds(parts: dict[str, str], text: str, end_of_day: bool) -> int:
    if "either" in parts:
        month, day = sorted((int(parts["either"]), int(parts["other"])))
        if month != day and day <= len(_MONTHS):
            raise InputError(
                Said("{typed} could be day-first or month-first.", typed=f"{text!r}"),
                Said("Write the year first, like 2026-06-30."),
            )
    else:
        month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.index(parts["month"][:3]) + 1
        day = int(parts["day"])
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    moment = datetime(
        int(parts["year"]), month, day, hour, int(parts["minute"] or 0), int(parts["second"] or 0), tzinfo=UTC
    )
    offset = int(parts["zone_hours"] or 0) * 3600 + int(parts["zone_minutes"] or 0) * 60
    seconds = int(moment.timestamp()) + (offset if parts["sign"] == "-" else -offset)
    if end_of_day and not parts["hour"]:
        seconds += DAY_SECONDS - 1
    to_datetime(seconds)  # a zone can push a date off the calendar
    return seconds


def day_named(stem: str) -> int | None:
    """Return the day that a journal's page is named for. That says more than a file's time, which copying resets."""
    opening = re.match(_OPENING_DATE, stem)
    try:
        return parse_time("-".join(opening.groups()) if opening else stem.replace("_", "-"))
    except InputError:
        return None


def to_datetime(seconds: float) -> datetime:
    # Adding to the epoch works before 1970 on Windows too, where fromtimestamp does not.
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=int(seconds))


def format_time(seconds: float) -> str:
    return to_datetime(seconds).isoformat().replace("+00:00", "Z")


def memory_times(created: int | None, updated: int | None, born: int, edited: int | None) -> tuple[int, int]:
    """Return a memory's (created, updated), from its header's two and when its file was added and edited by hand.

    The header is believed, except that a later hand edit counts as an update: people do not change the header.
    """
    updated = born if updated is None else updated
    if edited is not None:
        updated = max(updated, edited)
    return min(born, updated) if created is None else created, updated
