"""Trying a prompt: the block that an agent would get, and its share of each budget."""

from dataclasses import dataclass

from mdbrain.operations import reading
from mdbrain.recall.budget import estimate_tokens
from mdbrain.recall.context import compose
from mdbrain.results.memories import Context
from mdbrain.store.view import View


@dataclass(frozen=True)
class Trial:
    context: Context
    memories: int
    # Each budget's name, how much of it is used, and its limit.
    budgets: list[tuple[str, int, int]]


def try_prompt(view: View, prompt: str) -> Trial:
    context = reading.context(view, prompt, explain=True)
    entries = compose(view, "").entries
    used = {
        "max_memories": len(context.standing) + len(context.recalled),
        "max_chars": len(context.text),
        "max_tokens": estimate_tokens(context.text),
    }
    for part in ("profile", "index"):
        used[f"{part}_bytes"] = sum(len(entry.line.encode()) for entry in entries if entry.part == part)
    budgets = [(name, amount, view.settings.number(f"context.{name}")) for name, amount in used.items()]
    return Trial(context, used["max_memories"], budgets)
