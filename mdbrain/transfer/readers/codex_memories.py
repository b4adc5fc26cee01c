"""Codex's folder of memories. It keeps all projects together, and each part names the folders that it is about."""

import os
import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

from mdbrain.memory.keys import slug
from mdbrain.memory.outline import without_code
from mdbrain.store.projects.project import find_project
from mdbrain.transfer.readers.inputs import modified_at, opening, read_text
from mdbrain.transfer.source import Item, ProjectClues, Source, memory_file

_HANDBOOK = "memory.md"
_PROFILE = "memory_summary.md"
_CHATS = "rollout_summaries"
_FOLDERS = r"(?im)^(?:[-*] )?(?:applies_to: *cwd *=|cwd:) *([^;\n]*)"
# The rest of the profile is an index of every project's memories.
_INDEX = r"(?ims)^## What.s in Memory.*?(?=^## |\Z)"


def is_own(file: Path) -> bool:
    """Return whether a file is one that only Codex writes."""
    is_handbook = file.name.lower() == _HANDBOOK and re.search(r"(?im)^(?:[-*] )?applies_to: *cwd", opening(file))
    return bool(is_handbook) or file.parent.name == _CHATS


def read(files: Mapping[str, Path], source: Source) -> Source:
    for name, file in files.items():
        with source.record(name):
            if file.name.lower() == _HANDBOOK:
                for title, text in _task_groups(read_text(file)):
                    _add(source, name, file, slug(title), text)
            elif file.parent.name == _CHATS:
                _add(source, name, file, f"{_CHATS}/{file.stem}", read_text(file))
            elif file.name.lower() == _PROFILE:
                _add(source, name, file, file.stem, re.sub(_INDEX, "", read_text(file)))
            else:
                source.warnings.append(f"{name} was skipped: it is one of Codex's working files, not a memory.")
    return source


def _task_groups(text: str) -> list[tuple[str, str]]:
    """Return the title and the text of each part that says more than its title."""
    starts = [heading.start() for heading in re.finditer(r"(?m)^# ", without_code(text))]
    groups = [text[start:end].strip() for start, end in pairwise([0, *starts, len(text)])]
    titles = [re.sub(r"(?i)^# +(?:Task Group:)?", "", group.partition("\n")[0]) for group in groups]
    return [(title, group) for title, group in zip(titles, groups, strict=True) if not re.fullmatch("(?:# .*)?", group)]


def _add(source: Source, label: str, file: Path, key: str, text: str) -> None:
    named = re.search(_FOLDERS, text)
    time = modified_at(file)
    for project in dict.fromkeys(_project(source, folder) for folder in _folders(named[1] if named else "")):
        source.items.append(Item(label, memory_file(text, {}), project, key and f"{key}.md", (time, time)))


def _folders(value: str) -> list[str]:
    """A model writes this value, so it may list several folders or go on with a remark."""
    value = re.sub(r"[`\"]|\\\\\?\\", "", value).strip()
    if os.path.isdir(value):
        return [value]
    parts = [part.strip().removeprefix("cwd=") for part in re.split(r",| and | or | \| | \(", value)]
    return [part for part in parts if re.match(r"[/~]|[A-Za-z]:[\\/]", part)] or [value]


def _project(source: Source, folder: str) -> str:
    """Return "" for a chat that was in no project. A folder that is not on this machine has to be mapped."""
    directory = os.path.expanduser(folder)
    if not (os.path.isabs(directory) and os.path.isdir(directory)):
        name, clues = folder, ProjectClues(paths=(folder,))
    elif project := find_project(directory, by_path=False):
        name, clues = project.root, ProjectClues(paths=(project.root,), directory=directory)
    else:
        return ""
    if name:
        source.projects.setdefault(name, clues)
    return name
