"""The page's languages. English is the source, and each other one is a gettext catalogue in templates/web/locale.

Operations answer in finished English, which the command line prints and plans keep. A catalogue holds those sentences
too, in the context "operation", as shapes such as "{id} exists already.". A sentence that fits no shape stays English.
"""

import gettext
import io
import re
from datetime import UTC, date, datetime
from functools import cache
from string import Formatter

from babel.dates import format_date, format_timedelta
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

from mdbrain.template import template_path

ENGLISH = "en"
LANGUAGES = (ENGLISH, "zh")
OPERATION = "operation"
# A part of a shape with a name that starts so is a sentence of its own. Any other part is left as it is.
_NESTED = "said"
_MAX_SENTENCE_CHARS = 1000
_JUST_NOW_S = 60


class Language:
    def __init__(self, code: str) -> None:
        self.code = code
        self.translations = gettext.NullTranslations()
        shapes: dict[str, str] = {}
        if code != ENGLISH:
            with open(template_path(f"web/locale/{code}.po"), "rb") as file:
                catalogue = read_po(file)
            compiled = io.BytesIO()
            write_mo(compiled, catalogue)
            self.translations = gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))
            shapes = {str(entry.id): str(entry.string) for entry in catalogue if entry.context == OPERATION}
        self._shapes = [(_pattern(shape), shapes[shape]) for shape in sorted(shapes, key=_fixed_chars, reverse=True)]

    def gettext(self, message: str, **values: object) -> str:
        return self.translations.gettext(message) % values

    def ngettext(self, singular: str, plural: str, count: int, **values: object) -> str:
        return self.translations.ngettext(singular, plural, count) % {"num": count, **values}

    def said(self, sentence: str) -> str:
        """Return an operation's sentence in this language, by the most exact shape that it fits."""
        for pattern, translation in self._shapes if len(sentence) <= _MAX_SENTENCE_CHARS else ():
            if match := pattern.fullmatch(sentence):
                parts = match.groupdict().items()
                return translation.format_map(
                    {name: self.said(part) if name.startswith(_NESTED) else part for name, part in parts}
                )
        return sentence

    def age(self, time: datetime) -> str:
        since = time - datetime.now(UTC)
        if abs(since.total_seconds()) < _JUST_NOW_S:
            return self.gettext("just now")
        return format_timedelta(since, threshold=1, add_direction=True, locale=self.code)

    def day(self, day: str) -> str:
        return format_date(date.fromisoformat(day), "full", locale=self.code)


def _pattern(shape: str) -> re.Pattern[str]:
    pieces = (re.escape(text) + (f"(?P<{name}>.+?)" if name else "") for text, name, _, _ in Formatter().parse(shape))
    return re.compile("".join(pieces), re.DOTALL)


def _fixed_chars(shape: str) -> int:
    return sum(len(text) for text, *_ in Formatter().parse(shape))


@cache
def language(code: str) -> Language:
    return Language(code)


def preferred_language(accepted: str) -> Language:
    """Return the language that an Accept-Language header rates highest."""
    ratings = re.findall(r"([a-z]+)[a-z\d-]* *(?:; *q=(\d(?:\.\d*)?))?", accepted.lower())
    offers = [(code, float(rating or 1)) for code, rating in ratings if code in LANGUAGES and float(rating or 1)]
    return language(max(offers, key=lambda offer: offer[1], default=(ENGLISH, 0))[0])
