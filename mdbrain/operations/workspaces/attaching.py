"""Attaching a project's own rule files and folders of notes as the team scope. It is the person's act of trust."""

import os
from collections.abc import Sequence
from pathlib import Path

from mdbrain.errors import InputError, NotFoundError
from mdbrain.operations.workspaces.linking import claim, list_workspaces, record_change
from mdbrain.results.health import Workspace
from mdbrain.rule_files.places import is_rule_file
from mdbrain.store.cache.scan import scan
from mdbrain.store.layout import is_legal_path
from mdbrain.store.projects.project import as_text, current_checkout
from mdbrain.store.projects.suggestions import note_decided
from mdbrain.store.projects.team import entries_in_force, entry_for, folder_of
from mdbrain.store.scopes import team_place, team_root
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction

MAX_NOTES = 10_000


def attach(transaction: Transaction, given: Sequence[str]) -> Workspace:
    view = transaction.view
    project = view.require_project()
    folders = team_place(view.team)[1]
    added = []
    for name in given:
        folder = _checked(view, name)
        if folder not in folders:
            _refuse_overlap(folder, folders)
            folders.append(folder)
            added.append(folder)
    workspace, fields = claim(view, project, view.workspace)
    if added:
        fields["team"] = [*workspace.team, *(entry_for(project, folder) for folder in added)]
    transaction.commit("attach", record_change(transaction, workspace.scope, fields))
    return _afterwards(view)


def detach(transaction: Transaction, given: Sequence[str]) -> Workspace:
    view = transaction.view
    project = view.require_project()
    entries = entries_in_force(view.workspace, project) if view.workspace else []
    attached = list(dict.fromkeys(map(folder_of, entries)))
    leaving = set()
    for name in given:
        # The folder may be gone by now, or have become a link.
        folder = next((folder for folder in _readings(view, name) if folder in attached), None)
        if folder is None:
            hint = f"Attached: {', '.join(attached)}." if attached else "This project has no folder attached."
            raise NotFoundError(f"{name!r:.200} is not attached.", hint)
        leaving |= {entry for entry in entries if folder_of(entry) == folder}
    if view.workspace:
        kept = [entry for entry in view.workspace.team if entry not in leaving]
        transaction.commit("detach", record_change(transaction, view.workspace.scope, {"team": kept}))
    note_decided(view.layout, (entry_for(project, folder_of(entry)) for entry in leaving))
    return _afterwards(view)


def _afterwards(view: View) -> Workspace:
    view.refresh_everything()
    return next(workspace for workspace in list_workspaces(view) if workspace.current)


def _checkout(view: View) -> str:
    return current_checkout(view.require_project())[0]


def _readings(view: View, name: str) -> list[str]:
    """Return what a typed folder may be below the checkout: from the directory at hand, or from the project's root."""
    checkout = _checkout(view)
    places = [os.path.join(base, os.path.expanduser(name)) for base in (view.require_project().directory, checkout)]
    spellings = [as_text(spell(place)) for spell in (os.path.realpath, os.path.abspath) for place in places]
    top = os.path.join(checkout, "")
    return [place.removeprefix(top).replace(os.sep, "/") for place in spellings if place.startswith(top)]


def _checked(view: View, name: str) -> str:
    """Return a typed folder as it is recorded, or refuse it."""
    checkout = _checkout(view)
    for folder in _readings(view, name):
        root = team_root(checkout, [folder])
        is_usable = root and is_legal_path(folder) and ".git" not in folder.lower().split("/")
        file = Path(checkout, folder)
        if (
            is_usable
            and is_rule_file(file, any_case=True)
            and file.is_file()
            and file.resolve().is_relative_to(checkout)
        ):
            return folder
        if is_usable and any(map(os.path.isdir, view.layout.folders(root).values())):
            if (count := len(scan(view.layout, root))) > MAX_NOTES:
                raise InputError(
                    f"{folder} holds {count} notes, over the limit of {MAX_NOTES}.", "Attach a part of it."
                )
            return folder
    if not os.path.isdir(os.path.join(view.require_project().directory, os.path.expanduser(name))):
        raise InputError(
            f"{name!r:.200} is not a folder, or a rule file of this project.",
            "Give a folder that holds the team's notes, or a file such as CLAUDE.md.",
        )
    raise InputError(
        f"{name!r:.200} is not one of the folders below {checkout}, or is a link that leads out of them.",
        "Give a folder of notes such as docs/solutions. For notes from elsewhere, use `mdbrain import`.",
    )


def _refuse_overlap(folder: str, attached: list[str]) -> None:
    for other in attached:
        if f"{folder}/".startswith(f"{other}/") or f"{other}/".startswith(f"{folder}/"):
            raise InputError(f"{folder} overlaps {other}, which is attached.", "Detach that one first.")
