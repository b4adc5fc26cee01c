"""Memories a page at a time, and one memory with all that is known of it."""

from dataclasses import dataclass

from mdbrain.errors import ConflictError
from mdbrain.operations import history, reading, writing
from mdbrain.operations.conflicts import conflict_copies, in_use
from mdbrain.operations.links import linked_ids
from mdbrain.operations.lookup import as_memory, find_memory
from mdbrain.recall.preview import passage
from mdbrain.results.memories import Change, Commit, Memory
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.scopes import GLOBAL
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction

_PREVIEW_CHARS = 220
_COMMITS_SHOWN = 20


@dataclass(frozen=True)
class Listing:
    """One page of memories, each with a preview. The other fields take no account of the filters."""

    items: list[tuple[Memory, str]]
    has_more: bool
    total: int
    kinds: list[str]
    problems: list[tuple[str, str]]


@dataclass(frozen=True)
class Detail:
    memory: Memory
    # The blob of the file as it was read, for `save_text`.
    version: str | None
    links: dict[str, str | None]
    commits: list[Commit]


def browse(view: View, query: str, *, scope: str, kind: str, state: str, offset: int, limit: int) -> Listing:
    """An empty filter is no filter, except that an empty `state` means the valid memories."""
    state = state or "valid"
    name = (scope or None) if view.workspace else GLOBAL
    chosen = reading.Selection(name, kind, include_invalid=state != "valid").filter(view)
    if state == "expired":
        chosen.invalid, chosen.expired = False, True
    elif state == "pending":
        chosen.invalid, chosen.pending = False, True
    elif state == "invalid":
        chosen.invalid = True
    elif state == "pinned":
        chosen.pinned = True
    matches = reading.find(view, query, chosen, offset + limit + 1)[offset:]
    return Listing(
        items=[(as_memory(view, match.row), passage(view, match, _PREVIEW_CHARS)) for match in matches[:limit]],
        has_more=len(matches) > limit,
        total=view.catalog.count(Filter.valid(view.roots)),
        kinds=view.catalog.kinds(view.roots),
        problems=view.catalog.problems(),
    )


def detail(view: View, memory_id: str) -> Detail:
    row = find_memory(view, memory_id)
    memory = as_memory(view, row)
    return Detail(
        memory=memory,
        version=view.catalog.on_disk(row.path),
        links=linked_ids(view, row.scope, memory.text),
        commits=history.history(view, row.id, _COMMITS_SHOWN),
    )


def save_text(transaction: Transaction, memory_id: str, text: str, version: str) -> Change:
    """Replace a memory's text, unless its file has changed since the `version` that was edited."""
    if transaction.view.catalog.on_disk(find_memory(transaction.view, memory_id).path) != version:
        raise ConflictError(
            "This memory changed while you were editing it.", "Your draft is kept below; save it again to replace it."
        )
    return writing.update(transaction, memory_id, text, writing.Details())


def conflict_sides(view: View, limit: int) -> list[tuple[Memory, Memory | None, str]]:
    """Return each conflict copy in view, with the memory in use and that one's blob."""

    def sides(copy: Row) -> tuple[Memory, Memory | None, str]:
        kept = in_use(view, copy)
        if kept is None:
            return as_memory(view, copy), None, ""
        return as_memory(view, copy), as_memory(view, kept), view.catalog.on_disk(kept.path) or ""

    copies = [row for row in conflict_copies(view) if row.scope in view.roots]
    return [sides(copy) for copy in copies[:limit]]
