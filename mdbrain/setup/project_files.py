"""Finds the rule files and folders of notes in a checkout, without entering what it ignores or another repository."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mdbrain.rule_files.places import is_rule_file, is_rules_folder, is_tool_folder
from mdbrain.store.projects.suggestions import NOTE_FOLDERS
from mdbrain.transfer.readers.clutter import Filter, filters_in, reason_to_leave
from mdbrain.transfer.source import Source

# Judging a name costs more than listing it, and no rule file ends in any other way.
_RULE_ENDINGS = (".md", ".mdc", "rules")


def rules_and_notes(checkout: Path) -> list[str]:
    """Return their places below the checkout, the nearest first.

    A folder that is no repository may be any folder at all, such as one of downloads, so only its top is read.
    """
    is_repository = (checkout / ".git").exists()
    found: set[Path] = set()
    waiting: list[tuple[Path, list[Filter]]] = [(checkout, [])]
    while waiting:
        folder, filters = waiting.pop()
        with suppress(OSError):
            entries = {entry.name: entry for entry in os.scandir(folder)}
            if ".git" in entries and folder != checkout:
                continue
            found.update(_in_folder(folder, entries))
            if ".gitignore" in entries:
                filters = filters + filters_in(folder, Source(""))
            below = (folder / name for name, entry in entries.items() if entry.is_dir(follow_symlinks=False))
            for child in below if is_repository else ():
                if child not in found and not reason_to_leave(child, filters, is_folder=True, is_for_rules=False):
                    waiting.append((child, filters))
    within = (path for path in found if Path(os.path.realpath(path)).is_relative_to(checkout))
    return sorted((path.relative_to(checkout).as_posix() for path in within), key=lambda at: (at.count("/"), at))


def _in_folder(folder: Path, entries: dict[str, os.DirEntry[str]]) -> Iterator[Path]:
    for place in NOTE_FOLDERS:
        if place.partition("/")[0] in entries and (folder / place).is_dir():
            yield folder / place
    for name, entry in entries.items():
        if name.startswith(".") and entry.is_dir() and is_tool_folder(folder / name):
            yield from filter(_holds_rules, (folder / name).iterdir())
        elif name.lower().endswith(_RULE_ENDINGS) and _holds_rules(folder / name):
            yield folder / name


def _holds_rules(path: Path) -> bool:
    return is_rules_folder(path) if path.is_dir() else is_rule_file(path, any_case=False) and path.is_file()
