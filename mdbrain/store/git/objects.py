"""The store's commits, trees and blobs, through dulwich's plumbing, which reads none of the user's global settings."""

import os
import re
import stat
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, cast

from dulwich import errors
from dulwich.file import FileLocked
from dulwich.object_store import BaseObjectStore, commit_tree_changes
from dulwich.objects import ZERO_SHA, Blob, Commit, ObjectID, ShaFile, Tree
from dulwich.pack import obj_sha
from dulwich.refs import Ref
from dulwich.repo import Repo

from mdbrain.errors import StoreError
from mdbrain.store.disk import remove_file
from mdbrain.store.flushing import flush, folders_above
from mdbrain.store.git.locks import despite_locks
from mdbrain.store.git.repository import open_repository
from mdbrain.store.layout import BRANCH, UNTRACKED_ROLES, Layout, role_of
from mdbrain.store.sharing import when_free
from mdbrain.store.state.names import WRITING_OBJECTS

FILE_MODE = 0o100644
_AUTHOR = b"mdbrain <mdbrain@localhost>"
_PACK_FROM_OBJECTS = 64
_CACHED_TREES = 32
_DAMAGE = (KeyError, ValueError, zlib.error, errors.FileFormatException, errors.ChecksumMismatch)

# A tree is a run of these: a mode in octal, a name and an object's id.
_TREE_ENTRY = re.compile(rb"[0-7]+ [^\0]+\0.{20}", re.DOTALL)

# A file's mode and blob.
Leaf = tuple[int, str]


class Difference(NamedTuple):
    """A path's blob before and after; None where there is no file."""

    path: str
    old: str | None
    new: str | None


class Revision(NamedTuple):
    """A commit. `authored` is when the change was made, which for a hand edit is before it was committed.

    `is_own` says that mdbrain committed it. One that git has made again, as a rebase does, is not.
    """

    id: str
    tree: str
    parents: list[str]
    time: int
    authored: int
    actor: str
    action: str
    message: bytes
    is_own: bool

    def noted(self, name: str) -> list[str]:
        """Return the values of the message's `name: value` lines."""
        return [value.decode() for value in re.findall(rb"(?m)^%s: ([ -~]+)$" % name.encode(), self.message)]


def parse_entry(entry: bytes) -> tuple[bytes, int, str]:
    """Return the name, mode and object id in an entry of a tree."""
    mode, _, name = entry[:-21].partition(b" ")
    return name, int(mode, 8), entry[-20:].hex()


def is_tracked(name: bytes, mode: int) -> bool:
    """Return whether a file in a commit is one of mdbrain's. Any other is only carried along."""
    path = name.decode("utf-8", "replace")
    return stat.S_ISREG(mode) and role_of(path) not in ("", *UNTRACKED_ROLES) and "\ufffd" not in path


def _oid(name: str) -> ObjectID:
    return ObjectID(name.encode())


class _NewTrees(dict[ObjectID, ShaFile]):
    """Stands in for the object store while dulwich builds trees, so that a commit's objects are written together."""

    def __init__(self, stored: BaseObjectStore) -> None:
        self._stored = stored

    def __getitem__(self, name: ObjectID) -> ShaFile:
        # dulwich changes the tree that it is given, and two folders may have the same one.
        return super().__getitem__(name).copy() if name in self else self._stored[name]

    def add_object(self, tree: ShaFile) -> None:
        self[tree.id] = tree


class Git:
    """An open repository. Ids are hex strings, and only paths that mdbrain tracks are reported."""

    def __init__(self, layout: Layout, repo: Repo | None = None) -> None:
        """It is the store's, unless `repo` gives another to read, such as a folder remote."""
        self.layout = layout
        # The folders of objects that no ref may lead to until they are flushed.
        self._unflushed: list[bytes] = []
        self._trees: dict[str, frozenset[bytes]] = {}
        self._revisions: dict[str, Revision] = {}
        self.repo = repo or open_repository(layout)
        # In a clone made with --depth, the commits whose parents were left behind.
        self.shallow = {name.decode() for name in self.repo.get_shallow()}

    def close(self) -> None:
        self.repo.close()

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise StoreError(
                f"The store's history is damaged at or below git object {name[:12]}; the memory files are unaffected.",
                f"Restore {self.layout.git} from a backup, or move it away to start a new history from the files.",
            ) from error

    def raw(self, name: str) -> tuple[int, bytes]:
        """Return any object's type number and content."""
        with self._reading(name):
            try:
                kind, data = self.repo.object_store.get_raw(_oid(name))
            except KeyError:  # dulwich looks in packs and then among loose objects, and packing can come in between
                kind, data = self.repo.object_store.get_raw(_oid(name))
            # dulwich checks no hash, so an object that was cut short would read as a shorter one.
            if obj_sha(kind, data).hex() != name:
                raise ValueError(name)
            return kind, data

    def blob(self, name: str) -> bytes:
        return self.raw(name)[1]

    def content(self, name: str | None) -> bytes | None:
        """Return one side of a difference, where None is no file."""
        return self.blob(name) if name else None

    def leaf_at(self, commit: str, path: bytes) -> Leaf | None:
        """Return what a commit has at a path, which may be a folder."""
        leaf: Leaf | None = (stat.S_IFDIR, self.revision(commit).tree)
        for part in path.split(b"/"):
            if leaf is None or not stat.S_ISDIR(leaf[0]):
                return None
            leaf = self.child(leaf[1], part)
        return leaf

    def child(self, tree: str, name: bytes) -> Leaf | None:
        ending = b" %s\0" % name
        named = (parse_entry(entry) for entry in self.entries(tree) if ending in entry)
        return next(((mode, target) for found, mode, target in named if found == name), None)

    def blob_at(self, commit: str, path: str) -> str | None:
        leaf = self.leaf_at(commit, path.encode())
        return leaf[1] if leaf and stat.S_ISREG(leaf[0]) else None

    def revision(self, name: str) -> Revision:
        if name not in self._revisions:
            self._revisions[name] = self._read_revision(name)
        return self._revisions[name]

    def _read_revision(self, name: str) -> Revision:
        with self._reading(name):
            commit = ShaFile.from_raw_string(*self.raw(name))
            if not isinstance(commit, Commit):
                raise KeyError(name)
        marks = re.search(rb"\nActor: ([\w-]+)\nAction: ([\w -]+)\n\Z", commit.message)
        return Revision(
            id=name,
            tree=commit.tree.decode(),
            parents=[] if name in self.shallow else [parent.decode() for parent in commit.parents],
            time=commit.commit_time,
            authored=commit.author_time,
            actor=marks[1].decode() if marks else "git",
            action=marks[2].decode() if marks else "commit",
            message=commit.message,
            is_own=commit.committer == _AUTHOR,
        )

    def walk(self, head: str, is_known: Callable[[str], bool] = lambda _: False) -> list[Revision]:
        """Return the commits that lead to `head`, parents first, stopping at those that are known."""
        ordered = []
        seen = set()
        stack: list[str | Revision] = [head] if head else []
        while stack:
            item = stack.pop()
            if isinstance(item, Revision):
                ordered.append(item)
            elif item not in seen and not is_known(item):
                seen.add(item)
                revision = self.revision(item)
                stack += [revision, *reversed(revision.parents)]
        return ordered

    def ancestry(self, *heads: str) -> set[str]:
        """Return these commits and all that lead to them."""
        found: set[str] = set()
        for head in heads:
            found.update([revision.id for revision in self.walk(head, found.__contains__)])
        return found

    def changes(self, revision: Revision) -> list[Difference]:
        """Return what a commit changed from its first parent."""
        return self.diff(next(iter(revision.parents), None), revision.id)

    def diff(self, old_commit: str | None, new_commit: str | None, *, with_indexes: bool = False) -> list[Difference]:
        return self.diff_trees(self._tree_of(old_commit), self._tree_of(new_commit), with_indexes=with_indexes)

    def diff_trees(self, old_tree: str | None, new_tree: str | None, *, with_indexes: bool = False) -> list[Difference]:
        differences = []
        for path, sides in self._differing(old_tree, new_tree).items():
            is_index = with_indexes and role_of(path.decode("utf-8", "replace")) == "index"
            old, new = (leaf[1] if leaf and (is_index or is_tracked(path, leaf[0])) else None for leaf in sides)
            if old != new:
                differences.append(Difference(path.decode("utf-8", "replace"), old, new))
        return sorted(differences)

    def diff_all(self, old_commit: str | None, new_commit: str | None) -> dict[bytes, list[Leaf | None]]:
        """Return each file that differs, mdbrain's or not, as it is before and after."""
        return self._differing(self._tree_of(old_commit), self._tree_of(new_commit))

    def _tree_of(self, commit: str | None) -> str | None:
        return self.revision(commit).tree if commit else None

    def _differing(self, old_tree: str | None, new_tree: str | None) -> dict[bytes, list[Leaf | None]]:
        """Compare two trees as sets of entries. Unlike dulwich's walk, this parses only the entries that differ."""
        leaves: dict[bytes, list[Leaf | None]] = {}
        pending = [(b"", old_tree or "", new_tree or "")]
        while pending:
            prefix, *trees = pending.pop()
            before, after = map(self.entries, trees)
            folders: dict[bytes, list[str]] = {}
            for entry in before ^ after:
                name, mode, target = parse_entry(entry)
                side = entry in after
                if stat.S_ISDIR(mode):
                    folders.setdefault(name, ["", ""])[side] = target
                else:
                    leaves.setdefault(prefix + name, [None, None])[side] = (mode, target)
            pending += [(prefix + name + b"/", pair[0], pair[1]) for name, pair in folders.items()]
        return leaves

    def entries(self, tree: str) -> frozenset[bytes]:
        """Return a tree's entries, each as the bytes that `parse_entry` reads."""
        if not tree:
            return frozenset()
        if tree not in self._trees:
            if len(self._trees) >= _CACHED_TREES:
                del self._trees[next(iter(self._trees))]
            self._trees[tree] = frozenset(_TREE_ENTRY.findall(self.blob(tree)))
        return self._trees[tree]

    def renames(self, old_tree: str, new_tree: str) -> dict[str, str]:
        """Return the old path for each new path that git would call a rename."""
        from dulwich.diff_tree import CHANGE_RENAME, RenameDetector

        with self._reading(new_tree):
            changes = RenameDetector(self.repo.object_store).changes_with_renames(_oid(old_tree), _oid(new_tree))
        return {
            change.new.path.decode("utf-8", "replace"): change.old.path.decode("utf-8", "replace")
            for change in changes
            if change.type == CHANGE_RENAME and change.old and change.new
        }

    def write_commit(
        self,
        parents: Sequence[str],
        files: Mapping[str, bytes | None],
        actor: str,
        action: str,
        times: tuple[int, int],
        notes: Sequence[str] = (),
        carried: Mapping[bytes, Leaf | None] | None = None,
    ) -> str:
        """Store a commit that changes these files from its first parent. No branch points to it yet.

        `carried` are further changes, to objects that the repository already has.
        """
        carried = carried or {}
        blobs = {path: Blob.from_string(data) for path, data in files.items() if data is not None}
        # Deletions go first, in case a file takes the place of a folder.
        changes: list[tuple[bytes, int | None, ObjectID | None]] = [
            *((path.encode(), None, None) for path in files if path not in blobs),
            *((name, None, None) for name, leaf in carried.items() if leaf is None),
            *((name, leaf[0], _oid(leaf[1])) for name, leaf in carried.items() if leaf),
            *((path.encode(), FILE_MODE, blob.id) for path, blob in blobs.items()),
        ]
        base = _oid(self.revision(parents[0]).tree) if parents else Tree()
        commit = Commit()
        commit.parents = [_oid(parent) for parent in parents]
        commit.author = commit.committer = _AUTHOR
        commit.author_time, commit.commit_time = times
        commit.author_timezone = commit.commit_timezone = 0
        # Keys are made from memory text, so the message names none; `git log --stat` shows them.
        count = f"{len(changes)} file{'' if len(changes) == 1 else 's'}"
        lines = [f"{action.capitalize()}: {count}", "", *notes, f"Actor: {actor}", f"Action: {action}", ""]
        commit.message = "\n".join(lines).encode()
        trees = _NewTrees(self.repo.object_store)
        with self._reading(parents[0] if parents else ""):
            commit.tree = commit_tree_changes(cast("BaseObjectStore", trees), base, changes)
        with self._writing():
            self._add_objects([*{blob.id: blob for blob in blobs.values()}.values(), *trees.values(), commit])
        return commit.id.decode()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Clear the object locks of a writer that was killed, which `git fsck` reports and dulwich would stop at."""
        marker = self.layout.state_file(WRITING_OBJECTS)
        if os.path.exists(marker):
            objects = os.path.join(self.layout.git, "objects")
            for folder in (os.path.join(objects, name) for name in os.listdir(objects) if len(name) == 2):
                for name in os.listdir(folder):
                    if name.endswith(".lock"):
                        remove_file(os.path.join(folder, name))
        with open(marker, "wb"):
            pass
        yield
        remove_file(marker)

    def _add_objects(self, objects: Sequence[ShaFile]) -> None:
        store = self.repo.object_store
        if len(objects) >= _PACK_FROM_OBJECTS:
            pairs = [(item, None) for item in objects]
            despite_locks(lambda: store.add_objects(pairs), self.layout.root)
            self._unflushed.append(os.fsencode(store.pack_dir))
            return
        for item in objects:
            self._unflushed += folders_above(os.path.join(os.fsencode(store.path), item.id[:2], item.id[2:]))
            despite_locks(partial(store.add_object, item), self.layout.root)

    def move_branch(self, old: str, new: str) -> bool:
        """Point main at `new` if it is still at `old`. This is the one moment at which a write happens."""
        try:
            return self._move(Ref(BRANCH.encode()), _oid(old) if old else ZERO_SHA, new)
        except FileLocked as error:
            raise StoreError(
                f"Git's lock file {os.fsdecode(error.lockfilename)} is in the way, so nothing was changed.",
                "If no git program is running, delete it.",
            ) from error

    def side_ref(self, name: Ref) -> str:
        return self.repo.refs[name].decode() if name in self.repo.refs else ""

    def set_side_ref(self, name: Ref, commit: str) -> None:
        """Point a ref other than main at a commit. Only a killed sync or purge leaves a lock on one, so that goes."""
        remove_file(os.path.join(os.fsencode(self.layout.git), name + b".lock"))
        if self.side_ref(name) != commit:
            self._move(name, None, commit)

    def _move(self, name: Ref, expected: ObjectID | None, commit: str) -> bool:
        flush(self._unflushed)
        self._unflushed.clear()
        folders = folders_above(os.path.join(os.fsencode(self.layout.git), name))
        move = partial(self.repo.refs.set_if_equals, name, expected, _oid(commit))
        has_moved = despite_locks(lambda: when_free(move), self.layout.root)
        flush(folders)
        return has_moved

    def tagged(self, name: str) -> str | None:
        """Return the commit that a tag or branch made with C git names."""
        for full_name in (f"refs/tags/{name}".encode(), f"refs/heads/{name}".encode()):
            if full_name in self.repo.refs.allkeys():
                return self.repo.get_peeled(Ref(full_name)).decode()
        return None
