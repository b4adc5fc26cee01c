"""Browsing memories, and looking at or changing one."""

from starlette.responses import Response

from mdbrain.errors import BrainError, InputError
from mdbrain.operations import browsing, retiring, writing
from mdbrain.web.page import PAGE_SIZE, Page


def browse(page: Page) -> Response:
    listing = page.store.read(
        browsing.browse,
        page.field("q"),
        scope=page.field("scope"),
        kind=page.field("kind"),
        state=page.field("state"),
        offset=page.offset,
        limit=PAGE_SIZE,
    )
    return page.render("memories", **vars(listing))


def show(page: Page, error: BrainError | None = None) -> Response:
    detail = page.store.read(browsing.detail, page.field("id"))
    # After a refusal the draft is shown beside the file as it now is, so saving again is an informed choice.
    draft = page.field("text") if error and page.field("action") == "save" else None
    return page.render("memory", status=409 if error else 200, error=error, draft=draft, **vars(detail))


def change(page: Page) -> Response:
    store, memory_id, action = page.store, page.field("id"), page.field("action")
    try:
        match action:
            case "save":
                saved = store.write(browsing.save_text, memory_id, page.field("text"), page.field("version"))
                if saved.description_dropped:
                    return page.redirect("memory", id=memory_id, done="undescribed")
            case "pin" | "unpin":
                store.write(writing.update, memory_id, None, writing.Details(pin=action == "pin"))
            case "invalidate":
                store.write(retiring.invalidate, [memory_id], page.field("reason"))
            case "restore":
                store.write(retiring.restore, [memory_id])
            case "forget":
                return page.redirect("commit", id=store.write(retiring.forget, [memory_id])[0].commit)
            case _:
                raise InputError("That is not something to do to a memory.")
    except BrainError as error:
        try:
            return show(page, error)
        except BrainError:  # the file has gone, or is now held out
            return page.render("error", status=409, error=error, draft=page.field("text"))
    return page.redirect("memory", id=memory_id, done="1")
