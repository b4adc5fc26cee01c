"""Files in history that are not mdbrain's, such as a README or an image that someone pushed with git."""

import os
import stat
from contextlib import suppress

from mdbrain.memory.keys import fold
from mdbrain.store.git.objects import Git, is_tracked
from mdbrain.store.layout import LINKABLE, Layout, is_legal_path, role_of
from mdbrain.store.projects.project import ancestors
from mdbrain.store.write.replace import Checkout


def may_write(layout: Layout, name: bytes, mode: int) -> bool:
    """Return whether a stranger may go on disk. A link, a hidden file or a settings file could make a program run."""
    path = name.decode("utf-8", "replace")
    if not stat.S_ISREG(mode) or not is_legal_path(path) or "/." in f"/{path}" or role_of(fold(path)) == "config":
        return False
    places = (layout.file(place) for place in ancestors(path) if place not in ("", *LINKABLE))
    return not role_of(path) and not any(map(os.path.islink, places))


def put_strangers(git: Git, old_commit: str, new_commit: str) -> list[str]:
    """Follow a commit's changes to strangers on disk, and return the paths of those that are left in git alone."""
    left = []
    for name, (old, new) in git.diff_all(old_commit, new_commit).items():
        leaf = new or old
        if leaf is None or is_tracked(name, leaf[0]):
            continue
        path, is_written = name.decode("utf-8", "replace"), False
        if may_write(git.layout, name, leaf[0]):
            with suppress(OSError):
                is_written = not Checkout(git.layout, {path: (old and old[1], git.content(new and new[1]))}).apply()
        if new and not is_written and role_of(path) != "index":
            left.append(path)
    return left
