"""Checks a model's merge, rewrite, addition or invalidation as strictly as a stranger's."""

import json
from typing import Any, Literal

from pydantic import BaseModel

from mdbrain.consolidation.choosing import RepeatError
from mdbrain.consolidation.relative_time import mentions_relative_time
from mdbrain.consolidation.rules import Draft, Note
from mdbrain.consolidation.wording import DESCRIPTION_DROPPED
from mdbrain.errors import InputError
from mdbrain.memory.document import read_document
from mdbrain.memory.keys import fold
from mdbrain.memory.splice import edit_file
from mdbrain.operations.write import saving
from mdbrain.operations.write.details import Details, adding_cues, outdated_by, without_fields
from mdbrain.operations.write.plan import Edit
from mdbrain.store import gate
from mdbrain.store.scopes import GLOBAL, Scope
from mdbrain.store.write.hand_edits import unused_path
from mdbrain.text.dates import format_time
from mdbrain.text.fingerprint import fingerprint
from mdbrain.text.particulars import lost

_MAX_REASON_CHARS = 200


class Proposal(BaseModel):
    action: Literal["add", "merge", "rewrite", "invalidate", "contradiction", "label"]
    ids: list[str] = []
    text: str = ""
    append: str = ""
    scope: Literal["global", "workspace"] = "global"
    reason: str = ""
    quotes: list[str] = []
    when: list[str] = []
    guard: Any = None


def accept(draft: Draft, proposal: Proposal, shown: dict[str, Note], cues: dict[str, list[str]]) -> None:
    """Add a proposal to a draft, or refuse it. `cues` has those that are proposed, by path."""
    reason = " ".join(gate.to_save(proposal.reason).split())[:_MAX_REASON_CHARS] or "no reason given"
    if proposal.action == "label":
        return
    if proposal.action == "add":
        draft.add("add", reason, [_addition(draft, proposal, shown)], "model")
        return
    targets = [_target(draft, shown, memory_id) for memory_id in dict.fromkeys(proposal.ids)]
    if len({note.row.scope for note in targets}) != 1 or (len(targets) > 1) != (proposal.action == "merge"):
        raise InputError("A merge needs several memories of one scope, and the other operations exactly one.")
    if len({(note.row.expires, note.row.paths, note.row.overrides) for note in targets}) > 1:
        raise InputError("It merges memories that expire at different times, or hold in different places.")
    first, *others = targets
    if proposal.action == "invalidate":
        draft.add("invalidate", reason, [draft.hiding(first, reason)], "model")
        return
    text = _merged_text(draft, proposal, targets)
    if text == first.text and not others:
        raise InputError("It changes nothing.")
    # The text keeps the age of what it was made from.
    age = {"updated": format_time(max(note.row.updated for note in targets))} if others else {}
    tags = [tag for note in others for tag in json.loads(note.row.tags)]
    when = [cue for note in targets[::-1] for cue in json.loads(note.row.cues) or cues.get(note.row.path, ())]
    details = adding_cues(Details(min(targets, key=lambda note: note.row.tier).row.kind, tags, when=when[-1:]), when)
    data = draft.data(first)
    current = read_document(data)
    rewritten = edit_file(first.row.path, data, details.fields(current) | age, text=text)
    dropped = outdated_by(draft.view, first.row.path, current, text) - ({"when"} if when else set())
    rewritten = without_fields(first.row.path, rewritten, dropped)
    if "description" in dropped:
        reason += DESCRIPTION_DROPPED
    saving.check_file(rewritten)
    hidden = [draft.hiding(note, f"merged into {first.row.id}") for note in others]
    draft.add(proposal.action, reason, [draft.edit(first, rewritten), *hidden], "model")


def _merged_text(draft: Draft, proposal: Proposal, targets: list[Note]) -> str:
    """Return the text that replaces some memories' own, if it has all of their particulars."""
    first = targets[0]
    if proposal.text:
        text = _checked_text(draft, proposal.text, first.row.scope, targets)
    elif proposal.append.strip():
        text = f"{first.text}\n\n{_checked_text(draft, proposal.append, first.row.scope, targets)}"
    else:
        text = first.text
    for note in targets:
        if missing := lost(note.text, text):
            raise InputError(f"The {proposal.action} would lose {missing[0]!r:.80} from {note.row.told_id}.")
    return text


def shown_note(shown: dict[str, Note], memory_id: str) -> Note:
    if memory_id not in shown:
        raise InputError("It names a memory that the model was not shown.")
    return shown[memory_id]


def is_free(draft: Draft, note: Note) -> bool:
    """Return whether a memory's text may change: no other step changes it, or relies on it."""
    is_survivor = any(note.row.path in step.relies_on for step in draft.steps)
    return note.row.path in draft.untouched and not is_survivor and draft.may_change(note)


def _target(draft: Draft, shown: dict[str, Note], memory_id: str) -> Note:
    note = shown_note(shown, memory_id)
    if not is_free(draft, note):
        raise InputError("It touches a memory that is pinned, guarded, damaged, or part of another operation.")
    return note


def _checked_text(draft: Draft, given: str, scope: str, replaced: list[Note]) -> str:
    view = draft.view
    text = saving.clean_text(view, given)
    saving.refuse_forgotten(view, scope, text)
    own = {note.row.path for note in replaced}
    repeats = [row for folder in {scope, GLOBAL} for row in view.catalog.saying(folder, fingerprint(text))]
    if fingerprint(text) in draft.proposed or any(row.path not in own for row in repeats):
        raise RepeatError("Its text repeats another memory, or an invalid one.")
    if mentions_relative_time(text):
        raise InputError("Its text has a relative time with no date.")
    return text


def _addition(draft: Draft, proposal: Proposal, shown: dict[str, Note]) -> Edit:
    view = draft.view
    roots = [*(note.row.scope for note in shown.values()), *view.own_roots]
    scope = next((root for root in roots if Scope(root).name == proposal.scope), None)
    if scope is None:
        raise InputError("It adds to a workspace, and there is none here.")
    return addition(draft, proposal.text, scope)


def addition(draft: Draft, given: str, scope: str, kind: str | None = None) -> Edit:
    """Return the file for a new memory that a model proposes, or refuse it."""
    view = draft.view
    text = _checked_text(draft, given, scope, [])
    added = {fold(step.edits[0].path) for step in draft.steps if step.action == "add"}
    saving.require_room(view, len(added) + 1)
    data = saving.new_memory(view, text, Details(kind), "consolidation")
    saving.check_file(data)
    return Edit(unused_path(view, scope, text, added), None, data.decode())
