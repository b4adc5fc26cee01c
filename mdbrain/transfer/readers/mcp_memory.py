"""The MCP reference memory server's graph: one JSON object a line. Each entity becomes one memory."""

import json
import re
from dataclasses import dataclass, field

from mdbrain.errors import InputError
from mdbrain.transfer.readers.inputs import file_name, list_of, text_of
from mdbrain.transfer.source import Item, Source, memory_file

NAME = "mcp-memory"
_RECORD = r'(?m)^[ \t]*\{(?=.*"type" *: *"(?:entity|relation)").*"(?:entityType|relationType|observations)" *:'


@dataclass
class _Entity:
    label: str
    types: list[str] = field(default_factory=list)
    observations: list[str] = field(default_factory=list)
    relations: list[str] = field(default_factory=list)


def matches(text: str) -> bool:
    return re.search(_RECORD, text) is not None


def read(text: str) -> Source:
    source = Source(NAME)
    entities: dict[str, _Entity] = {}
    # Not splitlines, which also cuts at U+2028 inside a string.
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            with source.record(label := f"line {number}"):
                _add_line(entities, label, line)
    for name, entity in entities.items():
        with source.record(entity.label):
            points = [f"- {point}" for point in dict.fromkeys(entity.observations + entity.relations)]
            data = memory_file("\n".join([f"# {name}", "", *points]), {"tags": entity.types or None})
            source.items.append(Item(entity.label, data, name=file_name(name)))
    return source


def _add_line(entities: dict[str, _Entity], label: str, line: str) -> None:
    record = json.loads(line)
    if record["type"] not in ("entity", "relation"):
        raise InputError("It is neither an entity nor a relation.")
    name = text_of(record, "name" if record["type"] == "entity" else "from")
    if not name:
        raise InputError("It names no entity.")
    if record["type"] == "relation":
        relation = f"{text_of(record, 'relationType')} [[{record['to'].strip()}]]".strip()
        entities.setdefault(name, _Entity(label)).relations.append(relation)
        return
    observations = [observation.strip().replace("\n", "\n  ") for observation in list_of(record, "observations")]
    entity_type = text_of(record, "entityType")
    entity = entities.setdefault(name, _Entity(label))
    entity.observations += filter(None, observations)
    if entity_type and entity_type not in entity.types:
        entity.types.append(entity_type)
