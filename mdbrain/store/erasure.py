"""The last step of a purge: removes every trace of what history no longer reaches.

A marker file is written before history is rewritten and removed only when this is done, so the next
command finishes an erasure that was killed.
"""

import os
import stat
from contextlib import closing

from dulwich.index import Index, IndexEntry
from dulwich.objects import S_ISGITLINK, Commit, ObjectID, Tag
from dulwich.pack import full_unpacked_object
from dulwich.refs import Ref

from mdbrain.store import vectors
from mdbrain.store.cache import discard_cache
from mdbrain.store.checkout import far_aside_folders
from mdbrain.store.git import Git
from mdbrain.store.layout import BRANCH, ERASURE_MARKER, Layout, read_file, remove_file, replace_file, role_of
from mdbrain.store.repository import despite_pack_lock
from mdbrain.store.rewrite import Purge, Rewriter, purges_in

_GIT_LEFTOVERS = ("logs", "rr-cache", "lost-found", "ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "COMMIT_EDITMSG")
_OWN_LEFTOVERS = ("aside", "chats", "plans", "queue", "open-turns", "index", "errors.jsonl", vectors.FILE)


def begin_erasure(layout: Layout, purges: list[Purge]) -> None:
    earlier = read_file(layout.state_file(ERASURE_MARKER)) or b""
    replace_file(layout.state_file(ERASURE_MARKER), earlier + "".join(f"{purge.id}\n" for purge in purges).encode())


def finish_erasure(layout: Layout) -> None:
    """Call this under the store's lock, with no cache or repository open."""
    with closing(Git(layout)) as git:
        started = (read_file(layout.state_file(ERASURE_MARKER)) or b"").decode().split()
        for purge in purges_in(git.walk(layout.head())).values():
            if purge.id in started:
                _rewrite_other_refs(git, purge)
        for leftover in (
            *(os.path.join(layout.git, name) for name in _GIT_LEFTOVERS),
            *map(layout.state_file, _OWN_LEFTOVERS),
            *far_aside_folders(layout),
        ):
            _remove(leftover)
        store = git.repo.object_store
        wanted = _reachable(git, layout)
        pack = despite_pack_lock(
            lambda: store.add_pack_data(len(wanted), (full_unpacked_object(store[ObjectID(name)]) for name in wanted))
        )
        assert pack is not None
        # A pack with these very objects may be there already, under the name that C git gave it.
        kept = os.path.splitext(os.path.basename(os.fsdecode(pack.data.path)))[0]
    objects = os.path.join(layout.git, "objects")
    assert {f"{kept}.pack", f"{kept}.idx"} <= set(os.listdir(os.path.join(objects, "pack")))
    for name in os.listdir(objects):
        folder = os.path.join(objects, name)
        # Indexes go before their packs, so that git never finds one without the other.
        for file in sorted(os.listdir(folder)) if name in ("pack", "info") else ():
            if file != "alternates" and file not in (f"{kept}.pack", f"{kept}.idx"):
                _remove(os.path.join(folder, file))
        if name not in ("pack", "info"):
            _remove(folder)
    discard_cache(layout)
    remove_file(layout.state_file(ERASURE_MARKER))


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        for name in os.listdir(path):
            _remove(os.path.join(path, name))
        os.rmdir(path)
    elif os.path.lexists(path):
        os.chmod(path, stat.S_IWRITE | stat.S_IREAD)  # git's objects are read-only, which stops Windows deleting them
        os.unlink(path)


def _other_refs(git: Git) -> dict[Ref, ObjectID]:
    refs = git.repo.refs
    return {name: refs[name] for name in refs.as_dict() if name not in (*refs.get_symrefs(), BRANCH.encode())}


def _rewrite_other_refs(git: Git, purge: Purge) -> None:
    """Carry the purge to branches, tags and the record of the remote. A rewritten tag becomes a plain one."""
    rewriter = Rewriter(git, purge)
    for name in _other_refs(git):
        target = git.repo.get_peeled(name)
        if isinstance(git.repo[target], Commit):
            history = git.walk(target.decode())
            if purge.id not in purges_in(history) and (new := rewriter.rewrite(target.decode())) != target.decode():
                git.set_side_ref(name, new)


def _reachable(git: Git, layout: Layout) -> set[bytes]:
    found: set[bytes] = set()
    pending: list[bytes] = [layout.head().encode(), *_other_refs(git).values()]
    seen_entries: set[object] = set()
    while pending:
        name = pending.pop()
        if name in found:
            continue
        found.add(name)
        item = git.repo[ObjectID(name)]
        if isinstance(item, Commit):
            pending += [item.tree, *item.parents]
        elif isinstance(item, Tag):
            pending.append(item.object[1])
        elif item.type_name == b"tree":
            fresh = git.entries(name) - seen_entries
            seen_entries |= fresh
            pending += [target for _, mode, target in fresh if not S_ISGITLINK(mode)]
    # Files that the person has staged with C git, and that mdbrain does not track.
    staged = Index(os.path.join(layout.git, "index")).items()
    found |= {
        entry.sha
        for path, entry in staged
        if isinstance(entry, IndexEntry) and not role_of(path.decode("utf-8", "replace"))
    }
    return {name for name in found if ObjectID(name) in git.repo.object_store}
