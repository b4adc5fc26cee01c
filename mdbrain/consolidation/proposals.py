"""Asks a model for further operations, and checks each as strictly as a stranger's."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from mdbrain.consolidation.relative_time import mentions_relative_time
from mdbrain.consolidation.rules import Draft, Note
from mdbrain.consolidation.wording import DESCRIPTION_DROPPED
from mdbrain.errors import InputError
from mdbrain.memory.document import read_document
from mdbrain.memory.keys import fold
from mdbrain.memory.splice import edit_file
from mdbrain.model import HostModel, ModelError, Question, configured_model, read_answer
from mdbrain.operations.write import saving
from mdbrain.operations.write.details import Details, outdated_by, without_fields
from mdbrain.operations.write.plan import Edit
from mdbrain.store import gate
from mdbrain.store.projects.workspaces import disabled_scopes, known_workspaces
from mdbrain.store.scopes import GLOBAL, Scope
from mdbrain.store.write.hand_edits import unused_path
from mdbrain.template import read_template
from mdbrain.text.dates import format_time
from mdbrain.text.fingerprint import fingerprint
from mdbrain.text.terms import terms

MAX_GROUP_CHARS = 12_000
MAX_GROUP_MEMORIES = 40
MAX_REQUESTS = 50
_MAX_REASON_CHARS = 200


class RepeatError(InputError):
    """A proposed text is in the store or the plan already."""


class _Answer(BaseModel):
    operations: list[Any]


class _Proposal(BaseModel):
    action: Literal["add", "merge", "rewrite", "invalidate"]
    ids: list[str] = []
    text: str = ""
    scope: Literal["global", "workspace"] = "global"
    reason: str = ""


def add_proposals(draft: Draft, host: HostModel | None) -> list[str]:
    """Add the model's valid operations to a draft, and return what the person should know about the rest."""
    settings = draft.view.settings
    refusals: Counter[str] = Counter()
    notices = []
    try:
        model = configured_model(settings, host)
        if model is None:
            raise ModelError("No model is configured that can be reached from here.")
        groups = list(_groups(draft))
        if len(groups) > MAX_REQUESTS:
            notices.append(f"Only the {MAX_REQUESTS} most recently changed of {len(groups)} groups went to the model.")
        for group in sorted(groups, key=lambda group: -max(note.row.updated for note in group))[:MAX_REQUESTS]:
            for item in read_answer(model(_question(draft, group)), _Answer).operations:
                try:
                    _accept(draft, _Proposal.model_validate(item), {note.row.told_id: note for note in group})
                except ValidationError:
                    refusals["It is not one of the operations on offer."] += 1
                except InputError as refusal:
                    refusals[refusal.message] += 1
    except ModelError as error:
        has_some = any(step.origin == "model" for step in draft.steps)
        notices.append(f"{error.message} The plan holds {'what came before that' if has_some else 'the rules alone'}.")
    return notices + [f"{count} of the model's proposals refused: {reason}" for reason, count in refusals.items()]


def _groups(draft: Draft) -> Iterator[list[Note]]:
    """Yield bounded groups. Memories that share a rare word fall together, and two projects never do."""
    view = draft.view
    disabled = disabled_scopes(known_workspaces(view.catalog))
    pools: dict[str, list[Note]] = {}
    for note in draft.untouched.values():
        if not (
            note.row.is_feedback
            or note.row.scope in disabled
            or len(note.text) > MAX_GROUP_CHARS
            or gate.to_give(note.text) != note.text
        ):
            pools.setdefault(GLOBAL if note.row.scope in view.roots else note.row.scope, []).append(note)
    for pool in pools.values():
        words = {note.row.path: set(terms(note.text)) for note in pool}
        counts = Counter(word for found in words.values() for word in found)
        rarest = {
            path: sorted((counts[word], word) for word in found if counts[word] > 1)[:2]
            for path, found in words.items()
        }
        group: list[Note] = []
        for note in sorted(pool, key=lambda note: rarest[note.row.path]):
            if len(group) >= MAX_GROUP_MEMORIES or sum(len(other.text) for other in (*group, note)) > MAX_GROUP_CHARS:
                yield group
                group = []
            group.append(note)
        yield group


def _question(draft: Draft, group: list[Note]) -> Question:
    settings = draft.view.settings
    memories = [
        {"id": note.row.told_id, "updated": format_time(note.row.updated)[:10], "text": note.text}
        | ({"pinned": "yes"} if note.row.pinned else {})
        for note in group
    ]
    return Question(
        read_template("prompts/consolidate.txt"),
        json.dumps(memories, ensure_ascii=False),
        settings.number("consolidation.max_tokens"),
        settings.number("learning.timeout_ms"),
        settings.text("consolidation.model"),
    )


def _accept(draft: Draft, proposal: _Proposal, shown: dict[str, Note]) -> None:
    reason = " ".join(gate.to_save(proposal.reason).split())[:_MAX_REASON_CHARS] or "no reason given"
    if proposal.action == "add":
        draft.add("add", reason, [_addition(draft, proposal, shown)], "model")
        return
    targets = [_target(draft, shown, memory_id) for memory_id in dict.fromkeys(proposal.ids)]
    if len({note.row.scope for note in targets}) != 1 or (len(targets) > 1) != (proposal.action == "merge"):
        raise InputError("A merge needs several memories of one scope, and the other operations exactly one.")
    if len({note.row.expires for note in targets}) > 1:
        raise InputError("It merges memories that expire at different times.")
    first, *others = targets
    if proposal.action == "invalidate":
        draft.add("invalidate", reason, [draft.hiding(first, reason)], "model")
        return
    text = _checked_text(draft, proposal.text, first.row.scope, targets)
    if text == first.text and not others:
        raise InputError("It changes nothing.")
    # The text keeps the age of what it was made from.
    age = {"updated": format_time(max(note.row.updated for note in targets))} if others else {}
    tags = [tag for note in others for tag in json.loads(note.row.tags)]
    details = Details(min(targets, key=lambda note: note.row.tier).row.kind, tags)
    data = draft.data(first)
    current = read_document(data)
    rewritten = edit_file(first.row.path, data, details.fields(current) | age, text=text)
    dropped = outdated_by(draft.view, first.row.path, current, text)
    rewritten = without_fields(first.row.path, rewritten, dropped)
    if "description" in dropped:
        reason += DESCRIPTION_DROPPED
    saving.check_file(rewritten)
    hidden = [draft.hiding(note, f"merged into {first.row.id}") for note in others]
    draft.add(proposal.action, reason, [draft.edit(first, rewritten), *hidden], "model")


def _target(draft: Draft, shown: dict[str, Note], memory_id: str) -> Note:
    note = shown.get(memory_id)
    if note is None:
        raise InputError("It names a memory that the model was not shown.")
    is_survivor = any(note.row.path in step.relies_on for step in draft.steps)
    if note.row.path not in draft.untouched or is_survivor or not draft.may_change(note):
        raise InputError("It touches a memory that is pinned, damaged, or part of another operation.")
    return note


def _checked_text(draft: Draft, given: str, scope: str, replaced: list[Note]) -> str:
    view = draft.view
    text = saving.clean_text(view, given)
    saving.refuse_forgotten(view, scope, text)
    own = {note.row.path for note in replaced}
    repeats = [row for folder in {scope, GLOBAL} for row in view.catalog.saying(folder, fingerprint(text))]
    planned = any(
        fingerprint(read_document(step.edits[0].content.encode()).text) == fingerprint(text)
        for step in draft.steps
        if step.origin == "model"
    )
    if planned or any(row.path not in own for row in repeats):
        raise RepeatError("Its text repeats another memory, or an invalid one.")
    if mentions_relative_time(text):
        raise InputError("Its text has a relative time with no date.")
    return text


def _addition(draft: Draft, proposal: _Proposal, shown: dict[str, Note]) -> Edit:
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
