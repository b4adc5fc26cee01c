"""How the first release chose what a purge erases. It followed a memory by name and by likeness.

Those guesses are repeated only on commits that the remote had, since it has already rewritten them that way and the
two histories must meet again. Any note that a guess removes is given back by `sync`.
"""

from mdbrain.memory.descent import text_of
from mdbrain.store.git.objects import Difference, Git, Revision
from mdbrain.store.layout import role_of
from mdbrain.store.purge.record import Purge, name_hash, original_of
from mdbrain.text.fingerprint import fingerprint


def is_named(purge: Purge, path: str, text: str) -> bool:
    """Return whether the purge lists this text at this path, which is no guess."""
    return bool(purge.followed) and f"{name_hash(path)} {fingerprint(text)}" in purge.followed


class Guesses:
    """Give it each commit after its parents."""

    def __init__(self, git: Git, purge: Purge) -> None:
        self._git = git
        self._purge = purge
        self._texts = purge.fingerprints - {fingerprint("")}
        # Where the memory is taken to be at each commit.
        self._places: dict[str, frozenset[str]] = {}

    def erased_by(self, revision: Revision, changes: list[Difference]) -> set[str]:
        """Return the paths, among a commit's changes, that the first release left out."""
        git = self._git
        parent = next(iter(revision.parents), "")
        earlier = frozenset().union(*(self._places.get(name, ()) for name in revision.parents))
        places = set(self._places.get(parent, ()))
        has_left = any(change.new is None and change.path in places for change in changes)
        renames = git.renames(git.revision(parent).tree, revision.tree) if has_left else {}
        erased = set()
        for path, _, blob in (change for change in changes if role_of(change.path) == "memory"):
            if blob is None or name_hash(path) in self._purge.spared:
                places.discard(path)
                continue
            text = text_of(git.blob(blob))
            if earlier.intersection((path, renames.get(path), original_of(path))) or is_named(self._purge, path, text):
                places.add(path)
            if path in places or fingerprint(text) in self._texts:
                erased.add(path)
        self._places[revision.id] = frozenset(places)
        return erased
