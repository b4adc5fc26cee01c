"""Changes a JSON text by splicing, so that its layout and comments stay, and taking a member out undoes adding it."""

import json
import re
from typing import Any, NamedTuple

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"?|(//[^\n]*|/\*.*?(?:\*/|\Z))', re.DOTALL)
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """Where an object's pair or a list's item is. An item has no key, and starts with its value."""

    key: str | None
    value: Any
    start: int
    value_start: int
    end: int


def without_comments(text: str) -> str:
    """Return the text with each comment blanked, so that every position stays the same."""
    return _STRING_OR_COMMENT.sub(lambda found: re.sub(r"[^\n]", " ", found[1]) if found[1] else found[0], text)


def changed_to(text: str, wanted: dict[str, Any]) -> str:
    """Return the text of a JSON object, with members changed until it means `wanted`."""
    indent = re.search(r'\n([ \t]+)"', without_comments(text))
    while True:
        splice = _Splice(text, indent[1] if indent else "  ")
        if _is_same(json.loads(splice.bare), wanted):
            return text
        text = splice.toward(splice.bare.index("{"), wanted)


def commented_sections(text: str) -> list[str]:
    """Return the keys of a JSON object whose values are objects with a comment inside."""
    splice = _Splice(text, "")
    members, _ = splice.members(splice.bare.index("{"))
    sections = (member for member in members if isinstance(member.value, dict))
    return [str(section.key) for section in sections if splice.comments(section.value_start, section.end)]


def _is_same(one: object, other: object) -> bool:
    """Unlike `==`, this holds for NaN, and tells 1 from true."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


class _Splice:
    """One change to a text."""

    def __init__(self, text: str, indent: str) -> None:
        self._text = text
        self._indent = indent
        self.bare = without_comments(text)

    def toward(self, opening: int, wanted: Any) -> str:
        """Mend the first difference between the object or list that opens there and `wanted`."""
        members, closing = self.members(opening)
        if isinstance(wanted, dict):
            last = {member.key: member for member in members}
            for key, member in last.items():
                if key not in wanted:
                    return self._removed(member, opening, closing)
                if not _is_same(member.value, wanted[key]):
                    return self._replaced(member, wanted[key])
            key = next(key for key in wanted if key not in last)
            return self._added(f"{_spelled(key)}: ", wanted[key], members, opening, closing)

        pairs = enumerate(zip(members, wanted, strict=False))
        differing = (index for index, (member, value) in pairs if not _is_same(member.value, value))
        position = next(differing, min(len(members), len(wanted)))
        if position == len(members):
            return self._added("", wanted[position], members, opening, closing)
        if len(members) > len(wanted):
            return self._removed(members[position], opening, closing)
        return self._replaced(members[position], wanted[position])

    def members(self, opening: int) -> tuple[list[_Member], int]:
        members = []
        position = self._next(opening + 1)
        while self.bare[position] not in "]}":
            key, value_start = None, position
            if self.bare[opening] == "{":
                key, after_key = _DECODER.raw_decode(self.bare, position)
                value_start = self._next(after_key)
            value, end = _DECODER.raw_decode(self.bare, value_start)
            members.append(_Member(key, value, position, value_start, end))
            position = self._next(end)
        return members, position

    def _next(self, position: int) -> int:
        found = _SEPARATORS.match(self.bare, position)
        assert found
        return found.end()

    def _margin(self, position: int) -> str:
        line = self._text[self._text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip())]

    def _laid_out(self, value: object, margin: str) -> str:
        return _spelled(value, self._indent).replace("\n", f"\n{margin}")

    def _replaced(self, member: _Member, value: object) -> str:
        if isinstance(value, dict | list) and isinstance(member.value, type(value)):
            return self.toward(member.value_start, value)
        margin = self._margin(member.start)
        lines = [*self.comments(member.value_start, member.end), self._laid_out(value, margin)]
        return self._text[: member.value_start] + f"\n{margin}".join(lines) + self._text[member.end :]

    def comments(self, start: int, end: int) -> list[str]:
        return [found[1] for found in _STRING_OR_COMMENT.finditer(self._text, start, end) if found[1]]

    def _added(self, label: str, value: object, members: list[_Member], opening: int, closing: int) -> str:
        text = self._text
        if members and "\n" not in text[opening:closing]:
            return f"{text[: members[-1].end]}, {label}{_spelled(value)}{text[members[-1].end :]}"
        margin = self._margin(members[-1].start) if members else self._margin(opening) + self._indent
        # A comment that follows the last member stays with it.
        position = len(text[:closing].rstrip())
        before = f"{text[: members[-1].end]},{text[members[-1].end : position]}" if members else text[:position]
        after = (
            text[position:]
            if members or "\n" in text[position:closing]
            else f"\n{self._margin(opening)}{text[closing:]}"
        )
        return f"{before}\n{margin}{label}{self._laid_out(value, margin)}{after}"

    def _removed(self, member: _Member, opening: int, closing: int) -> str:
        text, bare = self._text, self.bare
        before, after = text[: member.start], text[member.end :]
        if (comma := bare.find(",", member.end, self._next(member.end))) >= 0:
            after = text[member.end : comma] + text[comma + 1 :]
        elif (comma := len(bare[: member.start].rstrip()) - 1) != opening:
            before = text[:comma] + text[comma + 1 : member.start]
        comments = self.comments(member.start, member.end)
        line_break = f"\n{self._margin(member.start)}"
        ends_line = after.lstrip(" \t").startswith("\n")
        if comments:
            return before + line_break.join(comments) + (after if ends_line else line_break + after)
        if not (before[opening + 1 :] + text[member.end : closing]).strip():
            return text[: opening + 1] + text[closing:]
        # What follows must not end up in a comment that comes before.
        if ends_line or "\n" not in before[len(before.rstrip()) :]:
            return before.rstrip() + after
        return before + after.lstrip(" \t")


def _spelled(value: object, indent: str | None = None) -> str:
    # JSON may hold half of a surrogate pair, which only an escape can spell.
    return json.dumps(value, indent=indent, ensure_ascii=False).encode("utf-8", "backslashreplace").decode()
