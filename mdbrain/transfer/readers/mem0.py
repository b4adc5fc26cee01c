"""A dump of mem0's `get_all`: an object with `results`, or a bare list."""

from typing import Any

from mdbrain.transfer.readers.inputs import list_of, text_of, time_fields, time_of
from mdbrain.transfer.source import Item, Source, memory_file

NAME = "mem0"
_DEFAULT_PAGE_SIZE = 20


def matches(document: object) -> bool:
    records = document.get("results") if isinstance(document, dict) else document
    if not isinstance(records, list):
        return False
    if not records:
        return isinstance(document, dict)
    return any(isinstance(record, dict) and "memory" in record for record in records)


def read(document: dict[str, Any] | list[Any]) -> Source:
    page = document if isinstance(document, dict) else {"results": document}
    source = Source(NAME)
    users = set()
    for number, record in enumerate(page["results"], 1):
        with source.record(label := f"memory {number}"):
            fields = time_fields(text_of(record, "created_at"), text_of(record, "updated_at"))
            fields["expires"] = time_of(text_of(record, "expiration_date"), end_of_day=True)
            fields["tags"] = [category.strip() for category in list_of(record, "categories")] or None
            source.items.append(Item(label, memory_file(record.get("memory"), fields)))
            if record.get("user_id") is not None:
                users.add(str(record["user_id"]))
    if page.get("next") is not None:
        source.warnings.append("This is one page of a longer list. Import the other pages too.")
    elif len(page["results"]) == _DEFAULT_PAGE_SIZE:
        source.warnings.append(
            f"It holds exactly {_DEFAULT_PAGE_SIZE} memories, mem0's default limit, so some may be missing. "
            "Dump it again with a larger top_k."
        )
    if len(users) > 1:
        source.warnings.append(f"It holds the memories of {len(users)} users, and all would become yours.")
    return source
