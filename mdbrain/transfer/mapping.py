"""Decides which workspace each of a source's projects goes to."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from mdbrain.errors import InputError
from mdbrain.operations.workspaces.linking import claim, edit_record, new_scope
from mdbrain.operations.write.plan import Edit
from mdbrain.store.cache.scan import workspace_folders
from mdbrain.store.disk import read_file
from mdbrain.store.layout import RECORD_FILE, Layout, is_safe_path
from mdbrain.store.projects.identities import main_store, other_owner
from mdbrain.store.projects.owners import Owners
from mdbrain.store.projects.project import find_project
from mdbrain.store.projects.workspaces import known_workspaces, match_workspace
from mdbrain.store.scopes import GLOBAL, WORKSPACE, WORKSPACES
from mdbrain.store.view import View
from mdbrain.transfer.readers import markdown, rules
from mdbrain.transfer.source import ProjectClues, Source

Maps = Mapping[str, str | os.PathLike[str]]

_ANOTHERS = "{} belongs to another identity. Import it with --identity {}."


def without_others(layout: Layout, origin: Path, source: Source) -> Source:
    """Leave out, and name, whatever lies in another identity's folder."""
    main, own = main_store(layout)
    owner_of = cache(Owners(main).owner)
    if (owner := owner_of(str(origin if origin.is_dir() else origin.resolve().parent))) not in (None, own):
        return Source(source.format, warnings=[_ANOTHERS.format(origin, owner)])
    items, projects = [], set()
    remarks: dict[str | None, str] = {}
    for item in source.items:
        folder = (source.folder / item.label).parent if source.folder else None
        if folder and (owner := owner_of(str(folder))) not in (None, own):
            remarks.setdefault(owner, _ANOTHERS.format(folder, owner))
            projects.add(item.project)
        else:
            items.append(item)
    rule_files = {name: project for name, project in source.rule_files.items() if project not in projects}
    return replace(source, items=items, rule_files=rule_files, warnings=[*remarks.values(), *source.warnings])


def map_projects(view: View, source: Source, maps: Maps, chosen: str | None) -> tuple[dict[str, str], dict[str, Edit]]:
    """Return the scope of each project that has one, and the edit that each such scope's record needs.

    `chosen` is the name of the scope that was asked for, if any.
    """
    rule_projects = {item.project for item in source.items if item.is_rule} | {*source.rule_files.values()}
    if chosen == WORKSPACE:
        view.require_project()
        own = {item.project for item in source.items} - rule_projects - {""}
        if len(own) > 1 or (source.projects and source.format not in (markdown.NAME, rules.NAME)):
            raise InputError("This source has projects of its own, so it cannot all go to one.", "Map them instead.")
        source = replace(source, projects={"": ProjectClues(), **source.projects})
        maps = dict.fromkeys(source.projects, view.directory or "")
    directories: dict[str, str] = {}
    for given, directory in maps.items():
        names = [name for name, clues in source.projects.items() if given in (name, _bare(name), *clues.paths)]
        if not names:
            known = ", ".join(source.projects) or "none"
            raise InputError(f"The source has no project {given!r:.100}.", f"Its projects are: {known}.")
        if len(names) > 1 and all(_bare(name) == given for name in names):
            raise InputError(f"{given} could be {' or '.join(names)}.", "Give the full name.")
        directories |= dict.fromkeys(names, os.path.abspath(os.path.expanduser(directory)))
    scopes = {"": GLOBAL}
    records: dict[str, Edit] = {}
    for name, clues in source.projects.items():
        if name in directories:
            scope, fields = _at_directory(view, directories[name])
        elif name in rule_projects and chosen == GLOBAL:
            scope, fields = GLOBAL, {}
        elif clues.directory and other_owner(view.layout, clues.directory):
            continue
        elif name in rule_projects and _is_loose(view, clues):
            scope, fields = GLOBAL, {}
        else:
            scope, fields = _by_clues(view, name, clues)
        if scope:
            scopes[name] = scope
        if fields:
            path = f"{scope}/{RECORD_FILE}"
            content = edit_record(read_file(view.layout.file(path)), fields).decode()
            records[scope] = Edit(path, view.catalog.committed(path), content)
    return scopes, records


def remarks_on(view: View, source: Source, scopes: Mapping[str, str], chosen: str | None) -> list[str]:
    """Say where memories went that this chat will not see, and why a project that Claude Code names has no place."""
    remarks = []
    for name in sorted({item.project for item in source.items} - {""}):
        clues = source.projects.get(name, ProjectClues())
        if name not in scopes and source.format == markdown.NAME and clues.paths and not clues.directory:
            cause = (
                "could be " + " or ".join(clues.paths) if clues.paths[1:] else f"was at {clues.paths[0]}, which is gone"
            )
            remarks.append(f"{name} {cause}.")
        elif name not in scopes and clues.directory and (owner := other_owner(view.layout, clues.directory)):
            remarks.append(_ANOTHERS.format(clues.directory, owner))
        elif clues.directory and scopes.get(name) == GLOBAL and not chosen:
            remarks.append(
                f"{clues.paths[0]} is no known project, so its rules go to global. "
                "With the scope workspace they go to the current project."
            )
        elif clues.directory and scopes.get(name, GLOBAL) not in (*view.roots, *_own_scope(view)):
            remarks.append(f"What belongs to {clues.paths[0]} goes to its workspace, and is seen only in chats there.")
    return list(dict.fromkeys(remarks))


def _is_loose(view: View, clues: ProjectClues) -> bool:
    """Return whether rule files are in a folder that nothing shows to be a project, such as one of downloads."""
    project = find_project(clues.paths[0], by_path=True)
    if project is None or os.path.exists(os.path.join(project.root, ".git")):
        return False
    is_current = view.project is not None and view.project.root == project.root
    return not is_current and match_workspace(known_workspaces(view.catalog), project, by_path=True) is None


def _own_scope(view: View) -> list[str]:
    """Return the chat's workspace, even if nothing has made it yet."""
    return [claim(view, view.project, view.workspace)[0].scope] if view.project else []


def _bare(name: str) -> str:
    return re.sub(r"-[0-9a-f]{8}$", "", name)


def _at_directory(view: View, directory: str) -> tuple[str, dict[str, object]]:
    by_path = view.settings.text("store.workspace_match") == "path"
    project = find_project(directory, by_path=by_path)
    if project is None:
        raise InputError(f"{directory} is not a project's folder.", "Map to a folder that exists, other than home.")
    workspace, fields = claim(view, project, match_workspace(known_workspaces(view.catalog), project, by_path=by_path))
    return workspace.scope, fields


def _by_clues(view: View, name: str, clues: ProjectClues) -> tuple[str, dict[str, object]]:
    """A workspace that this store already has, or a remote, identifies a project. A path on some machine does not."""
    if clues.directory and find_project(clues.directory, by_path=True):
        return _at_directory(view, clues.directory)
    if f"{WORKSPACES}/{name}" in workspace_folders(view.layout):
        return f"{WORKSPACES}/{name}", {}
    for workspace in known_workspaces(view.catalog):
        if set(clues.remotes) & set(workspace.remotes):
            return workspace.scope, {}
    if not clues.remotes:
        return "", {}
    is_usable = "/" not in name and is_safe_path(f"{WORKSPACES}/{name}/{RECORD_FILE}")
    scope = f"{WORKSPACES}/{name}" if is_usable else new_scope(view, clues.remotes[0])
    return scope, {"remotes": list(clues.remotes)} | ({"disabled": True} if clues.disabled else {})
