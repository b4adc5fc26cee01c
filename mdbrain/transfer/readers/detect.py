"""Recognises an import's format by its shape, and refuses what it does not know."""

import json
import re
from pathlib import Path
from typing import Any

from mdbrain.errors import InputError
from mdbrain.rule_files.places import is_rule_file, is_tool_folder
from mdbrain.transfer import bundle
from mdbrain.transfer.readers import (
    claude_projects,
    codex_memories,
    dsh_brain,
    markdown,
    mcp_memory,
    mem0,
    rules,
    user_memory,
)
from mdbrain.transfer.readers.clutter import is_vault
from mdbrain.transfer.readers.inputs import MARKDOWN_SUFFIXES, opening, read_text, unreadable
from mdbrain.transfer.readers.walk import Listing, list_folder
from mdbrain.transfer.source import MAX_IMPORT_BYTES, Source, too_large

_JSON_OPENING = r'\s*(?:\[\s*)?\{\s*"'
_BUNDLE_TYPES = {"workspaces": (dict, "an object"), "memories": (list, "a list"), "tombstones": (list, "a list")}
_FORMATS_HINT = (
    "Give an export of mdbrain, dsh-brain, dsh-tool-user-memory or mem0, "
    "the MCP memory server's file, Markdown notes, or a rule file such as CLAUDE.md."
)


def read_source(origin: Path, *, is_global: bool = False) -> Source:
    """`is_global` says that a project's files are to hold in every project, and not in the one that they are in."""
    try:
        if origin.is_dir():
            return _read_folder(origin, is_global)
        if origin.stat().st_size > MAX_IMPORT_BYTES:
            raise too_large(origin)
        if not origin.is_file():
            raise InputError(f"{origin} is not a file or a folder.", "Save it to a file first.")
        return _read_file(origin, is_global)
    except OSError as error:
        raise unreadable(origin, error) from error
    except MemoryError:
        raise InputError(f"There is not enough memory to read {origin}.", "Import it in parts.") from None


def _read_folder(folder: Path, is_global: bool) -> Source:
    state = folder / dsh_brain.STORE_FILE
    if not state.is_symlink() and state.is_file() and dsh_brain.matches(document := _parse(state, read_text(state))):
        return dsh_brain.read(document, state)
    source = Source(markdown.NAME)
    if projects := claude_projects.project_folders(folder):
        return _read_claude_projects(folder, projects, source)
    listing = list_folder(folder, source)
    if user_memory.is_folder(listing.files):
        source.format = user_memory.NAME
        return user_memory.read_folder(listing.files, source)
    if any(codex_memories.is_own(file) for file in listing.files.values() if folder in file.parents[:2]):
        return codex_memories.read(listing.files, source)
    if not listing.files and (folder / dsh_brain.DATABASE_FILE).exists():
        raise InputError(f"{folder} holds dsh-brain's database.", "Export from dsh-brain, and import that file.")
    if is_tool_folder(folder) and (folder / "projects").is_dir():
        source.warnings.append(f"The projects' memories are a source of their own: import {folder / 'projects'}.")
    if not listing.files and not source.damaged:
        if remark := listing.remark():
            raise InputError(f"{folder} has nothing to import. {remark}", "Name a file or folder in it to import that.")
        raise InputError(f"{folder} holds no Markdown files.", _FORMATS_HINT)
    source.folder = folder
    return _read_listing(folder, listing, source, is_global)


def _read_listing(folder: Path, listing: Listing, source: Source, is_global: bool = False) -> Source:
    """Read rule files as rules and the rest as notes, unless the rest are the documents of a project full of code."""
    is_memory = claude_projects.is_memory_folder(folder)
    is_code = listing.others > len(listing.files) / 2 and not is_vault(folder)
    rule_files = {
        name: file
        for name, file in listing.files.items()
        if not is_memory and is_rule_file(file, any_case=is_code or is_tool_folder(file.parent))
    }
    seen = rules.read(folder, rule_files, source, is_global=is_global)
    notes = {name: file for name, file in listing.files.items() if name not in rule_files}
    notes = {name: file for name, file in notes.items() if not seen or file.resolve() not in seen}
    if rule_files and is_code:
        listing.left_out["of the project's own documents (name their folder to import them)"] = len(notes)
        notes = {}
    if rule_files and not notes:
        source.format = rules.NAME
    _read_notes(folder, notes, source, is_global, has_rules=bool(rule_files))
    if remark := listing.remark():
        source.warnings.append(remark)
    return source


def _read_notes(folder: Path, notes: dict[str, Path], source: Source, is_global: bool, *, has_rules: bool) -> Source:
    is_placed = is_global or not notes or claude_projects.is_memory_folder(folder)
    return markdown.read(
        folder, notes, source, "" if is_placed else rules.project_of_notes(folder, source, has_rules=has_rules)
    )


def _read_claude_projects(folder: Path, projects: list[Path], source: Source) -> Source:
    total_bytes = 0
    for project in projects:
        memory = project / claude_projects.MEMORY_FOLDER
        if memory.is_symlink():
            source.damaged.append((f"{project.name}/{memory.name}", "It is a link, and links are not followed."))
        elif memory.is_dir():
            listing = list_folder(memory, source)
            if (total_bytes := total_bytes + listing.total_bytes) > MAX_IMPORT_BYTES:
                raise too_large(folder)
            listing.files = {f"{project.name}/{name}": file for name, file in listing.files.items()}
            _read_listing(memory, listing, source)
    if not source.items and not source.damaged:
        raise InputError(f"Claude Code has saved no memories in {folder}.", "Its transcripts are not imported.")
    return source


def _read_file(file: Path, is_global: bool) -> Source:
    if is_rule_file(file, any_case=True) and not claude_projects.is_memory_folder(file.parent):
        source = Source(rules.NAME)
        rules.read(file.parent, {file.name: file}, source, is_global=is_global)
        return source
    if codex_memories.is_own(file):
        return codex_memories.read({file.name: file}, Source(markdown.NAME))
    start = opening(file)
    if start.startswith(bundle.READABLE_OPENING):
        raise InputError(f"{file} is an export for reading, not for importing.", "Export again without --format.")
    if user_memory.is_profile(start):
        return user_memory.read_profile(file, Source(user_memory.NAME))
    if file.suffix.lower() in MARKDOWN_SUFFIXES and not re.match(_JSON_OPENING, start):
        return _read_notes(file.parent, {file.name: file}, Source(markdown.NAME), is_global, has_rules=False)
    text = read_text(file)
    try:
        document = _parse(file, text)
    except InputError:
        if mcp_memory.matches(text):
            return mcp_memory.read(text)
        if text.lstrip().startswith(("{", "[")):
            raise
        document = None
    return _read_document(file, document, text)


def _parse(file: Path, text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        message = f"{file} line {error.lineno}: it is not valid JSON, and may have been cut short."
        raise InputError(message, "Export it again, or fix that line.") from None
    except (ValueError, RecursionError):
        raise InputError(f"{file} is nested too deeply, or holds too long a number.", _FORMATS_HINT) from None


def _read_document(file: Path, document: Any, text: str) -> Source:
    fields = document if isinstance(document, dict) else {}
    if fields.get("format") == bundle.NAME:
        for name, (wanted, described) in _BUNDLE_TYPES.items():
            if fields.get("version") == bundle.VERSION and not isinstance(fields.get(name), wanted):
                raise InputError(f"{file} is damaged: `{name}` is not {described}.", "Export it again.")
        return bundle.read_bundle(fields)
    if fields.get("format") == user_memory.NAME:
        return user_memory.read_export(fields)
    if fields.get("format") == user_memory.JOURNAL:
        raise InputError(f"{file} is dsh-tool-user-memory's rollback journal.", "Import its export or its folder.")
    if dsh_brain.matches(document):
        return dsh_brain.read(document, file)
    if mem0.matches(document):
        return mem0.read(document)
    if fields.get("type") in ("entity", "relation") and mcp_memory.matches(text):
        return mcp_memory.read(text)
    raise InputError(f"{file} is not in a format that can be imported.", _FORMATS_HINT)
