"""Tells the last change that was made on this machine from those that arrived after it. History alone does not say."""

import json
import os
import re

from mdbrain.store.disk import read_file, replace_file
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import BRANCH, Layout
from mdbrain.store.state.names import ARRIVALS
from mdbrain.store.view import View

# In git's own log of the branch: where it was, and where a clone or a pull that made no commit put it.
_BROUGHT_BY_GIT = rb"(?m)^(\w+) (\w+) [^\t\n]*\t(?:clone: .*|.*: [Ff]ast-forward)$"


def last_own_change(view: View, git: Git) -> str:
    """Return the newest commit that was made here, leaving out merges and whatever else sync did, or ""."""
    arrivals = _arrivals(view.layout)
    commit = view.bookmarks.head()
    while (sequence := view.history.sequence_of(commit)) is not None:
        point = view.history.point(sequence)
        if commit in arrivals:
            commit = arrivals.pop(commit)
        elif point.actor == "sync" or len(git.revision(commit).parents) > 1:
            commit = point.parent or ""
        else:
            return commit
    return ""


def note_arrival(layout: Layout, commit: str, own_change: str) -> None:
    """Record, before the branch moves to `commit`, which change in its history was the last one made here."""
    head = layout.head()
    # What is known of the present head stays, in case the branch does not move after all.
    arrivals = {name: own for name, own in _arrivals(layout).items() if name == head}
    replace_file(layout.state_file(ARRIVALS), json.dumps(arrivals | {commit: own_change}).encode())


def _arrivals(layout: Layout) -> dict[str, str]:
    """Return, for commits that arrived, an earlier one from which to look on for this machine's last change."""
    log = read_file(os.path.join(layout.git, "logs", BRANCH)) or b""
    pulled = {new.decode(): old.decode() for old, new in re.findall(_BROUGHT_BY_GIT, log)}
    try:
        return pulled | dict(json.loads(read_file(layout.state_file(ARRIVALS)) or "{}"))
    except ValueError:
        return pulled
