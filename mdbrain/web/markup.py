"""Turns a person's text into HTML that stays inert: Markdown, search hits, diffs and quoted commands."""

import re
from collections.abc import Callable
from itertools import groupby, takewhile
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

_WEB = ("https://", "http://", "mailto:")
_WIKI_LINK = re.compile(r"\[\[([^\[\]|\n]{1,200})(?:\|([^\[\]\n]{1,200}))?\]\]")
_LINE_KINDS = {"+": "added", "-": "removed", "@": "hunk"}
# A line of a note may be a whole paragraph, and what is unchanged in it only shows the place.
_UNCHANGED_CHARS = 100


class _InertMarkdown(MarkdownIt):
    """Renders with no HTML and no images. A link may lead to the web, or name another note."""

    def __init__(self) -> None:
        super().__init__("commonmark", {"html": False, "breaks": True})
        self.enable(["table", "strikethrough"]).disable("image")
        self.inline.ruler.before("link", "wiki_link", _wiki_link)

    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(_WEB) or not re.match(r"[^/?#]*:|//", url)


def _wiki_link(state: StateInline, silent: bool) -> bool:
    match = _WIKI_LINK.match(state.src, state.pos, state.posMax)
    if match is None or state.linkLevel:
        return False
    if not silent:
        state.push("link_open", "a", 1).meta["note"] = match[1].partition("#")[0].strip()
        state.push("text", "", 0).content = match[2] or match[1]
        state.push("link_close", "a", -1)
    state.pos = match.end()
    return True


def markdown(text: str, address_of: Callable[[str], str | None]) -> Markup:
    """`address_of` gives the page of the note that a link names. A link to anything else here is shown as text."""
    parser = _InertMarkdown()
    blocks = parser.parse(text)
    opening = Token("link_open", "a", 1)
    for token in (token for block in blocks for token in block.children or ()):
        if token.type == "link_open":
            opening = token
            _resolve(token, address_of)
        elif token.type == "link_close":
            token.tag = opening.tag
    return Markup(parser.renderer.render(blocks, parser.options, {}))


def _resolve(link: Token, address_of: Callable[[str], str | None]) -> None:
    href = str(link.attrs.get("href", ""))
    if href.lower().startswith(_WEB):
        return
    target = link.meta.get("note") or unquote(urlsplit(href).path)
    if address := target and address_of(target):
        link.attrs = {"href": address}
    else:
        link.tag, link.attrs = "span", {"class": "nowhere", "title": target or href}


def highlight(text: str, pattern: re.Pattern[str] | None) -> Markup:
    pieces: list[str] = []
    end = 0
    for hit in pattern.finditer(text) if pattern else ():
        pieces += [text[end : hit.start()], Markup("<mark>%s</mark>") % hit[0]]
        end = hit.end()
    return Markup().join([*pieces, text[end:]])


def with_code(sentence: str) -> Markup:
    """Show what a sentence puts in backticks as code. One that follows a letter or a slash is part of an id."""
    pieces = re.split(r"(?<![a-zA-Z0-9/])`([^`]+)`", sentence)
    return Markup().join(Markup("<code>%s</code>") % piece if odd % 2 else piece for odd, piece in enumerate(pieces))


def diff_lines(diff: str) -> list[tuple[str, Markup]]:
    """Return each line of a patch with its kind. Where lines replace as many others, what differs is marked."""
    # A line that begins with a backslash only remarks on a missing last line break.
    lines = [line for line in diff.rstrip("\n").split("\n") if not line.startswith("\\")]
    runs = [(kind, list(run)) for kind, run in groupby(lines, _kind)]
    shown: list[tuple[str, Markup]] = []
    for place, (kind, run) in enumerate(runs):
        beside = {"removed": runs[place + 1 : place + 2], "added": runs[max(0, place - 1) : place]}.get(kind, [])
        others = next((other for its, other in beside if {its, kind} == {"added", "removed"}), [])
        whole = run if kind else map(_opening, run)
        marked = map(_against, run, others) if len(others) == len(run) else map(escape, whole)
        shown += [(kind, line) for line in marked]
    return shown


def _opening(text: str) -> str:
    return f"{text[:_UNCHANGED_CHARS]}…" if text[_UNCHANGED_CHARS:] else text


def _ending(text: str) -> str:
    return f"…{text[-_UNCHANGED_CHARS:]}" if text[_UNCHANGED_CHARS:] else text


def _kind(line: str) -> str:
    if line.startswith(("--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null")):
        return "file"
    return _LINE_KINDS.get(line[:1], "")


def _against(line: str, other: str) -> Markup:
    start = 1 + _shared(line[1:], other[1:])
    end = len(line) - _shared(line[start:][::-1], other[start:][::-1])
    changed = line[start:end]
    is_marked = 0 < len(changed) <= len(line) // 2
    middle = Markup("<mark>%s</mark>") % changed if is_marked else changed
    return Markup().join([line[0], _ending(line[1:start]), middle, _opening(line[end:])])


def _shared(first: str, second: str) -> int:
    """Return how many characters two texts begin with in common."""
    return sum(1 for _ in takewhile(bool, map(str.__eq__, first, second)))
