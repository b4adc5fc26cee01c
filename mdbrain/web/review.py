"""What waits for the person: learned memories, conflict copies, and the consolidation plan."""

from starlette.responses import Response

from mdbrain.consolidation import planning, reviewing
from mdbrain.learning import review
from mdbrain.operations import browsing, conflicts
from mdbrain.store.view import View
from mdbrain.web.page import PAGE_SIZE, Page

_OPERATIONS_SHOWN = 100


def show(page: Page) -> Response:
    def waiting(view: View) -> Response:
        plan, outdated = reviewing.saved_plan(view)
        pending = review.pending(view)[page.offset :]
        return page.render(
            "review",
            pending=pending[:PAGE_SIZE],
            has_more=len(pending) > PAGE_SIZE,
            conflicts=browsing.conflict_sides(view, PAGE_SIZE),
            plan=plan,
            outdated=outdated,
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
            run = reviewing.apply_ticked(store, chosen, page.field("plan"))
            return page.redirect("commit", id=run.commit)
    return page.redirect("review")
