"""One memory, with all that is known of it."""

from collections.abc import Callable
from dataclasses import dataclass

from mdbrain.operations.browsing import scope_names
from mdbrain.operations.links import link_finder
from mdbrain.operations.lookup import as_own_memory, find_memory
from mdbrain.operations.memory_draft import editable_fields
from mdbrain.operations.reach import Reach, Reaches
from mdbrain.operations.reading import source_of
from mdbrain.results.memories import Memory
from mdbrain.store.view import View


@dataclass(frozen=True)
class MemoryDetail:
    memory: Memory
    reach: Reach
    source: str
    # What the form edits, as text.
    fields: dict[str, str]
    problems: list[str]
    # The scopes that it can be moved to.
    scopes: list[str]
    find_link: Callable[[str], str | None]


def memory_detail(view: View, memory_id: str) -> MemoryDetail:
    row = find_memory(view, memory_id)
    return MemoryDetail(
        memory=as_own_memory(view, row),
        reach=Reaches(view).of(row),
        source=source_of(view, row),
        fields=editable_fields(view, row),
        problems=[problem for _, problem in view.catalog.problems(row.path)],
        scopes=scope_names(view),
        find_link=link_finder(view, row),
    )
