"""Turns what was found in past chats into a plan's steps. They are in every plan until they are applied or skipped.

A model has said which statements are the same and which are opposed. Which one stands is settled here, by date.
"""

import os
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, ValidationError

from mdbrain.consolidation.by_model.asking import Answer, answers, keep, key_of
from mdbrain.consolidation.choosing import RepeatError
from mdbrain.consolidation.past_chats.found import Found, new_files
from mdbrain.consolidation.past_chats.typed import Places, never_send
from mdbrain.consolidation.rules import Draft
from mdbrain.errors import InputError, Said
from mdbrain.memory.document import read_document
from mdbrain.memory.splice import edit_file
from mdbrain.operations.workspaces.linking import claim
from mdbrain.operations.write.details import Details
from mdbrain.operations.write.plan import Step
from mdbrain.operations.write.saving import check_file
from mdbrain.operations.write.tombstones import Tombstones
from mdbrain.store import gate
from mdbrain.store.chats.forgotten import forgotten_since
from mdbrain.store.scopes import GLOBAL, scope_of
from mdbrain.store.state.names import ANSWERS
from mdbrain.store.view import View
from mdbrain.text.fingerprint import fingerprint

# The topics of what is kept: statements, how they bear on each other, and those that the person has decided on.
READ, COMPARED, DECIDED = "chats", "chats-compared", "chats-decided"
MAX_IN_A_PLAN = 200


class Statement(Found):
    """A verified proposal. `evidence` has the time, chat and words of each message that it rests on."""

    when: list[str]
    guard: list[dict[str, Any]]
    lost_guard: bool
    directory: str
    evidence: list[tuple[float, str, str]]


class Relations(BaseModel):
    """Pairs of keys. The second of a pair may be the path of a memory."""

    same: list[tuple[str, str]] = []
    opposed: list[tuple[str, str]] = []


@dataclass(frozen=True)
class Placed:
    """A statement with the root of its scope, and the file of the answer that it came in."""

    statement: Statement
    root: str
    key: str
    answer: str

    @property
    def time(self) -> float:
        return max(time for time, _, _ in self.statement.evidence)


def kept_statements(view: View, places: Places) -> list[Placed]:
    """Return the statements, but for those of a project that has been disabled or given away since."""
    placed = []
    roots: dict[str, str] = {}
    for answer in answers(view, READ):
        with suppress(ValidationError, TypeError):
            for statement in map(Statement.model_validate, answer.kept):
                if not places.is_open(directory := statement.directory):
                    continue
                if directory not in roots:
                    there = places.view_of(directory)
                    roots[directory] = (
                        claim(there, there.project, there.workspace)[0].scope if there.project else GLOBAL
                    )
                root = GLOBAL if statement.scope == "global" else roots[directory]
                statement.scope = "global" if root == GLOBAL else "workspace"
                placed.append(Placed(statement, root, _key(root, statement.text), answer.file))
    return placed


def _key(root: str, text: str) -> str:
    return key_of(root, fingerprint(text))


def retire(view: View, steps: list[Step]) -> None:
    """Leave these out of later plans, in these words or any others."""
    firsts = [step.edits[0] for step in steps]
    keys = [_key(scope_of(edit.path), read_document(edit.content.encode()).text) for edit in firsts]
    keep(Answer(os.path.join(view.layout.state_file(ANSWERS, DECIDED), f"{key_of(keys)}.json"), keys, None))
    never_send(view, ((time, chat) for step in steps for time, chat, _ in step.evidence))


def add_from_chats(draft: Draft) -> list[str]:
    """Add what stands to a draft, most said first, and return what the person should know about the rest."""
    places = Places(draft.view)
    groups = sorted(_standing(draft.view, places), key=lambda each: (-_chats(each[0]), -each[0][0].time))
    refusals: Counter[str] = Counter()
    room = MAX_IN_A_PLAN
    notices = []
    for position, (group, rival) in enumerate(groups):
        if not room:
            notices.append(f"Proposals from chats that wait until these are decided: {len(groups) - position}.")
            break
        try:
            _add(draft, places, group, rival)
            room -= 1
        except RepeatError:
            continue
        except InputError as refusal:
            refusals[refusal.message] += 1
    return notices + [f"{count} of the proposals from chats refused: {why}" for why, count in refusals.items()]


def _chats(group: list[Placed]) -> int:
    return len({chat for placed in group for _, chat, _ in placed.statement.evidence})


def _standing(view: View, places: Places) -> list[tuple[list[Placed], str]]:
    """Return each group that says one new thing, newest first, with the id of an older memory that it goes against."""
    relations = Relations()
    for answer in answers(view, COMPARED):
        with suppress(ValidationError):
            found = Relations.model_validate(answer.kept)
            relations.same += found.same
            relations.opposed += found.opposed
    leaders: dict[str, str] = {}

    def leader(key: str) -> str:
        while key in leaders:
            key = leaders[key]
        return key

    for one, other in relations.same:
        if leader(one) != leader(other):
            leaders[leader(one)] = leader(other)
    groups: dict[str, list[Placed]] = defaultdict(list)
    for placed in sorted(kept_statements(view, places), key=lambda placed: -placed.time):
        groups[leader(placed.key)].append(placed)
    out = {leader(key) for answer in answers(view, DECIDED) for key in answer.keys}
    out |= {leader(other) for _, other in relations.same if "/" in other}
    rivals = {}
    for one, other in ((leader(one), other) for one, other in relations.opposed if leader(one) in groups):
        row = view.catalog.at(other) if "/" in other else None
        if row and row.state(view.now) == "valid":
            rivals[one] = row.id
            out |= {one} if row.updated > groups[one][0].time else set()
        elif leader(other) in groups and leader(other) != one:
            earlier, later = sorted((one, leader(other)), key=lambda key: groups[key][0].time)
            # One project's exception does not overturn what holds everywhere, nor the other way round.
            out |= {earlier} if groups[earlier][0].root == groups[later][0].root else set()
    tombstones = Tombstones(view)
    return [
        (group, rivals.get(key, ""))
        for key, group in groups.items()
        if key not in out and not any(tombstones.block(placed.root, placed.statement.text) for placed in group)
    ]


def _add(draft: Draft, places: Places, group: list[Placed], rival: str) -> None:
    # What was said in several projects is best kept once, for all of them.
    lead = next((placed for placed in group if placed.root == GLOBAL), group[0])
    statement = lead.statement
    forgotten = forgotten_since(draft.view.layout, group[0].time)
    if gate.without_forgotten([statement.text], forgotten) != [statement.text.strip()]:
        return
    first, *rest = new_files(draft, places.view_of(statement.directory), statement)
    data = first.content.encode()
    fields = Details(when=statement.when, guard=statement.guard or None).fields(read_document(data))
    check_file(data := edit_file(first.path, data, fields))
    chats = _chats(group)
    reason = Said("said in {count} chats", count=chats) if chats > 1 else Said("said in one chat")
    if rival:
        reason = Said("{reason}; it goes against the older {id}", reason=reason, id=rival)
    if statement.lost_guard:
        reason = Said("{reason}; its guard was not valid, and is left out", reason=reason)
    draft.add("add", reason, [replace(first, content=data.decode()), *rest], "model")
    evidence = sorted({quote for placed in group for quote in placed.statement.evidence}, reverse=True)
    draft.steps[-1] = replace(draft.steps[-1], evidence=evidence)
