"""Agents' rule files, such as CLAUDE.md and Cursor's. Each rule becomes a memory that applies where the file did."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from mdbrain.errors import InputError
from mdbrain.memory.document import read_document
from mdbrain.memory.header import read_header, split
from mdbrain.memory.keys import slug
from mdbrain.memory.outline import without_code
from mdbrain.store.cache.indexer import MAX_FILE_BYTES
from mdbrain.store.projects.project import as_text
from mdbrain.text.globs import glob_fault, read_globs
from mdbrain.text.privacy.off_record import without_private
from mdbrain.transfer import origins
from mdbrain.transfer.readers.inputs import decode, modified_at, read_bytes
from mdbrain.transfer.readers.rule_places import Place, place_of, rules_folder
from mdbrain.transfer.readers.rule_text import Piece, cut
from mdbrain.transfer.source import Item, ProjectClues, Source, memory_file

NAME = "rules"
_INCLUDE = r"(?im)^ {0,3}(?:[-*] +)?@(\S+\.mdc?)[ \t]*$"
_MAX_INCLUDE_DEPTH = 5
# Each line may become a memory, so this bounds the work better than a size does.
MAX_LINES = 10_000
# A rule's id is in every prompt, so its key is shorter than a note's.
_KEY_WORDS = 3
_ON_REQUEST_TRIGGERS = ("manual", "model_decision")


def read(folder: Path, files: Mapping[str, Path], source: Source, *, is_global: bool) -> set[Path]:
    """Add the files' rules to the source. Return every file that was read, with those that they include."""
    seen: set[Path] = set()
    for name, file in files.items():
        with source.record(name):
            rule_file = _RuleFile(source, file, place_of(file, folder, is_global=is_global))
            faults = len(source.damaged)
            rule_file.add(name)
            if len(source.damaged) == faults:
                source.rule_files[rule_file.known_as] = rule_file.project()
            seen |= rule_file.seen
    return seen


class _RuleFile:
    def __init__(self, source: Source, file: Path, place: Place | None) -> None:
        self._source = source
        self._file = file
        self._place = place
        self.known_as = origins.name_of(file)
        self.seen = {file.resolve()}
        self._is_topic = rules_folder(file) is not None or file.name.lower().endswith((".mdc", ".instructions.md"))

    def add(self, name: str) -> None:
        content = _content(self._file, name)
        document = read_document(content.encode())
        parts = split(content)
        if parts.unclosed:
            raise InputError("Its header has no closing line, so it is not known where its rules apply.")
        if "merge conflict" in document.held:
            raise InputError(f"It cannot be read as it is, because of {document.held}")
        fields = {field.lower(): value for field, value in read_header(parts).fields.items()}
        globs = next(filter(None, map(fields.get, ("paths", "globs", "applyto"))), None)
        globs = None if globs in ("null", "~") else globs
        is_always = "alwaysapply" in fields and document.kind == "instruction"
        if document.text and not is_always and not globs and self._is_on_request(fields):
            described = None if document.is_described_by_text else document.description
            data = self._memory(document.text, "reference", [], described)
            self._add_item(name, data, self._file.name.partition(".")[0], 0)
            self._source.warnings.append(f"{name} is a note, not a rule: its header has it apply only on request.")
            return
        paths = self._paths(read_globs(globs) if globs and not is_always else [])
        pieces = self._pieces(name, self._file, content, 0)
        if not pieces:
            self._source.warnings.append(f"{name} holds no rules.")
        if notes := sum(not piece.is_rule for _, piece in pieces):
            self._source.warnings.append(
                f"{name} also gives {notes} {'note' if notes == 1 else 'notes'} of kind reference, for what only "
                "describes. `update ID --kind instruction` makes a note a rule."
            )
        for number, (label, piece) in enumerate(sorted(pieces, key=lambda found: not found[1].is_rule)):
            kind = "instruction" if piece.is_rule else "reference"
            words = piece.body if piece.is_rule and piece.text.count("\n") == piece.body.count("\n") else piece.text
            key = " ".join(slug(words).split("-")[:_KEY_WORDS])
            self._add_item(label, self._memory(piece.text, kind, paths), key, number)

    def _memory(self, text: str, kind: str, paths: list[str], description: str | None = None) -> bytes:
        origin = origins.origin_of(self.known_as, text, kind, paths)
        fields = {"kind": kind, "description": description, "paths": paths or None, origins.FIELD: origin}
        return memory_file(text, fields)

    def _is_on_request(self, fields: Mapping[str, object]) -> bool:
        """With no globs, Cursor's and Copilot's files wait to be asked for, whereas Claude Code's always apply."""
        if fields.get("trigger"):
            return fields["trigger"] in _ON_REQUEST_TRIGGERS
        is_optional = self._file.name.lower().endswith((".mdc", ".instructions.md"))
        return "alwaysapply" in fields or (is_optional and bool(fields))

    def _paths(self, globs: list[str]) -> list[str]:
        """Return the globs from the project's top. A file in a folder below that speaks only for its folder."""
        if self._place and self._place.below:
            folder = re.sub(r"[*?\[{]|^!", r"[\g<0>]", as_text(self._place.below)).replace("[!]", "?")
            whole = [] if any(not glob.startswith("!") for glob in globs) else [f"{folder}/**"]
            globs = whole + [_within(folder, glob) for glob in globs]
        if fault := glob_fault(globs):
            raise InputError(f"Its globs cannot be used: {fault}")
        return globs

    def _pieces(self, name: str, file: Path, content: str, depth: int) -> list[tuple[str, Piece]]:
        """Return a file's pieces with their labels, then those of each file that it names on a line as `@file.md`."""
        body = split(content).body
        text = "\n" * content.count("\n", 0, len(content) - len(body)) + body
        included = []
        lines = text.split("\n")
        for number, line in enumerate(without_code(text).split("\n") if "@" in text else ()):
            if match := re.match(_INCLUDE, line):
                found = self._include(name, file.parent / match[1], match[1], depth)
                if found is not None:
                    lines[number] = ""
                    included += found
        own = cut("\n".join(lines), is_topic=self._is_topic)
        return [(f"{name} line {piece.line}", piece) for piece in own] + included

    def _include(self, name: str, file: Path, typed: str, depth: int) -> list[tuple[str, Piece]] | None:
        """A project's file must not bring in the user's other files, so only those in its own folders are read."""
        file = Path(os.path.realpath(os.path.expanduser(typed) if typed.startswith("~/") else file))
        if file in self.seen:
            return []
        top = self._place.top if self._place else (rules_folder(self._file) or self._file).parent.resolve()
        if top not in file.parents or not file.is_file() or depth >= _MAX_INCLUDE_DEPTH:
            self._source.warnings.append(f"{name} includes {typed}, which was not read: it is no file below {top}.")
            return None
        self.seen.add(file)
        with self._source.record(typed):
            return self._pieces(typed, file, _content(file, typed), depth + 1)
        return None

    def _add_item(self, label: str, data: bytes, key: str, number: int) -> None:
        # The newest rules are told first, so a second between them keeps the file's order.
        time = modified_at(self._file) - number
        self._source.items.append(Item(label, data, self.project(), times=(time, time), key_words=key, is_rule=True))

    def project(self) -> str:
        if self._place is None:
            return ""
        top = self._place.top
        # In a checkout, the file's own folder is looked up, since that may be linked to a workspace of its own.
        directory = str(self._place.folder if (top / ".git").exists() else top)
        self._source.projects[as_text(directory)] = ProjectClues(paths=(as_text(str(top)),), directory=directory)
        return as_text(directory)


def _content(file: Path, name: str) -> str:
    # A span may reach over several rules, which would each lose a tag.
    content = without_private(decode(read_bytes(file, MAX_FILE_BYTES), name))
    if (lines := content.rstrip().count("\n") + 1) > MAX_LINES:
        raise InputError(f"It has {lines} lines, over the limit of {MAX_LINES} for a rule file.")
    return content


def _within(folder: str, glob: str) -> str:
    sign, name = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    if name.startswith(f"{folder}/"):  # people also write them from the project's top
        return glob
    return f"{sign}{folder}/{name.lstrip('/')}" if "/" in name.rstrip("/") else f"{sign}{folder}/**/{name}"
