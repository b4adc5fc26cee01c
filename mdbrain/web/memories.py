"""The list of memories, and acting on several of them at once."""

from collections import defaultdict
from dataclasses import replace

from starlette.responses import Response

from mdbrain.errors import InputError, Said
from mdbrain.operations.page import browsing
from mdbrain.operations.read import reach
from mdbrain.operations.read.typed_words import TypedWords
from mdbrain.operations.write import retiring
from mdbrain.web import notices
from mdbrain.web.page import PAGE_SIZE, Page
from mdbrain.web.rendering import render

_FILTERS = ("scope", "kind", "tag", "state", "reach", "order")


def browse(page: Page) -> Response:
    if page.field("scope") == browsing.EVERYWHERE:  # a memory stands, or does not, in one project
        page = replace(page, query=page.query | {"reach": [""]})
    filters = {name: page.field(name) for name in _FILTERS}
    wanted = browsing.Wanted(TypedWords(page.field("q")), partial=bool(page.field("partial")), **filters)
    listing = page.store.read(browsing.browse, wanted, page.offset, PAGE_SIZE)
    if (last := page.kept_within(listing.count)) is not page:
        return browse(last)
    return render(
        page,
        "memories",
        listing=listing,
        items=_with_reach(page, listing.items),
        pattern=wanted.words.pattern,
        is_narrowed=bool(page.field("q").strip()) or any(filters.values()),
    )


def _with_reach(page: Page, items: list[browsing.Item]) -> list[browsing.Item]:
    """Judge each memory of another project as a chat there would."""
    foreign: dict[str, dict[str, str]] = defaultdict(dict)
    for item in (item for item in items if item.reach is None):
        owner, own_id = page.owner(item.memory.id)
        foreign[owner.workspace][item.memory.id] = own_id
    judged: dict[str, reach.Reach] = {}
    for workspace, ids in foreign.items():
        judged |= zip(ids, page.within(workspace).store.read(reach.reaches_of, list(ids.values())), strict=True)
    return [replace(item, reach=item.reach or judged[item.memory.id]) for item in items]


def change_ticked(page: Page) -> str:
    ticked = page.form.get("id", [])
    if not ticked:
        raise InputError(Said("No memory is ticked."))
    match page.field("action"):
        case "invalidate":
            changes = page.store.write(retiring.invalidate, ticked, page.field("reason"))
        case "restore":
            changes = page.store.write(retiring.restore, ticked)
        case "pin" | "unpin" as deed:
            changes = page.store.write(retiring.pin, ticked, deed == "pin")
        case "forget":
            changes = page.store.write(retiring.forget, ticked)
        case _:
            raise InputError(Said("That is not something to do to a memory."))
    return page.done(notices.of_changes(page, changes))
