"""Keeps C git's view of the store clean: its index in step with the branch, and its ignore rules."""

import os
import re
import struct
from contextlib import suppress

from dulwich.errors import ChecksumMismatch
from dulwich.index import Index, IndexEntry, UnsupportedIndexFormat
from dulwich.objects import ObjectID

from mdbrain.store.disk import read_file, remove_file, replace_file
from mdbrain.store.git.objects import Git, Leaf, is_tracked
from mdbrain.store.layout import Layout, is_legal_path, role_of
from mdbrain.store.sharing import when_free
from mdbrain.store.state.names import INDEX_DRAFT, INDEX_LOCK_TOKEN
from mdbrain.store.write.unwritten import load_unwritten
from mdbrain.template import read_template

_BEGIN = b"# mdbrain begin: rewritten as needed; put your own lines below the end\n"
_END = b"# mdbrain end\n"
_UNREADABLE = (ChecksumMismatch, UnsupportedIndexFormat, AssertionError, ValueError, KeyError, struct.error)


def index_lock(layout: Layout) -> str:
    return os.path.join(layout.git, "index.lock")


def update_index(git: Git, head: str, since: str) -> bool:
    """Bring git's index from the commit `since`, or "" if unknown, to `head`. Return False if someone has it locked."""
    layout = git.layout
    if not _take_lock(layout):
        return False
    try:
        draft = layout.state_file(INDEX_DRAFT)
        remove_file(draft + ".lock")
        # A new Index carries none of the old one's extensions, whose cached trees would now be wrong.
        index = Index(draft, read=False)
        if not _copy_entries(layout, index) or not since:
            since = ""
            for name, entry in list(index.items()):
                if not isinstance(entry, IndexEntry) or is_tracked(name, entry.mode):
                    del index[name]
        unwritten = load_unwritten(layout)
        for name, (_, leaf) in git.diff_all(since, head).items():
            if leaf is None:
                with suppress(KeyError):
                    del index[name]
            elif since or name not in index:  # or else it is a stranger that the person may have staged
                _stage(layout, index, name, leaf, unwritten)
        index.write()
        when_free(lambda: os.replace(draft, os.path.join(layout.git, "index")))
    finally:
        os.unlink(index_lock(layout))
    return True


def _stage(layout: Layout, index: Index, name: bytes, leaf: Leaf, unwritten: set[str]) -> None:
    if {b"", b".", b"..", b".git"}.intersection(name.lower().split(b"/")):
        return  # git would refuse the whole index
    # With no times or size recorded, git compares the content, so it misses no edit.
    entry = IndexEntry(0, 0, 0, 0, leaf[0], 0, 0, 0, ObjectID(leaf[1].encode()))
    path = name.decode("utf-8", "replace")
    if is_tracked(name, leaf[0]):
        is_absent = path in unwritten
    else:
        is_absent = bool(role_of(path)) or not is_legal_path(path) or not os.path.lexists(layout.file(path))
    # Told that a file is not meant to be here, git neither reports it as deleted nor commits that.
    if is_absent:
        entry.set_skip_worktree()
    index[name] = entry


def _copy_entries(layout: Layout, index: Index) -> bool:
    try:
        current = Index(os.path.join(layout.git, "index"))
    except _UNREADABLE:
        return False
    for name, entry in current.items():
        index.set_verbatim(name, entry)
    return len(current) > 0


def _take_lock(layout: Layout) -> bool:
    """Make index.lock as a hard link to a file of ours, so that one left by a killed mdbrain is provably ours."""
    token = layout.state_file(INDEX_LOCK_TOKEN)
    with open(token, "ab"):
        pass
    try:
        os.link(token, index_lock(layout))
    except FileExistsError:
        with suppress(FileNotFoundError):
            return os.path.samefile(token, index_lock(layout))
        return False
    except OSError:  # the file system has no hard links
        try:
            open(index_lock(layout), "xb").close()
        except FileExistsError:
            return False
    return True


def write_rules(layout: Layout, held: list[str]) -> None:
    """Tell C git to ignore what mdbrain does not track, so that `git add -A` cannot commit a held-out secret."""
    literal = "".join(f"/{_pattern(path)}\n" for path in held)
    for name, extra in (("exclude", literal), ("attributes", "")):
        file = os.path.join(layout.git, "info", name)
        current = read_file(file) or b""
        theirs = re.sub(re.escape(_BEGIN) + rb"(?s:.*?)" + re.escape(_END), b"", current)
        wanted = _BEGIN + (read_template(f"store/{name}") + extra).encode() + _END + theirs
        if wanted != current:
            replace_file(file, wanted)


def _pattern(path: str) -> str:
    """Return an ignore rule for one path. Line breaks and bytes that are not UTF-8 can only be matched by wildcards."""
    return re.sub(r"([\\*?\[ ])", r"\\\1", path).replace("\n", "?").replace("\ufffd", "*")
