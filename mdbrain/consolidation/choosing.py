"""Puts a plan's steps in groups to choose from, and remembers which the person has turned down."""

import hashlib
from dataclasses import replace

from mdbrain.consolidation.wording import GROUPS
from mdbrain.errors import InputError
from mdbrain.memory.document import read_document
from mdbrain.operations.write.plan import Edit, Step
from mdbrain.store.cache.filter import is_rule
from mdbrain.store.disk import read_file, replace_file
from mdbrain.store.layout import role_of
from mdbrain.store.state.names import REJECTED_STEPS
from mdbrain.store.view import View
from mdbrain.text.fingerprint import fingerprint

_BY_ACTION = {"merge": "merges", "rewrite": "merges", "guard": "guards", "cues": "cues"}


class RepeatError(InputError):
    """What is proposed is in the store or the plan already, or has been turned down."""


def group_of(step: Step) -> str:
    if step.origin == "rule":
        return "upkeep"
    if step.action == "add":
        return "rules" if is_rule(read_document(step.edits[0].content.encode())) else "notes"
    return _BY_ACTION.get(step.action, "contradictions")


def in_order(steps: list[Step]) -> list[Step]:
    """Return the steps numbered group by group, so that a group is a range."""
    ordered = sorted(steps, key=lambda step: GROUPS.index(group_of(step)))
    return [replace(step, number=number) for number, step in enumerate(ordered, 1)]


def mark_of(view: View, action: str, edits: list[Edit]) -> str:
    """Return what names a step in any plan, however a model words it, until the text of one of its memories changes."""

    def subject(edit: Edit) -> tuple[str, str]:
        row = view.catalog.at(edit.path) if edit.expected else None
        return (edit.path, row.fingerprint) if row else ("", fingerprint(read_document(edit.content.encode()).text))

    memories = [edit for edit in edits if role_of(edit.path) == "memory"]
    return hashlib.sha256(repr((action, sorted(map(subject, memories or edits)))).encode()).hexdigest()[:16]


def rejected(view: View) -> set[str]:
    return set((read_file(view.layout.state_file(REJECTED_STEPS)) or b"").decode("ascii", "replace").split())


def note_rejected(view: View, steps: list[Step]) -> None:
    marks = rejected(view) | {mark_of(view, step.action, step.edits) for step in steps}
    replace_file(view.layout.state_file(REJECTED_STEPS), "\n".join(sorted(marks)).encode(), durably=True)
