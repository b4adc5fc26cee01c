"""dsh-brain's brain.json, and its export, which has the same shape."""

from pathlib import Path
from typing import Any

from mdbrain.errors import InputError
from mdbrain.memory.document import tidy_text
from mdbrain.memory.personality_file import State, write_state
from mdbrain.memory.splice import Field, new_file
from mdbrain.settings import TRAITS
from mdbrain.store.layout import PERSONALITY_FILE
from mdbrain.template import read_template
from mdbrain.transfer.readers.inputs import file_name, list_of, text_of, time_fields
from mdbrain.transfer.source import Item, ProjectClues, Source, Tombstone, memory_file

NAME = "dsh-brain"
STORE_FILE = "brain.json"
DATABASE_FILE = "brain.sqlite"
_VERSION = 1


def matches(document: object) -> bool:
    return isinstance(document, dict) and {"schemaVersion", "memories"} <= document.keys()


def read(document: dict[str, Any], file: Path) -> Source:
    if (version := document["schemaVersion"]) != _VERSION:
        raise InputError(f"{file} has dsh-brain's schema {version!r:.20}, not {_VERSION}.", "Upgrade mdbrain.")
    source = Source(NAME)
    if file.name == STORE_FILE and file.with_name(DATABASE_FILE).exists():
        source.warnings.append(
            f"{DATABASE_FILE} is beside this {STORE_FILE}, which is then stale. Export from dsh-brain and import that."
        )
    for number, record in enumerate(list_of(document, "memories"), 1):
        with source.record(label := f"memory {number}"):
            source.items.append(_item(source, label, record))
    for number, digest in enumerate(list_of(document, "tombstones"), 1):
        with source.record(f"tombstone {number}"):
            # A hash does not show its scope, so each is kept for every scope. In the wrong one it matches nothing.
            source.tombstones += [Tombstone(digest.lower(), project, project) for project in ("", *source.projects)]
    if document.get("personality"):
        with source.record("personality"):
            source.personality = _personality(document["personality"])
    return source


def _item(source: Source, label: str, record: dict[str, Any]) -> Item:
    scope = text_of(record, "scope")
    project = text_of(record, "workspace").encode().decode() if scope == "workspace" else ""
    if scope != "global" and not project:
        raise InputError("It is neither global nor in a named workspace.")
    if project:
        source.projects[project] = ProjectClues(paths=(project,))
    fields: dict[str, Field] = {"kind": text_of(record, "kind") or "fact"}
    fields |= time_fields(text_of(record, "createdAt"), text_of(record, "updatedAt"))
    data = memory_file(record.get("text"), fields)
    if list_of(record, "personalityTraits"):
        # Feedback on style is listed, but never put in a prompt.
        data = new_file(fields | {"kind": "style", "source": "learned"}, tidy_text(record["text"]))
    return Item(label, data, project, file_name(text_of(record, "key")))


def _personality(record: dict[str, Any]) -> bytes:
    traits = {trait: float(record["traits"][trait]) for trait in TRAITS}
    if not all(0 <= value <= 1 for value in traits.values()):
        raise InputError("A trait is not a number from 0 to 1.")
    state = State({trait: round(value, 4) for trait, value in traits.items()}, record.get("frozen") is True)
    return write_state(PERSONALITY_FILE, None, state, read_template("store/personality.md"))
