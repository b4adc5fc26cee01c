"""What waits for the person: learned memories, conflict copies, and the consolidation plan."""

import hashlib

from starlette.responses import Response

from mdbrain.consolidation import applying, planning, wording
from mdbrain.errors import InputError, Said
from mdbrain.learning import review
from mdbrain.operations.page import browsing
from mdbrain.operations.write import conflicts
from mdbrain.results.consolidation import Operation
from mdbrain.results.memories import Change
from mdbrain.store.view import View
from mdbrain.web import notices
from mdbrain.web.page import PAGE_SIZE, Page
from mdbrain.web.rendering import render

_REPORTS_SHOWN = 100
_STEPS_OF_A_GROUP = 500
_SEEN = "seen:"


def _name_of(step: Operation) -> str:
    """Name a step by what it does to which files, so that its tick outlives this plan and its numbers."""
    files = [line for line in step.diff.split("\n") if line.startswith("+++ b/")]
    return "step-" + hashlib.sha256(repr((step.action, files, step.reason)).encode()).hexdigest()[:12]


def show(page: Page) -> Response:
    def waiting(view: View) -> dict[str, object]:
        plan, outdated = planning.saved_plan(view)
        return {
            "is_reviewing": view.settings.text("learning.mode") == "review",
            "conflicts": conflicts.comparisons(view, page.offset_by("conflicts"), PAGE_SIZE),
            "elsewhere": {root: count for root, count in browsing.waiting(view).items() if root not in view.roots},
            "plan": plan,
            "outdated": outdated,
        }

    pending = page.store.read(review.pending)
    conflict_count = page.store.read(lambda view: len(conflicts.copies_here(view)))
    page = page.kept_within(len(pending)).kept_within(conflict_count, "conflicts")
    return render(
        page,
        "review",
        pending=pending[page.offset :][:PAGE_SIZE],
        count=len(pending),
        conflict_count=conflict_count,
        shown=_REPORTS_SHOWN,
        of_a_group=_STEPS_OF_A_GROUP,
        by_group=wording.by_group,
        most_with_diffs=wording.MOST_WITH_DIFFS,
        name_of=_name_of,
        **page.store.read(waiting),
    )


def decide_on(page: Page, memory_ids: list[str], *, approved: bool) -> list[Change]:
    seen = {name.removeprefix(_SEEN): version for name, version in page.sent.items() if name.startswith(_SEEN)}
    return page.store.write(review.decide, memory_ids, approved, seen)


def _numbers(page: Page, name: str) -> list[int]:
    return [int(number) for number in page.form.get(name, []) if number.isdecimal()]


def decide(page: Page) -> str:
    store, memory_id = page.store, page.field("id")
    match page.field("action"):
        case "approve" | "reject" as action:
            ids = page.query.get("id") or page.form.get("id")
            if not ids:
                raise InputError(Said("No memory is ticked."))
            notice = notices.of_changes(page, decide_on(page, ids, approved=action == "approve"))
        case "use":
            notice = notices.of_change(page, store.write(conflicts.use_copy, memory_id, page.field("version")))
        case "discard":
            notice = notices.of_change(page, store.write(conflicts.drop_copy, memory_id, page.field("version")))
        case "plan":
            # What a model has answered stays in the plan, and the page sends it nothing new.
            saved = store.read(planning.load_plan, chat_only=False)
            proposed = [step for step in saved.steps if step.origin == "model"] if saved else []
            chats = any(step.evidence for step in proposed)
            store.read(planning.make_plan, model=bool(proposed), chats=chats, confirm=lambda _: False)
            return page.address(f"{page.back().here()}#plan")
        case "never":
            if not (unticked := set(_numbers(page, "proposed")) - set(_numbers(page, "operation"))):
                raise InputError(Said("Untick the proposals that you do not want."))
            store.write(applying.apply_plan, [], unticked, token=page.field("plan"))
            return page.address(f"{page.back().here()}#plan")
        case "apply":
            if not (ticked := _numbers(page, "operation")):
                raise InputError(Said("No step is ticked."))
            run = store.write(applying.apply_plan, ticked, token=page.field("plan"))
            return page.done(notices.of_consolidation(page, run, ticked))
        case _:
            raise InputError(Said("That is not something to do to a memory."))
    return page.done(notice, page.back().here(id=""))
