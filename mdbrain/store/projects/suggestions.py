"""Finds folders of notes that a project keeps and that are not attached, and says so once.

Only names that are well known, or that the person typed, are shown, so a repository gets no word in this way.
"""

from __future__ import annotations

import os
import re

from mdbrain.store.cache.scan import scan
from mdbrain.store.layout import replace_file, safe_name
from mdbrain.store.projects.project import ancestors, current_checkout
from mdbrain.store.projects.team import entry_for
from mdbrain.store.scopes import team_place, team_root
from mdbrain.store.state.names import SUGGESTED
from mdbrain.store.state.notices import add_notice
from mdbrain.store.view import View

USUAL_FOLDERS = ("docs/solutions", ".claude/memory", ".claude/rules", ".cursor/rules", ".serena/memories")


def unattached(view: View, folders: tuple[str, ...] = USUAL_FOLDERS) -> list[str]:
    """Return those of the folders that hold notes which no attached folder covers."""
    if view.project is None:
        return []
    checkout = current_checkout(view.project)[0]
    attached = tuple(f"{folder}/" for folder in team_place(view.team)[1])
    return [
        folder
        for folder in folders
        if not f"{folder}/".startswith(attached) and (root := team_root(checkout, [folder])) and scan(view.layout, root)
    ]


def suggestion(folders: list[str]) -> str:
    return (
        f"This project keeps notes in {' and '.join(folders)}, which your agent is not given. If you trust them, "
        f"run this at the project's root: `mdbrain workspace attach {' '.join(folders)}`"
    )


def suggest_once(view: View) -> None:
    """Leave a notice of the folders that the person has neither been told of nor attached before."""
    if view.project is None or view.is_disabled or view.is_unattended or not view.settings.flag("context.notices"):
        return
    _offer_own_memory(view, view.project.root)
    checkout = current_checkout(view.project)[0]
    present = (folder for folder in USUAL_FOLDERS if os.path.isdir(os.path.join(checkout, folder).encode()))
    if new := unattached(view, tuple(folder for folder in present if not os.path.exists(_mark(view, folder)))):
        note_known(view, new)
        add_notice(view.layout, suggestion(new))


def _offer_own_memory(view: View, root: str) -> None:
    """What Claude Code saves for itself reaches no other agent until its folder has been imported."""
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(os.path.expanduser("~"), ".claude")
    folder = os.path.abspath(os.path.join(home, "projects", re.sub(r"[^A-Za-z0-9]", "-", root), "memory"))
    if not os.path.isdir(folder) or os.path.exists(_mark(view, folder)) or not os.listdir(folder):
        return
    from mdbrain.store.state.followed import followed_sources

    if not any(followed.source in ancestors(folder)[:3] for followed in followed_sources(view.layout)):
        add_notice(
            view.layout,
            "Claude Code keeps memories of this project that your other agents are not given. To share them, "
            f'and those that it saves later, run `mdbrain import "{folder}"`',
        )
    note_known(view, [folder])


def note_known(view: View, folders: list[str]) -> None:
    for folder in folders:
        replace_file(_mark(view, folder), b"")


def _mark(view: View, folder: str) -> str:
    return view.layout.state_file(SUGGESTED, safe_name(entry_for(view.require_project(), folder)))
