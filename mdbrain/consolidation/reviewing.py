"""The saved plan for the whole store, as a person reviews it and ticks the operations to apply."""

from mdbrain.consolidation import applying, planning
from mdbrain.errors import ConflictError, InputError
from mdbrain.results.consolidation import Consolidation, Plan
from mdbrain.store.store import Store
from mdbrain.store.view import View


def saved_plan(view: View) -> tuple[Plan | None, set[int]]:
    """Return the plan if there is one, and the numbers of the operations that can no longer be applied."""
    saved = planning.load_plan(view, chat_only=False)
    if saved is None:
        return None, set()
    return planning.current_plan(view), {step.number for step in saved.steps if step.obstacle(view)}


def apply_ticked(store: Store, ticked: list[int], token: str) -> Consolidation:
    """Apply what can be applied, and raise if that was not everything that was ticked."""
    if not ticked:
        raise InputError("No operation is ticked.", "Go back and tick those to apply.")
    run = store.write(applying.apply_plan, ticked, token=token)
    if missed := [entry for entry in run.skipped if entry.number in ticked]:
        message = f"{len(run.applied)} applied, and {len(missed)} skipped: {missed[0].reason}."
        raise ConflictError(message, "Plan again to look at those afresh.")
    return run
