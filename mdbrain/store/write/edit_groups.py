"""Sorts the hand edits that one scan found into the commits they would have been, had each been committed at once.

Changes made within moments of each other are one commit. So are the two halves of a rename, and files that were
dropped in together, whatever modification times they brought with them.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from dulwich.diff_tree import CHANGE_COPY, CHANGE_RENAME, RenameDetector
from dulwich.object_store import MemoryObjectStore
from dulwich.objects import Blob, Tree

from mdbrain.memory.keys import fold
from mdbrain.store.git.objects import FILE_MODE, Git
from mdbrain.store.scopes import scope_of
from mdbrain.store.view import View

MAX_COMMITS = 20
_SAME_MOMENT_S = 5
# More files than this, added or changed on disk at the same moment, were put there by a program.
_MAX_ADDED_SINGLY = 2
_MAX_CHANGED_SINGLY = 10


class Edit(NamedTuple):
    """Paths that changed together. `written` is the newest text's time, and `made` when the store got it."""

    paths: list[str]
    written: int
    made: int


class _Times(NamedTuple):
    """A copy or a move can keep a file's `modified` time, but always sets when it `arrived`."""

    modified: int
    arrived: int


def group_edits(view: View, git: Git, files: Mapping[str, bytes | None], *, at_once: bool = False) -> list[Edit]:
    """Return at most MAX_COMMITS groups of these changed files, oldest first. `at_once` takes them as one drop."""
    times = {path: _times(view, path) for path in files}

    def together(paths: list[str]) -> Edit:
        written = max(times[path].modified for path in paths)
        return Edit(paths, written, max(written, *(times[path].arrived for path in paths)))

    if at_once:
        return [together(list(files))] if files else []
    removed = [path for path, data in files.items() if data is None]
    added = {path: data for path, data in files.items() if data is not None and not view.catalog.committed(path)}
    renames = _renames(view, git, removed, added)
    renamed = {path for paths in renames for path in paths}
    changed = [path for path, data in files.items() if data is not None and path not in added]
    new = _by_new_folder(view, [path for path in added if path not in renamed])
    groups = list(renames)
    for units, limit in ((new, _MAX_ADDED_SINGLY), ([[path] for path in changed], _MAX_CHANGED_SINGLY)):
        arrivals = _by_moment([together(unit) for unit in units], len(units))
        drops = [arrival.paths for arrival in arrivals if len(arrival.paths) > limit]
        dropped = {path for paths in drops for path in paths}
        groups += drops + [unit for unit in units if len(unit) > 1 and unit[0] not in dropped]
    grouped = {path for paths in groups for path in paths}
    singles = [Edit([path], times[path].modified, times[path].modified) for path in files if path not in grouped]
    return _by_moment([*map(together, groups), *singles], MAX_COMMITS)


def _times(view: View, path: str) -> _Times:
    """Return a file's times. A deleted one has those of the nearest folder that is left."""
    now = int(view.now)
    for place in (path, *_folders_above(path), ""):
        with suppress(OSError):
            status = os.stat(view.layout.file(place))
            return _Times(min(int(status.st_mtime), now), min(int(status.st_ctime), now))
    return _Times(now, now)


def _folders_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _by_moment(edits: list[Edit], limit: int) -> list[Edit]:
    """Join edits that have no pause between them. If that leaves more than `limit`, only the longest pauses count."""
    edits = sorted(edits, key=lambda edit: edit.made)
    pauses = [(after.made - before.made, number) for number, (before, after) in enumerate(pairwise(edits), 1)]
    cuts = sorted(number for pause, number in sorted(pauses, reverse=True)[: limit - 1] if pause > _SAME_MOMENT_S)
    runs = (edits[start:end] for start, end in pairwise([0, *cuts, len(edits)]))
    return [
        Edit([path for edit in run for path in edit.paths], max(edit.written for edit in run), run[-1].made)
        for run in runs
        if run
    ]


def _by_new_folder(view: View, added: list[str]) -> list[list[str]]:
    """Return the files of each folder that git does not have yet as one list, and every other file alone.

    Moving a folder in changes no time of the files in it, so only the folder shows that they came together.
    """
    by_parent = defaultdict(list)
    for path in added:
        by_parent[path.rpartition("/")[0]].append(path)
    by_folder: dict[str, list[str]] = defaultdict(list)
    for paths in by_parent.values():
        # A scope's own folder is where single notes are made, even the first ones.
        inside = [folder for folder in _folders_above(paths[0]) if scope_of(folder)]
        by_folder[
            next((folder for folder in reversed(inside) if not view.catalog.has_committed_under(folder)), "")
        ] += paths
    loose = by_folder.pop("", [])
    return [*by_folder.values(), *([path] for path in loose)]


def _renames(view: View, git: Git, removed: list[str], added: Mapping[str, bytes]) -> list[list[str]]:
    """Return each deleted path with the new ones that have its text or take its place."""
    if not removed or not added:
        return []
    by_blob = {view.catalog.committed(path): path for path in removed}
    sources = {path: by_blob[blob] for path in added if (blob := view.catalog.on_disk(path)) in by_blob}
    moved = set(sources.values())
    left = [path for path in removed if path not in moved]
    edited = [path for path in added if path not in sources]
    if left and edited:
        sources |= _similar(left, lambda path: git.content(view.catalog.committed(path)) or b"", edited, added)
    if _share_a_place(left, list(added)):
        return [[*removed, *added]]
    groups: dict[str, list[str]] = {}
    for path, source in sources.items():
        groups.setdefault(source, [source]).append(path)
    return list(groups.values())


def _share_a_place(removed: list[str], added: list[str]) -> bool:
    """Return whether a tree could not hold both: names differ only in case, or a file and a folder have one name."""
    old, new = ({fold(path) for path in paths} for paths in (removed, added))
    return any(
        place in others
        for paths, others in ((old, new), (new, old))
        for path in paths
        for place in (path, *_folders_above(path))
    )


def _similar(
    removed: list[str], old_content: Callable[[str], bytes], added: list[str], new_content: Mapping[str, bytes]
) -> dict[str, str]:
    """Return the deleted path for each new one that git would call its edited rename."""
    objects = MemoryObjectStore()
    paths = [*removed, *added]
    before, after = Tree(), Tree()
    for number, path in enumerate(paths):
        is_old = number < len(removed)
        blob = Blob.from_string(old_content(path) if is_old else new_content[path])
        objects.add_object(blob)
        (before if is_old else after).add(b"%d" % number, FILE_MODE, blob.id)
    objects.add_objects([(before, None), (after, None)])
    return {
        paths[int(change.new.path)]: paths[int(change.old.path)]
        for change in RenameDetector(objects).changes_with_renames(before.id, after.id)
        if change.type in (CHANGE_RENAME, CHANGE_COPY) and change.old and change.new
    }
