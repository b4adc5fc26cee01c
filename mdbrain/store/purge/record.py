"""The record that a purge leaves in its commit's message. It names what was erased by hashes alone."""

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple

from mdbrain.memory.descent import prose_of, text_of
from mdbrain.store.git.objects import Revision

_CONFLICT_SUFFIX = r"(?:\.conflict-[0-9a-f]{8})+(?=\.md$|$)"
# The commit in which a sync hides what was made from a purged memory, and its note that names each such blob.
WITHHOLDING = "withhold"
DESCENDANT = "Descendant"
# Each field's name in the message.
_NOTES = {
    "files": "Purged-file",
    "sayings": "Purged-saying",
    "tombstones": "Purged-tombstone",
    "keys": "Purged-key",
    "followed": "Purged-version",
    "spared": "Purged-except",
}


def original_of(name: str) -> str:
    """Return the path or key that a conflict copy was made from, and any other as it is."""
    return re.sub(_CONFLICT_SUFFIX, "", name)


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def name_hash(name: str) -> str:
    """Hash a path or key. A conflict copy counts as its original."""
    return short_hash(original_of(name))


def file_mark(path: str, blob: str) -> str:
    return short_hash(f"{path}\0{blob}")


def saying_mark(data: bytes) -> str:
    """Hash a file's text, which is quick to check, and then all that it says."""
    return f"{short_hash(text_of(data))} {short_hash(prose_of(data))}"


class Purge(NamedTuple):
    """What to erase: `files` are exact bytes at exact paths, and `sayings` go wherever they are.

    Mentions of `keys` go too, since a key is made from its text. `tombstones` may never be lifted by going back.
    A purge made by the first release has `followed` and `spared` instead: see `first_purges`.
    """

    id: str
    time: int
    files: frozenset[str] = frozenset()
    sayings: frozenset[str] = frozenset()
    tombstones: frozenset[str] = frozenset()
    keys: frozenset[str] = frozenset()
    followed: frozenset[str] = frozenset()
    spared: frozenset[str] = frozenset()

    @property
    def fingerprints(self) -> set[str]:
        """The fingerprint of each text that it keeps from coming back."""
        return {*self.tombstones, *(mark.partition(" ")[2] for mark in self.followed)}

    def notes(self) -> list[str]:
        lines = (f"{name}: {item}" for field, name in _NOTES.items() for item in sorted(getattr(self, field)))
        return [f"Purge-id: {self.id}", *lines]


def purge_id(revision: Revision) -> str:
    """Return the id of the purge that a commit records, or ""."""
    return next(iter(revision.noted("Purge-id")), "") if revision.action == "purge" else ""


def purges_in(revisions: Iterable[Revision]) -> dict[str, Purge]:
    return {
        name: Purge(name, revision.authored, **{key: frozenset(revision.noted(note)) for key, note in _NOTES.items()})
        for revision in revisions
        if (name := purge_id(revision))
    }
