"""A plan: changes worked out now, to be shown and then made later. Consolidation and import both make one."""

import hashlib
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from mdbrain.errors import Said
from mdbrain.store import gate
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import blob_id, role_of
from mdbrain.store.view import View
from mdbrain.text.diffs import unified_diff


@dataclass(frozen=True)
class Edit:
    """A file's new content, to be written only while the file is still the blob `expected` (None: absent)."""

    path: str
    expected: str | None
    content: str


@dataclass(frozen=True)
class Step:
    """Edits that stand or fall together. `relies_on` gives the fingerprint of each memory that must still be valid."""

    number: int
    action: str
    reason: str
    edits: list[Edit]
    origin: str = "rule"
    relies_on: dict[str, str] = field(default_factory=dict)
    # The time, chat and words of each message that it rests on.
    evidence: list[tuple[float, str, str]] = field(default_factory=list)

    def obstacle(self, view: View) -> str:
        """Return why this step can no longer be taken, or ""."""
        for edit in self.edits:
            # Each step that would be a project's first makes its record, and an earlier one may have been taken.
            if role_of(edit.path) == "record" and view.catalog.on_disk(edit.path) == blob_id(edit.content.encode()):
                continue
            if view.catalog.on_disk(edit.path) != edit.expected or view.catalog.committed(edit.path) != edit.expected:
                return Said("the memory has changed since the plan")
        for path, fingerprint in self.relies_on.items():
            row = view.catalog.at(path)
            if row is None or row.state(view.now) != "valid" or row.fingerprint != fingerprint:
                return Said("the memory that it merges into has changed or is no longer valid")
        return ""

    def diff(self, git: Git, *, for_agent: bool = False) -> str:
        def shown(data: bytes | None) -> bytes | None:
            return gate.file_to_show(data) if data and for_agent else data

        return "".join(
            unified_diff(edit.path, shown(git.content(edit.expected)), shown(edit.content.encode()))
            for edit in self.edits
            if role_of(edit.path) != "tombstone"
        )


def files_of(steps: list[Step]) -> dict[str, bytes | None]:
    return {edit.path: edit.content.encode() for step in steps for edit in step.edits}


def token_of(steps: list[Step], *also: object) -> str:
    """Return a short hash that changes with any edit, any blob that one expects, or anything in `also`."""
    digest = hashlib.sha256(repr(also).encode())
    for step in steps:
        digest.update(repr((step.number, step.edits)).encode())
    return digest.hexdigest()[:12]


def dump_steps(steps: list[Step]) -> list[dict[str, Any]]:
    return [asdict(step) for step in steps]


def load_steps(saved: list[dict[str, Any]]) -> list[Step]:
    return [replace(Step(**step), edits=[Edit(**edit) for edit in step["edits"]]) for step in saved]
