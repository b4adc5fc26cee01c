"""Memories a page at a time with counts of what lies elsewhere, and one with all that is known of it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from mdbrain.memory.outline import first_heading
from mdbrain.operations.read.links import link_finder
from mdbrain.operations.read.listing import Selection, source_of
from mdbrain.operations.read.lookup import as_memory, as_own_memory, find_memory
from mdbrain.operations.read.reach import Reach, Reaches
from mdbrain.operations.read.typed_words import TypedWords
from mdbrain.operations.write.conflicts import conflict_copies
from mdbrain.operations.write.editing import editable_fields
from mdbrain.results.memories import Memory
from mdbrain.search.ranking import Match
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.scopes import GLOBAL, TEAM, WORKSPACE, place_of
from mdbrain.store.view import View

EVERYWHERE = "everywhere"
_NEVER_GIVEN = "ungiven"


@dataclass(frozen=True)
class Wanted:
    """What a person chose to list. Empty is no filter, except that an empty `state` means the valid memories.

    `reach` is a way to reach an agent here, and with it an empty `state` is no filter. `partial` asks for the
    memories that hold only some of the words.
    """

    words: TypedWords
    scope: str = ""
    kind: str = ""
    tag: str = ""
    state: str = ""
    reach: str = ""
    order: str = ""
    partial: bool = False


@dataclass(frozen=True)
class Item:
    """A row of a list. Another project's memory has no `reach` in this view."""

    memory: Memory
    title: str
    snippet: str
    reach: Reach | None


@dataclass(frozen=True)
class Listing:
    """One page of `count` matches. `elsewhere` counts those in each other workspace, by its root.

    `partial` counts the memories that hold only some of the words, and `is_partial` says that those are listed.
    The fields from `ways` on take no account of the filters.
    """

    items: list[Item]
    count: int
    elsewhere: Counter[str]
    partial: int
    is_partial: bool
    ways: Counter[str]
    scopes: list[str]
    kinds: list[str]
    problems: list[tuple[str, str]]


def scope_names(view: View) -> list[str]:
    """Return the scopes here. A project's workspace is made by the first write to it."""
    return [GLOBAL, *([WORKSPACE] if view.workspace or view.project else []), *([TEAM] if view.team else [])]


def browse(view: View, wanted: Wanted, offset: int, limit: int) -> Listing:
    reaches, scopes = Reaches(view), scope_names(view)
    reach_of = {row.path: reaches.of(row) for row in view.catalog.each(Filter(view.roots))}
    whole, partial = wanted.words.search(view, _filter(view, wanted, scopes))
    if wanted.state == _NEVER_GIVEN:
        whole, partial = ([one for one in found if not view.usage.of(one.row.path).times] for found in (whole, partial))

    def listed(matches: list[Match]) -> list[Match]:
        if wanted.scope == EVERYWHERE:
            return matches
        here = [match for match in matches if match.row.path in reach_of]
        return [match for match in here if wanted.reach in ("", reach_of[match.row.path].way)]

    is_partial = bool(listed(partial)) and (wanted.partial or not whole)
    matches = _in_order(view, listed(partial if is_partial else whole), wanted.order)
    titles = dict(view.catalog.titles())
    counts_the_rest = wanted.scope != EVERYWHERE and not wanted.reach
    return Listing(
        items=[
            _item(view, match, wanted.words, titles.get(match.row.path, [""])[0], reach_of.get(match.row.path))
            for match in matches[offset:][:limit]
        ],
        count=len(matches),
        elsewhere=Counter(match.row.scope for match in whole if counts_the_rest and match.row.scope in view.elsewhere),
        partial=len(listed(partial)),
        is_partial=is_partial,
        ways=Counter(reach.way for reach in reach_of.values()),
        scopes=scopes,
        kinds=view.catalog.kinds(view.roots),
        problems=[(place_of(path), problem) for path, problem in view.catalog.problems(team=view.team)],
    )


def _filter(view: View, wanted: Wanted, scopes: list[str]) -> Filter:
    """Cover other projects too, so that their matches can be counted."""
    state = wanted.state or ("all" if wanted.reach else "valid")
    scope = wanted.scope if wanted.scope in scopes else None
    chosen = Selection(
        scope, wanted.kind, wanted.tag, include_invalid=state not in ("valid", _NEVER_GIVEN), everywhere=True
    )
    among = chosen.filter(view)
    if state == "expired":
        among.invalid, among.expired = False, True
    elif state == "pending":
        among.invalid, among.pending = False, True
    elif state == "invalid":
        among.invalid = True
    elif state == "pinned":
        among.pinned = True
    return among


def _in_order(view: View, matches: list[Match], order: str) -> list[Match]:
    keys: dict[str, Callable[[Row], tuple[int, ...]]] = {
        "oldest": lambda row: (row.updated,),
        "unused": lambda row: (view.usage.of(row.path).times, row.updated),
        "used": lambda row: (-view.usage.of(row.path).times,),
    }
    return sorted(matches, key=lambda match: keys[order](match.row)) if order in keys else matches


def _item(view: View, match: Match, words: TypedWords, name: str, reach: Reach | None) -> Item:
    memory = as_memory(view, match.row)
    # A header's name is often just the key again.
    name = "" if memory.key.endswith(name) else name
    title = name or first_heading(memory.text) or memory.description or memory.key
    snippet = words.snippet(view, match) if words.pattern else memory.description
    return Item(memory, title, "" if snippet == title else snippet, reach)


def waiting(view: View) -> Counter[str]:
    """Count the learned memories and the conflicts that wait in each scope of the store, by its root."""
    rows = [*view.catalog.each(Filter(invalid=False, pending=True)), *conflict_copies(view)]
    return Counter(row.scope for row in rows)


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
