"""Tells the user what was learned or changed in a chat, and how to take it back.

A notice may be read in another project, so its command works from anywhere.
"""

import shlex
from collections.abc import Sequence
from contextlib import suppress

from mdbrain.errors import BrainError
from mdbrain.recall.budget import shorten
from mdbrain.results.learning import Lesson
from mdbrain.results.memories import Change
from mdbrain.search.similar import similar_to
from mdbrain.store.layout import Layout
from mdbrain.store.scopes import GLOBAL
from mdbrain.store.state.notices import add_notice
from mdbrain.store.store import Store
from mdbrain.store.view import View

_TEXT_CHARS = 100
_NAMED_IDS = 5


def leave_notice(store: Store, notice: str) -> bool:
    """Leave a line for the user, and return whether they want such lines. A change stands even if this fails."""
    with suppress(BrainError), store.failures(), View(store.layout, store.directory, store.clock()) as view:
        if not view.settings.flag("context.notices"):
            return False
    add_notice(store.layout, notice)
    return True


def as_told(store: Store, message: str) -> str:
    """Return a message for an agent to read. An id's key may still hold a value that the memory's text has lost."""
    with suppress(BrainError), store.failures(), View(store.layout, store.directory, store.clock()) as view:
        return view.catalog.as_told(view.roots, message)
    return message


def change_notice(store: Store, verb: str, text: str, change: Change | Lesson, *, lost: str = "") -> str:
    what = f"{_quoted(text)} ({change.id})"
    if lost:
        what += f", which said {_quoted(lost)}"
    if change.supersedes:
        what += f" in place of {_some(change.supersedes)}"
    if elsewhere := overridden_by(change):
        what += f" (other projects keep {_some(elsewhere)})"
    stops = "".join(f" {sentence}" for sentence in change.stops) if isinstance(change, Change) else ""
    if change.action == "pending":
        return f"{what} waits for your review: {_command(store, 'review', about=change.id)}"
    return f"{verb} {what}.{stops} To undo: {_command(store, 'undo', (change.commit or '')[:8])}"


def _quoted(text: str) -> str:
    return f'"{shorten(" ".join(text.split()), _TEXT_CHARS)}"'


def overridden_by(change: Change | Lesson) -> list[str]:
    """Return the global memories that a project's save takes the place of in that project alone."""
    if change.id.startswith(f"{GLOBAL}/"):
        return []
    return [memory_id for memory_id in change.supersedes if memory_id.startswith(f"{GLOBAL}/")]


def bulk_notice(store: Store, verb: str, memory_ids: Sequence[str], commit: str) -> str:
    return f"{verb} {_some(memory_ids) or 'memories'}. To undo: {_command(store, 'undo', commit[:8])}"


def announce_lesson(store: Store, lesson: Lesson) -> None:
    if not leave_notice(store, change_notice(store, "Learned", lesson.text, lesson)) or lesson.action == "pending":
        return
    # An agent is shown what its own save resembles, and can name what it replaces. The learner cannot.
    with store.failures(), View(store.layout, store.directory, store.clock()) as view:
        alike = similar_to(view, lesson.text, "")
        rival = next((row.id for row in alike if row.is_short and row.id != lesson.id and row.home.is_in_store), "")
    if rival:
        hiding = _command(store, "invalidate", rival, about=rival)
        add_notice(store.layout, f"{lesson.id} resembles {rival}, which still holds. If it should not: {hiding}")


def _some(memory_ids: Sequence[str]) -> str:
    names = list(dict.fromkeys(memory_ids))
    more = f" and {len(names) - _NAMED_IDS} more" if len(names) > _NAMED_IDS else ""
    return ", ".join(names[:_NAMED_IDS]) + more


def _command(store: Store, *words: str, about: str = f"{GLOBAL}/") -> str:
    of_project = ["--workspace", store.directory] if store.directory and not about.startswith(f"{GLOBAL}/") else []
    of_store = ["--data-dir", store.layout.root] if store.layout.root != Layout(None).root else []
    return shlex.join(["mdbrain", *words, *of_project, *of_store])
