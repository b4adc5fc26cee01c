"""Merges two changed versions of a text, line by line. Only different changes to one line clash.

Unlike git's merge, this combines changes to neighbouring lines, and keeps both of two additions at one place.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

# What is kept or dropped as one: a block of code, or a line with those indented below it. Blank lines go with the next.
_ITEM = r"(?m)(?:[ \t]*\n)*(?:(```|~~~).*\n(?:.*\n)*?\1.*\n|.*\n(?:[ \t]+\S.*\n)*)|(?:[ \t]*\n)+"
# A new paragraph, a heading or a label. A line below it may mean something else than the same line above it.
_OPENING = r"[ \t]*\n|#{1,6}\s|.*[:：]\n"


class _Piece(NamedTuple):
    """Whole lines of the result. `adder` is the side that added them, if only one did."""

    text: str
    adder: "_Changes | None" = None


class _Changes:
    """What one side did to the base, by line number: what each line became, and what was added before it."""

    def __init__(self, base: list[str], lines: list[str]) -> None:
        self.changed: dict[int, str] = {}
        self.added: dict[int, str] = defaultdict(str)
        # The matcher prefers long runs to early ones, and could take an append for something else.
        start = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(base, lines, strict=False)))
        for tag, first, last, new_first, new_last in SequenceMatcher(None, base[start:], lines[start:]).get_opcodes():
            if tag == "equal":
                continue
            new = lines[start + new_first : start + new_last]
            for number in range(start + first, start + last):
                self.changed[number] = new.pop(0) if new else ""
            self.added[start + last] += "".join(new)

    def sections(self, number: int) -> list[list[_Piece]]:
        """Return what was added before a line: first what continues the section there, then each new section."""
        sections: list[list[_Piece]] = [[]]
        for item in re.finditer(_ITEM, self.added[number]):
            if re.match(_OPENING, item[0]):
                sections.append([])
            sections[-1].append(_Piece(item[0], self))
        return sections


def merge_lines(base: str, earlier: str, later: str) -> str | None:
    """Return the text with both sides' changes, or None if they clash."""
    if earlier in (base, later):
        return later
    if later == base:
        return earlier
    old = _lines(base)
    first, second = _Changes(old, _lines(earlier)), _Changes(old, _lines(later))
    if any(second.changed.get(number, line) != line for number, line in first.changed.items()):
        return None
    changed = first.changed | second.changed
    pieces: list[_Piece] = []
    for number, line in enumerate([*old, ""]):
        # Where one line became several, they stay together.
        sides = (second, first) if number - 1 in second.changed and number - 1 not in first.changed else (first, second)
        pieces += _together(*(side.sections(number) for side in sides))
        pieces.append(_Piece(changed.get(number, line)))
    return "".join(_without_repeats(pieces)).strip("\n")


def _lines(text: str) -> list[str]:
    return [line + "\n" for line in text.split("\n")] if text else []


def _together(first: list[list[_Piece]], second: list[list[_Piece]]) -> list[_Piece]:
    """Join two additions at one place, so that each line stays in the section that it was written in."""
    pieces = first.pop(0) + second.pop(0)
    while first and second and first[0][0].text.strip() == second[0][0].text.strip():
        pieces += first.pop(0) + second.pop(0)[1:]
    return pieces + [piece for section in first + second for piece in section]


def _without_repeats(pieces: list[_Piece]) -> Iterator[str]:
    """Leave out the second of two equal additions that the two sides made to one section."""
    adders: dict[str, _Changes] = {}
    for text, adder in pieces:
        if re.match(_OPENING, text):
            adders.clear()
        if adder and adders.setdefault(text.strip("\n"), adder) is not adder:
            del adders[text.strip("\n")]
        else:
            yield text
