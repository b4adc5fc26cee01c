"""Adds to "last week" and `昨天` the date on which they were written, keeping the wording."""

import re
from collections.abc import Callable

from mdbrain.memory.header import split, unix_lines
from mdbrain.memory.outline import without_code

_SPAN = (
    r"(?:\d+|an?|one|two|three|four|five|six|seven|eight|nine|ten|a few|a couple of|several) (?:day|week|month|year)s?"
)
_MONTH = r"(?-i:January|February|March|April|May|June|July|August|September|October|November|December)"
_ENGLISH = (
    # "USA Today" is a name.
    r"(?<![\w/.#@=_-])(?!(?<=\w )(?-i:T))(?:(?:the day (?:before|after) )?(?:yesterday|tomorrow)|today|tonight"
    r"|(?<!the )(?<!its )(?:last|this|next) (?:morning|afternoon|evening|night|week(?:end)?|month|quarter|year"
    rf"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|{_MONTH})|{_SPAN} (?:ago|from now))(?:['’]s)?(?![\w/(=_-]"
    r"|\.\w| of\b)"
)
# With no spaces, a match can straddle two words, as 前天 does in 目前天天. The guards name the usual first words.
_CHINESE = (
    r"(?:昨[天晚]|(?<![如至当])今[天早晚年]|(?<![说证表聪发声])明[天年]|(?<![过失除])去年"
    r"|(?<![目提以之当从此空先今最然随日午饭])大?[前后][天年]"
    r"|(?<![以线马加早晚版成日基脚文样副一剩留路网])[上本这下]个?(?:(?:周|星期|礼拜)(?:[一二三四五六日天末](?![起些直]))?|月)(?![期围边会报饼])"
    r"|(?<!\d)(?:\d{1,2}|[一二两三四五六七八九十几半]{1,3})(?:个月|个?星期|[天周年])前)(?![气数])"
)
_PHRASE = rf"(?i)(?>(?P<english>{_ENGLISH})|{_CHINESE})(?! ?[(（](?:written |写于 ?)?\d{{4}}-\d\d-\d\d)"
_HINTS = r"(?i)day|night|week|month|year|tomorrow|last |this |next |[天早晚年周月期拜]"
# Links, short quotations, HTML code, and the rest of a sentence that states a standing rule.
_NOT_A_DATE = (
    r"\[\[.{0,200}?\]\]|\]\(.{0,500}?\)|://\S+|\"[^\"\n]{1,20}\"|<code>.{0,500}?</code>"
    r"|(?i:\b(?:always|whenever|every time)\b|总是|每次)[^.;。；\n]*"
)


def mentions_relative_time(text: str) -> bool:
    return bool(re.search(_HINTS, text) and re.search(_PHRASE, text))


def annotated(content: str, written: Callable[[str], str]) -> str:
    """Return a file with its relative times dated. Code and links stay, as does a line that `written` gives no date."""
    parts = split(content)
    prose = re.sub(_NOT_A_DATE, lambda match: " " * len(match[0]), without_code(unix_lines(parts.body)))
    lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", parts.body)
    for number, visible in enumerate(prose.split("\n")):
        matches = list(re.finditer(_PHRASE, visible))
        date = written(lines[number].strip()) if matches else ""
        for match in reversed(matches) if date else ():
            note = f" (written {date})" if match["english"] else f"（写于 {date}）"
            lines[number] = lines[number][: match.end()] + note + lines[number][match.end() :]
    return parts.opening + parts.header + parts.closing + "".join(lines)
