"""What looks wrong but takes a person to judge. These are shown with a plan, and never applied."""

import os
from collections import defaultdict
from collections.abc import Iterator

from mdbrain.consolidation.rules import Note
from mdbrain.errors import Said
from mdbrain.memory.keys import fold
from mdbrain.operations.read.history import ids_among
from mdbrain.operations.read.links import link_names, link_targets, linked_scopes
from mdbrain.recall.missing_files import Checkout, own_checkout
from mdbrain.results.consolidation import Report
from mdbrain.store.cache.filter import OTHER_TIER, Filter
from mdbrain.store.projects.project import find_project
from mdbrain.store.projects.workspaces import Workspace, known_workspaces, match_workspace
from mdbrain.store.view import View
from mdbrain.text.contradiction import Statement, compare, read_statement
from mdbrain.text.dates import DAY_SECONDS
from mdbrain.text.rivals import rival_groups

# Each statement is compared with this many in each of its buckets, so the work grows with the store and no faster.
_NEIGHBOURS = 8
# Use is judged only in a scope that has had this many chats. To be unused, a note must have had so long to come up.
_ENOUGH_CHATS = 20
_ENOUGH_DAYS = 30
_TOO_OFTEN = 0.5
_ENOUGH_OVERRIDES = 2


def find_reports(view: View, notes: list[Note]) -> list[Report]:
    found = [*_contradictions(notes), *_dead_links(view, notes), *_missing_files(view, notes), *_stale(view, notes)]
    found += [*_by_use(view, notes), *_overridden_guards(view, notes)]
    return [Report(kind=kind, message=message, ids=ids_among(view, paths)) for kind, message, paths in found]


_Found = Iterator[tuple[str, str, list[str]]]


def _stale(view: View, notes: list[Note]) -> _Found:
    limit = view.settings.number("context.stale_after_days")
    for note in notes if limit else ():
        if (days := int(view.now - note.row.updated) // DAY_SECONDS) >= limit:
            yield "stale", Said("not updated for {days} days", days=days), [note.row.path]


def _by_use(view: View, notes: list[Note]) -> _Found:
    """Rules are meant to come in every chat, and a note with paths whenever its files do."""
    for row in (note.row for note in notes if note.row.tier >= OTHER_TIER):
        chats, use = view.usage.of(row.scope), view.usage.of(row.path)
        if chats.times < _ENOUGH_CHATS:
            continue
        days = (chats.last - max(chats.first, row.updated)) // DAY_SECONDS
        if not use.times and days >= _ENOUGH_DAYS:
            yield "unused", Said("given to no agent on this machine in {days} days of chats", days=days), [row.path]
        elif use.recalled > _TOO_OFTEN * chats.times and row.tier == OTHER_TIER:
            advice = Said(
                "recalled in {count} of {chats} chats: make it a rule, or narrow its words",
                count=use.recalled,
                chats=chats.times,
            )
            yield "too often", advice, [row.path]


def _overridden_guards(view: View, notes: list[Note]) -> _Found:
    for row in view.catalog.with_guards(Filter.valid(list({*view.roots, *(note.row.scope for note in notes)}))):
        stopped, overridden = view.usage.stops(row.path)
        if overridden >= _ENOUGH_OVERRIDES and 2 * overridden > stopped:
            advice = Said(
                "{overridden} of the {stopped} calls that its guard stopped went ahead: narrow or remove the guard",
                overridden=overridden,
                stopped=stopped,
            )
            yield "overridden guard", advice, [row.path]


def _contradictions(notes: list[Note]) -> _Found:
    groups = rival_groups()
    buckets: dict[object, list[tuple[Statement, Note]]] = defaultdict(list)
    for note in reversed(notes):
        if not (new := read_statement(note.text)):
            continue
        subjects = [
            new.value,
            new.rejected or new.value,
            ("for", new.purpose),
            *(groups.get(term) for term in new.value),
        ]
        shared = [buckets[note.row.scope, new.frame, subject] for subject in dict.fromkeys(subjects) if subject]
        earlier = (pair for bucket in shared for pair in reversed(bucket[-_NEIGHBOURS:]))
        if rival := next(
            (other for old, other in earlier if compare(new, old, groups) or compare(old, new, groups)), None
        ):
            yield (
                "contradiction",
                Said('"{old}" beside the newer "{new}"', old=rival.text, new=note.text),
                [rival.row.path, note.row.path],
            )
        for bucket in shared:
            bucket.append((new, note))


def _dead_links(view: View, notes: list[Note]) -> _Found:
    linking = [note for note in notes if "[[" in note.text]
    names = link_names(view) if linking else {}
    for note in linking:
        for target in link_targets(note.text):
            if all((scope, fold(target)) not in names for scope in linked_scopes(view, note.row.scope)):
                yield "dead link", Said("[[{target}]] leads to no memory", target=target), [note.row.path]


def _checkouts(view: View, workspace: Workspace) -> list[Checkout]:
    """Return a workspace's checkouts on this machine. A recorded path may now be another project's, or git's own."""
    by_path = view.settings.text("store.workspace_match") == "path"
    return [
        Checkout([root], root)
        for root in workspace.paths + workspace.links
        if (project := find_project(root, by_path=by_path))
        and match_workspace([workspace], project, by_path=by_path)
        and not (os.path.isfile(os.path.join(root, "HEAD")) and os.path.isdir(os.path.join(root, "objects")))
    ]


def _missing_files(view: View, notes: list[Note]) -> _Found:
    checkouts = {workspace.scope: _checkouts(view, workspace) for workspace in known_workspaces(view.catalog)}
    if view.workspace and (own := own_checkout(view)):
        checkouts[view.workspace.scope] = [own]
    for note in notes:
        missed = [list(checkout.missing(note.text)) for checkout in checkouts.get(note.row.scope, ())]
        for name in missed[0] if missed else ():
            if all(name in names for names in missed):
                yield "missing file", Said("{file} is not in the project", file=name), [note.row.path]
