"""Tombstones: hashes of forgotten texts, mdbrain's own and those imported from dsh-brain."""

import hashlib
import json

from mdbrain.store.disk import read_file
from mdbrain.store.layout import TOMBSTONE, blob_id, tombstone_path
from mdbrain.store.scopes import GLOBAL, scope_of
from mdbrain.store.view import View
from mdbrain.text.fingerprint import fingerprint
from mdbrain.text.letters import normalize

_RECIPE = "dsh-brain"


def tombstone_content(salt: str | None) -> bytes:
    """dsh-brain mixes its workspace's path into a hash, so that has to be kept to recognise the text again."""
    return TOMBSTONE if salt is None else json.dumps({"recipe": _RECIPE, "salt": salt}).encode() + b"\n"


def salt_of(content: bytes) -> str | None:
    try:
        return str(json.loads(content)["salt"])
    except (ValueError, LookupError, TypeError):
        return None


def salted_digest(salt: str, value: str) -> str:
    return hashlib.sha256(f"{'workspace' if salt else GLOBAL}\0{salt}\0{value}".encode("utf-8", "replace")).hexdigest()


class Tombstones:
    """The tombstones of a store, to which an import can add its own before they are committed."""

    def __init__(self, view: View) -> None:
        blobs = view.catalog.tombstones()
        self._paths = set(blobs)
        # Tombstones with one salt are one blob, so one of each is read.
        examples = {(scope_of(path), blob): path for path, blob in blobs.items() if blob != blob_id(TOMBSTONE)}
        salts = {(scope, salt_of(read_file(view.layout.file(path)) or b"")) for (scope, _), path in examples.items()}
        self._salts = {(scope, salt) for scope, salt in salts if salt is not None}

    def add(self, path: str, salt: str | None) -> None:
        self._paths.add(path)
        if salt is not None:
            self._salts.add((scope_of(path), salt))

    def naming(self, scope: str, text: str) -> list[str]:
        """Return the tombstones on a text in one scope."""
        digests = [fingerprint(text)] if self._paths else []
        for salt in (salt for folder, salt in self._salts if folder == scope):
            digests.append(salted_digest(salt, " ".join(normalize("NFKC", text).lower().split())))
        return [path for digest in digests if (path := tombstone_path(scope, digest)) in self._paths]

    def block(self, scope: str, text: str) -> bool:
        """Return whether a text is kept out of a scope. A tombstone in global holds for every project too."""
        return any(self.naming(folder, text) for folder in {scope, GLOBAL})
