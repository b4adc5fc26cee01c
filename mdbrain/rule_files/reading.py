"""Turns one rule file, with those that it includes, into rules and notes. An import and a read in place both use this.

No file is opened here. The caller's `load` gives the bytes, since in a checkout only some of them can be trusted.
"""

import os
import re
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from mdbrain.errors import InputError
from mdbrain.memory.document import read_document
from mdbrain.memory.header import decode, read_header, split
from mdbrain.memory.keys import slug
from mdbrain.memory.outline import without_code
from mdbrain.rule_files.cutting import Piece, cut, without_markup
from mdbrain.rule_files.places import Place, is_rule_file, rules_folder
from mdbrain.text.fingerprint import fingerprint
from mdbrain.text.globs import glob_fault, read_globs
from mdbrain.text.privacy.off_record import without_private

# Only prose is read, and not code or data. A name ends at its suffix, since Chinese goes on with no space.
_INCLUDE = (
    r"(?i)(?<![a-z0-9/\\])@((?:\\ |[^\s@]){0,200}?"
    r"(?:\.(?:mdc?|markdown|txt|(?:cursor|windsurf|cline)rules)|README))(?![a-z0-9/-]|\.[a-z0-9])"
)
_MAX_INCLUDE_DEPTH = 5
# Each line may become a memory, so this bounds the work better than a size does.
MAX_LINES = 10_000
# A rule's id is in every prompt, so its key is shorter than a note's.
_KEY_WORDS = 3
# The values of Windsurf's `trigger` and Kiro's `inclusion`.
_ON_REQUEST = ("manual", "model_decision", "auto")
_ALWAYS = ("always", "always_on")


# Returns a file's bytes, or None if there is no such file. It is given the path as it was named, links and all.
Load = Callable[[Path], bytes | None]


@dataclass(frozen=True)
class Rule:
    """What becomes one memory. `label` tells the person where it stands, and `key_words` are for making its key."""

    label: str
    text: str
    kind: str
    paths: list[str]
    key_words: str
    description: str | None = None
    piece: Piece | None = None

    def passages(self) -> list[tuple[str, str]]:
        """Return (text, fingerprint) for each passage that may once have been imported as a rule of its own."""
        return [(text, fingerprint(alone)) for text, alone in self.piece.passages()] if self.piece else []

    def without(self, fingerprints: Container[str]) -> str:
        """Return the text less the passages that have these fingerprints, or "" if that leaves nothing."""
        if self.piece is None:
            return self.text
        body = self.piece.body
        for text, mark in self.passages():
            if mark in fingerprints:
                body = re.sub(rf"(?m)^{re.escape(text)}$\n?", "", body)
        return replace(self.piece, body=re.sub(r"\n{3,}", "\n\n", body).strip()).text if body.strip() else ""


class RuleFile:
    """A file's `rules`, in order and before its notes. Raises `InputError` if the file itself cannot be used."""

    def __init__(self, file: Path, name: str, place: Place | None, load: Load) -> None:
        self._file = file
        self._place = place
        self._load = load
        self._is_topic = rules_folder(file) is not None or file.name.lower().endswith((".mdc", ".instructions.md"))
        # Every file that was read, with links followed.
        self.seen = {file.resolve()}
        self.warnings: list[str] = []
        # The included files that could not be read, as (name, reason).
        self.damaged: list[tuple[str, str]] = []
        self.rules = self._read(name)

    def _read(self, name: str) -> list[Rule]:
        data = self._load(self._file)
        if data is None:
            raise InputError(f"Cannot read {self._file}: there is no such file.", "Check the path.")
        if self._file.name.upper() == "AGENTS.MD" and self._is_overridden():
            self.warnings.append(f"{name} was not read: AGENTS.override.md beside it takes its place.")
            return []
        content = _content(data, name)
        document = read_document(content.encode())
        parts = split(content)
        if parts.unclosed:
            raise InputError("Its header has no closing line, so it is not known where its rules apply.")
        if "merge conflict" in document.held:
            raise InputError(f"It cannot be read as it is, because of {document.held}")
        fields = {field.lower(): value for field, value in read_header(parts).fields.items()}
        globs = next(filter(None, map(fields.get, ("paths", "globs", "applyto", "filematchpattern"))), None)
        globs = None if globs in ("null", "~") else globs
        mode = str(fields.get("trigger") or fields.get("inclusion") or "").lower()
        is_always = mode in _ALWAYS or ("alwaysapply" in fields and document.kind == "instruction")
        is_on_request = mode in _ON_REQUEST if mode else not globs and self._is_on_request(fields)
        if document.text and not is_always and is_on_request:
            described = None if document.is_described_by_text else document.description
            self.warnings.append(f"{name} is a note, not a rule: its header has it apply only on request.")
            return [Rule(name, document.text, "reference", [], self._file.name.partition(".")[0], described)]
        paths = self._paths(read_globs(globs) if globs and not is_always else [])
        pieces = self._pieces(name, self._file, content, 0)
        if not pieces:
            self.warnings.append(f"{name} holds no rules.")
        if notes := sum(not piece.is_rule for _, piece in pieces):
            self.warnings.append(
                f"{name} also gives {notes} {'note' if notes == 1 else 'notes'} of kind reference, for long "
                "examples and generated blocks. `update ID --kind instruction` makes a note a rule."
            )
        rules = []
        for label, piece in sorted(pieces, key=lambda found: not found[1].is_rule):
            kind = "instruction" if piece.is_rule else "reference"
            words = piece.body if piece.is_rule and piece.text.count("\n") == piece.body.count("\n") else piece.text
            key = " ".join(slug(words).split("-")[:_KEY_WORDS])
            rules.append(Rule(label, piece.text, kind, paths, key, piece=piece))
        return rules

    def _is_overridden(self) -> bool:
        return bool((self._load(self._file.with_name("AGENTS.override.md")) or b"").strip())

    def _is_on_request(self, fields: Mapping[str, object]) -> bool:
        """With no globs, Cursor's and Copilot's files wait to be asked for, whereas Claude Code's always apply."""
        is_optional = self._file.name.lower().endswith((".mdc", ".instructions.md"))
        return "alwaysapply" in fields or (is_optional and bool(fields))

    def _paths(self, globs: list[str]) -> list[str]:
        """Return the globs from the project's top. A file in a folder below that speaks only for its folder."""
        if self._place and self._place.below:
            folder = re.sub(r"[*?\[{]|^!", r"[\g<0>]", self._place.below).replace("[!]", "?")
            whole = [] if any(not glob.startswith("!") for glob in globs) else [f"{folder}/**"]
            globs = whole + [_within(folder, glob) for glob in globs]
        if fault := glob_fault(globs):
            raise InputError(f"Its globs cannot be used: {fault}")
        return globs

    def _pieces(self, name: str, file: Path, content: str, depth: int) -> list[tuple[str, Piece]]:
        """Return a file's pieces with their labels, then those of each file that it names as `@file.md`."""
        body = split(content).body
        text = "\n" * content.count("\n", 0, len(content) - len(body)) + body
        included = []
        lines = text.split("\n")
        for number, line in enumerate(without_code(without_markup(text)).split("\n") if "@" in text else ()):
            for match in re.finditer(_INCLUDE, line):
                found = self._include(name, file, match[1].replace("\\ ", " "), depth)
                included += found or []
                # A sentence may give an order of its own, so only a line that says nothing else goes.
                if found is not None and not re.search(r"[^\W\d]", lines[number].replace(match[0], "")):
                    lines[number] = ""
        is_topic = not is_rule_file(file, any_case=True) or self._is_topic
        own = cut("\n".join(lines), is_topic=is_topic)
        return [(f"{name} line {piece.line}", piece) for piece in own] + included

    def _include(self, name: str, including: Path, typed: str, depth: int) -> list[tuple[str, Piece]] | None:
        """A project's file must not bring in the user's other files, so only those in its own folders are read."""
        named = including.parent / (os.path.expanduser(typed) if typed.startswith("~/") else typed)
        if not os.path.lexists(named):  # in a linked file, the path may be meant from where that really is
            named = including.resolve().parent / typed
        file = Path(os.path.realpath(named))
        if file in self.seen:
            return []
        top = self._place.top if self._place else (rules_folder(self._file) or self._file).parent.resolve()
        try:
            data = self._load(named) if top in file.parents and depth < _MAX_INCLUDE_DEPTH else None
            if data is not None:
                self.seen.add(file)
                return self._pieces(typed, file, _content(data, typed), depth + 1)
            self.warnings.append(f"{name} includes {typed}, which was not read: it is no file below {top}.")
        except InputError as error:
            self.damaged.append((typed, error.message))
        return None


def _content(data: bytes, name: str) -> str:
    # A span may reach over several rules, which would each lose a tag.
    content = without_private(decode(data, name))
    if (lines := content.rstrip().count("\n") + 1) > MAX_LINES:
        raise InputError(f"It has {lines} lines, over the limit of {MAX_LINES} for a rule file.")
    return content


def _within(folder: str, glob: str) -> str:
    sign, name = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    if name.startswith(f"{folder}/"):  # people also write them from the project's top
        return glob
    return f"{sign}{folder}/{name.lstrip('/')}" if "/" in name.rstrip("/") else f"{sign}{folder}/**/{name}"
