"""Markdown notes, such as Claude Code's, basic-memory's and Obsidian's. Each keeps its exact bytes."""

import re
from collections.abc import Mapping
from pathlib import Path

from mdbrain.memory.document import read_document
from mdbrain.memory.header import decode
from mdbrain.store.cache.indexer import MAX_FILE_BYTES
from mdbrain.store.memory_index import typed_text
from mdbrain.store.projects.project import as_text
from mdbrain.text.dates import day_named
from mdbrain.transfer.readers import claude_projects
from mdbrain.transfer.readers.inputs import modified_at, read_bytes
from mdbrain.transfer.source import Item, Source, memory_file

NAME = "markdown"
_INDEX_FILE = "MEMORY.md"
_LINK_LINE = (
    r"(?m)^[ \t]*(?:(?:[-*+]|\d+\.) +)?(?:\*\*)?\[(?:\\.|[^\]\\\n])*\]"
    r"\((?=[^)\n]*+\))[^):\n]+\.md(?:#[^)\n]*)?>?\).*\n?"
)
_HEADING = r"(?m)^#{1,6}(?:[ \t].*)?$"


def read(folder: Path, files: Mapping[str, Path], source: Source, project: str = "") -> Source:
    if claude_projects.is_memory_folder(folder):
        project = folder.parent.name
        source.projects[project] = claude_projects.clues_of(folder.parent)
    for name, file in files.items():
        with source.record(name):
            data = read_bytes(file, MAX_FILE_BYTES)
            decode(data, name)
            modified = modified_at(file)
            if file != folder / _INDEX_FILE:
                _add_note(source, name, file.relative_to(folder), data, project, modified)
            elif prose := _prose(data):
                source.items.append(Item(name, memory_file(prose, {}), project, times=(modified, modified)))
    return source


def _add_note(source: Source, name: str, place: Path, data: bytes, project: str, modified: int) -> None:
    document = read_document(data)
    if document.kind == "schema":
        source.warnings.append(f"{name} was skipped: it defines a type of note, and is not a memory.")
        return
    named = day_named(place.stem)
    if document.updated is not None:
        updated = document.updated
    else:
        updated = modified if named is None else max(named, document.created or named)
    created = min(named or updated, updated) if document.created is None else document.created
    target = as_text(place.with_suffix(".md").as_posix())
    source.items.append(Item(name, data, project, target, (created, updated)))


def _prose(index: bytes) -> str:
    """Return what an index says besides listing the other notes."""
    text = re.sub(_LINK_LINE, "", decode(typed_text(index), _INDEX_FILE))
    return re.sub(r"\n{3,}", "\n\n", text) if re.sub(_HEADING, "", text).strip() else ""
