"""What one side of a sync did since the two parted, as its commits tell it."""

from typing import NamedTuple

from mdbrain.store.git.objects import Git, Revision
from mdbrain.store.write.transaction import APPENDED

BY_HAND = ("hand", "git")
_FORGETTING = ("forget", "reject")
# Two clocks that are both right differ by less than this.
_CLOCK_SLACK_S = 60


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
                if new and not old:
                    self.starts[path] = Start(revision, new)
                    self.only_appended.add(path)
                if not revision.noted(APPENDED):
                    self.only_appended.discard(path)

    def is_made_by_hand(self, path: str) -> bool:
        return path in self.starts and self.starts[path].revision.actor in BY_HAND
