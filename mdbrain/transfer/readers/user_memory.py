"""dsh-tool-user-memory's export, its folder, and a lone user.md."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from mdbrain.errors import InputError
from mdbrain.text.privacy.off_record import without_private
from mdbrain.transfer.readers.inputs import file_name, list_of, opening, read_text, text_of, time_fields, time_of
from mdbrain.transfer.source import Item, ProjectClues, Source, memory_file

NAME = "dsh-user-memory"
JOURNAL = "dsh-memory-import-backup"
_VERSION = 1
_RESERVED_KEY = "updated-at"
_PROFILE = r"\s*# User Memory[ \t]*(?:\s*\n<!--.*)*(?:\s*\n## |\s*\Z)"
_INDEX = r"workspace/([^/]+)/MEMORY\.md"
_TOPIC = r"workspace/([^/]+)/([^/]+)\.md"
_NOT_MEMORIES = rf"{_INDEX}|(?:.*/)?consolidation-log\.md|migration-backups/.*"
_COMMENT = r"(?m)^<!-- *(ts|invalid|memory-origin|pinned-keys|ws):(.*)-->[ \t]*$\n?"


def is_profile(text: str) -> bool:
    return re.match(_PROFILE, text) is not None


def is_folder(files: Mapping[str, Path]) -> bool:
    if "user.md" in files and is_profile(opening(files["user.md"])):
        return True
    indexes = (file for name, file in files.items() if re.fullmatch(_INDEX, name))
    return any(opening(file).lstrip().startswith("# Workspace Memory") for file in indexes)


def read_export(document: dict[str, Any]) -> Source:
    if (version := document.get("version")) != _VERSION:
        raise InputError(f"This export is version {version!r:.20}, not {_VERSION}.", "Upgrade mdbrain.")
    source = Source(NAME)
    for number, entry in enumerate(list_of(document, "profile"), 1):
        with source.record(label := f"profile entry {number}"):
            if entry["key"] != _RESERVED_KEY:
                source.items.append(_item(label, "", text_of(entry, "key"), entry.get("value"), entry))
    for number, record in enumerate(list_of(document, "projects"), 1):
        with source.record(f"project {number}"):
            project = _project(source, text_of(record, "id"), text_of(record, "sourcePath"))
            for position, entry in enumerate(list_of(record, "topics"), 1):
                with source.record(label := f"project {number} topic {position}"):
                    source.items.append(_item(label, project, text_of(entry, "topic"), entry.get("body"), entry))
    return source


def read_profile(file: Path, source: Source) -> Source:
    preamble, *sections = re.split(r"(?m)^## ", without_private(read_text(file)))
    pinned: list[str] = []
    with source.record(f"{file.name} pinned keys"):
        pinned = list(json.loads(unquote(_comments(preamble).get("pinned-keys", "[]"))))
    for number, section in enumerate(sections, 1):
        heading, _, body = section.partition("\n")
        key = heading.strip()
        if key != _RESERVED_KEY:
            with source.record(label := f"{file.name} entry {number}"):
                source.items.append(_item(label, "", key, _value(body), _details(body) | {"pinned": key in pinned}))
    return source


def read_folder(files: Mapping[str, Path], source: Source) -> Source:
    paths: dict[str, str] = {}
    for name, file in files.items():
        if index := re.fullmatch(_INDEX, name):
            with source.record(name):
                paths[index[1]] = _comments(read_text(file).partition("\n## ")[0]).get("ws", "")
    for name, file in files.items():
        if re.fullmatch(_NOT_MEMORIES, name):
            continue
        with source.record(name):
            if name == "user.md":
                read_profile(file, source)
            elif topic := re.fullmatch(_TOPIC, name):
                project = _project(source, topic[1], paths.get(topic[1], ""))
                body = re.sub(r"\A\s*# .*\n?", "", read_text(file))
                source.items.append(_item(name, project, topic[2], _value(body), _details(body)))
            else:
                raise InputError("It is not one of dsh-tool-user-memory's files; import it on its own.")
    return source


def _project(source: Source, identifier: str, path: str) -> str:
    name = (path or identifier).encode().decode()
    if not name:
        raise InputError("It has neither a path nor an id.")
    source.projects[name] = ProjectClues(paths=(path,) if path else ())
    return name


def _comments(text: str) -> dict[str, str]:
    return {name: value.strip() for name, value in re.findall(_COMMENT, text)}


def _value(body: str) -> str:
    return re.sub(r"(?m)^\\", "", re.sub(_COMMENT, "", body))


def _details(body: str) -> dict[str, Any]:
    """Return what an entry's comments say, under the names that the export uses."""
    comments = _comments(body)
    invalidated, _, reason = comments.get("invalid", "").partition("|")
    return {
        "updatedAt": comments.get("ts"),
        "invalidatedAt": invalidated.strip(),
        "invalidReason": reason.strip(),
        "provenance": json.loads(unquote(comments.get("memory-origin", "null"))),
    }


def _item(label: str, project: str, key: str, text: object, entry: Mapping[str, Any]) -> Item:
    fields = time_fields(text_of(entry.get("provenance") or {}, "createdAt"), text_of(entry, "updatedAt"))
    fields["pinned"] = True if entry.get("pinned") is True else None
    fields["invalid"] = time_of(text_of(entry, "invalidatedAt"))
    fields["invalid_reason"] = text_of(entry, "invalidReason") or None
    return Item(label, memory_file(text, fields), project, file_name(key))
