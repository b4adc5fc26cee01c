"""What mdbrain needs to know of a text's Markdown structure."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MAX_DESCRIPTION_CHARS = 150
# A description comes from the top of a text, so a huge file costs no more than a small one.
_OPENING_CHARS = 4000
_SECTION_CHARS = 600
_LINE_PIECE = r".{1,300}?(?:[.!?] |[。！？]|$)|.{1,299} |.{1,300}"
_CODE_SPAN = r"(?<!`)(`{1,8})(?!`)(?:.|\n(?!\n)){1,2000}?(?<!`)\1(?!`)"
# Logseq and Obsidian's Dataview keep fields in the text, as `name:: value`.
_PROPERTY_LINE = r"(?m)^[ \t]*+(?:- )?([\w.-]{1,60})::(?:[ \t](.*))?(?:\n|\Z)"
_CONFLICT = r"(?m)^(<{7} |={7}$|>{7} )"


@cache
def _block_parser() -> "MarkdownIt":
    # The import takes two bare Python starts, and most memories are a plain sentence that needs no parser.
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable("inline")


def describe(text: str) -> str:
    """Return the first paragraph on one line, or else the first heading or line."""
    opening = without_properties(text[:_OPENING_CHARS])
    paragraph = opening.partition("\n\n")[0]
    if not all(line[:1].isalpha() for line in paragraph.split("\n")):
        tokens = _block_parser().parse(opening)
        blocks = [tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "paragraph_open"]
        blocks += [token.content for token in tokens if token.content.strip()]
        paragraph = blocks[0] if blocks else opening
    line = " ".join(paragraph.split())
    return line if len(line) <= MAX_DESCRIPTION_CHARS else line[: MAX_DESCRIPTION_CHARS - 1].rstrip() + "…"


def without_properties(text: str) -> str:
    """Return the text without its `name:: value` lines, unless they are all that it has."""
    return (re.sub(_PROPERTY_LINE, "", text).strip("\n") or text) if "::" in text else text


def page_properties(text: str) -> dict[str, str]:
    """Return the `name:: value` lines that open a text, which are about all of it."""
    properties = {}
    position = 0
    while line := re.compile(_PROPERTY_LINE).match(text, position, _OPENING_CHARS):
        properties[line[1].lower()] = re.sub(r"\[\[|]]", "", line[2] or "").strip()
        position = line.end()
    return properties


def first_heading(text: str) -> str:
    match = re.match(r"# +(.{1,200})", text)
    return match[1].strip() if match else ""


def conflict_line(text: str) -> int | None:
    """Return the line on which a merge conflict starts. One quoted inside a code fence is only text."""
    if "<<<<<<< " not in text:
        return None
    marks = "".join(mark[0] for mark in re.findall(_CONFLICT, text))
    if "<=>" not in marks:
        return None
    fences = [token.map for token in _block_parser().parse(text) if token.type == "fence" and token.map]
    fenced = {number for start, end in fences for number in range(start, end)}
    for number, line in enumerate(text.split("\n")):
        if line.startswith("<<<<<<< ") and number not in fenced:
            return number + 1
    return None


def prose_blocks(text: str) -> list[str]:
    """Return the paragraphs, in lists too, that are not code, headings, HTML or quoted."""
    blocks = []
    quote_depth = 0
    tokens = _block_parser().parse(text)
    for index, token in enumerate(tokens):
        quote_depth += (token.type == "blockquote_open") - (token.type == "blockquote_close")
        if token.type == "paragraph_open" and not quote_depth:
            blocks.append(tokens[index + 1].content)
    return blocks


def without_code(text: str) -> str:
    """Return the text with its code blocks and code spans blanked, so that every other character keeps its place."""
    if "`" not in text and not re.search(r"~~~|\t|    ", text):
        return text
    lines = text.split("\n")
    for token in _block_parser().parse(text):
        if token.type in ("fence", "code_block") and token.map:
            lines[slice(*token.map)] = [" " * len(line) for line in lines[slice(*token.map)]]
    return re.sub(_CODE_SPAN, lambda span: re.sub(r".", " ", span[0]), "\n".join(lines))


def section_starts(text: str) -> list[int]:
    """Return where to cut a text into sections of a few sentences: at headings, and else between lines or sentences."""
    starts = [0]
    if len(text) <= _SECTION_CHARS:
        return starts
    tokens = _block_parser().parse(text) if "\n#" in text else []
    headings = {token.map[0] for token in tokens if token.type == "heading_open" and token.map}
    position = 0
    for number, line in enumerate(text.split("\n")):
        for piece in re.findall(_LINE_PIECE, line) if len(line) > _SECTION_CHARS else [line]:
            size = position - starts[-1]
            if size > _SECTION_CHARS // 4 and (number in headings or size + len(piece) > _SECTION_CHARS):
                starts.append(position)
            position += len(piece)
        position += 1
    return starts
