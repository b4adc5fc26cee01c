"""Whose store this is, which project is in view, where its last chat stopped, and how sync stands."""

from starlette.responses import Response

from mdbrain.operations import identities
from mdbrain.operations.read import trial
from mdbrain.operations.status import status
from mdbrain.operations.workspaces import linking
from mdbrain.recall.context import why_silent
from mdbrain.store.chats.handoffs import clear_project, is_kept, project_files
from mdbrain.store.layout import Layout
from mdbrain.store.view import View
from mdbrain.web.page import Page
from mdbrain.web.rendering import render
from mdbrain.web.site import Notice


def show(page: Page) -> Response:
    def standing(view: View) -> dict[str, object]:
        return {
            "status": status(view),
            "silent_because": why_silent(view),
            "checkout": view.directory,
            "workspaces": linking.list_workspaces(view),
            "handoff": trial.show(view),
            "handoffs": len(project_files(view)) if view.project else 0,
            "wants_handoffs": view.settings.flag("context.handoff"),
            "keeps_handoffs": is_kept(view),
            "setting_errors": view.setting_errors,
        }

    layout = page.store.layout
    listed = identities.list_identities(Layout(layout.home), layout.identity)
    return render(page, "status", identities=listed, **page.store.inspect(standing))


def clear_handoff(page: Page) -> str:
    ngettext = page.language.ngettext
    count = page.store.inspect(clear_project)
    return page.done(Notice([ngettext("Erased %(num)s handoff.", "Erased %(num)s handoffs.", count)]))
