"""Listing, searching and showing memories."""

from mdbrain.memory.keys import fold
from mdbrain.operations.lookup import as_memory, check_limit, check_text, find_memory
from mdbrain.recall.preview import passage
from mdbrain.recall.query import Query
from mdbrain.recall.ranking import Match, Ranking
from mdbrain.recall.search_signals import widen
from mdbrain.results.memories import Hit, Memory
from mdbrain.store.cache.filter import Filter
from mdbrain.store.view import View

_SNIPPET_CHARS = 200
_MAX_LIMIT = 1 << 31


def filter_for(
    view: View, scope: str | None = None, kind: str | None = None, tag: str | None = None, include_invalid: bool = False
) -> Filter:
    """Return which memories a listing or search covers, from what a person typed."""
    roots = view.roots_named(scope)
    among = Filter(roots) if include_invalid else Filter.valid(roots)
    if kind:
        among.kind = check_text(kind, "kind").strip().lower()
    if tag:
        among.folded_tag = fold(check_text(tag, "tag").strip("# "))
    return among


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


def list_memories(
    view: View, scope: str | None, kind: str | None, tag: str | None, limit: int | None, include_invalid: bool
) -> list[Memory]:
    matches = find(view, "", filter_for(view, scope, kind, tag, include_invalid), limit)
    return [as_memory(view, match.row) for match in matches]


def search(
    view: View,
    query: str,
    scope: str | None,
    kind: str | None,
    tag: str | None,
    limit: int | None,
    include_invalid: bool,
) -> list[Hit]:
    matches = find(view, query, filter_for(view, scope, kind, tag, include_invalid), limit)
    hits = []
    for match in matches:
        memory = as_memory(view, match.row)
        snippet = " ".join(passage(view, match, _SNIPPET_CHARS).split())
        hits.append(Hit(**vars(memory), score=float(f"{match.score:.6g}"), snippet=snippet))
    return hits


def show(view: View, memory_id: str) -> Memory:
    return as_memory(view, find_memory(view, memory_id))
