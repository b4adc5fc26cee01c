"""One memory: adding it, reading it and changing it."""

from collections.abc import Mapping
from dataclasses import replace

from starlette.responses import Response

from mdbrain.errors import InputError, Said
from mdbrain.learning import review
from mdbrain.operations.page import activity, browsing
from mdbrain.operations.page.browsing import MemoryDetail, memory_detail
from mdbrain.operations.write import editing, moving, retiring
from mdbrain.operations.write.editing import FIELDS, version_of
from mdbrain.store.scopes import GLOBAL, SCOPE_NAMES, TEAM, WORKSPACE
from mdbrain.store.view import View
from mdbrain.text.diffs import text_diff
from mdbrain.web import markup, notices
from mdbrain.web.page import NO_WORKSPACE, Page
from mdbrain.web.rendering import render
from mdbrain.web.review import decide_on

_COMMITS_SHOWN = 30
# The hidden field that says which version of each field was shown.
_SHOWN = {name: "version" if name == "text" else f"was:{name}" for name in FIELDS}


def _draft(form: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Return the fields that a form sent, and the version of each that it had shown."""
    draft = {name: form[name] for name in FIELDS if name in form}
    return draft, {name: form.get(_SHOWN[name], "") for name in draft}


def show(page: Page) -> Response:
    def read(view: View) -> tuple[MemoryDetail, activity.Timeline | None]:
        detail = memory_detail(view, page.field("id"))
        is_teams = detail.memory.scope == TEAM
        return detail, None if is_teams else activity.timeline(view, detail.memory.id, "", "", 0, _COMMITS_SHOWN)

    def address_of(target: str) -> str | None:
        memory_id = detail.find_link(target)
        return memory_id and page.memory_link(memory_id)

    detail, timeline = page.store.read(read)
    # A refused draft is shown against the file as it now is, so saving again is an informed choice.
    draft = editing.edited(*_draft(page.refused))
    return render(
        page,
        "memory",
        detail=detail,
        memory=detail.memory,
        waiting=page.store.read(review.waiting, detail.memory.id) if detail.memory.state == "pending" else None,
        prose=markup.markdown(detail.memory.text, address_of),
        timeline=timeline,
        draft=draft,
        draft_diff=text_diff(detail.fields["text"], draft["text"]) if "text" in draft else "",
        versions={name: (_SHOWN[name], version_of(value)) for name, value in detail.fields.items()},
    )


def change(page: Page) -> str:
    store, memory_id = page.store, page.field("id")
    here = page.place("memory", id=memory_id)
    list_place = page.at(page.field("list") or page.place("memories")).here()
    match page.field("action"):
        case "save":
            notice = notices.of_draft(page, store.write(editing.save_draft, memory_id, *_draft(page.sent)))
        case "pin" | "unpin" as deed:
            notice = notices.of_changes(page, store.write(retiring.pin, [memory_id], deed == "pin"))
        case "invalidate":
            notice = notices.of_changes(page, store.write(retiring.invalidate, [memory_id], page.field("reason")))
        case "restore":
            notice = notices.of_changes(page, store.write(retiring.restore, [memory_id]))
        case "approve":
            notice = notices.of_changes(page, decide_on(page, [memory_id], approved=True))
        case "reject":
            (rejected,) = decide_on(page, [memory_id], approved=False)
            return page.done(notices.of_change(page, rejected, undo_to=here), list_place)
        case "forget":
            (forgotten,) = store.write(retiring.forget, [memory_id])
            return page.done(notices.of_change(page, forgotten, undo_to=here), list_place)
        case "move":
            moved = store.write(moving.move, memory_id, f"{page.field('scope')}/{page.field('key').strip()}")
            owner = _owner(page, moved.id)
            if TEAM in (page.field("scope"), memory_id.partition("/")[0]):
                return owner.done(notices.of_team_move(owner, moved, here), owner.place("memory", id=moved.id))
            return owner.done(notices.of_change(owner, moved, undo_to=here), owner.place("memory", id=moved.id))
        case _:
            raise InputError(Said("That is not something to do to a memory."))
    return page.done(notice, here)


def _owner(page: Page, memory_id: str) -> Page:
    """A project's first memory makes its workspace, and the page follows it there."""
    return page.at_home() if page.workspace == NO_WORKSPACE and memory_id.startswith(f"{WORKSPACE}/") else page


def show_new(page: Page) -> Response:
    scopes, kinds = page.store.read(lambda view: (browsing.scope_names(view), view.catalog.kinds(view.roots)))
    return render(page, "add", scopes=[name for name in scopes if name in SCOPE_NAMES], kinds=kinds, draft=page.refused)


def add(page: Page) -> str:
    added = page.store.write(editing.add, page.field("scope") or GLOBAL, page.field("key"), _draft(page.sent)[0])
    owner = _owner(page, added.id)
    notice = notices.of_draft(replace(owner, form=page.form), added, undo_to=page.place("memories"))
    return owner.done(notice, owner.place("memory", id=added.id))
