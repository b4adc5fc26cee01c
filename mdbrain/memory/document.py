"""Reads the bytes of a memory file into its meaning. Reading never fails and never changes the file."""

import re
from dataclasses import dataclass, field

from mdbrain.errors import InputError, Said
from mdbrain.memory.header import Parts, read_header, split, unix_lines
from mdbrain.memory.keys import kind_named
from mdbrain.memory.outline import conflict_line, describe, first_heading, page_properties, without_properties
from mdbrain.text.dates import memory_times, parse_time
from mdbrain.text.globs import glob_fault, read_globs
from mdbrain.text.letters import normalize
from mdbrain.text.privacy.off_record import private_spans
from mdbrain.text.privacy.secrets import find_secret

_SHORT_TEXT_CHARS = 240
_POINT_CHARS = 260
_YES = frozenset({"true", "yes", "on", "y", "1"})
_NO = frozenset({"false", "no", "off", "n", "0", "", "null", "~"})
_CREATED = ("created", "date created", "created_at", "date")
_UPDATED = ("updated", "modified", "date modified", "updated_at", "lastmod")
_TITLES = ("title", "name", "aliases")
_PATHS = ("paths", "globs", "applyto")
_OWN_FIELDS = frozenset(
    {"description", "kind", "type", "tags", "source", "pinned", "expires", "review", "invalid", "invalid_reason"}
    | {"allow_secret", "supersedes", "proposal", "overrides", "guard", "when", "imported_from", "alwaysapply"}
    | {*_PATHS, *_CREATED, *_UPDATED, *_TITLES}
)


@dataclass
class Document:
    """What a memory file says. Times are seconds since the epoch."""

    text: str = ""
    description: str = ""
    is_described_by_text: bool = True
    # The header's `when`: phrases that a person would type when it is needed. They are searched, and never told.
    cues: list[str] = field(default_factory=list)
    # Other names that the header gives it, and its other text values: both are searched.
    titles: str = ""
    properties: str = ""
    kind: str = "fact"
    tags: list[str] = field(default_factory=list)
    # The files that it comes with, in place of standing.
    paths: list[str] = field(default_factory=list)
    # Which tool calls break its rule. One that cannot be used is left out, and named among the problems.
    guard: list[dict[str, list[str] | bool]] = field(default_factory=list)
    source: str = ""
    imported_from: str = ""
    pinned: bool = False
    pending: bool = False
    # What a pending memory is to do to another once it is approved, as "append deploy".
    proposal: str = ""
    # The ids of global memories that do not hold in this one's project.
    overrides: list[str] = field(default_factory=list)
    created: int | None = None
    updated: int | None = None
    expires: int | None = None
    invalid: bool = False
    invalid_reason: str = ""
    allow_secret: bool = False
    # Why the file must stay out of git and prompts, if it must.
    held: str = ""
    # Whether a credential is the only cause, in which case the rest of it may still be given out.
    has_secret: bool = False
    has_private: bool = False
    problems: list[str] = field(default_factory=list)

    def times(self, born: int, edited: int | None) -> tuple[int, int]:
        """Return (created, updated), given when git first saw the file and last saw it edited by hand."""
        return memory_times(self.created, self.updated, born, edited)

    def written_for_text(self) -> dict[str, str]:
        """Return the header's fields that hold only for the text that they were written for, or "" for one it lacks."""
        return {"description": "" if self.is_described_by_text else self.description, "when": "\n".join(self.cues)}

    def point(self, key: str) -> str:
        """Return what stands for this memory in a prompt: its text if that is short, or else one line on it."""
        if len(self.text) <= _SHORT_TEXT_CHARS:
            point = without_properties(self.text) or self.description
        elif not self.is_described_by_text:
            point = self.description
        else:
            named = self.titles.partition("\n")[0]
            title = ("" if key.endswith(named) else named) or first_heading(self.text)
            point = self.description if self.description.startswith(title) else f"{title}: {self.description}"
        return point if len(point) <= _POINT_CHARS else point[: _POINT_CHARS - 1].rstrip() + "…"


def tidy_text(text: str) -> str:
    """Drop blank lines at either end. The first line's indent stays, since it may be code."""
    return re.sub(r"\A(?:[ \t]*+\n)++", "", unix_lines(text).rstrip())


def read_tags(value: object) -> list[str]:
    items = value if isinstance(value, list) else re.split(r"[,，]|\s(?=#)", str(value))
    tags = (normalize("NFC", _plain(item)).lstrip("#[]\"' ").rstrip("[]\"' ") for item in items)
    return list(dict.fromkeys(tag for tag in tags if tag))


def read_document(data: bytes) -> Document:
    try:
        content = data.decode("utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        return Document(held=Said("line {line}: it is not UTF-8 text. Save it as UTF-8.", line=line))
    if "\0" in content:
        return Document(held="line 1: it is not UTF-8 text (it holds NUL bytes). Save it as UTF-8.")
    parts = split(content)
    document = _Reader(parts).read()
    lines = unix_lines(content)
    document.has_private = bool(private_spans(lines))
    if conflict := conflict_line(lines):
        document.held = Said(
            "line {line}: it holds a merge conflict. Keep one side and delete the markers.", line=conflict
        )
    elif not document.allow_secret and (secret := find_secret(lines)):
        document.has_secret = True
        document.held = Said(
            "line {line}: it looks like it holds {kind}. Remove that, or add `allow_secret: true` to the header.",
            line=secret[1],
            kind=secret[0],
        )
    return document


def _plain(value: object) -> str:
    if isinstance(value, list):
        return " ".join(_plain(item) for item in value).strip()
    return "" if isinstance(value, dict) else " ".join(str(value).split())


class _Reader:
    """Converts a header's known fields, noting each value that it cannot."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.header = read_header(parts)
        self.top = {name.lower(): value for name, value in self.header.fields.items()}
        nested = self.top.get("metadata")
        inherited = {name.lower(): value for name, value in nested.items()} if isinstance(nested, dict) else {}
        self.fields = {name: value for name, value in (inherited | self.top).items() if value not in ("null", "~")}
        self.problems: list[str] = []

    def read(self) -> Document:
        text = tidy_text(self.parts.body)
        properties = " ".join(_plain(value) for name, value in self.top.items() if name not in _OWN_FIELDS)
        if self.header.problem:
            properties = self.parts.header
            self.problems.append(
                Said(
                    "line {line}: {reason}. mdbrain reads what it can, and will not edit the file until that is "
                    'fixed; a value that contains ": " needs quotes around it.',
                    line=self.header.line,
                    reason=self.header.problem,
                )
            )
        page = page_properties(text)
        page_names = [page[name] for name in ("title", "alias") if page.get(name)]
        is_always = self._flag("alwaysapply")
        # A guard with a slip in it still marks a rule. A field of that name that holds no keys is someone's own.
        is_guarded = ":" in str(self.top.get("guard"))
        return Document(
            text=text,
            description=self._text("description") or describe(text) or self._text("title"),
            is_described_by_text=not self._text("description"),
            cues=[cue for cue in self._each("when") if cue],
            titles="\n".join(title for name in _TITLES for title in self._each(name)) or "\n".join(page_names),
            properties=properties,
            kind=kind_named((self._text("kind") or self._text("type")).strip("[]"))
            or ("instruction" if is_always or is_guarded else "fact"),
            guard=self._guard(),
            paths=[] if is_always else self._paths(),
            tags=read_tags(self.fields.get("tags", page.get("tags", ""))),
            source=self._text("source"),
            imported_from=self._text("imported_from"),
            pinned=self._flag("pinned"),
            pending=self._text("review").lower() == "pending",
            proposal=self._text("proposal"),
            overrides=[name for name in self._each("overrides") if name],
            created=self._time(_CREATED),
            updated=self._time(_UPDATED),
            expires=self._time(("expires",)),
            invalid=self._text("invalid").lower() not in _NO,
            invalid_reason=self._text("invalid_reason"),
            allow_secret=self._flag("allow_secret"),
            problems=self.problems,
        )

    def _text(self, name: str) -> str:
        return _plain(self.fields.get(name, ""))

    def _each(self, name: str) -> list[str]:
        value = self.fields.get(name, [])
        return [_plain(item) for item in (value if isinstance(value, list) else [value])]

    def _paths(self) -> list[str]:
        name = next((name for name in _PATHS if self._text(name)), None)
        globs = read_globs(self.fields[name]) if name else []
        if name and (fault := glob_fault(globs)):
            self._report(name, fault)
            return []
        return globs

    def _guard(self) -> list[dict[str, list[str] | bool]]:
        if not (value := self.top.get("guard")):
            if "guard" in self.top and self.top.keys() & {"run", "edit", "read", "text"}:
                self._report("guard", "the lines below it must be indented.")
            return []
        from mdbrain.memory.guard import parse_guards, read_guards

        # What is not YAML has been read as one line, so it is taken from the header again.
        entry = re.search(r"(?im)^guard[ \t]*:(.*(?:\n(?:[ \t]|- ).*)*)", unix_lines(self.parts.header))
        try:
            return parse_guards(entry[1]) if entry and isinstance(value, str) else read_guards(value)
        except InputError as error:
            self._report("guard", Said("{message} {hint}", message=error.message, hint=error.hint))
            return []

    def _flag(self, name: str) -> bool:
        word = self._text(name).lower()
        if word not in _YES and word not in _NO:
            self._report(name, "it must be true or false.")
        return word in _YES

    def _time(self, names: tuple[str, ...]) -> int | None:
        for name in names:
            typed = self._text(name)
            if typed.lower() in _NO or typed.lower() == "never":
                continue
            try:
                return parse_time(typed, end_of_day=name == "expires")
            except InputError as error:
                self._report(name, str(error))
        return None

    def _report(self, name: str, reason: str) -> None:
        if self.header.problem:
            return
        source = unix_lines(self.parts.opening + self.parts.header)
        match = re.search(rf"(?im)^[ \t]*{name}\b", source)
        line = source.count("\n", 0, match.start()) + 1 if match else 1
        self.problems.append(f"line {line}: `{name}` was ignored: {reason}")
