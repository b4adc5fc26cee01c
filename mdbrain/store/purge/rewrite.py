"""Rewrites history without the versions that a purge names.

The rewrite of a commit depends only on it, its ancestors and the purge's record. So every clone can repeat it on its
own history, unsynced work included, and arrive at the same commits.
"""

import re
import stat
from collections.abc import Callable, Mapping, Set
from urllib.parse import unquote_to_bytes

from dulwich.objects import Blob, Commit, ObjectID, Tree

from mdbrain.memory.descent import text_of
from mdbrain.store.git.objects import Difference, Git, Revision
from mdbrain.store.git.packs import PackWriter
from mdbrain.store.layout import blob_id, role_of
from mdbrain.store.purge.first_release import Guesses, is_named
from mdbrain.store.purge.record import Purge, file_mark, name_hash, purge_id, saying_mark, short_hash

# Where other files name a memory. Its key is made from its text, so these go too.
_REASON = (
    rb"(?m)^(invalid_reason: \"?)(?:(?:duplicate of|merged into) \w+/|superseded by |conflict copy of )(.*?)(\"?\r?)$"
)
_SUPERSEDES = rb"(?m)^supersedes: \[(.*)\]\r?\n"
_AUDIT_ID = rb"\b(?:global|workspace|workspaces/[^/\"\n]+)/([^\"\r\n]*)"
_INDEX_LINE = rb"(?m)^- \[.*?\]\(([^ )]*)\.[mM][dD]\).*\n"
_PROGRESS_COMMITS = 2000

# Why a version was erased: for what it says, for its bytes at that path, or by a guess of the first release.
BY_SAYING, BY_FILE, BY_GUESS = "saying", "file", "guess"
# For each path that differs in a commit's rewrite: its blob, and the one that takes its place or None.
_Edits = Mapping[str, tuple[str, str | None]]


def _without_mentions(data: bytes, is_purged: Callable[[bytes], bool]) -> bytes:
    data = re.sub(_SUPERSEDES, lambda match: b"" if any(map(is_purged, match[1].split(b", "))) else match[0], data)
    return re.sub(
        _REASON,
        lambda match: match[1] + b"replaced by a purged memory" + match[3] if is_purged(match[2]) else match[0],
        data,
    )


def version_marks(path: str, blob: str, data: bytes) -> set[str]:
    """Return the marks of a memory's version: as it is, and with no mention of any other memory.

    A purge made elsewhere at the same time may take such a mention out. The second mark outlasts that, so the two
    purges have one result in either order.
    """
    bare = _without_mentions(data, lambda _: True)
    return {file_mark(path, blob), file_mark(path, blob if bare == data else blob_id(bare))}


class Rewriter:
    """Applies one purge to any number of commits. Commits that become empty stay, so that ids are predictable.

    `clean` are commits known to need no change, and `published` those that the remote had before the purge.
    """

    def __init__(
        self,
        git: Git,
        purge: Purge,
        *,
        clean: Set[str] = frozenset(),
        published: Set[str] = frozenset(),
        progress: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.purge = purge
        # The commit that takes the place of each one that was looked at.
        self.commits: dict[str, str] = {}
        # Why each (path, blob) was left out.
        self.erased: dict[tuple[str, str], str] = {}
        # The new blob of each (path, blob) that only lost a mention of the memory.
        self.scrubbed: dict[tuple[str, str], str] = {}
        # The commits that were made knowing of the purge, whose text therefore stays.
        self.deliberate: set[str] = set()
        self._git = git
        self._clean = set(clean)
        self._published = published if purge.followed else frozenset()
        self._progress = progress
        self._guesses = Guesses(git, purge)
        self._texts = {mark.partition(" ")[0] for mark in purge.sayings}
        self._edits: dict[str, _Edits] = {}
        # The commits since the purge that have its text in their history again.
        self._came_back: set[str] = set()
        self._trees: dict[object, str | None] = {}
        self._writer = PackWriter(git)

    def rewrite(self, head: str) -> str:
        """Return the commit that takes the place of `head`."""
        history = self._git.walk(head)
        records = [revision for revision in history if purge_id(revision) == self.purge.id]
        self._clean |= self._git.ancestry(*(revision.id for revision in records if revision.is_own))
        since = {revision.id for revision in records}
        for revision in history if records else ():
            if not since.isdisjoint(revision.parents):
                since.add(revision.id)

        waiting = [item for item in history if item.id not in self._clean and item.id not in self.commits]
        for number, revision in enumerate(waiting):
            if number % _PROGRESS_COMMITS == 0 and len(waiting) > _PROGRESS_COMMITS:
                self._progress(f"Rewriting the history: {number} of {len(waiting)} commits.")
            self._edits[revision.id] = self._edits_for(revision, is_since=revision.id in since)
            self.commits[revision.id] = self._commit(revision)
        self._writer.write()
        self._writer = PackWriter(self._git)
        return self.commits.get(head, head)

    def _edits_for(self, revision: Revision, *, is_since: bool) -> _Edits:
        """Return what to change in a commit's tree. A version keeps the fate that it had in the parent it came from."""
        first, *others = revision.parents or [""]
        inherited = self._edits.get(first, {})
        changes = self._changes(revision)
        guessed = self._guesses.erased_by(revision, changes) if revision.id in self._published else None
        if is_since and any(parent in self._came_back or self._edits.get(parent) for parent in revision.parents):
            self._came_back.add(revision.id)
        # Once a store knows of the purge, mdbrain commits that text only when the person has written it again, or
        # when it moves, edits or restores what plain git brought back.
        is_restoring = revision.id in self._came_back and revision.action in ("undo", "rollback")
        is_touching = any(change.path in inherited for change in changes)
        is_deliberate = is_since and revision.is_own and not is_restoring and not is_touching
        if is_deliberate:
            self.deliberate.add(revision.id)
        edits = dict(inherited)
        for path, _, blob in changes:
            edits.pop(path, None)
            if blob is None or role_of(path) not in ("memory", "audit", "index"):
                continue
            sources = [other for other in others if is_since and self._git.blob_at(other, path) == blob]
            if sources:
                new = self._edits.get(sources[0], {}).get(path, (blob, blob))[1]
            elif is_deliberate:
                continue
            else:
                new = self._fate(path, blob, guessed, is_later=is_since and revision.authored > self.purge.time)
            if new != blob:
                edits[path] = (blob, new)
        return inherited if edits == inherited else edits

    def _changes(self, revision: Revision) -> list[Difference]:
        """Return a commit's changes, with any MEMORY.md that was committed with git. The first release left those."""
        parent = next(iter(revision.parents), None)
        return self._git.diff(parent, revision.id, with_indexes=not self.purge.followed)

    def _fate(self, path: str, blob: str, guessed: Set[str] | None, *, is_later: bool) -> str | None:
        """Return the blob that takes a version's place, or None to leave it out."""
        data = self._git.blob(blob)
        if role_of(path) == "memory" and (cause := self._cause(path, blob, data, guessed, is_later=is_later)):
            self.erased[path, blob] = cause
            return None
        scrubbed = self._scrub(role_of(path), data)
        if scrubbed != data:
            self.scrubbed[path, blob] = self._writer.add(Blob.type_num, scrubbed, path.encode())
        return self.scrubbed.get((path, blob), blob)

    def _cause(self, path: str, blob: str, data: bytes, guessed: Set[str] | None, *, is_later: bool) -> str:
        text = text_of(data)
        if short_hash(text) in self._texts and saying_mark(data) in self.purge.sayings:
            return BY_SAYING
        if guessed is not None and path not in guessed:
            return ""
        # Bytes that identify nothing, such as an empty Untitled.md, are made again and again.
        if not is_later and (version_marks(path, blob, data) & self.purge.files or is_named(self.purge, path, text)):
            return BY_FILE
        return BY_GUESS if guessed else ""

    def _scrub(self, role: str, data: bytes) -> bytes:
        def is_purged(key: bytes) -> bool:
            return name_hash(key.decode("utf-8", "replace").strip('"')) in self.purge.keys

        if role == "index":
            return re.sub(_INDEX_LINE, lambda match: b"" if is_purged(unquote_to_bytes(match[1])) else match[0], data)
        if role == "audit":
            return re.sub(_AUDIT_ID, lambda match: b"(purged)" if is_purged(match[1]) else match[0], data)
        return _without_mentions(data, is_purged)

    def _commit(self, revision: Revision) -> str:
        tree = self._tree("", revision.tree, self._edits[revision.id]) or self._writer.add(Tree.type_num, b"")
        parents = list(dict.fromkeys(self.commits.get(parent, parent) for parent in revision.parents))
        if (tree, parents) == (revision.tree, revision.parents):
            return revision.id
        commit = Commit.from_string(self._git.blob(revision.id))
        assert isinstance(commit, Commit)
        commit.tree = ObjectID(tree.encode())
        commit.parents = [ObjectID(parent.encode()) for parent in parents]
        commit.gpgsig = None
        return self._writer.add(Commit.type_num, commit.as_raw_string(), b"")

    def _tree(self, folder: str, tree: str, edits: _Edits) -> str | None:
        """Return a tree with edits made to paths below it, or None if that leaves it empty."""
        if not edits:
            return tree
        known = (tree, frozenset(edits.items()))
        if known in self._trees:
            return self._trees[known]
        data = self._git.blob(tree)
        for name in {path.partition("/")[0] for path in edits}:
            mode, target = self._git.child(tree, name.encode()) or (0, "")
            if stat.S_ISDIR(mode):
                inside = name + "/"
                below = {path.removeprefix(inside): edit for path, edit in edits.items() if path.startswith(inside)}
                new = self._tree(folder + inside, target, below)
            else:
                new = edits[name][1]
            label = b"%o %s\0" % (mode, name.encode())
            data = data.replace(label + bytes.fromhex(target), label + bytes.fromhex(new) if new else b"")
        self._trees[known] = self._writer.add(Tree.type_num, data, folder.encode()) if data else None
        return self._trees[known]
