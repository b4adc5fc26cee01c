"""Works out what one repository must send to another, at a cost that follows the difference and not the history.

dulwich's own way reads every commit that the receiver has, and every pack from end to end.
"""

import os
import stat
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress

from dulwich.object_store import ObjectStoreGraphWalker
from dulwich.objects import S_ISGITLINK, ZERO_SHA, Commit, ObjectID, ShaFile, hex_to_sha, parse_tree
from dulwich.pack import DELTA_TYPES, REF_DELTA, Pack, UnpackedObject
from dulwich.refs import Ref
from dulwich.repo import Repo

from mdbrain.store.git.repository import TRACKING
from mdbrain.store.layout import BRANCH

_MAX_OFFERED_COMMITS = 256


class PartialHistoryError(Exception):
    """The sender is a shallow clone, and the receiver lacks the older commits too."""


class RecentCommits(ObjectStoreGraphWalker):
    """Tells a remote what a store has: some commits and their nearest ancestors. Any of them stands for its past."""

    def __init__(self, repo: Repo, tips: Iterable[ObjectID], shallow: set[ObjectID]) -> None:
        super().__init__([], lambda name: _parents(repo, name, shallow), shallow)
        self._queue = deque(dict.fromkeys(tips))
        self._seen = set(self._queue)
        self._left = _MAX_OFFERED_COMMITS

    def next(self) -> ObjectID | None:
        if not self._queue or not self._left:
            return None
        self._left -= 1
        name = self._queue.popleft()
        parents = [parent for parent in self.get_parents(name) if parent not in self._seen]
        self._seen.update(parents)
        self._queue += parents
        return name

    __next__ = next


def recent_commits(repo: Repo, *, deepening: bool) -> RecentCommits:
    """To deepen, a store asks as an empty repository would, which every server and protocol version understands."""
    if deepening:
        return RecentCommits(repo, [], set())
    tips = [repo.refs[name] for name in (TRACKING, Ref(BRANCH.encode())) if name in repo.refs]
    return RecentCommits(repo, tips, repo.get_shallow())


def branches_among(refs: Mapping[Ref, ObjectID | None]) -> dict[str, str]:
    named = {os.fsdecode(name): commit.decode() for name, commit in refs.items() if commit and commit != ZERO_SHA}
    return {name: commit for name, commit in named.items() if name.startswith("refs/heads/")}


def commits_since(repo: Repo, earlier: str, later: str) -> list[str]:
    """Return the commits that lead to `later` and not to `earlier`, which may be "". There may be a few more."""
    haves = [ObjectID(earlier.encode())] if earlier else []
    with suppress(PartialHistoryError):
        return [name.decode() for name in _missing_commits(repo, haves, [ObjectID(later.encode())], frozenset())]
    return []


def pack_data(
    repo: Repo, haves: Iterable[ObjectID], wants: Iterable[ObjectID], their_shallow: Set[ObjectID] = frozenset()
) -> tuple[int, Iterator[UnpackedObject]]:
    """Return the count and the objects that a receiver with `haves` needs in order to have `wants`."""
    missing = _missing_commits(repo, haves, wants, their_shallow)
    known: set[ObjectID] = set()
    for name in {parent for commit in missing.values() for parent in commit.parents} - missing.keys():
        # A shallow sender may lack a parent that the receiver has.
        if name in repo.object_store:
            _add_tree(repo, _commit(repo, name).tree, known)
    names = list(missing)
    for commit in missing.values():
        names += _add_tree(repo, commit.tree, known)
    return len(names), _as_stored(repo, names)


def mend_shallow(repo: Repo, tip: ObjectID) -> None:
    """Take out of .git/shallow the commits whose parents have arrived with the history of `tip`."""
    shallow = repo.get_shallow()
    reached = {tip}
    pending = [tip]
    while pending:
        for parent in _commit(repo, pending.pop()).parents:
            if parent not in reached and parent in repo.object_store:
                reached.add(parent)
                pending.append(parent)
    present = (name for name in shallow if name in repo.object_store)
    repo.update_shallow(None, {name for name in present if reached.issuperset(_commit(repo, name).parents)})


def _commit(repo: Repo, name: ObjectID) -> Commit:
    commit = ShaFile.from_raw_string(*_raw(repo, name))
    if not isinstance(commit, Commit):
        raise ValueError(f"object {name.decode():.12} is not a commit")
    return commit


def _parents(repo: Repo, name: ObjectID, shallow: Set[ObjectID]) -> list[ObjectID]:
    """Return no parents for what this repository does not hold as a commit, since a receiver may have anything."""
    commit = repo.object_store[name] if name not in shallow and name in repo.object_store else None
    return commit.parents if isinstance(commit, Commit) else []


def _missing_commits(
    repo: Repo, haves: Iterable[ObjectID], wants: Iterable[ObjectID], their_shallow: Set[ObjectID]
) -> dict[ObjectID, Commit]:
    """Walk back from both sides until the wanted side has run into what the receiver has.

    The receiver's side takes two steps to the other's one, so it catches up with a branch that forked long ago.
    Commit times play no part, since the clocks of two machines need not agree.
    """
    our_shallow = repo.get_shallow()
    theirs = set(haves)
    their_queue = deque(theirs)
    wanted = deque(wants)
    missing: dict[ObjectID, Commit] = {}

    def step_back_on_their_side() -> None:
        for parent in _parents(repo, their_queue.popleft(), their_shallow):
            if parent not in theirs:
                theirs.add(parent)
                their_queue.append(parent)

    while wanted:
        name = wanted.popleft()
        if name in theirs or name in missing:
            continue
        missing[name] = commit = _commit(repo, name)
        parents = [] if name in our_shallow else commit.parents
        wanted += parents
        for _ in range(2):
            if their_queue:
                step_back_on_their_side()
        # At the start of history there is nothing left to run into, so the receiver's side has to finish.
        while not parents and their_queue and name not in theirs:
            step_back_on_their_side()
    missing = {name: commit for name, commit in missing.items() if name not in theirs}
    if any(not theirs.issuperset(missing[name].parents) for name in our_shallow & missing.keys()):
        raise PartialHistoryError
    return missing


def _add_tree(repo: Repo, tree: ObjectID, known: set[ObjectID]) -> list[ObjectID]:
    """Add a tree and all that is below it to `known`, and return what was not there yet."""
    added = []
    pending = [(stat.S_IFDIR, tree)]
    while pending:
        mode, name = pending.pop()
        if name in known or S_ISGITLINK(mode):
            continue
        known.add(name)
        added.append(name)
        if stat.S_ISDIR(mode):
            entries = parse_tree(_raw(repo, name)[1], 20)
            pending += [(mode, ObjectID(child)) for _, mode, child in entries if child not in known]
    return added


def _raw(repo: Repo, name: ObjectID) -> tuple[int, bytes]:
    try:
        return repo.object_store.get_raw(name)
    except KeyError:
        raise ValueError(f"object {name.decode():.12} is missing from the history") from None


def _as_stored(repo: Repo, names: list[ObjectID]) -> Iterator[UnpackedObject]:
    """Yield the objects, keeping a delta when its base is sent from the same pack, which rules out a circle."""
    left = dict.fromkeys(names)
    for pack in sorted(repo.object_store.packs, key=len, reverse=True):
        candidates = left if len(left) < len(pack) else (name for name in pack if name in left)
        here = {pack.index.object_offset(name): name for name in candidates if name in pack}
        yield from _from_pack(repo, pack, here)
        for name in here.values():
            del left[name]
    for name in left:
        yield _whole(repo, name)


def _from_pack(repo: Repo, pack: Pack, by_offset: dict[int, ObjectID]) -> Iterator[UnpackedObject]:
    ids = {offset: hex_to_sha(name) for offset, name in by_offset.items()}
    sent = set(ids.values())
    for offset in sorted(ids):
        stored = pack.data.get_unpacked_object_at(offset)
        base = ids.get(offset - stored.delta_base) if isinstance(stored.delta_base, int) else stored.delta_base
        if stored.pack_type_num not in DELTA_TYPES:
            yield stored
        elif base in sent:
            yield UnpackedObject(REF_DELTA, delta_base=base, decomp_chunks=stored.decomp_chunks, sha=ids[offset])
        else:
            yield _whole(repo, by_offset[offset])


def _whole(repo: Repo, name: ObjectID) -> UnpackedObject:
    kind, data = _raw(repo, name)
    return UnpackedObject(kind, decomp_chunks=[data], sha=hex_to_sha(name))
