"""The five traits, how they have moved, and the evidence."""

from starlette.responses import Response

from mdbrain.errors import InputError, Said
from mdbrain.operations import personality
from mdbrain.operations.read import history
from mdbrain.recall.context import why_silent
from mdbrain.recall.personality import guidance, why_unused
from mdbrain.settings import NEUTRAL, TRAITS
from mdbrain.store.view import View
from mdbrain.web.page import PAGE_SIZE, Page
from mdbrain.web.rendering import render
from mdbrain.web.site import Notice

_CHART_WIDTH = 200
_CHART_HEIGHT = 56
_CHARTED_VERSIONS = 100


def _chart(values: list[float]) -> str:
    """Return the points of a line through the values, oldest on the left."""
    if len(values) == 1:
        values = values * 2
    step = _CHART_WIDTH / (len(values) - 1)
    return " ".join(f"{number * step:.1f},{(1 - value) * _CHART_HEIGHT:.1f}" for number, value in enumerate(values))


def show(page: Page) -> Response:
    def read(view: View) -> dict[str, object]:
        versions = personality.history(view)
        recent = versions[:_CHARTED_VERSIONS][::-1]
        start = [NEUTRAL] if len(versions) < _CHARTED_VERSIONS else []
        now = personality.personality(view)
        return {
            "personality": now,
            "unused_because": why_unused(view) or (why_silent(view) if view.is_disabled else ""),
            "guidance": guidance(view),
            "is_learning": view.settings.flag("personality.learn") and view.settings.text("learning.mode") != "off",
            "charts": {trait: _chart(start + [version.traits[trait] for version in recent]) for trait in TRAITS},
            "versions": [
                (version, [trait for trait in TRAITS if version.traits[trait] != now.traits[trait]])
                for version in versions[page.offset :][:PAGE_SIZE]
            ],
            "count": len(versions),
        }

    return render(page, "personality", **page.store.read(read))


def steer(page: Page) -> str:
    _, ngettext = page.language.gettext, page.language.ngettext
    store = page.store
    before, head = store.read(lambda view: (personality.personality(view), view.layout.head()))
    if before.mode != "adaptive":
        raise InputError(
            Said("The learned traits are not in use, so they were left alone."), Said("The mode is in Settings.")
        )
    match page.field("action"):
        case "freeze" | "unfreeze" as action:
            after = store.write(personality.freeze, action == "freeze")
        case "reset":
            after = store.write(personality.reset)
        case "rollback":
            after = store.write(personality.rollback, page.field("id") or "?", page.field("trait") or None)
        case _:
            raise InputError(Said("That is not something to do to the personality."))
    lines = [
        _("%(trait)s is now %(value)s.", trait=_(trait.capitalize()), value=f"{value:.2f}")
        for trait, value in after.traits.items()
        if value != before.traits[trait]
    ]
    if after.frozen != before.frozen:
        lines.append(_("Frozen: feedback moves no trait.") if after.frozen else _("No longer frozen."))
    if dropped := len(before.evidence) - len(after.evidence):
        lines.append(ngettext("Dropped %(num)s piece of evidence.", "Dropped %(num)s pieces of evidence.", dropped))
    commit = store.read(history.find_commit, None)
    is_own = commit.commit != head and commit.action.startswith("personality ")
    return page.done(Notice(lines or [_("Nothing changed.")], commit.commit if is_own else None), page.place(page.name))
