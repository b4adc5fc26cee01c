"""The page's languages. English is the source, and each other one is a gettext catalogue in templates/web/locale.

The templates of operations' messages (`errors.Said`) are in it too, in the context "operation". Text that is no
message, or that the catalogue lacks, stays as it is.
"""

import json
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from functools import cache
from pathlib import Path

from mdbrain.errors import Said
from mdbrain.template import template_path

ENGLISH = "en"
LANGUAGES = (ENGLISH, "zh")
OPERATION = "operation"
_MINUTE_S, _HOUR_S, _DAY_S = 60, 3600, 86400


def read_catalogue(code: str) -> Iterator[dict[str, str]]:
    """Yield each entry of a .po file by its keywords. Python's gettext reads only the compiled form."""
    for block in Path(template_path(f"web/locale/{code}.po")).read_text(encoding="utf-8").split("\n\n"):
        fields = re.findall(r'(?m)^(msg\S+) ((?:".*"\n?)+)', block)
        entry = {keyword: "".join(map(json.loads, lines.splitlines())) for keyword, lines in fields}
        if entry.get("msgid"):
            yield entry


class Translations:
    """What Jinja asks of a gettext catalogue. A translation has one form for every number, as Chinese does."""

    def __init__(self, code: str) -> None:
        self._texts = {
            (entry.get("msgctxt", ""), entry["msgid"]): entry.get("msgstr") or entry.get("msgstr[0]")
            for entry in (read_catalogue(code) if code != ENGLISH else ())
        }

    def gettext(self, message: str) -> str:
        return self.pgettext("", message)

    def ngettext(self, singular: str, plural: str, count: int) -> str:
        return self._texts.get(("", singular)) or (singular if count == 1 else plural)

    def pgettext(self, context: str, message: str) -> str:
        return self._texts.get((context, message)) or message


class Language:
    def __init__(self, code: str) -> None:
        self.code = code
        self.translations = Translations(code)

    def gettext(self, message: str, **values: object) -> str:
        return self.translations.gettext(message) % values

    def ngettext(self, singular: str, plural: str, count: int, **values: object) -> str:
        return self.translations.ngettext(singular, plural, count) % {"num": count, **values}

    def said(self, sentence: str) -> str:
        """Return an operation's sentence in this language."""
        if not isinstance(sentence, Said):
            return sentence
        values = {name: self.said(value) for name, value in sentence.values.items()}
        return self.translations.pgettext(OPERATION, sentence.template).format_map(values)

    def age(self, time: datetime) -> str:
        _, ngettext = self.gettext, self.ngettext
        since = (datetime.now(UTC) - time).total_seconds()
        seconds = abs(since)
        days = seconds / _DAY_S
        if days >= 365:
            span = ngettext("%(num)s year", "%(num)s years", round(days / 365))
        elif days >= 30:
            span = ngettext("%(num)s month", "%(num)s months", round(days / 30))
        elif days >= 7:
            span = ngettext("%(num)s week", "%(num)s weeks", round(days / 7))
        elif days >= 1:
            span = ngettext("%(num)s day", "%(num)s days", round(days))
        elif seconds >= _HOUR_S:
            span = ngettext("%(num)s hour", "%(num)s hours", round(seconds / _HOUR_S))
        elif seconds >= _MINUTE_S:
            span = ngettext("%(num)s minute", "%(num)s minutes", round(seconds / _MINUTE_S))
        else:
            return _("just now")
        return _("%(span)s ago", span=span) if since > 0 else _("in %(span)s", span=span)

    def day(self, day: str) -> str:
        _, when = self.gettext, date.fromisoformat(day)
        weekdays = _("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")
        months = _("January February March April May June July August September October November December")
        return _(
            "%(weekday)s, %(month)s %(day)s, %(year)s",
            weekday=weekdays.split()[when.weekday()],
            month=months.split()[when.month - 1],
            day=when.day,
            year=when.year,
        )


@cache
def language(code: str) -> Language:
    return Language(code)


def preferred_language(accepted: str) -> Language:
    """Return the language that an Accept-Language header rates highest."""
    ratings = re.findall(r"([a-z]+)[a-z\d-]* *(?:; *q=(\d(?:\.\d*)?))?", accepted.lower())
    offers = [(code, float(rating or 1)) for code, rating in ratings if code in LANGUAGES and float(rating or 1)]
    return language(max(offers, key=lambda offer: offer[1], default=(ENGLISH, 0))[0])
