"""The last step of a purge: removes every trace of what history no longer reaches.

A marker file is written before history is rewritten and removed only when this is done, so the next
command finishes an erasure that was killed.
"""

import os
from collections.abc import Iterable
from contextlib import closing
from itertools import pairwise

from dulwich.index import Index, IndexEntry
from dulwich.objects import S_ISGITLINK, ZERO_SHA, Commit, ObjectID
from dulwich.refs import Ref

from mdbrain.errors import ConflictError, StoreError
from mdbrain.store.cache.database import discard_cache
from mdbrain.store.chats.marks import PURGED, mark_every_chat
from mdbrain.store.disk import read_file, remove_file, replace_file
from mdbrain.store.git.objects import Git, is_tracked
from mdbrain.store.git.packs import keep_only, remove_tree
from mdbrain.store.git.repository import remembered_remote
from mdbrain.store.git.staging import index_lock
from mdbrain.store.layout import BRANCH, Layout
from mdbrain.store.purge.record import purges_in
from mdbrain.store.purge.rewrite import Rewriter
from mdbrain.store.state.names import ERASING, is_kept_by_purge
from mdbrain.store.write.replace import far_aside_folders

_STASH_LOG = os.path.join("logs", "refs", "stash")
_GIT_LEFTOVERS = ("logs", "rr-cache", "lost-found", "ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "COMMIT_EDITMSG")


def require_erasable(git: Git) -> None:
    """Refuse where C git holds on to old commits in a way that an erasure would break."""
    layout = git.layout
    if os.path.exists(lock := index_lock(layout)):
        raise ConflictError(f"{lock} says that a git program is at work in the store.", "If none is, delete it.")
    if git.shallow:
        raise StoreError(
            "This store is a shallow clone, so older versions of a memory are out of a purge's reach.",
            "Run `mdbrain sync` first, which fetches the rest of the history.",
        )
    worktrees = os.path.join(layout.git, "worktrees")
    for name in os.listdir(worktrees) if os.path.isdir(worktrees) else ():
        place = os.path.dirname(os.fsdecode(read_file(os.path.join(worktrees, name, "gitdir")) or b"").strip())
        raise StoreError(
            f"The store has another git worktree, {place}, which a purge cannot clean. Nothing was changed.",
            f"Run `git worktree remove {place}` in {layout.root}, then try again.",
        )


def begin_erasure(layout: Layout, purge_ids: Iterable[str]) -> None:
    earlier = read_file(layout.state_file(ERASING)) or b""
    replace_file(
        layout.state_file(ERASING), earlier + "".join(f"{name}\n" for name in purge_ids).encode(), durably=True
    )


def finish_erasure(layout: Layout) -> None:
    """Call this under the store's lock, with no cache or repository open."""
    with closing(Git(layout)) as git:
        started = (read_file(layout.state_file(ERASING)) or b"").decode().split()
        history = git.walk(layout.head())
        clean, published = {revision.id for revision in history}, git.ancestry(remembered_remote(git.repo)[1])
        for purge in (purge for purge in purges_in(history).values() if purge.id in started):
            rewrite_other_refs(git, Rewriter(git, purge, clean=clean, published=published))
        stashes = _stash_log(git)
        mark_every_chat(layout, PURGED)
        for leftover in (
            *(os.path.join(layout.git, name) for name in _GIT_LEFTOVERS),
            *(layout.state_file(name) for name in os.listdir(layout.state) if not is_kept_by_purge(name)),
            *far_aside_folders(layout),
        ):
            remove_tree(leftover)
        if stashes:
            _save_stash_log(git, stashes)
        others = (target.decode() for target in _other_refs(git).values())
        keep_only(git, [layout.head(), *others, *(commit for commit, _ in stashes), *_staged_strangers(git)])
    discard_cache(layout)
    remove_file(layout.state_file(ERASING))


def _other_refs(git: Git) -> dict[Ref, ObjectID]:
    refs = git.repo.refs
    return {name: refs[name] for name in refs.as_dict() if name not in (*refs.get_symrefs(), BRANCH.encode())}


def rewrite_other_refs(git: Git, rewriter: Rewriter) -> None:
    """Carry a purge to branches, tags and the record of the remote. A rewritten tag becomes a plain one."""
    for name in _other_refs(git):
        target = git.repo.get_peeled(name)
        if isinstance(git.repo[target], Commit) and (new := rewriter.rewrite(target.decode())) != target.decode():
            git.set_side_ref(name, new)
    if stashes := _stash_log(git):
        _save_stash_log(git, [(rewriter.rewrite(commit), rest) for commit, rest in stashes])


def _stash_log(git: Git) -> list[tuple[str, bytes]]:
    """Return the commit of each of git's stashes, with the rest of its line. Git keeps them only in a reflog."""
    lines = (read_file(os.path.join(git.layout.git, _STASH_LOG)) or b"").splitlines(keepends=True)
    return [(commit.decode(), rest) for _, commit, rest in (line.split(b" ", 2) for line in lines)]


def _save_stash_log(git: Git, stashes: list[tuple[str, bytes]]) -> None:
    commits = [ZERO_SHA, *(commit.encode() for commit, _ in stashes)]
    lines = (b" ".join((*pair, rest)) for pair, (_, rest) in zip(pairwise(commits), stashes, strict=True))
    replace_file(os.path.join(git.layout.git, _STASH_LOG), b"".join(lines), durably=True)


def _staged_strangers(git: Git) -> list[str]:
    """Return the blobs that the person has staged with C git, of files that are not mdbrain's."""
    return [
        entry.sha.decode()
        for path, entry in Index(os.path.join(git.layout.git, "index")).items()
        if isinstance(entry, IndexEntry) and not is_tracked(path, entry.mode) and not S_ISGITLINK(entry.mode)
        if entry.sha in git.repo.object_store
    ]
