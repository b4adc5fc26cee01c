"""Asks a model how to tidy the store, and adds to a draft whatever in its answers, old or new, passes the checks."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from mdbrain.consolidation.by_model import batches
from mdbrain.consolidation.by_model.asking import Asking, Batch, answers, ask_all, keep
from mdbrain.consolidation.by_model.contradictions import settle
from mdbrain.consolidation.by_model.labels import Labels, needs, team_notes
from mdbrain.consolidation.by_model.proposals import Proposal, accept
from mdbrain.consolidation.choosing import RepeatError
from mdbrain.consolidation.rules import Draft, Note
from mdbrain.errors import InputError
from mdbrain.results.consolidation import Report
from mdbrain.store import gate
from mdbrain.store.projects.workspaces import disabled_scopes, known_workspaces
from mdbrain.store.scopes import GLOBAL, is_team

_TOPIC = "tidying"
_SYSTEM = "You help to keep an AI agent's long-term memory in order. Answer with JSON alone."
_MAX_TEXT_CHARS = 40_000


@dataclass(frozen=True)
class _Item:
    """One operation of an answer, as the model gave it, with those memories of its request that are as they were."""

    purpose: str
    given: Any
    shown: dict[str, Note]


def add_tidying(draft: Draft, asking: Asking) -> tuple[list[Report], list[str]]:
    """Add the model's valid operations. Return the contradictions that the person must settle, and any notices."""
    pools = _pools(draft)
    notes = {note.row.path: note for pool in pools for note in pool}
    notices = _ask(draft, asking, pools, notes)
    refusals: Counter[str] = Counter()
    reports: list[Report] = []
    labels = Labels(draft)
    # Cues come first, so that a merge can take them along, and a contradiction must not be merged away.
    for item in sorted(
        _items(draft, notes), key=lambda item: (item.purpose != "label", not _is(item, "contradiction"))
    ):
        try:
            if item.purpose == "label" and _is(item, "label"):
                labels.take(Proposal.model_validate(item.given), item.shown)
            elif item.purpose == "judge" and _is(item, "contradiction"):
                reports += settle(draft, Proposal.model_validate(item.given), item.shown)
            elif item.purpose == "judge":
                accept(draft, Proposal.model_validate(item.given), item.shown, labels.cues)
        except ValidationError:
            refusals["It is not one of the operations on offer."] += 1
        except RepeatError:
            continue
        except InputError as refusal:
            refusals[refusal.message] += 1
    labels.add_steps()
    notices += [f"{count} of the model's proposals refused: {reason}" for reason, count in refusals.items()]
    return list({frozenset(report.ids): report for report in reports}.values()), notices


def _is(item: _Item, action: str) -> bool:
    return isinstance(item.given, dict) and item.given.get("action") == action


def _pools(draft: Draft) -> list[list[Note]]:
    view = draft.view
    disabled = disabled_scopes(known_workspaces(view.catalog))
    pools: dict[str, list[Note]] = {}
    for note in sorted([*draft.untouched.values(), *team_notes(view)], key=lambda note: note.row.path):
        if note.text and not (
            note.row.is_feedback
            or note.row.scope in disabled
            or len(note.text) > _MAX_TEXT_CHARS
            or gate.to_give(note.text) != note.text
        ):
            pools.setdefault(GLOBAL if note.row.scope in view.roots else note.row.scope, []).append(note)
    return list(pools.values())


def _ask(draft: Draft, asking: Asking, pools: list[list[Note]], notes: dict[str, Note]) -> list[str]:
    view = draft.view
    asked = {key for answer in answers(view, _TOPIC) for key in answer.keys}
    first: list[Batch] = []
    for pool in pools:
        first += batches.comparing([note for note in pool if not is_team(note.row.path)], asked)
        first += batches.labelling(pool, asked, lambda note: needs(draft, note))
    keys = {key for batch in first for key in batch.keys}
    count = sum(
        any(batches.key_for(purpose, note) in keys for purpose in ("compare", "label")) for note in notes.values()
    )
    what = f"{count} new or changed memories, with those most like them"
    if notices := ask_all(view, asking, _TOPIC, what, _SYSTEM, first):
        return notices
    groups: dict[str, list[Note]] = {}
    for item in _items(draft, notes):
        ids = item.given.get("ids") if item.purpose == "survey" and _is(item, "compare") else None
        named = dict.fromkeys(map(str, ids if isinstance(ids, list) else ()))
        group = [item.shown[memory_id] for memory_id in named if memory_id in item.shown][: batches.MAX_GROUP]
        if len(group) > 1 and (key := batches.key_for("judge", *group)) not in asked:
            groups[key] = group
    second: list[Batch] = []
    for pool in pools:
        paths = {note.row.path for note in pool}
        second += batches.judging([group for group in groups.values() if all(note.row.path in paths for note in group)])
    # What the person agreed to a moment ago named these too.
    agreed = replace(asking, confirm=None) if first else asking
    return ask_all(view, agreed, _TOPIC, f"{len(groups)} groups of memories that look alike", _SYSTEM, second)


def _items(draft: Draft, notes: dict[str, Note]) -> list[_Item]:
    """Return the kept operations whose memories are unchanged. Those on a memory that is gone are erased."""
    items = []
    for answer in answers(draft.view, _TOPIC):
        purpose, sent, operations = (answer.kept[name] for name in ("purpose", "shown", "operations"))
        shown = {
            memory_id: notes[path]
            for memory_id, (path, fingerprint) in sent.items()
            if path in notes and notes[path].row.fingerprint == fingerprint
        }
        gone = {name for name, (path, _) in sent.items() if not is_team(path) and not draft.view.catalog.at(path)}
        left = [given for given in operations if gone.isdisjoint(_about(given, sent))]
        if len(left) < len(operations):
            keep(replace(answer, kept=answer.kept | {"operations": left}))
        items += [_Item(purpose, given, shown) for given in left if _about(given, sent) <= shown.keys()]
    return items


def _about(given: Any, sent: dict[str, object]) -> set[str]:
    """Return the memories that an operation rests on: those that it names, or else all of its request."""
    ids = given.get("ids") if isinstance(given, dict) else None
    return sent.keys() & set(map(str, ids)) if ids and isinstance(ids, list) else set(sent)
