"""Looking at earlier versions and going back to them. Going back is always a new commit."""

from contextlib import closing

from mdbrain.errors import ConflictError, InputError, NotFoundError
from mdbrain.memory.dates import to_datetime
from mdbrain.memory.diffs import unified_diff
from mdbrain.memory.document import read_document
from mdbrain.memory.fingerprint import fingerprint
from mdbrain.operations.history import find_any_path, ids_among, path_at, resolve
from mdbrain.operations.lookup import version_as_memory
from mdbrain.results.memories import Commit, Memory
from mdbrain.store.cache.fields import fields_of
from mdbrain.store.cache.filter import Filter
from mdbrain.store.cache.history import Point
from mdbrain.store.git.objects import Difference, Git
from mdbrain.store.layout import id_of, role_of, tombstone_path
from mdbrain.store.purge.record import purges_in
from mdbrain.store.scopes import scope_of
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction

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
            f"{id_of(path)} did not exist at {point.id[:8]}.", f"`mdbrain history {id_of(path)}` lists its versions."
        )
    return then, blob


def show_at(view: View, memory_id: str, revision: str) -> Memory:
    point = resolve(view, revision)
    with closing(Git(view.layout)) as git:
        path, blob = _version_at(view, git, find_any_path(view, memory_id), point)
        document = read_document(git.blob(blob))
    change = view.history.first_change_to(path, blob)
    return version_as_memory(view, path, fields_of(document), document.text, document.times(change.born, change.edited))


def undo(transaction: Transaction, revision: str | None) -> Commit:
    view = transaction.view
    point = resolve(view, revision)
    if transaction.git.revision(point.id).action == "purge":
        raise InputError("A purge cannot be undone.", "To undo an earlier commit, name it.")
    changes = transaction.git.diff(point.parent, point.id)
    reverted = [change for change in changes if role_of(change.path) in _RESTORED_ROLES]
    reverted = reverted or [change for change in changes if role_of(change.path) == "record"]
    if not reverted:
        raise InputError(f"Commit {point.id[:8]} changed no memory, so there is nothing to undo.")
    for path, _, new in reverted:
        if view.catalog.committed(path) != new and role_of(path) != "tombstone":
            raise ConflictError(
                f"{path} has changed since {point.id[:8]}, so undoing that would lose the later change.",
                "Undo the later commit first, or use `mdbrain rollback REV ID`.",
            )
    return _go_back(transaction, "undo", reverted)


def rollback(transaction: Transaction, revision: str, memory_id: str | None) -> Commit:
    view = transaction.view
    point = resolve(view, revision)
    if memory_id is None:
        changes = transaction.git.diff(point.id, transaction.head)
        return _go_back(transaction, "rollback", [item for item in changes if role_of(item.path) in _RESTORED_ROLES])
    path = find_any_path(view, memory_id)
    _, blob = _version_at(view, transaction.git, path, point)
    return _go_back(transaction, "rollback", [Difference(path, blob, None)])


def _purged_tombstones(transaction: Transaction, changes: list[Difference]) -> set[str]:
    """Return the tombstones that keep a purged text from coming back. Going back does not take a purge back."""
    purges = purges_in(map(transaction.git.revision, transaction.view.history.purges()))
    texts = {text for purge in purges.values() for text in purge.fingerprints}
    return {path for path, old, _ in changes if old is None and path.rpartition("/")[2] in texts}


def _go_back(transaction: Transaction, action: str, changes: list[Difference]) -> Commit:
    """Give each path its `old` blob, and lift the tombstone of any text that comes back."""
    view = transaction.view
    kept = _purged_tombstones(transaction, changes)
    files = {path: transaction.git.content(old) for path, old, _ in changes if path not in kept}
    for path, data in list(files.items()):
        if data is not None and role_of(path) == "memory":
            files.setdefault(tombstone_path(scope_of(path), fingerprint(read_document(data).text)), None)
        # A workspace's memories are out of reach without its record.
        has_memories = role_of(path) == "record" and view.catalog.count(Filter([scope_of(path)]))
        if data is None and has_memories:
            raise ConflictError(
                f"{scope_of(path)} has gained memories since that commit made it.",
                "Use `mdbrain workspace enable` or `mdbrain workspace link` instead.",
            )
    ids = ids_among(view, list(files))
    commit = transaction.commit(action, files)
    if commit is None:
        raise InputError(f"There is nothing to {action.replace('rollback', 'roll back')}: the files are already so.")
    return Commit(commit=commit, time=to_datetime(view.now), actor=transaction.actor, action=action, ids=ids)
