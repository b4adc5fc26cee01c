"""Ties an imported rule to its file, so that importing the file again can tell what it no longer says."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mdbrain.memory.document import Document, read_document, tidy_text
from mdbrain.memory.origin import DROPPED_REASON, FIELD, rule_digest, split_origin
from mdbrain.store.cache.filter import Filter
from mdbrain.store.cache.in_place.cutting import top_of
from mdbrain.store.disk import read_file
from mdbrain.store.layout import Layout
from mdbrain.store.projects.project import as_text, current_checkout, find_project
from mdbrain.store.projects.trusted import trusted_bytes
from mdbrain.store.view import View
from mdbrain.text.fingerprint import fingerprint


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


def unmerged_warnings(layout: Layout, files: Iterable[Path]) -> list[str]:
    """Name the rule files that a checkout has otherwise than its default branch, since anyone can offer a branch."""
    warnings = []
    for file in sorted({file.parent.resolve() / file.name for file in files}):
        if (top := top_of(file.parent)) and (top / ".git").exists() and file.resolve().is_relative_to(top):
            trusted = trusted_bytes(layout, as_text(str(top)), str(file))
            if trusted is None or trusted.splitlines() != (read_file(str(file)) or b"").splitlines():
                warnings.append(
                    f"{as_text(file.relative_to(top).as_posix())} is not as the default branch has it, so these may be "
                    "someone else's rules. Where the default branch has the file, its rules stand until this is merged."
                )
    return warnings


def origin_of(file_name: str, text: str, kind: str, paths: Sequence[str]) -> str:
    return f"{file_name}#{_digest(tidy_text(text), kind, paths)}"


def _digest(text: str, kind: str, paths: Sequence[str]) -> str:
    return rule_digest(fingerprint(text), kind, paths)


def digest_in(document: Document) -> str:
    return split_origin(document.imported_from)[1]


@dataclass(frozen=True)
class EarlierRule:
    """A memory that an earlier import made of a rule file."""

    path: str
    data: bytes
    document: Document

    @property
    def file_name(self) -> str:
        return split_origin(self.document.imported_from)[0]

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
