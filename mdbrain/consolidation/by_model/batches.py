"""Cuts a store into requests, so that memories which repeat or contradict each other meet in one.

A survey has only each memory's point, so hundreds fit. The groups that it names are then judged by their whole texts.
A pool is the memories that may be sent together: two projects never are.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from pydantic import BaseModel

from mdbrain.consolidation.by_model.asking import Batch, key_of
from mdbrain.consolidation.rules import Note
from mdbrain.model import read_answer
from mdbrain.template import read_template
from mdbrain.text.dates import format_time
from mdbrain.text.terms import terms

MAX_GROUP = 6
_SURVEY_CHARS = 160_000
_JUDGED_CHARS = 60_000
# Whole texts that are this short together need no survey.
_DIRECT_CHARS = 12_000
_POINT_CHARS = 300
_NEIGHBOURS = 6
# A word in more memories than this says little about likeness, and would make the work grow with the square.
_MAX_HOLDERS = 50
_LABELLED = 50
LABELLED_CHARS = 1000


class _Answer(BaseModel):
    operations: list[Any]


def key_for(purpose: str, *notes: Note) -> str:
    return key_of(purpose, sorted((note.row.path, note.row.fingerprint) for note in notes))


def comparing(pool: list[Note], asked: set[str]) -> Iterator[Batch]:
    """Yield the requests that compare each new or changed memory with its neighbours."""
    new = [note for note in pool if key_for("compare", note) not in asked]
    if not new:
        return
    neighbours = _neighbours(pool)
    groups = [[note, *neighbours(note)] for note in new]
    for packed, notes in _packed(groups, _SURVEY_CHARS, lambda note: len(_point(note)) + len(note.row.told_id)):
        keys = [key_for("compare", group[0]) for group in packed]
        if sum(len(note.text) for note in notes) <= _DIRECT_CHARS:
            yield _batch("judge", read_template("prompts/consolidate.txt"), notes, _whole, keys)
        else:
            yield _batch("survey", read_template("prompts/survey.txt"), notes, partial(_brief, asked), keys)


def judging(groups: list[list[Note]]) -> Iterator[Batch]:
    for packed, notes in _packed(groups, _JUDGED_CHARS, lambda note: len(note.text)):
        keys = [key_for("judge", *group) for group in packed]
        yield _batch("judge", read_template("prompts/consolidate.txt"), notes, _whole, keys)


def labelling(pool: list[Note], asked: set[str], needs: Callable[[Note], list[str]]) -> Iterator[Batch]:
    def card(note: Note) -> dict[str, object]:
        titled = note.text if note.row.is_short else f"{note.row.point}\n\n{note.text}"
        return {
            "needs": needs(note),
            "text": note.text if len(note.text) <= LABELLED_CHARS else titled[:LABELLED_CHARS],
        }

    task = read_template("prompts/label.txt")
    for name in ("when", "guard"):
        task = task.replace(f"{{{name}}}", read_template(f"prompts/{name}.txt").strip())
    new = [note for note in pool if needs(note) and key_for("label", note) not in asked]
    for start in range(0, len(new), _LABELLED):
        notes = new[start : start + _LABELLED]
        yield _batch("label", task, notes, card, [key_for("label", note) for note in notes])


def _batch(
    purpose: str, task: str, notes: list[Note], card: Callable[[Note], dict[str, object]], keys: list[str]
) -> Batch:
    def verify(reply: str) -> dict[str, object]:
        # Each operation is checked whenever a plan is made, against the store as it is then.
        shown = {note.row.told_id: [note.row.path, note.row.fingerprint] for note in notes}
        return {"purpose": purpose, "shown": shown, "operations": read_answer(reply, _Answer).operations}

    lines = [json.dumps({"id": note.row.told_id} | card(note), ensure_ascii=False) for note in notes]
    about = {
        "survey": "the main point of each, and then the whole texts of those that look alike",
        "judge": "whole texts, to compare",
        "label": f"the first {LABELLED_CHARS} characters of each that lacks cues or a guard",
    }
    return Batch("\n".join([task, *lines]), keys, verify, about[purpose])


def _point(note: Note) -> str:
    return note.text if len(note.text) <= _POINT_CHARS else note.row.point


def _brief(asked: set[str], note: Note) -> dict[str, object]:
    return {"point": _point(note)} | ({"seen": True} if key_for("compare", note) in asked else {})


def _whole(note: Note) -> dict[str, object]:
    is_locked = note.row.pinned or note.row.guard != "[]"
    return {"updated": format_time(note.row.updated)[:10], "text": note.text} | ({"locked": True} if is_locked else {})


def _packed(
    groups: Iterable[list[Note]], limit: int, size: Callable[[Note], int]
) -> Iterator[tuple[list[list[Note]], list[Note]]]:
    """Yield as many whole groups at a time as fit, and their memories, each once."""
    packed: list[list[Note]] = []
    notes: dict[str, Note] = {}
    used = 0
    for group in groups:
        if packed and used + sum(size(note) for note in group if note.row.path not in notes) > limit:
            yield packed, list(notes.values())
            packed, notes, used = [], {}, 0
        used += sum(size(note) for note in group if note.row.path not in notes)
        packed.append(group)
        notes |= {note.row.path: note for note in group}
    if packed:
        yield packed, list(notes.values())


def _neighbours(pool: list[Note]) -> Callable[[Note], list[Note]]:
    """Return a function that gives the memories which share most rare words with one. Cues bridge other wordings."""
    words = {
        note.row.path: sorted(set(terms(" ".join([note.row.point, note.text, *json.loads(note.row.cues)]))))
        for note in pool
    }
    holders = defaultdict(list)
    for number, note in enumerate(pool):
        for word in words[note.row.path]:
            holders[word].append(number)
    lengths = [math.sqrt(len(words[note.row.path])) for note in pool]

    def nearest(note: Note) -> list[Note]:
        scores: dict[int, float] = defaultdict(float)
        for found in (holders[word] for word in words[note.row.path] if len(holders[word]) <= _MAX_HOLDERS):
            weight = math.log(1 + len(pool) / len(found)) ** 2
            for number in found:
                scores[number] += weight / lengths[number]
        best = (pool[number] for number, _ in Counter(scores).most_common(_NEIGHBOURS + 1))
        return [other for other in best if other is not note][:_NEIGHBOURS]

    return nearest
