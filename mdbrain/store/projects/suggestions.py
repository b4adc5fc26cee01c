"""Notices once that a project has rules or notes which mdbrain does not know, and remembers what the person decided.

A chat's start looks only at a few well-known places, and the notice names none, so a repository gets no word in it.
"""

from __future__ import annotations

import os
import re

from mdbrain.rule_files.homes import home_of
from mdbrain.store.cache.scan import scan
from mdbrain.store.disk import replace_file, safe_name
from mdbrain.store.layout import Layout
from mdbrain.store.projects.project import ancestors, current_checkout
from mdbrain.store.projects.team import entry_for
from mdbrain.store.scopes import team_place, team_root
from mdbrain.store.state.names import SUGGESTED
from mdbrain.store.state.notices import add_notice
from mdbrain.store.view import View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

NOTE_FOLDERS = ("docs/solutions", ".claude/memory", ".serena/memories")
USUAL_PLACES = (
    *("AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md", ".claude/CLAUDE.md", ".claude/rules"),
    *(".cursorrules", ".cursor/rules", ".github/copilot-instructions.md", *NOTE_FOLDERS),
)
SUGGESTION = "This project has rules or notes that not all your agents are given. `mdbrain setup` offers to share them."


def unknown(view: View, places: Iterable[str]) -> list[str]:
    """Return those places below the checkout that overlap nothing which is attached, or was imported."""
    checkout = current_checkout(view.require_project())[0]
    attached = [os.path.join(checkout, place) for place in team_place(view.team)[1]]
    known = [os.path.join(os.path.normpath(file), "") for file in attached + view.rule_files]
    paths = {place: os.path.join(os.path.normpath(os.path.join(checkout, place)), "") for place in places}
    return [
        place for place, path in paths.items() if not any(at.startswith(path) or path.startswith(at) for at in known)
    ]


def unattached(view: View, places: Iterable[str]) -> list[str]:
    """Return those of the places that hold something, are unknown, and have not been declined."""
    if view.project is None:
        return []
    checkout = current_checkout(view.project)[0]

    def holds_something(place: str) -> bool:
        root = team_root(checkout, [place])
        return bool(root) and (os.path.isfile(os.path.join(checkout, place).encode()) or bool(scan(view.layout, root)))

    present = [place for place in places if os.path.exists(os.path.join(checkout, place).encode())]
    undecided = [place for place in present if not is_decided(view.layout, entry_for(view.project, place))]
    return list(filter(holds_something, unknown(view, undecided)))


def suggest_once(view: View) -> None:
    if view.project is None or view.is_disabled or view.is_unattended or not view.settings.flag("context.notices"):
        return
    told = view.layout.state_file(SUGGESTED, safe_name(entry_for(view.project, "")))
    if not os.path.exists(told) and (unattached(view, USUAL_PLACES) or _has_own_memory(view, view.project.root)):
        replace_file(told, b"")
        add_notice(view.layout, SUGGESTION)


def _has_own_memory(view: View, root: str) -> bool:
    """What Claude Code saves for itself reaches no other agent until its folder has been imported."""
    projects = os.path.join(home_of("claude-code"), "projects")
    folder = os.path.join(projects, re.sub(r"[^A-Za-z0-9]", "-", root), "memory")
    if not os.path.isdir(folder) or not os.listdir(folder) or is_decided(view.layout, projects):
        return False
    from mdbrain.store.state.followed import followed_sources

    return not any(followed.source in ancestors(folder)[:3] for followed in followed_sources(view.layout))


def note_decided(layout: Layout, names: Iterable[str]) -> None:
    for name in names:
        replace_file(_mark(layout, name), b"")


def is_decided(layout: Layout, name: str) -> bool:
    return os.path.exists(_mark(layout, name))


def _mark(layout: Layout, name: str) -> str:
    return layout.state_file(SUGGESTED, safe_name(f"decided {name}"))
