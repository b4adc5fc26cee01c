"""Markdown notes, such as Claude Code's, basic-memory's and Obsidian's. Each keeps its exact bytes."""

import re
from collections.abc import Mapping
from pathlib import Path

from mdbrain.memory.document import read_document
from mdbrain.store.cache.indexer import MAX_FILE_BYTES
from mdbrain.store.memory_index import typed_text
from mdbrain.transfer.readers.files import decode, read_bytes, unreadable
from mdbrain.transfer.source import Item, ProjectClues, Source, memory_file

NAME = "markdown"
_INDEX_FILE = "MEMORY.md"
_LINK_LINE = (
    r"(?m)^[ \t]*(?:(?:[-*+]|\d+\.) +)?(?:\*\*)?\[(?:\\.|[^\]\\\n])*\]"
    r"\((?=[^)\n]*+\))[^):\n]+\.md(?:#[^)\n]*)?>?\).*\n?"
)
_HEADING = r"(?m)^#{1,6}(?:[ \t].*)?$"


def read(folder: Path, files: Mapping[str, Path], source: Source) -> Source:
    project = ""
    if folder.name == "memory" and folder.parent.parent.name == "projects":
        # Claude Code's name for a project cannot be turned back into its path.
        project = folder.parent.name
        source.projects[project] = ProjectClues()
    for name, file in files.items():
        with source.record(name):
            data = read_bytes(file, MAX_FILE_BYTES)
            decode(data, name)
            try:
                modified = int(file.stat().st_mtime)
            except OSError as error:
                raise unreadable(file, error) from error
            if name != _INDEX_FILE:
                _add_note(source, name, data, project, modified)
            elif prose := _prose(data):
                source.items.append(Item(name, memory_file(prose, {}), project, times=(modified, modified)))
    return source


def _add_note(source: Source, name: str, data: bytes, project: str, modified: int) -> None:
    document = read_document(data)
    if document.kind == "schema":
        source.warnings.append(f"{name} was skipped: it defines a type of note, and is not a memory.")
        return
    updated = modified if document.updated is None else document.updated
    created = updated if document.created is None else document.created
    source.items.append(Item(name, data, project, f"{name.rpartition('.')[0]}.md", (created, updated)))


def _prose(index: bytes) -> str:
    """Return what an index says besides listing the other notes."""
    text = re.sub(_LINK_LINE, "", decode(typed_text(index), _INDEX_FILE))
    return re.sub(r"\n{3,}", "\n\n", text) if re.sub(_HEADING, "", text).strip() else ""
