"""Files that git has and this disk cannot hold, such as `a:b.md` on Windows, or `A.md` beside `a.md` on macOS.

They stay in every commit, and their absence is never taken for a deletion.
"""

import json
import os
import shutil
import unicodedata
from collections.abc import Collection, Iterable

from mdbrain.memory.keys import fold
from mdbrain.store.cache.indexer import hold_out
from mdbrain.store.disk import read_file, replace_file
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import Layout, is_legal_path
from mdbrain.store.state.names import NAME_PROBE, UNWRITTEN
from mdbrain.store.view import View
from mdbrain.store.write.replace import Checkout

_PLAIN_NAME_CHARS = 100
REASON = "is kept in git, but this disk cannot hold a file of that name. Rename it on a machine that has it."


def _can_name(layout: Layout, path: str) -> bool:
    """Return whether the disk takes a name. Only trying tells, as each kind of disk has limits of its own."""
    if not is_legal_path(path):
        return False
    probe = os.fsencode(layout.state_file(NAME_PROBE))
    for name in path.split("/"):
        if len(name) <= _PLAIN_NAME_CHARS and name.isascii() and name.translate(dict.fromkeys(b"-_.")).isalnum():
            continue
        try:
            os.makedirs(os.path.join(probe, name.encode()), exist_ok=True)
            if unicodedata.normalize("NFC", name) not in (
                unicodedata.normalize("NFC", found.decode("utf-8", "replace")) for found in os.listdir(probe)
            ):
                return False
        except OSError:
            return False
        finally:
            shutil.rmtree(probe, ignore_errors=True)
    return True


def ignores_case(layout: Layout) -> bool:
    return os.path.exists(os.path.join(layout.git, "head"))


def unwritable(layout: Layout, arriving: Iterable[str], present: Collection[str]) -> set[str]:
    """Return the arriving paths that cannot be put beside those that are present."""
    taken = {fold(path) for path in present} if ignores_case(layout) else None
    refused = set()
    for path in sorted(arriving):
        if not _can_name(layout, path) or (taken is not None and fold(path) in taken):
            refused.add(path)
        elif taken is not None:
            taken.add(fold(path))
    return refused


def load_unwritten(layout: Layout) -> set[str]:
    return set(json.loads(read_file(layout.state_file(UNWRITTEN)) or "[]"))


def save_unwritten(layout: Layout, paths: set[str]) -> None:
    if paths != load_unwritten(layout):
        replace_file(layout.state_file(UNWRITTEN), json.dumps(sorted(paths)).encode(), durably=True)


def account_for_unwritten(view: View, git: Git) -> None:
    """Write those that now have room, and hold the rest out, so that `status` and `doctor` name them."""
    layout = view.layout
    known = load_unwritten(layout)
    gone = {path for path, _ in view.catalog.outside_changes() if not view.catalog.on_disk(path)}
    if not known and not gone:
        return
    files = view.catalog.files_in_git()
    present = [path for path, (_, is_present) in files.items() if is_present]
    absent = (known | gone).intersection(files).difference(present)
    # A clone made with git has no record, so a missing file is also checked before it is believed deleted.
    refused = unwritable(layout, absent, present)
    if freed := (known & absent) - refused:
        Checkout(layout, {path: (None, git.blob(files[path][0])) for path in freed}).apply()
        view.refresh_everything()
        view.bookmarks.set_generated_at("")  # git's index has them as absent
    save_unwritten(layout, refused)
    hold_out(view.cache, refused, REASON)
