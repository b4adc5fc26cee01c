"""Finds the deletions that may be an accident, and that a sync sends only on the person's word."""

from collections import Counter
from typing import NamedTuple

from mdbrain.store.git.objects import Git
from mdbrain.store.layout import blob_id, role_of
from mdbrain.store.scopes import scope_of
from mdbrain.sync.sides import BY_HAND

_LARGE_SCOPE = 20
_NOTHING = (None, blob_id(b""))


class Loss(NamedTuple):
    scope: str
    lost: int
    total: int


def losses(git: Git, base: str, head: str) -> list[Loss]:
    """Return each scope that has lost all its memories by hand, and each large one that has lost most in any way."""
    changes = [change for change in git.diff(base, head) if role_of(change.path) == "memory"]
    moved = {*(change.new for change in changes), *_NOTHING}
    gone = {path for path, old, new in changes if old not in moved and new in _NOTHING}
    if not gone:
        return []
    before = (path for path, _, blob in git.diff(None, base) if role_of(path) == "memory" and blob not in _NOTHING)
    totals = Counter(map(scope_of, before))
    found = []
    for scope, lost in sorted(Counter(map(scope_of, gone)).items()):
        total = totals[scope]
        # Deleting one file, and forgetting the other memories, is tidying and no accident.
        has_vanished = lost == total and _lost_by_hand(git, base, head, scope) >= min(total, 2)
        if has_vanished or _LARGE_SCOPE < total < 2 * lost:
            found.append(Loss(scope, lost, total))
    return found


def _lost_by_hand(git: Git, base: str, head: str, scope: str) -> int:
    """Count the memories of a scope that were deleted or emptied by hand, and not renamed."""
    by_hand: dict[str, bool] = {}
    for revision in git.walk(head, git.ancestry(base).__contains__):
        changes = git.changes(revision) if len(revision.parents) == 1 else []
        gone = [path for path, _, new in changes if new in _NOTHING and role_of(path) == "memory"]
        renames = git.renames(git.revision(revision.parents[0]).tree, revision.tree) if gone else {}
        by_hand |= dict.fromkeys(gone, revision.actor in BY_HAND) | dict.fromkeys(renames.values(), False)
    return sum(was_by_hand and scope_of(path) == scope for path, was_by_hand in by_hand.items())
