"""The history as a timeline, and each commit with its diff and its ways back."""

from dataclasses import replace
from itertools import groupby

from starlette.responses import Response

from mdbrain.cli.render import when
from mdbrain.errors import BrainError
from mdbrain.operations.page import activity
from mdbrain.operations.write import revisions
from mdbrain.web import notices
from mdbrain.web.page import PAGE_SIZE, Page
from mdbrain.web.rendering import render


def timeline(page: Page) -> Response:
    memory_id, actor, deed = map(page.field, ("memory", "actor", "deed"))
    store = page.store
    try:
        found = store.read(activity.timeline, memory_id, actor, deed, page.offset, PAGE_SIZE)
    except BrainError as error:  # a mistyped id is mended in the filter that it was typed into
        found = store.read(activity.timeline, "", "", "", 0, 0)
        return render(replace(page, error=error), "activity", timeline=replace(found, has_more=False), days=[])
    days = groupby(found.entries, lambda entry: when(entry.commit.time).partition(" ")[0])
    return render(page, "activity", timeline=found, days=[(day, list(entries)) for day, entries in days])


def commit(page: Page) -> Response:
    detail = page.store.read(activity.commit_detail, page.field("id"), page.field("memory"), page.offset, PAGE_SIZE)
    return render(page, "commit", detail=detail, commit=detail.entry.commit)


def go_back(page: Page) -> str:
    """Undo a commit, or its part in one memory; or give that memory the version from just before or after it."""
    revision = page.field("id") or "?"
    owner, memory_id = page.owner(page.field("memory"))
    match page.field("action"):
        case "before":
            made = owner.store.write(revisions.rollback, f"{revision}^", memory_id)
        case "after":
            made = owner.store.write(revisions.rollback, revision, memory_id)
        case _:
            made = owner.store.write(revisions.undo, revision, memory_id or None)
    return page.done(notices.of_going_back(page, made, page.field("undo_to")))
