"""Browsing memories, and looking at or changing one."""

from starlette.responses import Response

from mdbrain.consolidation.reports import link_names, link_targets
from mdbrain.errors import BrainError, ConflictError, InputError
from mdbrain.memory.keys import fold
from mdbrain.operations import history, reading, writing
from mdbrain.operations.lookup import as_memory, find_memory
from mdbrain.recall.preview import passage
from mdbrain.results.memories import Change
from mdbrain.store.cache.catalog import VALID, among
from mdbrain.store.layout import GLOBAL, id_of
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction
from mdbrain.web.page import PAGE_SIZE, Page

_PREVIEW_CHARS = 220
_COMMITS_SHOWN = 20
_STATES = {"pinned": "pinned", "invalid": "invalid", "pending": "pending AND NOT invalid"}


def browse(page: Page) -> Response:
    def listing(view: View) -> Response:
        state = page.field("state") or "valid"
        scope = page.field("scope") if view.workspace else GLOBAL
        chosen = reading.Filter(view, scope or None, page.field("kind"), include_invalid=state != "valid")
        if state == "expired":
            chosen.require("NOT invalid AND expires < ?", view.now)
        chosen.require(_STATES.get(state, "1"))
        matches = reading.find(view, page.field("q"), chosen, page.offset + PAGE_SIZE + 1)[page.offset :]
        in_view = among("scope", view.scopes)
        kinds = view.cache.db.execute(f"SELECT DISTINCT kind FROM memories WHERE {in_view} ORDER BY 1", view.scopes)
        return page.render(
            "memories",
            items=[(as_memory(view, match.row), passage(view, match, _PREVIEW_CHARS)) for match in matches[:PAGE_SIZE]],
            has_more=len(matches) > PAGE_SIZE,
            total=view.catalog.count(f"{in_view} AND {VALID}", (*view.scopes, view.now)),
            kinds=[kind for (kind,) in kinds],
            problems=view.catalog.problems(),
        )

    return page.store.read(listing)


def show(page: Page, error: BrainError | None = None) -> Response:
    def detail(view: View) -> Response:
        row = find_memory(view, page.field("id"))
        memory = as_memory(view, row)
        targets = link_targets(memory.text)
        names = link_names(view) if targets else {}
        paths = {
            target: names.get((row.scope, fold(target))) or names.get((GLOBAL, fold(target))) for target in targets
        }
        return page.render(
            "memory",
            status=409 if error else 200,
            error=error,
            memory=memory,
            # After a refusal the draft is shown beside the file as it now is, so saving again is an informed choice.
            version=view.catalog.on_disk(row.path),
            draft=page.field("text") if error and page.field("action") == "save" else None,
            links={target: path and id_of(path) for target, path in paths.items()},
            commits=history.history(view, row.id, _COMMITS_SHOWN),
        )

    return page.store.read(detail)


def _save(transaction: Transaction, memory_id: str, text: str, version: str) -> Change:
    if transaction.view.catalog.on_disk(find_memory(transaction.view, memory_id).path) != version:
        raise ConflictError(
            "This memory changed while you were editing it.", "Your draft is kept below; save it again to replace it."
        )
    return writing.update(transaction, memory_id, text, writing.Details())


def change(page: Page) -> Response:
    store, memory_id, action = page.store, page.field("id"), page.field("action")
    try:
        match action:
            case "save":
                store.write(_save, memory_id, page.field("text"), page.field("version"))
            case "pin" | "unpin":
                store.write(writing.update, memory_id, None, writing.Details(pin=action == "pin"))
            case "invalidate":
                store.write(writing.invalidate, memory_id, page.field("reason"))
            case "restore":
                store.write(writing.restore, memory_id)
            case "forget":
                return page.redirect("commit", id=store.write(writing.forget, memory_id).commit)
            case _:
                raise InputError("That is not something to do to a memory.")
    except BrainError as error:
        try:
            return show(page, error)
        except BrainError:  # the file has gone, or is now held out
            return page.render("error", status=409, error=error, draft=page.field("text"))
    return page.redirect("memory", id=memory_id, done="1")
