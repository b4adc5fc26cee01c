"""Listing, searching and showing memories, and the context for a prompt."""

from mdbrain.memory.keys import fold
from mdbrain.operations.lookup import as_memory, check_limit, check_text, find_memory
from mdbrain.recall.block import Block
from mdbrain.recall.context import compose, why_silent
from mdbrain.recall.preview import passage
from mdbrain.recall.query import Query
from mdbrain.recall.ranking import Match, Ranking
from mdbrain.recall.search_signals import widen
from mdbrain.results.memories import Choice, Context, Hit, Memory
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.layout import id_of
from mdbrain.store.scopes import scope_of
from mdbrain.store.view import View

_SNIPPET_CHARS = 200
_MAX_LIMIT = 1 << 31
_STATE_REASONS = {
    "invalid": "it is invalid (`mdbrain restore` brings it back)",
    "expired": "it has expired",
    "pending": "it is waiting for review",
}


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


def context(view: View, prompt: str, explain: bool) -> Context:
    reasons: dict[str, str] = {}
    block = compose(view, prompt, reasons=reasons)
    return Context(
        text=block.text(),
        standing=block.ids(standing=True),
        recalled=block.ids(standing=False),
        explanation=_explain(view, block, prompt, reasons) if explain else [],
    )


def _explain(view: View, block: Block, prompt: str, reasons: dict[str, str]) -> list[Choice]:
    """Account for every memory in scope: the chosen, then those with a reason of their own, then the rest."""
    chosen: dict[str, str] = {}
    for entry in block.entries:
        if entry.row and entry.path not in chosen:
            why = "pinned" if entry.row.pinned else f"kind {entry.row.kind}, among the newest"
            standing = f"stands in the {entry.part} ({why})"
            chosen[entry.path] = f"recalled: {reasons[entry.path]}" if entry.part == "recalled" else standing
    choices = [Choice(id=id_of(path), chosen=True, reason=reason) for path, reason in chosen.items()]
    choices += [
        Choice(id=id_of(path), chosen=False, reason=f"held out: {reason}")
        for path, reason in view.catalog.held().items()
        if scope_of(path) in view.roots
    ]
    everything = Filter(view.roots)
    matched = (
        {match.row.path for match in find(view, prompt, everything, None, wide=False)} if Query(prompt).terms else set()
    )

    def reason_against(row: Row) -> str:
        if reason := why_silent(view) or _STATE_REASONS.get(row.state(view.now)):
            return reason
        if row.is_feedback:
            return "learned feedback on style acts only through the personality"
        if row.path in matched:
            return reasons.get(row.path, "other memories match the prompt better")
        standing = reasons.get(row.path, "outside the standing part")
        return f"{standing}, and it does not match the prompt" if prompt.strip() else standing

    rows = [row for row in view.catalog.select(everything) if row.path not in chosen]
    rows.sort(key=lambda row: (row.path not in matched, row.path not in reasons))
    return choices + [Choice(id=row.id, chosen=False, reason=reason_against(row)) for row in rows]
