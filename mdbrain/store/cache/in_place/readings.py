"""What the cache keeps of rule files that are read in place: what each holds, and rows for some of its rules.

Neither kind of row has a signature, so a scan leaves them alone. While a file and those that it includes are unchanged,
knowing what it holds costs one stat each, and no parser is loaded.
"""

from __future__ import annotations

import json
import os
import time

from mdbrain.store.cache.database import Cache
from mdbrain.store.cache.filter import marks
from mdbrain.store.cache.scan import UNTRUSTED, signature_of
from mdbrain.store.layout import tombstone_path
from mdbrain.store.projects.default_branch import refs_state
from mdbrain.store.scopes import PIECE_MARK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

# How a file is read: as far as it can be trusted, or as a host finds it on disk, with or without its includes.
TRUSTED, ON_DISK, ON_DISK_ALONE = "trusted", "on disk", "on disk alone"
OVERRIDE = "AGENTS.override.md"


class Reading:
    """One way of reading one file. `place` is below the root's checkout, or absolute.

    Outside git, and if it `is_global`, its rules are scoped as if the folder `top` had been imported.
    """

    def __init__(self, root: str, place: str, file: str, way: str, top: str, *, is_global: bool = False) -> None:
        self.root = root
        self.place = place
        self.file = file
        self.way = way
        self.top = top
        self.is_global = is_global
        self.path = f"{root}/{place}{PIECE_MARK}{way} {is_global} {top}"
        # Each rule's fingerprint by its digest, in order; None if the file is not there.
        self.rules: dict[str, str] | None = None
        # By the same digests, each rule's globs and the fingerprints of its passages.
        self.passages: dict[str, tuple[list[str], list[str]]] = {}
        # The signature and the blob of each file that was asked for, and the checkout whose refs decide on trust.
        self.signatures: dict[str, int | None] = {}
        self.blobs: dict[str, str] = {}
        self.checkout = ""
        self.refs = ""

    def packed(self) -> str:
        return json.dumps([self.rules, self.passages, self.signatures, self.blobs, self.checkout, self.refs])


class Copy:
    """A memory that an import made of a rule. `digest` is of what it says now."""

    def __init__(self, values: Sequence[object]) -> None:
        self.rowid = int(str(values[0]))
        self.path, self.scope, self.imported_from, self.digest, self.paths, self.reason = map(str, values[1:7])
        self.is_pinned = bool(values[7])


class Readings:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._refs: dict[str, str] = {}

    def fill_in(self, readings: list[Reading]) -> list[Reading]:
        """Fill in what each file held when it was last read, and return those that may have changed since."""
        query = "SELECT path, parsed FROM files WHERE path IN (SELECT value FROM json_each(?))"
        known = dict(self._cache._db.execute(query, (json.dumps([reading.path for reading in readings]),)))
        for reading in readings:
            if packed := known.get(reading.path):
                reading.rules, reading.passages, *sources = json.loads(packed)
                reading.signatures, reading.blobs, reading.checkout, reading.refs = sources
        return [reading for reading in readings if not self._is_current(reading)]

    def _is_current(self, reading: Reading) -> bool:
        if reading.checkout not in self._refs:
            self._refs[reading.checkout] = reading.checkout and refs_state(reading.checkout)
        now = time.time_ns()
        return (
            bool(reading.signatures)
            and reading.refs == self._refs[reading.checkout]
            and all(UNTRUSTED != known == signature_of(file, now) for file, known in reading.signatures.items())
        )

    def cut_files(self, root: str) -> list[str]:
        """Return the paths of the rule files in a team's folders."""
        query = "SELECT path FROM files INDEXED BY files_cut WHERE role = 'rules' AND area = ? ORDER BY path"
        return [path for (path,) in self._cache._db.execute(query, (root,))]

    def copies(self, roots: Sequence[str]) -> list[Copy]:
        query = (
            "SELECT id, path, scope, imported_from, digest, paths,"
            " iif(invalid, coalesce(nullif(invalid_reason, ''), 'invalid'), ''), pinned"
            f" FROM memories WHERE imported_from != '' AND +scope IN ({marks(roots)}) AND NOT pending"
        )
        return list(map(Copy, self._cache._db.execute(query, roots)))

    def pieces(self, root: str) -> set[str]:
        """Return the paths of the rules that have rows of their own."""
        query = "SELECT path FROM files INDEXED BY files_pieces WHERE role = 'piece' AND area = ?"
        return {path for (path,) in self._cache._db.execute(query, (root,))}

    def rowids(self, paths: list[str]) -> list[int]:
        query = "SELECT id FROM memories WHERE path IN (SELECT value FROM json_each(?))"
        return [rowid for (rowid,) in self._cache._db.execute(query, (json.dumps(paths),))]

    def saying(self, roots: Sequence[str], rules: dict[str, str]) -> list[tuple[int, str, str]]:
        """Return (rowid, digest, imported_from) for each memory that is one of these rules."""
        query = (
            "SELECT id, digest, imported_from FROM memories WHERE fingerprint IN (SELECT value FROM json_each(?))"
            f" AND +scope IN ({marks(roots)}) AND NOT pending"
        )
        rows = self._cache._db.execute(query, (json.dumps(list(rules.values())), *roots))
        return [row for row in rows if row[1] in rules]

    def forgotten(self, roots: Sequence[str], fingerprints: Iterable[str]) -> set[str]:
        paths = [tombstone_path(root, fingerprint) for fingerprint in fingerprints for root in roots]
        query = "SELECT path FROM files WHERE path IN (SELECT value FROM json_each(?))"
        return {os.path.basename(path) for (path,) in self._cache._db.execute(query, (json.dumps(paths),))}
