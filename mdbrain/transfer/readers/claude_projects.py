"""Claude Code's folder of projects. Each folder's name is a path with all but its letters and digits made dashes."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from mdbrain.store.projects.project import ancestors
from mdbrain.transcripts import claude_code
from mdbrain.transfer.source import MAX_IMPORT_BYTES, ProjectClues

MEMORY_FOLDER = "memory"
_ENCODED_PATH = r"(?:[A-Za-z]-)?-[A-Za-z0-9-]*"
# A longer name is cut here, and given a hash.
_MAX_NAME_CHARS = 200


def is_memory_folder(folder: Path) -> bool:
    return folder.name == MEMORY_FOLDER and (folder.parent.parent.name == "projects" or _is_project(folder.parent))


def _is_project(folder: Path) -> bool:
    if not re.fullmatch(_ENCODED_PATH, folder.name) or folder.is_symlink():
        return False
    return (folder / MEMORY_FOLDER).is_dir() or any(folder.glob("*.jsonl"))


def project_folders(folder: Path) -> list[Path]:
    """Return the projects of a folder that is one of them, or that holds them."""
    return [folder] if _is_project(folder) else sorted(filter(_is_project, folder.iterdir()))


def clues_of(project: Path) -> ProjectClues:
    """Find a project's directory by what Claude Code recorded, or else on the disk. Two that fit identify neither."""
    paths = _fitting(project.name, _in_transcripts(project)) or _fitting(project.name, _in_settings(project))
    paths = paths or sorted(_on_disk(project.name, project.anchor))
    directory = os.fsdecode(paths[0].encode("utf-8", "replace")) if len(paths) == 1 else ""
    is_found = os.path.isabs(directory) and os.path.isdir(directory)
    return ProjectClues(paths=tuple(paths), directory=directory if is_found else "")


def _encoded(path: str) -> str:
    # JavaScript counts a character beyond the first 65,536 as two.
    return re.sub(r"[^A-Za-z0-9]", lambda match: "--" if match[0] > "\uffff" else "-", path)


def _fitting(name: str, directories: Iterator[str]) -> list[str]:
    """A chat may have been in a folder below its project, or have moved to another one."""
    paths = {path for directory in set(directories) for path in ancestors(directory)}
    return sorted(path for path in paths if _encoded(path)[:_MAX_NAME_CHARS] == name[:_MAX_NAME_CHARS])


def _in_transcripts(project: Path) -> Iterator[str]:
    for file in [*project.glob("*.jsonl"), project / "sessions-index.json"]:
        if not file.is_symlink():
            yield from claude_code.directories(str(file))


def _in_settings(project: Path) -> Iterator[str]:
    """Transcripts are deleted after some weeks, but the settings go on listing each project by its path."""
    for folder in project.parents[1:3]:
        file = folder / ".claude.json"
        try:
            if file.is_file() and file.stat().st_size <= MAX_IMPORT_BYTES:
                yield from json.loads(file.read_bytes())["projects"].keys()
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            continue


def _on_disk(name: str, folder: str) -> Iterator[str]:
    """A name in another script leaves only its length, which proves nothing, so only ASCII ones are tried."""
    try:
        paths = [os.path.join(folder, child) for child in os.listdir(folder) if child.isascii()]
    except OSError:
        return
    for path in paths:
        if _encoded(path) == name and os.path.isdir(path):
            yield path
        elif name.startswith(f"{_encoded(path)}-"):
            yield from _on_disk(name, path)
