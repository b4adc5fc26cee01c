"""Tells the user what was learned or saved in a chat, and how to take it back."""

import shlex

from mdbrain.operations.similar import similar_to
from mdbrain.recall.budget import shorten
from mdbrain.store.layout import Layout
from mdbrain.store.scopes import GLOBAL
from mdbrain.store.state.notices import add_notice
from mdbrain.store.store import Store
from mdbrain.store.view import View

LEARNED = "Learned"
_TEXT_CHARS = 100


def announce(store: Store, verb: str, memory_id: str, text: str, commit: str, *, is_pending: bool) -> None:
    """Leave a notice of one commit. It may be read in another project, so its command works from anywhere."""
    with store.failures(), View(store.layout, store.directory, store.clock()) as view:
        if not view.settings.flag("context.notices"):
            return
        # An agent is shown what its own save resembles, and can name what it replaces. The learner cannot.
        alike = similar_to(view, text, "") if verb == LEARNED and not is_pending else []
        rival = next((row.id for row in alike if row.is_short and row.id != memory_id and row.scope != view.team), "")
    is_global = memory_id.startswith(f"{GLOBAL}/")
    command = ["mdbrain", *(["review"] if is_pending else ["undo", commit[:8]])]
    if is_pending and not is_global and store.directory:
        command += ["--workspace", store.directory]
    of_store = ["--data-dir", store.layout.root] if store.layout.root != Layout(None).root else []
    what = f'"{shorten(" ".join(text.split()), _TEXT_CHARS)}" ({memory_id})'
    lead = f"{what} waits for your review" if is_pending else f"{verb} {what}. To undo"
    add_notice(store.layout, f"{lead}: {shlex.join(command + of_store)}")
    if rival:
        of_project = ["--workspace", store.directory] if store.directory and not rival.startswith(GLOBAL) else []
        hiding = shlex.join(["mdbrain", "invalidate", rival, *of_project, *of_store])
        add_notice(store.layout, f"{memory_id} resembles {rival}, which still holds. If it should not: {hiding}")
