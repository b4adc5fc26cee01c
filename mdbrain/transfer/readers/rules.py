"""Agents' rule files, such as CLAUDE.md and Cursor's. Each rule becomes a memory that applies where the file did."""

from collections.abc import Mapping
from pathlib import Path

from mdbrain.memory.origin import FIELD
from mdbrain.rule_files.places import Place, place_of
from mdbrain.rule_files.reading import RuleFile
from mdbrain.store.cache.in_place.cutting import top_of
from mdbrain.store.cache.indexer import MAX_FILE_BYTES
from mdbrain.store.projects.project import as_text, current_checkout, find_project
from mdbrain.transfer import origins
from mdbrain.transfer.readers.clutter import is_vault
from mdbrain.transfer.readers.inputs import modified_at, read_bytes
from mdbrain.transfer.source import Item, ProjectClues, Source, memory_file

NAME = "rules"


def read(folder: Path, files: Mapping[str, Path], source: Source, *, is_global: bool) -> set[Path]:
    """Add the files' rules to the source. Return every file that was read, with those that they include."""
    seen: set[Path] = set()
    done: set[tuple[Path, Place | None]] = set()
    # A file that has several names is read once, under its own if that is one of them.
    for name, file in sorted(files.items(), key=lambda named: named[1].is_symlink()):
        with source.record(name):
            place = place_of(file, folder, top_of, is_global=is_global)
            if (file.resolve(), place) not in done:
                found = RuleFile(file, name, place, _load)
                seen |= _add(source, file, found, _project(source, place))
                done |= {(file.resolve(), place)} if found.rules else set()
    return seen


def project_of_notes(folder: Path, source: Source, *, has_rules: bool) -> str:
    """Return the project whose documents a folder holds, or "" if they are the person's own.

    A vault is often kept in git, and so is a tool's hidden folder, but neither is a project.
    """
    project = find_project(str(folder), by_path=False)
    if project is None:
        return ""
    top, root, home = Path(current_checkout(project)[0]), Path(project.root), Path.home().resolve()
    is_a_tools = root.is_relative_to(home) and root.relative_to(home).parts[0].startswith(".")
    if is_a_tools or is_vault(top) or not (has_rules or (top / ".git").exists()):
        return ""
    return _project(source, Place(folder.resolve(), top))


def _add(source: Source, file: Path, found: RuleFile, project: str) -> set[Path]:
    known_as, modified = origins.name_of(file), modified_at(file)
    for number, rule in enumerate(found.rules):
        origin = origins.origin_of(known_as, rule.text, rule.kind, rule.paths)
        fields = {"kind": rule.kind, "description": rule.description, "paths": rule.paths or None}
        data = memory_file(rule.text, {**fields, FIELD: origin})
        # The newest rules are told first, so a second between them keeps the file's order.
        times = (modified - number, modified - number)
        passages = tuple(alone for _, alone in rule.piece.passages()) if rule.piece else ()
        source.items.append(
            Item(rule.label, data, project, times=times, key_words=rule.key_words, is_rule=True, passages=passages)
        )
    source.files_read |= {file, *found.seen}
    source.warnings += found.warnings
    source.damaged += found.damaged
    if not found.damaged:
        source.rule_files[known_as] = project
    return found.seen


def _load(file: Path) -> bytes | None:
    return read_bytes(file, MAX_FILE_BYTES) if file.is_file() else None


def _project(source: Source, place: Place | None) -> str:
    if place is None:
        return ""
    # In a checkout, the file's own folder is looked up, since that may be linked to a workspace of its own.
    directory = str(place.folder if (place.top / ".git").exists() else place.top)
    source.projects[as_text(directory)] = ProjectClues(paths=(as_text(str(place.top)),), directory=directory)
    return as_text(directory)
