"""Looking at earlier versions and going back to them. Going back is always a new commit."""

from contextlib import closing

from mdbrain.errors import ConflictError, InputError, NotFoundError, Said, command
from mdbrain.memory.document import read_document
from mdbrain.memory.splice import edit_file
from mdbrain.operations.read.history import find_any_path, ids_among, path_at, path_since, resolve, undo_target
from mdbrain.operations.read.lookup import version_as_memory
from mdbrain.operations.workspaces.linking import checkout_of
from mdbrain.operations.write.file_merge import merge_memory
from mdbrain.operations.write.team_files import Record, commit_reversing, is_half_known, record_of
from mdbrain.results.memories import Commit, Memory
from mdbrain.store.cache.fields import fields_of
from mdbrain.store.cache.filter import Filter
from mdbrain.store.cache.history import Point
from mdbrain.store.git.objects import Difference, Git
from mdbrain.store.layout import id_of, role_of, tombstone_path
from mdbrain.store.projects.team import refuse_team_note
from mdbrain.store.purge.record import purges_in
from mdbrain.store.scopes import is_team, scope_of
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction
from mdbrain.text.dates import to_datetime
from mdbrain.text.diffs import unified_diff
from mdbrain.text.fingerprint import fingerprint

# What going back restores. The format, the audit trail and how projects are recognised stay as they are.
_RESTORED_ROLES = ("memory", "tombstone", "personality")


def diff(view: View, revision: str | None) -> str:
    """Return what one commit changed."""
    point = resolve(view, revision)
    with closing(Git(view.layout)) as git:
        return "".join(
            unified_diff(path, git.content(old), git.content(new))
            for path, old, new in git.diff(point.parent, point.id)
            if role_of(path) != "tombstone"
        )


def _version_at(view: View, git: Git, path: str, point: Point) -> tuple[str, str]:
    """Return the path and blob that a memory had at a commit."""
    then = path_at(view, path, point)
    blob = git.blob_at(point.id, then)
    if blob is None:
        raise NotFoundError(
            Said("{id} did not exist at {commit}.", id=id_of(path), commit=point.id[:8]),
            Said("{command} lists its versions.", command=command("history", id_of(path))),
        )
    return then, blob


def show_at(view: View, memory_id: str, revision: str) -> Memory:
    point = resolve(view, revision)
    with closing(Git(view.layout)) as git:
        path, blob = _version_at(view, git, find_any_path(view, memory_id), point)
        document = read_document(git.blob(blob))
    change = view.history.first_change_to(path, blob)
    return version_as_memory(view, path, fields_of(document), document.text, document.times(change.born, change.edited))


def undone_by(changes: list[Difference]) -> list[Difference]:
    """Return the part of a commit's changes that undoing it takes back."""
    restored = [change for change in changes if role_of(change.path) in _RESTORED_ROLES]
    return restored or [change for change in changes if role_of(change.path) == "record"]


def changed_since(view: View, git: Git, changes: list[Difference]) -> dict[str, bytes | None]:
    """Return each file that has changed again, with only these changes taken out of it, or None if they clash."""
    files: dict[str, bytes | None] = {}
    for path, old, new in changes:
        present = view.catalog.committed(path)
        if role_of(path) == "tombstone" or present == new:
            continue
        files[path] = None
        # A file that came with others may be one half of a move, and cannot stay without the other.
        if role_of(path) == "memory" and new and present and (old or len(changes) == 1):
            files[path] = _taken_out(path, git.content(old), git.blob(new), git.blob(present))
    return files


def _taken_out(path: str, old: bytes | None, new: bytes, present: bytes) -> bytes | None:
    """Merge the way back from `new` to `old` with what has happened since. Of a new memory, only its lines go."""
    try:
        merged = merge_memory(path, new, old or edit_file(path, new, {}, text=""), present)
    except InputError:
        return None
    return merged if merged and read_document(merged).text else None


def undo(transaction: Transaction, revision: str | None, memory_id: str | None = None) -> Commit:
    """Revert a commit, or only what it did to one memory."""
    view = transaction.view
    point = undo_target(view, revision)
    if transaction.git.revision(point.id).action == "purge":
        raise InputError(Said("A purge cannot be undone."), Said("To undo an earlier commit, name it."))
    if is_half_known(view, point):
        raise InputError(
            Said(
                "Commit {commit} moved a team note on another machine or before a purge, so it cannot be undone.",
                commit=point.id[:8],
            ),
            Said("Move it back with `mdbrain move` instead."),
        )
    in_project = record_of(view.layout, point.id)
    reverted = undone_by(transaction.git.diff(point.parent, point.id))
    if memory_id is not None:
        path = path_at(view, find_any_path(view, memory_id), point)
        sources = [step.renamed_from for step in view.history.changes_in(point.sequence) if step.path == path]
        reverted = [change for change in reverted if change.path in (path, *sources)]
    if not reverted and (memory_id is not None or not in_project):
        raise InputError(Said("Commit {commit} changed no memory, so there is nothing to undo.", commit=point.id[:8]))
    merged = changed_since(view, transaction.git, reverted)
    for change in reverted:
        if change.path in merged and merged[change.path] is None:
            raise ConflictError(
                Said(
                    "{file} has changed since {commit}, so undoing that would lose the later change.",
                    file=change.path,
                    commit=point.id[:8],
                ),
                _way_back(view, point, change),
            )
    return _go_back(transaction, "undo", reverted, in_project, merged)


def _way_back(view: View, point: Point, change: Difference) -> str:
    """Return how to give one file what it had before a commit, whatever came after."""
    path = path_since(view, change.path, point.sequence)
    role, scope = role_of(path), scope_of(path)
    if is_team(path):
        return Said("It was moved to the team's notes.")
    if role == "personality" and point.parent:
        return Said(
            "{command} restores the traits from before it.",
            command=command("personality", "rollback", point.parent[:8]),
        )
    checkout = None if scope in view.roots else checkout_of(view, scope)
    if role == "memory" and (checkout or scope in view.roots):
        memory = [id_of(path), *(["--workspace", checkout] if checkout else [])]
        if change.old and point.parent:
            return Said(
                "{command} restores the version from before it.", command=command("rollback", point.parent[:8], *memory)
            )
        if view.catalog.at(path):
            return Said("{command} removes the memory that it added.", command=command("forget", *memory))
    return Said("Undo the later commit first.")


def rollback(transaction: Transaction, revision: str, memory_id: str | None) -> Commit:
    view = transaction.view
    point = resolve(view, revision)
    if memory_id is None:
        changes = transaction.git.diff(point.id, transaction.head)
        return _go_back(transaction, "rollback", [item for item in changes if role_of(item.path) in _RESTORED_ROLES])
    path = find_any_path(view, memory_id)
    then, blob = _version_at(view, transaction.git, path, point)
    if not view.catalog.on_disk(path):  # the id may be one that the memory has left behind
        path = path_since(view, then, point.sequence)
        refuse_team_note(path)
    return _go_back(transaction, "rollback", [Difference(path, blob, None)])


def _purged_tombstones(transaction: Transaction, changes: list[Difference]) -> set[str]:
    """Return the tombstones that keep a purged text from coming back. Going back does not take a purge back."""
    purges = purges_in(map(transaction.git.revision, transaction.view.history.purges()))
    texts = {text for purge in purges.values() for text in purge.fingerprints}
    return {path for path, old, _ in changes if old is None and path.rpartition("/")[2] in texts}


def _go_back(
    transaction: Transaction,
    action: str,
    changes: list[Difference],
    in_project: Record | None = None,
    merged: dict[str, bytes | None] | None = None,
) -> Commit:
    """Give each path its `old` blob or what was `merged` for it, and lift the tombstone of any text that comes back."""
    view = transaction.view
    kept = _purged_tombstones(transaction, changes)
    files = {path: transaction.git.content(old) for path, old, _ in changes if path not in kept} | (merged or {})
    for path, data in list(files.items()):
        if data is not None and role_of(path) == "memory":
            files.setdefault(tombstone_path(scope_of(path), fingerprint(read_document(data).text)), None)
        # A workspace's memories are out of reach without its record.
        has_memories = role_of(path) == "record" and view.catalog.count(Filter([scope_of(path)]))
        if data is None and has_memories:
            raise ConflictError(
                Said("{folder} has gained memories since that commit made it.", folder=scope_of(path)),
                Said("Use `mdbrain workspace enable` or `mdbrain workspace link` instead."),
            )
    in_project = in_project or Record()
    ids = ids_among(view, [*files, in_project.made, in_project.removed])
    commit = commit_reversing(transaction, action, files, in_project)
    if commit is None:
        raise InputError(
            Said(
                "There is nothing to {action}: the files are already so.",
                action=action.replace("rollback", "roll back"),
            )
        )
    return Commit(commit=commit, time=to_datetime(view.now), actor=transaction.actor, action=action, ids=ids)
