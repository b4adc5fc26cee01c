"""Asks a model which statements from chats say the same as, or go against, other statements and memories.

Each request saw only its own messages, so this is how a thing said months apart is counted once. No quote goes again.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from pydantic import BaseModel

from mdbrain.consolidation.by_model.asking import Asking, Batch, answers, ask_all
from mdbrain.consolidation.past_chats.statements import COMPARED, Placed, Relations, kept_statements
from mdbrain.consolidation.past_chats.typed import Places
from mdbrain.model import read_answer
from mdbrain.operations.read.listing import find
from mdbrain.recall.block import PREVIEW_CHARS
from mdbrain.store import gate
from mdbrain.store.cache.filter import Filter
from mdbrain.store.scopes import GLOBAL
from mdbrain.store.view import View
from mdbrain.template import read_template
from mdbrain.text.terms import terms

_NEW_IN_A_BATCH = 100
_OTHERS_IN_A_BATCH = 200
_MEMORIES_FOR_EACH = 3


class _Answer(BaseModel):
    same: list[list[int]]
    opposed: list[list[int]] = []


def compare(view: View, places: Places, asking: Asking) -> list[str]:
    statements = kept_statements(view, places)
    batches = list(_batches(view, places, statements))
    what = "the proposals from your chats, with related memories"
    return ask_all(view, asking, COMPARED, what, read_template("prompts/compare.txt"), batches)


def _batches(view: View, places: Places, statements: list[Placed]) -> Iterator[Batch]:
    """A project's statements meet each other and the global ones, but never another project's."""
    done = {key for answer in answers(view, COMPARED) for key in answer.keys}
    pools: dict[str, dict[str, Placed]] = defaultdict(dict)
    for placed in sorted(statements, key=lambda placed: (placed.time, placed.statement.text)):
        pools[placed.root][placed.key] = placed
    words = {placed.key: set(terms(placed.statement.text)) for placed in statements}
    for pool in list(pools.values()):
        waiting = [placed for key, placed in pool.items() if key not in done]
        for start in range(0, len(waiting), _NEW_IN_A_BATCH):
            new = {placed.key: placed for placed in waiting[start : start + _NEW_IN_A_BATCH]}
            used = set().union(*(words[key] for key in new))
            others = [placed for key, placed in (pools.get(GLOBAL, {}) | pool).items() if key not in new]
            others.sort(key=lambda placed: -len(words[placed.key] & used) / (len(words[placed.key]) + 1))
            shown = [*new.values(), *others[:_OTHERS_IN_A_BATCH]]
            known = {path: text for placed in new.values() for path, text in _related(view, places, placed)}
            # The model has compared those of one answer already.
            if known or len({placed.answer for placed in shown}) > 1:
                texts = {placed.key: placed.statement.text for placed in shown} | known
                prompt = json.dumps(dict(enumerate(texts.values(), 1)), ensure_ascii=False, indent=0)
                yield Batch(prompt, list(new), partial(_verified, list(texts), len(shown)))


def _related(view: View, places: Places, placed: Placed) -> Iterator[tuple[str, str]]:
    """Hidden memories count too, since what was invalidated is not to come back."""
    roots = [GLOBAL] if placed.root == GLOBAL else places.view_of(placed.statement.directory).own_roots
    for match in find(view, placed.statement.text, Filter(roots), _MEMORIES_FOR_EACH, wide=False):
        yield match.row.path, gate.to_give(view.catalog.text(match.row))[:PREVIEW_CHARS]


def _verified(keys: list[str], statements: int, answer: str) -> object:
    """The first `statements` of the keys are those of statements, and each pair begins with one."""

    def pairs(groups: list[list[int]]) -> list[tuple[str, str]]:
        valid = (sorted({number - 1 for number in group if 0 < number <= len(keys)}) for group in groups)
        return [(keys[group[0]], keys[other]) for group in valid for other in group[1:] if group[0] < statements]

    found = read_answer(answer, _Answer)
    return Relations(same=pairs(found.same), opposed=pairs(found.opposed)).model_dump()
