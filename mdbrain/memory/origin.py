"""How a rule is tied to the file that it was cut from.

An imported rule's header has `imported_from: <file>#<digest>`. The digest is of the rule as it was imported, so one
that the person has since changed is known to be theirs, on any machine and under any key.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

FIELD = "imported_from"
DROPPED_REASON = "no longer in its rule file"
_DIGEST_CHARS = 8


def rule_digest(text_fingerprint: str, kind: str, paths: Sequence[str]) -> str:
    import hashlib

    return hashlib.sha256("\n".join([text_fingerprint, kind, *paths]).encode()).hexdigest()[:_DIGEST_CHARS]


def split_origin(imported_from: str) -> tuple[str, str]:
    """Return the file's name and the digest."""
    name, _, digest = imported_from.rpartition("#")
    return name, digest
