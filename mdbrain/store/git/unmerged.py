"""Compares what a project has checked out with its default branch. It only reads the project's repository."""

import os
import stat
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import cast

from dulwich import errors
from dulwich.graph import find_merge_base
from dulwich.object_store import iter_tree_contents
from dulwich.objects import Commit, ObjectID, Tree
from dulwich.refs import Ref
from dulwich.repo import Repo, UnsupportedExtension, UnsupportedVersion

from mdbrain.errors import StoreError
from mdbrain.memory.keys import fold
from mdbrain.store.projects.default_branch import Tips, has_ref_tables, ref_reader
from mdbrain.store.projects.project import git_folders

_ATTRIBUTES = ".gitattributes"
_FAILURES = (
    *(KeyError, ValueError, OSError, zlib.error, UnsupportedExtension, UnsupportedVersion),
    *(errors.NotGitRepository, errors.FileFormatException, errors.ChecksumMismatch, errors.MissingCommitError),
)
_NO_FILE = (stat.S_IFREG, "")
# A prompt may have to wait while this many are searched.
_LATEST_COMMITS = 300

# The kind of file, and the object's id, by place.
_Files = dict[str, tuple[int, str]]


class UnreadableError(StoreError):
    """A project's repository is damaged, or is of a kind that dulwich does not know."""


@contextmanager
def _opened(checkout: str) -> Iterator[Repo]:
    try:
        with Repo(checkout) as repo:
            yield repo
    except _FAILURES as error:
        raise UnreadableError(
            f"The git repository of {checkout} cannot be read.", "Check it with `git fsck`."
        ) from error


def read_blobs(checkout: str, names: Iterable[str]) -> list[bytes | None]:
    """Return each blob's bytes, or None for one that is "" or cannot be read."""
    blobs: dict[str, bytes | None] = dict.fromkeys(names := list(names))
    with suppress(UnreadableError), _opened(checkout) as repo:
        for name in filter(None, blobs):
            with suppress(KeyError):
                blobs[name] = repo.object_store.get_raw(ObjectID(name.encode()))[1]
    return [blobs[name] for name in names]


def unmerged_files(checkout: str, places: Sequence[str]) -> dict[str, tuple[str, str, bool]]:
    """Return the files at or below `places` that the default branch has otherwise, as `trusted.Unmerged` has them."""
    with _opened(checkout) as repo:
        tips = _tips(repo, checkout)
        merged = _merged(repo, tips, places)
        ours = _files(repo, tips.head, places)
        incoming = [_files(repo, commit, places) for commit in tips.incoming]
    differing = _differing(ours, merged)
    # Git itself makes a file on disk differ from its commit: in a merge, through a link, by the branch's attributes,
    # or where two names are one to the disk.
    doubted = {place for files in incoming for place in _differing(files, merged)}
    doubted |= {place for place in differing if not stat.S_ISREG(ours.get(place, _NO_FILE)[0])}
    if any(place.rpartition("/")[2].lower() == _ATTRIBUTES for place in differing):
        doubted |= ours.keys()
    spellings = {fold(place): place for place in ours}
    doubled = {fold(place) for place in ours if spellings[fold(place)] != place}
    doubled |= {fold(place) for place in merged if place not in ours and fold(place) in spellings}
    doubted |= {place for place in (*ours, *merged) if fold(place) in doubled} if differing else set()
    return {
        place: (_blob(ours, place), _blob(merged, place), place not in doubted) for place in sorted(differing | doubted)
    }


def was_merged(checkout: str, place: str) -> bool:
    """Return whether the default branch has a file, or had it in one of its latest commits."""
    with suppress(UnreadableError), _opened(checkout) as repo:
        tips = _tips(repo, checkout)
        commits = [ObjectID(tip.encode()) for tip in (tips.local, tips.remote) if tip]
        for _ in range(_LATEST_COMMITS):
            found = [cast(Commit, repo[commit]) for commit in dict.fromkeys(commits)]
            if any(_entries(repo, commit.tree, place) for commit in found):
                return True
            commits = [commit.parents[0] for commit in found if commit.parents]
    return False


def _tips(repo: Repo, checkout: str) -> Tips:
    own, shared = git_folders(checkout)
    plain = ref_reader(own, shared)

    def from_tables(name: str) -> str:
        with suppress(KeyError):
            return os.fsdecode(repo.refs.read_loose_ref(Ref(os.fsencode(name))) or b"") or plain(name)
        return plain(name)

    return Tips(shared, from_tables if has_ref_tables(shared) else plain)


def _merged(repo: Repo, tips: Tips, places: Sequence[str]) -> _Files:
    """Return the remote's files, with what the person has committed to the default branch and not yet pushed."""
    local = _files(repo, tips.local, places)
    remote = _files(repo, tips.remote, places) if tips.remote else local
    if local == remote or not tips.local:
        return remote
    bases = find_merge_base(repo, [ObjectID(tips.local.encode()), ObjectID(tips.remote.encode())])
    base = _files(repo, bases[0].decode(), places) if bases else local
    merged = dict(remote)
    for place in _differing(local, remote):
        kind, blob = remote.get(place, _NO_FILE)
        # A partial clone fetches a file's bytes only when it is checked out.
        is_missing = blob and stat.S_ISREG(kind) and ObjectID(blob.encode()) not in repo.object_store
        if is_missing or base.get(place) == remote.get(place):
            merged[place] = local.get(place, _NO_FILE)
    return merged


def _files(repo: Repo, commit: str, places: Sequence[str]) -> _Files:
    """Return what a commit has at and below these places, and the links, submodules and attributes on the way."""
    files: _Files = {}
    found = repo[ObjectID(commit.encode())] if commit else None
    if not isinstance(found, Commit):
        return files
    for place in places:
        parts = place.split("/")
        above = ["/".join(parts[:count]) for count in range(1, len(parts))]
        for path in (place, *above, _ATTRIBUTES, *(f"{folder}/{_ATTRIBUTES}" for folder in above)):
            for name, mode, target in _entries(repo, found.tree, path):
                if not stat.S_ISDIR(mode):
                    files[name] = (stat.S_IFMT(mode), target.decode())
                elif path == place:
                    for entry in iter_tree_contents(repo.object_store, target):
                        below = entry.path.decode("utf-8", "replace")
                        files[f"{name}/{below}"] = (stat.S_IFMT(entry.mode), entry.sha.decode())
    return files


def _entries(repo: Repo, tree: ObjectID, path: str) -> list[tuple[str, int, ObjectID]]:
    """Return what a tree has at a path, in any spelling that a disk may take for the same."""
    entries = [("", stat.S_IFDIR, tree)]
    for part in path.split("/"):
        entries = [
            (f"{folder}/{name}".removeprefix("/"), entry.mode, entry.sha)
            for folder, mode, target in entries
            if stat.S_ISDIR(mode)
            for entry in cast(Tree, repo[target]).items()
            if fold(name := entry.path.decode("utf-8", "replace")) == fold(part)
        ]
    return entries


def _differing(one: _Files, other: _Files) -> set[str]:
    return {place for place in (*one, *other) if one.get(place, _NO_FILE) != other.get(place, _NO_FILE)}


def _blob(files: _Files, place: str) -> str:
    kind, name = files.get(place, _NO_FILE)
    return name if stat.S_ISREG(kind) else ""
