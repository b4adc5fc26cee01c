"""The saved plan for the whole store, as a person reviews it and ticks the operations to apply."""

from mdbrain.consolidation import planning
from mdbrain.results.consolidation import Plan
from mdbrain.store.view import View


def saved_plan(view: View) -> tuple[Plan | None, set[int]]:
    """Return the plan if there is one, and the numbers of the operations that can no longer be applied."""
    saved = planning.load_plan(view, chat_only=False)
    if saved is None:
        return None, set()
    return planning.current_plan(view), {step.number for step in saved.steps if step.obstacle(view)}
