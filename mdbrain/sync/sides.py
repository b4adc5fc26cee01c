"""What one side of a sync did since the two parted, and which of its deletions may be an accident."""

from collections import Counter
from typing import NamedTuple

from mdbrain.store.git.objects import Git, Revision
from mdbrain.store.layout import blob_id, role_of
from mdbrain.store.scopes import scope_of
from mdbrain.store.write.transaction import APPENDED

BY_HAND = ("hand", "git")
_FORGETTING = ("forget", "reject")
# Two clocks that are both right differ by less than this.
_CLOCK_SLACK_S = 60
_LARGE_SCOPE = 20
_NOTHING = (None, blob_id(b""))


class Start(NamedTuple):
    """The commit that made a file, and the file's first blob."""

    revision: Revision
    blob: str


class Work:
    """The changes from `base` to `head`. `shared` is the base with all the commits that lead to it."""

    def __init__(self, git: Git, base: str | None, head: str, shared: set[str], now: float) -> None:
        self.head = head
        self.leaves = git.diff_all(base, head)
        self.changes = {change.path: change for change in git.diff(base, head)}
        # A time that has not come was read from a wrong clock, and is left out.
        self.changed_at: dict[str, int] = {}
        self.forgot: set[str] = set()
        # The memories that were given the other side of a conflict.
        self.switched: set[str] = set()
        # Each file that is new, or whose name has been used again.
        self.starts: dict[str, Start] = {}
        # The new files that appends made, and that nothing else has changed.
        self.only_appended: set[str] = set()
        for revision in (item for item in git.walk(head, shared.__contains__) if len(item.parents) < 2):
            for path, old, new in git.changes(revision):
                if revision.authored <= now + _CLOCK_SLACK_S:
                    self.changed_at[path] = revision.authored
                if new is None and revision.action in _FORGETTING:
                    self.forgot.add(path)
                else:
                    self.forgot.discard(path)
                if new and revision.action == "resolve":
                    self.switched.add(path)
                if new and not old:
                    self.starts[path] = Start(revision, new)
                    self.only_appended.add(path)
                if not revision.noted(APPENDED):
                    self.only_appended.discard(path)

    def is_made_by_hand(self, path: str) -> bool:
        return path in self.starts and self.starts[path].revision.actor in BY_HAND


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
