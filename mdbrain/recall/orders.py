"""What a rule is told as: its order, which is never cut, and its reasons where there is room for them.

A reason is a paragraph that its writer labelled as one. Anything that may be something else stays in the order.
"""

from __future__ import annotations

import re

from mdbrain.recall.block import SHORTENED, Entry, memory_entry
from mdbrain.store.cache.catalog import Row
from mdbrain.store.chats.sent import ORDER, WHOLE
from mdbrain.store.view import View

_WHY = "why|为什么|為什麼"
_NAMES = f"{_WHY}|reasons?|rationale|background|原因|理由|背景"
# Only "Why" is a label without emphasis: "Reason: …" may be a line that the rule asks for.
_LABEL = rf"(?i)(?:(\*\*|__)(?:{_NAMES})(?:[:：?？.]?\1[:：]|[:：?？.]\1|\1(?=\s*$|\s+[-–—]))|(?:{_WHY})[:：])"
_HEADING = rf"(?i)#+ +(?:{_NAMES})[:：?？]?\s*$"
# A line that starts something new, though no empty line comes before it: an item, a heading, code or another label.
_NEW_START = r"\s*(?:[-+*>#|`~_]|\d+[.)、]|[^.。:：]{1,30}(?::\s|:$|：))"
_FENCE = r" {0,3}(`{3,}|~{3,})"
_HINT = rf"(?im)^[#*_ ]*(?:{_NAMES})"


def rule_entries(view: View, part: str, row: Row) -> tuple[Entry, Entry]:
    """Return a rule as its order alone, and with its reasons. They are one entry if it has none."""
    text = row.point if row.is_short else view.catalog.wording(row)
    order = without_reasons(text)
    # A description in the header may be the only place where the order is stated.
    if (order != text or not row.is_short) and _says_more(row.description, order):
        text, order = f"{row.description}\n{text}", f"{row.description}\n{order}"
    whole = memory_entry(view, part, row, text, WHOLE)
    if not order.strip() or len(order) + len(SHORTENED) >= len(text):
        return whole, whole
    return memory_entry(view, part, row, order.rstrip() + SHORTENED.removeprefix("…"), ORDER), whole


def _says_more(description: str, text: str) -> bool:
    """A description that was made from the text has lost its markup, and perhaps the end of its last word."""
    if description.removesuffix("…") in text:
        return False
    lowered = text.lower()
    return any(word not in lowered for word in re.findall(r"[^\W_]+", description.lower()))


def without_reasons(text: str) -> str:
    """Return a text without the paragraphs that are labelled as reasons or background."""
    if text.isprintable() or not re.search(_HINT, text):
        return text
    lines = text.split("\n")
    kept = []
    fence = ""
    place = 0
    while place < len(lines):
        line = lines[place]
        if mark := re.match(_FENCE, line):
            fence = "" if fence and mark[1].startswith(fence) else fence or mark[1]
        if not fence and (end := _end_of_reason(lines, place)):
            place = end
        else:
            kept.append(line)
            place += 1
    return "\n".join(kept).strip()


def _end_of_reason(lines: list[str], start: int) -> int:
    """Return the place after the reason that begins at a line, or 0 if none does."""
    if label := re.match(_LABEL, lines[start]):
        paragraph = lines[start][label.end() :]
        end = start + 1
    elif re.match(_HEADING, lines[start]):
        paragraph = ""
        end = next((place for place in range(start + 1, len(lines)) if lines[place].strip()), len(lines))
    else:
        return 0
    while end < len(lines) and lines[end].strip() and not re.match(_NEW_START, lines[end]):
        paragraph += lines[end]
        end += 1
    # A paragraph that has a second label in it, or leads into a list, holds more than a reason.
    is_plain = paragraph.strip() and not re.search(r"[:：](?:\*\*|__|\s*$)|(?:\*\*|__)[:：]", paragraph)
    return end if is_plain else 0
