"""Ties an imported rule to its file, so that importing the file again can tell what it no longer says.

A rule's header has `imported_from: <file>#<digest>`. The digest is of the rule as it was imported, so one that the
person has since changed is known to be theirs, on any machine and under any key.
"""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mdbrain.memory.document import Document, read_document, tidy_text
from mdbrain.store.cache.filter import Filter
from mdbrain.store.layout import read_file
from mdbrain.store.projects.project import as_text, current_checkout, find_project
from mdbrain.store.view import View
from mdbrain.text.fingerprint import fingerprint

FIELD = "imported_from"
DROPPED_REASON = "no longer in its rule file"
_DIGEST_CHARS = 8


def name_of(path: Path) -> str:
    """Return what a file or folder is known by: in a repository with a remote, the same in every checkout."""
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    project = find_project(str(path if path.is_dir() else path.parent), by_path=False)
    if project and project.remotes:
        opening, top = f"{project.remotes[0]}//", Path(current_checkout(project)[0])
    else:
        opening, top = "~/", Path.home().resolve()
    if not path.is_relative_to(top):
        return as_text(path.as_posix())
    return opening + as_text("/".join(path.relative_to(top).parts))


def origin_of(file_name: str, text: str, kind: str, paths: Sequence[str]) -> str:
    return f"{file_name}#{_digest(tidy_text(text), kind, paths)}"


def _digest(text: str, kind: str, paths: Sequence[str]) -> str:
    return hashlib.sha256("\n".join([fingerprint(text), kind, *paths]).encode()).hexdigest()[:_DIGEST_CHARS]


def digest_in(document: Document) -> str:
    return document.imported_from.rpartition("#")[2]


@dataclass(frozen=True)
class EarlierRule:
    """A memory that an earlier import made of a rule file."""

    path: str
    data: bytes
    document: Document

    @property
    def file_name(self) -> str:
        return self.document.imported_from.rpartition("#")[0]

    @property
    def is_dropped(self) -> bool:
        return self.document.invalid and self.document.invalid_reason == DROPPED_REASON

    @property
    def is_changed(self) -> bool:
        document = self.document
        return document.pinned or digest_in(document) != _digest(document.text, document.kind, document.paths)

    def is_gone_from(self, folder: Path, folder_name: str) -> bool:
        """Return whether its file was below a folder, and has been deleted or renamed."""
        below = self.file_name.removeprefix(folder_name if folder_name.endswith("/") else f"{folder_name}/")
        return below != self.file_name and not os.path.lexists(folder / below)


def earlier_rules(view: View, scope: str) -> Iterator[EarlierRule]:
    for row in view.catalog.each(Filter([scope])):
        data = read_file(view.layout.file(row.path)) or b""
        if FIELD.encode() in data and (document := read_document(data)).imported_from:
            yield EarlierRule(row.path, data, document)
