"""Try a prompt: the exact block, its share of each budget, and why each memory is in it or not."""

from starlette.responses import Response

from mdbrain.operations.trial import try_prompt
from mdbrain.web.page import PAGE_SIZE, Page


def show(page: Page) -> Response:
    trial = page.store.read(try_prompt, page.field("prompt"))
    return page.render("prompt", context=trial.context, budgets=trial.budgets, shown=trial.memories + PAGE_SIZE)
