"""What waits for the person: learned memories, conflict copies, and the consolidation plan."""

from starlette.responses import Response

from mdbrain.consolidation import applying, planning
from mdbrain.errors import ConflictError, InputError
from mdbrain.learning import review
from mdbrain.operations import conflicts
from mdbrain.operations.lookup import as_memory
from mdbrain.results.memories import Memory
from mdbrain.store.cache.catalog import Row
from mdbrain.store.view import View
from mdbrain.web.page import PAGE_SIZE, Page

_OPERATIONS_SHOWN = 100


def _sides(view: View, copy: Row) -> tuple[Memory, Memory | None, str]:
    """Return a copy, the memory in use and its blob."""
    kept = conflicts.in_use(view, copy)
    if kept is None:
        return as_memory(view, copy), None, ""
    return as_memory(view, copy), as_memory(view, kept), view.catalog.on_disk(kept.path) or ""


def show(page: Page) -> Response:
    def waiting(view: View) -> Response:
        copies = [row for row in conflicts.conflict_copies(view) if row.scope in view.scopes][:PAGE_SIZE]
        saved = planning.load_plan(view, chat_only=False)
        pending = review.pending(view)[page.offset :]
        return page.render(
            "review",
            pending=pending[:PAGE_SIZE],
            has_more=len(pending) > PAGE_SIZE,
            conflicts=[_sides(view, row) for row in copies],
            plan=planning.current_plan(view) if saved else None,
            outdated={step.number for step in saved.steps if step.obstacle(view)} if saved else set(),
            shown=_OPERATIONS_SHOWN,
        )

    return page.store.read(waiting)


def decide(page: Page) -> Response:
    store, memory_id, action = page.store, page.field("id"), page.field("action")
    match action:
        case "approve" | "reject":
            store.write(review.decide, [memory_id], approved=action == "approve")
        case "use":
            store.write(conflicts.use_copy, memory_id, page.field("version"))
        case "discard":
            store.write(conflicts.drop_copy, memory_id, page.field("version"))
        case "plan":
            store.read(planning.make_plan)
        case "apply":
            chosen = [int(number) for number in page.fields.get("operation", []) if number.isdecimal()]
            if not chosen:
                raise InputError("No operation is ticked.", "Go back and tick those to apply.")
            run = store.write(applying.apply_plan, chosen, token=page.field("plan"))
            if missed := [entry for entry in run.skipped if entry.number in chosen]:
                message = f"{len(run.applied)} applied, and {len(missed)} skipped: {missed[0].reason}."
                raise ConflictError(message, "Plan again to look at those afresh.")
            return page.redirect("commit", id=run.commit)
    return page.redirect("review")
