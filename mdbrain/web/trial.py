"""Try a prompt, a file, a failure or a call: the exact block, its share of each budget, and each memory's reason."""

from starlette.responses import Response

from mdbrain.memory.keys import fold
from mdbrain.operations.read.trial import MOMENTS, try_moment
from mdbrain.web.page import PAGE_SIZE, Page
from mdbrain.web.rendering import render


def _moment(page: Page) -> str:
    return page.field("moment") if page.field("moment") in MOMENTS else MOMENTS[0]


def show(page: Page) -> Response:
    moment = _moment(page)
    text = page.site.trials.get(page.field("tried")) or page.field(moment)
    trial = page.store.read(try_moment, moment, text)
    sought = fold(page.field("memory").strip())
    choices = [choice for choice in trial.context.explanation if sought in fold(choice.id)]
    misses = [choice for choice in choices if not choice.chosen]
    return render(
        page,
        "prompt",
        moment=moment,
        text=text,
        trial=trial,
        recalled=[choice for choice in choices if choice.chosen and choice.id in trial.context.recalled],
        standing=[choice for choice in choices if choice.chosen and choice.id not in trial.context.recalled],
        misses=misses[page.offset :][:PAGE_SIZE],
        count=len(misses),
    )


def keep(page: Page) -> str:
    """Give what was typed an address, so that Back, reloading and another workspace all show its result."""
    moment = _moment(page)
    typed = page.field(moment) + ("\n" + page.field("added") if page.field("added") else "")
    return page.link("prompt", moment=moment, tried=page.site.trials.put(typed.replace("\r\n", "\n")))
