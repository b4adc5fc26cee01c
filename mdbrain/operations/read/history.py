"""Reading the history, from the cache's copy of it."""

import re
from contextlib import closing

from mdbrain.errors import InputError, NotFoundError, Said
from mdbrain.operations.read.lookup import check_limit, check_text, former_paths, id_in_view, pick_path, present_paths
from mdbrain.results.memories import Commit
from mdbrain.store.cache.history import Point
from mdbrain.store.layout import id_of, role_of
from mdbrain.store.projects.team import refuse_team_note
from mdbrain.store.scopes import is_team
from mdbrain.store.view import View
from mdbrain.text.dates import to_datetime


def resolve(view: View, revision: str | None) -> Point:
    """Find a commit by its id or the start of it, a tag, or HEAD; each may be followed by ~N or ^."""
    typed = check_text(revision or "HEAD", "revision").strip()
    name, suffix = re.match(r"([^~^]*)(.*)", typed, re.DOTALL).groups()  # type: ignore[union-attr]
    points = _points(view, name) if re.fullmatch(r"(?:~\d{0,9}|\^)*", suffix) else []
    if len(points) > 1:
        raise InputError(f"More than one commit starts with {name}.", "Give more of its id.")
    steps = sum(int(count or 1) for count in re.findall(r"[~^](\d{0,9})", suffix))
    while points and steps:
        points = _points(view, points[0].parent) if points[0].parent else []
        steps -= 1
    if not points:
        raise NotFoundError(
            Said("There is no revision {revision}.", revision=f"{typed!r:.60}"),
            Said("Run `mdbrain history` for the commits."),
        )
    return points[0]


def _points(view: View, name: str) -> list[Point]:
    if name.upper() == "HEAD":
        name = view.bookmarks.head()
    elif not re.fullmatch(r"[0-9a-fA-F]{4,40}", name):
        from mdbrain.store.git.objects import Git

        with closing(Git(view.layout)) as git:
            name = git.tagged(name) or ""
    return view.history.starting_with(name.lower()) if name else []


def find_any_path(view: View, memory_id: str) -> str:
    """Return the file of a memory that exists now, or that once did, in the store's history."""
    path = pick_path(view, memory_id, present_paths(view, memory_id) or former_paths(view, memory_id))
    refuse_team_note(path)
    return path


def path_at(view: View, path: str, point: Point) -> str:
    """Return where a memory was at an earlier commit."""
    for step in view.history.changes_to(path):
        if step.sequence > point.sequence and step.renamed_from:
            path = step.renamed_from
    return path


def path_since(view: View, path: str, sequence: int) -> str:
    """Return where the memory that had a path at an earlier commit is now, or was last."""
    from mdbrain.operations.write.team_files import record_of

    for removal in view.history.removals(path, sequence):
        for change in view.history.changes_in(removal):
            if change.renamed_from == path:
                return path_since(view, change.path, removal)
        in_project = record_of(view.layout, view.history.point(removal).id)
        if in_project and view.catalog.at(in_project.made) and not view.catalog.at(path):
            return in_project.made
    return path


def history(view: View, memory_id: str | None, limit: int | None) -> list[Commit]:
    check_limit(limit)
    if memory_id is None:
        sequences = view.history.sequences()
    else:
        sequences = [step.sequence for step in view.history.changes_to(find_any_path(view, memory_id))]
    return [describe_commit(view, sequence) for sequence in sequences[:limit]]


def describe_commit(view: View, sequence: int) -> Commit:
    point = view.history.point(sequence)
    ids = ids_among(view, [change.path for change in view.history.changes_in(sequence)])
    return Commit(commit=point.id, time=to_datetime(point.time), actor=point.actor, action=point.action, ids=ids)


def undo_target(view: View, revision: str | None) -> Point:
    """Find the commit that is named, or else the last change that was made on this machine."""
    if revision:
        return resolve(view, revision)
    from mdbrain.store.git.objects import Git
    from mdbrain.store.state.arrivals import last_own_change

    with closing(Git(view.layout)) as git:
        commit = last_own_change(view, git)
    if not commit:
        raise InputError(
            "No change was made on this machine, so there is nothing to undo.",
            "To undo one that arrived, name its commit. `mdbrain history` lists them.",
        )
    return resolve(view, commit)


def find_commit(view: View, revision: str | None) -> Commit:
    return describe_commit(view, undo_target(view, revision).sequence)


def effects_of(view: View, commit: str) -> dict[str, list[str]]:
    """Return the ids that a commit which goes back has removed, restored and changed."""
    from mdbrain.operations.write.team_files import Record, record_of

    point = resolve(view, commit)
    in_project = record_of(view.layout, point.id) or Record()
    paths: dict[str, list[str]] = {"removed": [in_project.removed], "restored": [in_project.made], "changed": []}
    for change in view.history.changes_in(point.sequence):
        paths["changed" if change.old and change.new else "removed" if change.old else "restored"].append(change.path)
    return {effect: ids for effect in paths if (ids := ids_among(view, paths[effect]))}


def ids_among(view: View, paths: list[str]) -> list[str]:
    """Return the ids of the memories among these paths. Another project's is named by its folder instead."""
    memories = (path for path in sorted(paths) if role_of(path) == "memory")
    return [id_of(path) if is_team(path) else id_in_view(view, path) for path in memories]
