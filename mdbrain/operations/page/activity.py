"""The history as a person reads it: what each commit really did, and how each of its files has fared since."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

from mdbrain.memory.document import read_document
from mdbrain.operations.read.history import describe_commit, find_any_path, ids_among, path_at, path_since, resolve
from mdbrain.operations.write.revisions import changed_since, undone_by
from mdbrain.operations.write.team_files import Record, is_half_known, record_of
from mdbrain.results.memories import Commit
from mdbrain.store.cache.history import FileChange, Point
from mdbrain.store.git.objects import Difference, Git
from mdbrain.store.layout import role_of
from mdbrain.store.view import View
from mdbrain.text.diffs import unified_diff

# These say only that files were saved, so their changes have to say the rest.
_PLAIN_ACTIONS = ("remember", "update", "edit", "commit")
_PLAIN_DEEDS = ("add", "delete", "edit", "move", "pin", "unpin")
_ASPECTS = ("text", "description", "cues", "kind", "tags", "paths", "guard", "expires", "pinned", "invalid")


@dataclass(frozen=True)
class Entry:
    """`deed` is the commit's action or, more exactly, add, delete, move, pin, unpin, or an edit of some `aspects`."""

    commit: Commit
    deed: str
    aspects: list[str]


@dataclass(frozen=True)
class Timeline:
    """One page of commits. The fields from `total` on take no account of the filters."""

    entries: list[Entry]
    has_more: bool
    total: int
    actors: list[str]
    deeds: list[str]


@dataclass(frozen=True)
class ChangedFile:
    """A file's part in a commit. `id` is "" unless it is a memory. `effect` is add, delete, move or edit."""

    path: str
    id: str
    effect: str
    moved_from: str
    diff: str
    is_changed_since: bool


@dataclass(frozen=True)
class CommitDetail:
    """One page of a commit's `count` files. `effects` counts its memories by effect.

    `outdated` counts the files that have changed since, any of which stands in the way of undoing it whole.
    """

    entry: Entry
    files: list[ChangedFile]
    count: int
    effects: Counter[str]
    can_undo: bool
    outdated: int


def timeline(view: View, memory_id: str, actor: str, deed: str, offset: int, limit: int) -> Timeline:
    """Return the commits of the store or of one memory, newest first. An empty filter is no filter."""
    own = {step.sequence: step for step in view.history.changes_to(find_any_path(view, memory_id))} if memory_id else {}
    points = list(map(view.history.point, own)) if memory_id else view.history.points()
    deeds = {name for point in points for name in _deeds_of(point)}
    chosen = [point for point in points if actor in ("", point.actor) and (not deed or deed in _deeds_of(point))]
    with closing(Git(view.layout)) as git:
        entries = (_entry(view, git, point, own.get(point.sequence)) for point in (chosen if deed else chosen[offset:]))
        if deed:  # what a commit did is known only by reading it, so no more are read than this page needs
            found = list(islice((entry for entry in entries if entry.deed == deed), offset + limit + 1))
            shown, has_more = found[offset:][:limit], len(found) > offset + limit
        else:
            shown, has_more = list(islice(entries, limit)), len(chosen) > offset + limit
    return Timeline(shown, has_more, len(points), sorted({point.actor for point in points}), sorted(deeds))


def _deeds_of(point: Point) -> tuple[str, ...]:
    return _PLAIN_DEEDS if point.action in _PLAIN_ACTIONS else (point.action,)


def _entry(view: View, git: Git, point: Point, only: FileChange | None = None) -> Entry:
    commit = describe_commit(view, point.sequence)
    changes = [only] if only else _without_move_sources(view.history.changes_in(point.sequence))
    changes = [change for change in changes if role_of(change.path) == "memory"]
    effects = {_effect(change.old, change.new, change.renamed_from) for change in changes}
    if point.action not in _PLAIN_ACTIONS:
        return Entry(commit, point.action, [])
    if effects != {"edit"} or len(changes) > 1:
        return Entry(commit, effects.pop() if len(effects) == 1 else "edit", [])
    old, new = (read_document(git.content(blob) or b"") for blob in (changes[0].old, changes[0].new))
    aspects = [name for name in _ASPECTS if getattr(old, name) != getattr(new, name)]
    if "description" in aspects and old.is_described_by_text and new.is_described_by_text:
        aspects.remove("description")
    if aspects == ["pinned"]:
        return Entry(commit, "pin" if new.pinned else "unpin", [])
    return Entry(commit, "edit", aspects)


def _without_move_sources(changes: list[FileChange]) -> list[FileChange]:
    sources = {change.renamed_from for change in changes}
    return [change for change in changes if change.new or change.path not in sources]


def _effect(old: str | None, new: str | None, moved_from: str | None) -> str:
    return "move" if moved_from else "edit" if old and new else "delete" if old else "add"


def _team_move(in_project: Record, differences: list[Difference]) -> tuple[str, str] | None:
    """Return the old and the new path of a move. The store's history has no end that is in a project."""
    memories = [item for item in differences if role_of(item.path) == "memory"]
    source = in_project.removed or next((item.path for item in memories if not item.new), "")
    target = in_project.made or next((item.path for item in memories if not item.old), "")
    return (source, target) if source and target else None


def commit_detail(view: View, revision: str, memory_id: str, offset: int, limit: int) -> CommitDetail:
    """Describe a commit. The file of the memory that is named comes first. Each has the id that it has today."""
    point = resolve(view, revision)
    first = path_at(view, find_any_path(view, memory_id), point) if memory_id else ""
    sources = {step.path: step.renamed_from for step in view.history.changes_in(point.sequence) if step.renamed_from}
    in_project = record_of(view.layout, point.id)
    with closing(Git(view.layout)) as git:
        differences = git.diff(point.parent, point.id)
        before = {path: old for path, old, _ in differences}
        shown = [item for item in differences if role_of(item.path) != "tombstone"]
        if in_project and (move := _team_move(in_project, shown)):
            sources[move[1]] = move[0]
            shown += [Difference(in_project.made, None, before.get(move[0]))] if in_project.made else []
        moved = set(sources.values())
        shown = [item for item in shown if item.new or item.path not in moved]
        shown.sort(key=lambda item: (item.path != first, role_of(item.path) != "memory"))
        undone = undone_by(differences)
        clashing = {path for path, data in changed_since(view, git, undone).items() if data is None}
        files = []
        for item in shown[offset:][:limit]:
            source = sources.get(item.path, "")
            old = before.get(source, item.old)
            today = path_since(view, item.path, point.sequence)
            files.append(
                ChangedFile(
                    path=item.path,
                    id=memory_id if item.path == first else "".join(ids_among(view, [today])),
                    effect=_effect(item.old, item.new, source),
                    moved_from="".join(ids_among(view, [source])),
                    diff="" if old == item.new else unified_diff(item.path, git.content(old), git.content(item.new)),
                    is_changed_since=item.path in clashing,
                )
            )
        entry = _entry(view, git, point)
    memories = [item for item in shown if role_of(item.path) == "memory"]
    has_effect = bool(undone or in_project)
    return CommitDetail(
        entry=entry,
        files=files,
        count=len(shown),
        effects=Counter(_effect(item.old, item.new, sources.get(item.path)) for item in memories),
        can_undo=has_effect and point.action not in ("init", "purge") and not is_half_known(view, point),
        outdated=len(clashing),
    )
