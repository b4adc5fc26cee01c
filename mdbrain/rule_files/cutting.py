"""Cuts a rule file's text into rules that make sense alone, each with its lead-in, steps and exceptions.

Whatever a rule file says is a rule, since its author meant every chat to read it. Layout decides where to cut, and in
doubt it does not cut. Only long examples, drawings and generated blocks become notes.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace

from markdown_it import MarkdownIt

from mdbrain.memory.outline import without_code
from mdbrain.rule_files import wording

# What belongs together is one rule up to this length. Beyond it, each part repeats what it stood under.
_WHOLE_CHARS = 1200
# Steps, tables and a topic's paragraphs stay one rule up to this length, which one hook can always carry.
_MAX_CHARS = 4000
# Code up to this length is part of its rule, however long that is.
_EXAMPLE_CHARS = 400
# What each rule of a list may repeat of the line that leads into it.
_LEAD_CHARS = 120
_TOPIC_WORDS = 2
_LABEL_WORDS = 6
_MAX_DEPTH = 4
_LISTS = ("bullet_list", "ordered_list")
_CODE = ("fence", "code_block")
_MARKER = r"\s*(?:[-*+]|\d+[.)])[ \t]*"
_MARKUP = r"(?m)<!--(?:(?!<!--)[\s\S])*?-->|^([ \t]*+)<(?:([A-Za-z][\w-]*)|/[\w-]+)>[ \t]*$"
# What tools write of their own accord: a log of recent chats, and the line that opens a new CLAUDE.md.
_FILLER = (
    r"(?ms)^<(claude-mem-context)>.*?^</\1>"
    r"|^This file provides guidance to [^\n]{1,60} when working with (?:code in )?this repository\.[ \t]*$"
)
# Between two comments, of which the first says that a program keeps the block and the second that it ends.
_GENERATED = (
    r"(?is)<!--(?=[^>]{0,200}?generated)(?=[^>]{0,200}?(?:begin|start))[^>]*-->"
    r"(.*?)<!--(?=[^>]{0,200}?generated)(?=[^>]{0,200}?(?<![a-z])end)[^>]*-->"
)
_SHELL_FENCE = r"(?i)\s*(?:`{3,}|~{3,}) *(?:(?:ba|z|fi)?sh|shell|console|powershell|text|markdown|md)?[ \t]*\n"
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

    def passages(self) -> Iterator[tuple[str, str]]:
        """Yield each paragraph, item and line, and the text that it would have as a rule of its own."""
        blocks = _blocks(self.body, 1) if "\n" in self.body else []
        passages = {_joined(group): _joined(group) for group in _groups(blocks)} or {self.body: self.body}
        passages |= {item.text: _item_text(item) for block in blocks for item in block.items}
        passages |= {line: line for block in blocks if block.kind == "paragraph" for line in block.text.split("\n")}
        for passage, body in passages.items():
            for context in dict.fromkeys((self.context, self.context[-2:])):
                yield passage, Piece(body, self.line, context).text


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
    pieces: list[Piece] = []
    for match in reversed(list(re.finditer(_GENERATED, _prose(text)))):
        if body := text[slice(*match.span(1))].strip():
            pieces.insert(0, Piece(body, text.count("\n", 0, match.start()) + 1, (), is_rule=False))
        text = text[: match.start()] + "\n" * match[0].count("\n") + text[match.end() :]
    for headings, section in _sections(_blocks(textwrap.dedent(without_markup(text)), 1), is_topic):
        pieces += _pieces(section, headings, 0)
    return sorted(pieces, key=lambda piece: piece.line)


def _prose(text: str) -> str:
    """Blank the code. A tag that opens a line would hide the code after it from the parser."""
    return without_code(re.sub(r"(?m)^( *)<", r"\1\0", text)).replace("\0", "<")


def without_markup(text: str) -> str:
    """Blank what is not for the agent, such as comments, and make a tag around a part its lead-in. No line moves."""
    for pattern in (_FILLER, _MARKUP):
        kept, position = [], 0
        for match in re.finditer(pattern, _prose(text)) if re.search(pattern, text) else ():
            tag = match[2] if pattern is _MARKUP else None
            lead_in = "" if wording.is_generic(tag or "") else f"{match[1]}{match[2].replace('_', ' ')}:"
            kept += [text[position : match.start()], lead_in, "\n" * match[0].count("\n")]
            position = match.end()
        text = "".join([*kept, text[position:]])
    return text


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
    """Yield the blocks under each heading, with the headings above them that say something."""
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
            says_something = len(heading.text.split()) > _TOPIC_WORDS or heading.text.endswith(tuple(".!。！"))
            section = [replace(heading, kind="paragraph")] if says_something else []
        labels = [label for block in named if not wording.is_generic(label := _label(block.text))]
        yield tuple(labels), section


def _label(text: str) -> str:
    return re.sub(r"^\d+(?:\.\d+)*[.)、] *", "", " ".join(text.replace("**", "").split())).rstrip(":： ")


def _leads_in(block: _Block) -> bool:
    """Return whether a paragraph ends in a colon, or is a few words that serve as a heading."""
    ending = block.text.rstrip("*_ ")[-1:]
    is_label = len(block.text.split()) <= _LABEL_WORDS and len(block.text) <= 60 and ending not in ".!?。！？"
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
    groups = _groups(blocks)
    # Under one topic, a paragraph after the first may be an exception to all that came before it.
    has_remarks = any(group[0].kind == "paragraph" and not _leads_in(group[0]) for group in groups[1:])
    if context and has_remarks and len(_joined(blocks)) <= _MAX_CHARS:
        yield from _without_examples(blocks, context)
        return
    for group in groups:
        whole = Piece(_joined(group), group[0].line, context)
        place = next((index for index, block in enumerate(group[:2]) if block.items), None)
        if place is not None and depth < _MAX_DEPTH and not _stays_together(whole, group, place):
            yield from _list_pieces(group[:place], group[place], context, depth)
        else:
            for part in _parts(group):
                yield from _without_examples(part, context)


def _parts(group: list[_Block]) -> Iterator[list[_Block]]:
    """Share out a block that is too long for one rule. Each part has what leads into it and follows it."""
    longest = max(group, key=lambda block: len(block.text))
    if len(_joined(group)) <= _MAX_CHARS:
        yield group
    elif len(_joined(group)) - len(longest.text) > _WHOLE_CHARS:
        middle = len(group) // 2
        yield from (*_parts(group[:middle]), *_parts(group[middle:]))
    elif longest.kind in _CODE:
        yield group
    else:
        rows = [item.text for item in longest.items] or longest.text.split("\n")
        head = rows[:2] if longest.kind == "table" else []
        runs: list[list[str]] = [[]]
        for row in rows[len(head) :]:
            if runs[-1] and sum(map(len, runs[-1])) + len(row) > _MAX_CHARS - _WHOLE_CHARS:
                runs.append([])
            runs[-1].append(row)
        for run in runs:
            yield [replace(block, text="\n".join(head + run)) if block is longest else block for block in group]


def _without_examples(group: list[_Block], context: tuple[str, ...]) -> Iterator[Piece]:
    """Long examples would take the room of other rules, so the rule stands without them, and a note has it all."""
    whole = Piece(_joined(group), group[0].line, context)
    kept = [block for block in group if not _is_example(block, len(whole.text) > _WHOLE_CHARS)]
    if len(kept) == len(group):
        yield whole
        return
    if not all(map(_leads_in, kept)) or len(_joined(kept).split()) > _LABEL_WORDS:
        marked = [block if block in kept else replace(block, text="[…]") for block in group]
        yield replace(whole, body=_joined(marked))
    yield replace(whole, is_rule=False)


def _is_example(block: _Block, is_in_long_rule: bool) -> bool:
    """Commands and fenced prose are orders. A drawing of folders or a listing in some language only shows."""
    if block.kind not in _CODE or len(block.text) <= _EXAMPLE_CHARS:
        return False
    if len(block.text) > 2 * _MAX_CHARS or re.search("[├└│]", block.text):
        return True
    return is_in_long_rule and not re.match(_SHELL_FENCE, block.text)


def _stays_together(whole: Piece, group: list[_Block], place: int) -> bool:
    """Return whether a list is one thing: the steps of a task, the end of a sentence, or what a remark is about."""
    lead_in = _label(_joined(group[:place]))
    has_lead_in = not wording.is_generic(lead_in)
    if group[place + 1 :] or len(lead_in) > _LEAD_CHARS or group[place].kind == "ordered_list":
        return True
    is_commands = all(_item_text(item).lstrip("*").startswith("`") for item in group[place].items)
    return (has_lead_in or (is_commands and len(group[place].items) > 1)) and len(whole.text) <= _WHOLE_CHARS


def _item_text(item: _Block) -> str:
    first, _, rest = item.text.partition("\n")
    return f"{re.sub(_MARKER, '', first, count=1)}\n{textwrap.dedent(rest)}".strip()


def _list_pieces(lead: list[_Block], listed: _Block, context: tuple[str, ...], depth: int) -> Iterator[Piece]:
    if not wording.is_generic(lead_in := _label(_joined(lead))):
        context = (*context, lead_in)
    for item in listed.items:
        piece = Piece(_item_text(item), item.line, context)
        if len(piece.text) > _WHOLE_CHARS:
            yield from _pieces(_blocks(piece.body, item.line), context, depth + 1)
        elif piece.body:
            yield piece
