"""Finds and reads a memory's front matter.

python-frontmatter's handlers detect, split and load a header. Its `loads` is not used, since that strips the body
and drops text that is not a mapping. A header that will not parse is reported with its line and read as far as it
can be, so that an `invalid:` beside a typo still holds.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml
from frontmatter import detect_format
from frontmatter.default_handlers import BaseHandler, YAMLHandler

from mdbrain.errors import InputError, Said

MAX_HEADER_BYTES = 64 * 1024
MAX_HEADER_DEPTH = 32
LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader

# A header opens after any byte-order mark and blank lines, and its lines may end in any system's way.
_OPENING = r"\A\ufeff?(?:[ \t]*+(?:\r\n?|\n))*+(?:{})[ \t]*(?:\r\n?|\n)"
_CLOSING = r"(?<=[\r\n])(?:{})[ \t]*(?:\r\n?|\n|\Z)"
_PLAIN_LINE = re.compile(r"(\w+): \w")
_FIELD = r"""(?:[^\s#:\-"'][^:\n]{0,40}|"[^"\n]*"|'[^'\n]*'):(?:\s|$)"""
_KNOWN_FIELD = (
    r"(?im)^\s?(?:name|title|description|kind|type|tags|created|updated|pinned|expires|review|invalid) ?[:：]"
)
# In these, people mean " #" and a leading "!" or "&" as text; to YAML they are a comment, a tag and an anchor.
_PROSE_FIELD = r"(?im)^( *)(description|title|name|tags|invalid_reason):(?=\s)(.*(?:\n(?:\1[ \t]+\S|\1- ).*)*)"
# Cursor writes these without quotes, whatever they hold, and people copy that into other tools' rules.
_BARE_GLOBS = r"(?im)^(paths|globs|applyto)[ \t]*:(.*(?:\n(?:[ \t]*- |[ \t]+\S).*)*)"
_BARE_DESCRIPTION = r"(?im)^(description)[ \t]*:(.*(?:\n[ \t]+\S.*)*)"
# A line up to its value. If pasted or typed with a Chinese keyboard, it has spaces that YAML takes for text.
_LEAD = r"(?<![^\r\n])(?:[^\S\r\n]*+(?:-|[A-Za-z_]++:)(?!\S))++[^\S\r\n]*"
_CURSOR_FIELD = r"(?im)^(?:globs|alwaysapply)[ \t]*:"
_COMMENT = r"(?m)(?:^[ \t]*|[ \t]{2})#(?:[ \t].*)?$"
# tomllib's time and memory grow with the square of a dotted key's length, so a long one must not reach it.
_TOML_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\."""
_DEEP_TOML_KEY = rf"(?m)(?:^|[\[{{,])(?:{_TOML_KEY_PART}){{{MAX_HEADER_DEPTH}}}"


def _boundary(opening: str, closing: str) -> re.Pattern[str]:
    return re.compile(f"{_OPENING.format(opening)}|{_CLOSING.format(closing)}")


class _YamlHandler(YAMLHandler):
    """Keeps every scalar a string, so `no` and `0123` are what was typed."""

    FM_BOUNDARY = _boundary("---", r"---|\.\.\.")

    def load(self, fm: str, **kwargs: object) -> Any:
        return super().load(fm, Loader=LOADER)


class _TomlHandler(BaseHandler):
    """The library's own handler needs the `toml` package, whose job the standard library now does."""

    FM_BOUNDARY = _boundary(r"\+\+\+", r"\+\+\+")

    def load(self, fm: str) -> dict[str, Any]:
        import tomllib

        return tomllib.loads(fm)


_YAML = _YamlHandler()
_TOML = _TomlHandler()


@dataclass(frozen=True)
class Parts:
    """A file cut into pieces that join back to exactly its text."""

    opening: str
    header: str
    closing: str
    body: str
    unclosed: bool = False

    @property
    def is_toml(self) -> bool:
        return "+" in self.opening

    @property
    def newline(self) -> str:
        match = re.search(r"\r\n?|\n", self.opening + self.body)
        return match[0] if match else "\n"


@dataclass
class Header:
    """A header's fields as typed, and what stopped them from being read in full."""

    fields: dict[str, object] = field(default_factory=dict)
    problem: str = ""
    line: int = 1


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split(text: str) -> Parts:
    """Cut a file at its header. Prose between two leading rules is body, not a header."""
    handler = detect_format(text, (_YAML, _TOML))
    if handler is None:
        return _without_header(text)
    # A handler drops the delimiters, and an edit must put them back as they were.
    opening = handler.FM_BOUNDARY and handler.FM_BOUNDARY.match(text)
    assert opening
    try:
        header, body = handler.split(text)
    except ValueError:
        rest = text[opening.end() :]
        return _without_header(text, unclosed=bool(rest.strip()) and _is_header(handler, rest))
    if not _is_header(handler, header):
        return _without_header(text)
    return Parts(opening[0], header, text[opening.end() + len(header) : len(text) - len(body)], body)


def _without_header(text: str, *, unclosed: bool = False) -> Parts:
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    return Parts(bom, "", "", text[len(bom) :], unclosed)


def _is_header(handler: BaseHandler, source: str) -> bool:
    return handler is _TOML or _looks_like_fields(unix_lines(source))


def _looks_like_fields(header: str) -> bool:
    first = re.search(r"(?m)^[ \t]*+([^\s#].*)", header)
    if first is None:
        return not header.strip()
    return bool(re.match(_FIELD, first[1]) or first[1].startswith("{") or re.search(_KNOWN_FIELD, header))


def read_header(parts: Parts) -> Header:
    if parts.unclosed:
        opening_lines = unix_lines(parts.body[:MAX_HEADER_BYTES]).lstrip().partition("\n\n")[0]
        return Header(_salvage(opening_lines), "the header has no closing line")
    if not parts.header.strip():
        return Header()
    if len(parts.header.encode()) > MAX_HEADER_BYTES:
        return Header(problem=f"the header is over the limit of {MAX_HEADER_BYTES // 1024} KiB")
    source = unix_lines(parts.header)
    header = _read_toml(source) if parts.is_toml else _read_yaml(source)
    header.line += unix_lines(parts.opening).count("\n")
    return header


def _read_toml(source: str) -> Header:
    too_deep = Header(problem=f"the header is nested over the limit of {MAX_HEADER_DEPTH} levels")
    if re.search(_DEEP_TOML_KEY, source):
        return too_deep
    try:
        fields = _TOML.load(source)
        repr(fields)  # fails on a number with more digits than Python will print
    except RecursionError:
        return too_deep
    except ValueError as error:
        line = re.search(r"line (\d+)", str(error))
        return Header(problem="the header is not valid TOML", line=int(line[1]) if line else 1)
    return too_deep if _is_deeper(fields, MAX_HEADER_DEPTH) else Header(fields)


def _is_deeper(value: object, levels: int) -> bool:
    children = list(value.values()) if isinstance(value, dict) else value
    return isinstance(children, list) and (not levels or any(_is_deeper(child, levels - 1) for child in children))


def _read_yaml(typed: str) -> Header:
    source, bare = mask_bare_values(typed)
    try:
        fields = _load(source)
    except yaml.YAMLError as error:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        if "block mapping" in (getattr(error, "context", None) or ""):
            mark = getattr(error, "problem_mark", mark)
        reason = getattr(error, "problem", None) or "it holds a control character"
        line = min(mark.line + 1, source.count("\n")) if mark else 1
        header = Header(_salvage(source), Said("the header is not valid YAML ({cause})", cause=reason), line)
    else:
        header = Header(fields)
    if re.search(r"[#!&]", source):
        _restore_prose(source, header.fields)
    header.fields.update(bare)
    return header


def mask_bare_values(source: str) -> tuple[str, dict[str, object]]:
    """Return a header with a plain stand-in for each rule field that YAML cannot read, and those fields' values.

    Every other character keeps its place, so that an edit can go by the stand-in.
    """
    values: dict[str, object] = {}

    def mask(entry: re.Match[str]) -> str:
        name, typed = entry.groups()
        if not re.search(r"(?m)(?:^|[-\[,])[ \t]*!", typed) and _is_yaml(entry[0]):
            return entry[0]
        values[name] = " ".join(typed.split()) if name.lower() == "description" else _bare_globs(typed)
        head = entry[0].removesuffix(typed)
        return head + re.sub(r"^\S", " ", re.sub(r"[^\s-]", "x", typed))

    if "\xa0" in source or "\u3000" in source:
        source = re.sub(_LEAD, lambda lead: re.sub(r"[\xa0\u3000]", " ", lead[0]), source)
    if re.search(_CURSOR_FIELD, source):
        source = re.sub(_BARE_DESCRIPTION, mask, source)
    return re.sub(_BARE_GLOBS, mask, source), values


def _is_yaml(entry: str) -> bool:
    try:
        _load(entry)
    except yaml.YAMLError:
        return False
    return True


def _bare_globs(typed: str) -> str:
    """Return globs with commas between them, whether they were typed so, in brackets or one a line."""
    lines = (re.sub(r"^\s*- |\s#\s.*", "", line).strip() for line in typed.split("\n"))
    listed = ",".join(filter(None, lines))
    return listed[1:-1] if listed.startswith("[") and listed.endswith("]") else listed


def _restore_prose(source: str, fields: dict[str, object]) -> None:
    """Give back what YAML cut from an unquoted value."""
    for indent, name, typed in re.findall(_PROSE_FIELD, source):
        holder = fields.get("metadata") if indent else fields
        whole = " ".join(re.sub(_COMMENT, "", typed).split())
        if not isinstance(holder, dict) or name not in holder or not re.search(r"^[!&]|(?:^| )#", whole):
            continue
        if isinstance(holder[name], str) and not whole.startswith(("'", '"', "|", ">")):
            holder[name] = whole
        elif isinstance(holder[name], list) and "" in holder[name]:
            holder[name] = re.findall(r"(?m)^\s*- +(\S+)", typed)


def _load(source: str) -> dict[str, object]:
    if not _is_flat(source):
        _check_shape(source)
    fields = _YAML.load(source)
    if not isinstance(fields, dict):
        raise yaml.MarkedYAMLError(problem="it is not a list of `name: value` lines")
    return fields


def _is_flat(source: str) -> bool:
    """Return whether each line is a new name with a plain value. Most headers are, and need no second pass."""
    lines = source.splitlines()
    return len({match[1].lower() for match in map(_PLAIN_LINE.match, lines) if match}) == len(lines)


def _check_shape(source: str) -> None:
    """Refuse what would take unbounded time to load, or is ambiguous."""
    depth = 0
    top_level_nodes = 0
    names = set()
    for event in yaml.parse(source, Loader=LOADER):
        reason = ""
        if depth == 1 and isinstance(event, yaml.NodeEvent):
            top_level_nodes += 1
            if top_level_nodes % 2 and isinstance(event, yaml.ScalarEvent):
                reason = f"{event.value:.40} is given twice" if event.value.lower() in names else ""
                names.add(event.value.lower())
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent):
            reason = "a value starts with *"
        if depth > MAX_HEADER_DEPTH:
            reason = f"it is nested over the limit of {MAX_HEADER_DEPTH} levels"
        if reason:
            raise yaml.MarkedYAMLError(problem=reason, problem_mark=event.start_mark)  # type: ignore[arg-type]


def _salvage(source: str) -> dict[str, object]:
    """Read each top-level field alone, taking one that is not YAML as plain text."""
    fields: dict[str, object] = {}
    for entry in re.split(r"\n(?=[^\s#-])", source):
        try:
            fields.update(_load(entry))
        except yaml.YAMLError:
            if match := re.match(r"([\w -]{1,40})[:：](.*)", entry, re.DOTALL):
                fields[match[1].strip()] = " ".join(match[2].split())
    return fields


def decode(data: bytes, name: str) -> str:
    """Return the text with plain line ends."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name} line {line}: it is not UTF-8 text.", "Save it as UTF-8.") from None
    if "\0" in text:
        raise InputError(f"{name} is not UTF-8 text: it holds NUL bytes, as UTF-16 does.", "Save it as UTF-8.")
    return unix_lines(text)
