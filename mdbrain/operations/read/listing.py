"""Listing, searching and showing memories."""

from typing import NamedTuple

from mdbrain.errors import InputError
from mdbrain.memory.keys import fold, kind_named
from mdbrain.operations.read.lookup import as_memory, as_own_memory, check_limit, check_text, find_memory
from mdbrain.recall.preview import passage
from mdbrain.results.memories import Hit, Memory
from mdbrain.search.query import Query
from mdbrain.search.ranking import Match, Ranking
from mdbrain.search.widening import widen
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.view import View
from mdbrain.text.dates import DAY_SECONDS

_SNIPPET_CHARS = 200
_MAX_LIMIT = 1 << 31
_MAX_DAYS = 100_000
# A file that a person wrote names no source. Nor may an imported one, which keeps its exact bytes.
_BY_HAND, _IMPORT = "hand", "import"


class Selection(NamedTuple):
    """Which memories a listing or search covers, as a person typed it. Ages are in days since the last update."""

    scope: str | None = None
    kind: str | None = None
    tag: str | None = None
    include_invalid: bool = False
    everywhere: bool = False
    pinned: bool | None = None
    source: str | None = None
    older_than: int | None = None
    newer_than: int | None = None

    def filter(self, view: View) -> Filter:
        if self.everywhere:
            view.look_everywhere()
        roots = view.roots_named(self.scope)
        among = Filter(roots) if self.include_invalid else Filter.valid(roots)
        among.pinned = self.pinned
        if self.kind:
            among.kind = kind_named(check_text(self.kind, "kind").strip())
        if self.tag:
            among.folded_tag = fold(check_text(self.tag, "tag").lstrip("# ").rstrip())
        among.updated_by, among.updated_after = _days_ago(view, self.older_than), _days_ago(view, self.newer_than)
        if self.source:
            source = fold(check_text(self.source, "source").strip())
            among.paths = [row.path for row in view.catalog.select(among) if fold(source_of(view, row)) == source]
        return among


def source_of(view: View, row: Row) -> str:
    """Return the source that a memory's header names, or else the one that its history shows."""
    if row.source:
        return row.source
    actions = (view.history.point(change.sequence).action for change in view.history.changes_to(row.path))
    return _IMPORT if _IMPORT in actions else _BY_HAND


def _days_ago(view: View, days: int | None) -> float | None:
    if days is not None and not 0 <= days <= _MAX_DAYS:
        raise InputError(f"An age cannot be {str(days)[:20]} days.", f"Give 0 to {_MAX_DAYS}.")
    return None if days is None else view.now - days * DAY_SECONDS


def find(view: View, query: str, among: Filter, limit: int | None, *, wide: bool = True) -> list[Match]:
    """Return what a query matches, best first. An empty query matches everything, newest first."""
    check_limit(limit)
    limit = _MAX_LIMIT if limit is None else min(limit, _MAX_LIMIT)
    wanted = Query(check_text(query, "query"))
    if wanted.terms:
        ranking = Ranking(view, wanted, among)
        if wide:
            widen(ranking)
        return ranking.best(limit)
    if literal := query.strip().lower():
        # Only stop words or symbols, which are not indexed: look for them as typed.
        among.containing = literal
    return [Match(row) for row in view.catalog.select(among, limit=limit)]


def list_memories(view: View, chosen: Selection, limit: int | None) -> list[Memory]:
    return [as_memory(view, match.row) for match in find(view, "", chosen.filter(view), limit)]


def search(view: View, query: str, chosen: Selection, limit: int | None) -> list[Hit]:
    matches = find(view, query, chosen.filter(view), limit)
    hits = []
    for match in matches:
        memory = as_memory(view, match.row)
        snippet = " ".join(passage(view, match, _SNIPPET_CHARS).split())
        hits.append(Hit(**vars(memory), score=float(f"{match.score:.6g}"), snippet=snippet))
    return hits


def show(view: View, memory_id: str) -> Memory:
    return as_own_memory(view, find_memory(view, memory_id))
