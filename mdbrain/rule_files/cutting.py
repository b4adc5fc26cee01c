"""Cuts a rule file's text into rules that make sense alone, and notes of its reference matter.

Whatever a rule file says is a rule unless it plainly only describes. Wording decides between rule and note, and where
to cut; only comments and headings that say nothing are dropped.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from markdown_it import MarkdownIt

from mdbrain.memory.outline import without_code
from mdbrain.rule_files import wording as wording

# A rule this short always stands whole, and one up to the longer limit does while there is room.
_SHORT_CHARS = 240
_WHOLE_CHARS = 1200
# What each rule of a list may repeat of the line that leads into it.
_LEAD_CHARS = 120
_TOPIC_WORDS = 2
_MAX_DEPTH = 4
_LISTS = ("bullet_list", "ordered_list")
_CODE = ("fence", "code_block")
_MARKER = r"\s*(?:[-*+]|\d+[.)])[ \t]*"
_MARKUP = r"(?m)<!--(?:(?!<!--)[\s\S])*?-->|^([ \t]*+)<(?:([A-Za-z][\w-]*)|/[\w-]+)>[ \t]*$"
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference"])


@dataclass(frozen=True)
class Piece:
    """A rule or a note, the line that it starts on, and the headings and lead-ins that it stood under."""

    body: str
    line: int
    context: tuple[str, ...]
    is_rule: bool = True

    @property
    def text(self) -> str:
        if not self.context:
            return self.body
        opens_with_prose = not re.match(r"```|~~~|[|>]|\s|(?:[-*+]|\d+[.)])\s", self.body)
        return " / ".join(self.context) + (": " if opens_with_prose else ":\n\n") + self.body


@dataclass(frozen=True)
class _Block:
    kind: str
    text: str
    line: int
    # A heading's level, and a list's items.
    level: int = 0
    items: tuple["_Block", ...] = ()


def cut(text: str, *, is_topic: bool) -> list[Piece]:
    """Return a file's pieces in order. The title of a file on one topic says what all of its rules are about."""
    # Text pasted from a web page has no-break spaces where Markdown needs plain ones.
    text = re.sub(r"(?m)^[\t \xa0#*+\-\d.)]+", lambda opening: opening[0].replace("\xa0", " "), text)
    blocks = _blocks(textwrap.dedent(_without_markup(text)), 1)
    pieces: list[Piece] = []
    for headings, section in _sections(blocks, is_topic):
        found = [_judged(piece) for piece in _pieces(section, headings, 0)]
        pieces += [piece for piece in found if piece.is_rule]
        if notes := [piece for piece in found if not piece.is_rule]:
            body = "\n\n".join(replace(note, context=note.context[len(headings) :]).text for note in notes)
            pieces.append(Piece(body, notes[0].line, headings, is_rule=False))
    return pieces


def _without_markup(text: str) -> str:
    """Blank the comments, which are not for the agent, and make a tag around a part its lead-in. No line moves."""
    if "<" not in text:
        return text
    prose = without_code(re.sub(r"(?m)^( *)<", r"\1\0", text)).replace("\0", "<")
    kept, position = [], 0
    for match in re.finditer(_MARKUP, prose):
        lead_in = "" if wording.is_generic(match[2] or "") else f"{match[1]}{match[2].replace('_', ' ')}:"
        kept += [text[position : match.start()], lead_in, "\n" * match[0].count("\n")]
        position = match.end()
    return "".join([*kept, text[position:]])


def _blocks(text: str, first_line: int) -> list[_Block]:
    lines = text.split("\n")
    tokens = _PARSER.parse(text)
    blocks: list[_Block] = []
    items: list[list[_Block]] = []
    for index, token in enumerate(tokens):
        if not token.map or token.level > 1 or token.type == "hr":
            continue
        source = "\n".join(lines[slice(*token.map)]).rstrip()
        block = _Block(token.type.removesuffix("_open"), source, first_line + token.map[0])
        if block.kind == "list_item":
            items[-1].append(block)
        elif token.level == 0:
            if block.kind == "heading":
                block = replace(block, kind="paragraph", text=tokens[index + 1].content)
                # Dashes right under a sentence are meant as a divider, though Markdown makes it a heading.
                if token.markup != "-" or _leads_in(block):
                    block = replace(block, kind="heading", level=int(token.tag[1]))
            blocks.append(replace(block, text=block.text.strip()) if block.kind == "paragraph" else block)
            items.append([])
    return [replace(block, items=tuple(found)) for block, found in zip(blocks, items, strict=True)]


def _sections(blocks: list[_Block], is_topic: bool) -> Iterator[tuple[tuple[str, ...], list[_Block]]]:
    """Yield the blocks under each heading, with the nearest two headings that say something."""
    starts = [index for index, block in enumerate(blocks) if block.level]
    yield (), blocks[: starts[0]] if starts else blocks
    has_title = sum(block.level == 1 for block in blocks) == 1
    above: list[_Block] = []
    for start, end in zip(starts, [*starts[1:], len(blocks)], strict=False):
        heading, section = blocks[start], blocks[start + 1 : end]
        parents = [parent for parent in above if parent.level < heading.level]
        above = [*parents, heading]
        named = [parent for parent in parents if parent.level > 1 or is_topic or not has_title]
        if section:
            named.append(heading)
        elif end == len(blocks) or blocks[end].level <= heading.level:
            # With nothing under it, a heading is a rule of its own unless it only names a topic.
            says_something = len(heading.text.split()) > _TOPIC_WORDS or wording.directs(heading.text)
            section = [replace(heading, kind="paragraph")] if says_something else []
        labels = [label for block in named if not wording.is_generic(label := _label(block.text))]
        yield tuple(labels[-2:]), section


def _label(text: str) -> str:
    return re.sub(r"^\d+(?:\.\d+)*[.)、] *", "", " ".join(text.replace("**", "").split())).rstrip(":： ")


def _leads_in(block: _Block) -> bool:
    """Return whether a paragraph ends in a colon, or is a few words that serve as a heading."""
    ending = block.text.rstrip("*_ ")[-1:]
    is_label = len(block.text.split()) <= 6 and len(block.text) <= 60 and ending not in ".!?。！？"
    return block.kind == "paragraph" and (ending in ":：" or is_label)


def _groups(blocks: list[_Block]) -> list[list[_Block]]:
    """Gather each paragraph or list with what leads into it, and with the examples and remarks that follow it."""
    groups: list[list[_Block]] = []
    for block in blocks:
        last = groups[-1][-1] if groups else None
        if last is None:
            belongs = False
        elif block.kind == "paragraph":
            belongs = last.text.rstrip("*").endswith((":", "：")) or wording.continues(block.text)
        else:
            belongs = block.kind not in _LISTS or _leads_in(last)
        if belongs:
            groups[-1].append(block)
        else:
            groups.append([block])
    return groups


def _joined(blocks: list[_Block]) -> str:
    return "\n\n".join(block.text for block in blocks)


def _pieces(blocks: list[_Block], context: tuple[str, ...], depth: int) -> Iterator[Piece]:
    for group in _groups(blocks):
        whole = Piece(_joined(group), group[0].line, context)
        place = next((index for index, block in enumerate(group[:2]) if block.items), None)
        if place is not None and depth < _MAX_DEPTH and not _stays_together(whole, group[:place], group[place]):
            yield from _list_pieces(group[:place], group[place], group[place + 1 :], context, depth)
        elif len(whole.text) > _WHOLE_CHARS and any(_is_a_rule_a_row(block) for block in group):
            for is_table, run in groupby(group, _is_a_rule_a_row):
                part = list(run)
                yield from _row_pieces(part, context) if is_table else _pieces(part, context, depth)
        elif len(group) == 1 and _is_a_rule_a_line(group[0]):
            for number, line in enumerate(whole.body.split("\n")):
                yield Piece(line.strip(), whole.line + number, context)
        elif len(whole.text) > _WHOLE_CHARS and wording.directs(prose := _prose_of(group)) and prose != whole.body:
            # Its examples are too long to stand, and would take the rule's own words with them.
            yield replace(whole, body=prose)
            yield replace(whole, is_rule=False)
        else:
            yield whole


def _prose_of(group: list[_Block]) -> str:
    """Return a group up to its first code block, without a last few words that only announce that."""
    end = next((index for index, block in enumerate(group) if block.kind in _CODE), len(group))
    return _joined(group[: end - 1] if 1 < end < len(group) and _leads_in(group[end - 1]) else group[:end])


def _is_a_rule_a_line(block: _Block) -> bool:
    """Tell lines that are each a rule from a paragraph that was wrapped, in which some line starts mid-sentence."""
    lines = [line.strip() for line in block.text.split("\n")]
    is_wrapped = any(line[:1].islower() or line.endswith((",", "，", ":", "：", ">")) for line in lines)
    return block.kind == "paragraph" and len(lines) > 2 and not is_wrapped


def _is_a_rule_a_row(block: _Block) -> bool:
    return block.kind == "table" and wording.directs("\n".join(block.text.split("\n")[2:]).replace("|", "\n"))


def _row_pieces(tables: list[_Block], context: tuple[str, ...]) -> Iterator[Piece]:
    """Make a piece of each row, in which every cell is named by its column."""
    for table in tables:
        rows: list[list[str]] = []
        for token in _PARSER.parse(table.text):
            if token.type == "tr_open":
                rows.append([])
            elif token.type == "inline":
                rows[-1].append(token.content)
        for number, row in enumerate(rows[1:], 2):
            cells = [f"{name}: {cell}" if name else cell for name, cell in zip(rows[0], row, strict=False) if cell]
            if cells:
                yield Piece("; ".join(cells), table.line + number, context)


def _stays_together(whole: Piece, lead: list[_Block], listed: _Block) -> bool:
    """Return whether a list is one thing: the steps of a task, a table of commands, or the end of a sentence."""
    items = [_item_text(item) for item in listed.items]
    lead_in = _label(_joined(lead))
    if listed.kind == "ordered_list" and wording.are_steps(" ".join([*whole.context[-1:], lead_in]), items):
        return True
    if len(whole.text) > _WHOLE_CHARS:
        return False
    if lead and not wording.is_generic(lead_in) and (len(whole.text) <= _SHORT_CHARS or len(lead_in) > _LEAD_CHARS):
        return True
    return len(items) > 1 and all(map(wording.is_entry, items))


def _item_text(item: _Block) -> str:
    first, _, rest = item.text.partition("\n")
    return f"{re.sub(_MARKER, '', first, count=1)}\n{textwrap.dedent(rest)}".strip()


def _list_pieces(
    lead: list[_Block], listed: _Block, after: list[_Block], context: tuple[str, ...], depth: int
) -> Iterator[Piece]:
    lead_in = _label(_joined(lead))
    if len(lead_in) > _LEAD_CHARS:
        yield Piece(_joined(lead), lead[0].line, context)
        lead_in = re.split(r"(?<=[.!?]) |(?<=[。！？])", lead_in)[-1]
    if len(lead_in) <= _LEAD_CHARS and not wording.is_generic(lead_in):
        context = (*context, lead_in)
    for item in listed.items:
        text = "\n\n".join([_item_text(item), *(block.text for block in after if item is listed.items[-1])]).strip()
        piece = Piece(text, item.line, context)
        inner = _blocks(text, item.line) if len(piece.text) > _SHORT_CHARS else []
        is_group = len(inner) == 2 and inner[1].items and _leads_in(inner[0])
        if is_group or len(piece.text) > _WHOLE_CHARS:
            yield from _pieces(inner, context, depth + 1)
        elif text:
            yield piece


def _judged(piece: Piece) -> Piece:
    """Make a note of a piece that tells the agent nothing to do, if it is reference matter or too long to stand."""
    if not piece.is_rule or wording.directs(piece.body) or any(map(wording.demands, piece.context)):
        return piece
    is_commands = wording.names_commands(piece.context) and "`" in piece.body
    is_example = len(piece.body) > _SHORT_CHARS and not _states_anything(piece.body)
    is_reference = not is_commands and (is_example or wording.describes(piece.context, piece.body))
    return replace(piece, is_rule=not is_reference and len(piece.body) <= _WHOLE_CHARS)


def _states_anything(text: str) -> bool:
    return not all(block.kind in _CODE or _leads_in(block) for block in _blocks(text, 1))
