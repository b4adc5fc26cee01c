"""Says which identity a directory belongs to: by the listed folders, and by the repositories that lie in them.

A repository is its identity's in every worktree, clone and submodule, wherever those are.
"""

from __future__ import annotations

import os

from mdbrain.errors import InputError
from mdbrain.store.layout import CONFIG_FILE, MAIN, Layout
from mdbrain.store.projects.identity_list import listed_identities, real_folder, store_of
from mdbrain.store.projects.project import Project, ancestors, find_project, read_settings_file

# An identity's name, and the listed folder by which it claims a place.
Claim = tuple[str, str]

# How far a listed folder is searched for repositories and links. Beyond that, those that have a workspace are known.
_MAX_DEPTH = 4
_MAX_FOLDERS = 1000


class Owners:
    """The identities' folders as they are now. Each is searched once at most, so make a new one for each event."""

    def __init__(self, main: Layout) -> None:
        self._main = main
        self._claims = [
            (name, real_folder(folder)) for name, folders in listed_identities(main).items() for folder in folders
        ]
        self._contents: dict[str, tuple[list[str], list[str]]] = {}

    def listing(self, place: str) -> str | None:
        """Return the identity with the deepest listed folder that holds a place."""
        claim = self._deepest(os.path.realpath(place)) if self._claims else None
        return claim[0] if claim else None

    def owner(self, directory: str | None) -> str | None:
        """Return the identity that a directory belongs to, or None if none claims it. Raise if two do."""
        if not directory or not self._claims:
            return None
        directory = os.path.realpath(directory)
        name, folder = self._deepest(directory) or (None, "")
        # What is listed itself is where the person put it, so only a project below the listed folder can be claimed.
        projects = _projects_around(directory, folder)
        sources = [place for project in projects for place in (project.root, *project.remotes[:1])]
        claims = [self._deepest(real_folder(place)) for place in sources if os.path.isabs(place)]
        if name in (None, MAIN) and projects:
            claims += [claim for claim in self._claims if claim[0] != MAIN and self._has(claim, projects, folder)]
        # A folder that is listed inside another identity's is an exception to that one's claims.
        names = {claim[0] for claim in claims if claim and not _holds(claim[1], folder)} | {name or MAIN}
        rivals = sorted(names - {MAIN})
        if len(rivals) > 1:
            raise InputError(
                f"No memory is used, because {directory} is a checkout that both {rivals[0]} and {rivals[1]} have.",
                "Give its folder to one of them with `mdbrain identity add NAME --under DIR`.",
            )
        return rivals[0] if rivals else name

    def _deepest(self, place: str) -> Claim | None:
        holding = sorted((claim for claim in self._claims if _holds(claim[1], place)), key=lambda claim: -len(claim[1]))
        for name, folder in holding[1:]:
            if name != holding[0][0] and len(folder) == len(holding[0][1]):
                raise InputError(
                    f"No memory is used, because the identities {holding[0][0]} and {name} are both under {folder}.",
                    f"Take it from one of them in the main store's {CONFIG_FILE}.",
                )
        return holding[0] if holding else None

    def _has(self, claim: Claim, projects: list[Project], listed: str) -> bool:
        """Return whether a listed folder has a link to one of these projects, or another clone of it."""
        from mdbrain.store.projects.top_level import read_top_level
        from mdbrain.store.projects.workspaces import match_workspace

        name, folder = claim
        if folder not in self._contents:
            self._contents[folder] = _search(folder, {other for _, other in self._claims})
        links, checkouts = self._contents[folder]
        places = [_on_disk(place) for project in projects for place in (project.directory, project.root)]
        if any(_holds(link, place) for link in links if not _holds(link, listed) for place in places):
            return True
        if any(_has_clone(checkouts, project, [folder, *links]) for project in projects if project.urls):
            return True
        # A workspace that was only made by naming the identity somewhere else claims nothing.
        recorded = [
            workspace
            for workspace in read_top_level(self._main.beside(store_of(self._main, name)))[1]
            if any(self._deepest(_on_disk(place)) == claim for place in workspace.paths + workspace.links)
        ]
        return any(match_workspace(recorded, project, by_path=False) for project in projects)


def _on_disk(recorded: str) -> str:
    return os.fsdecode(recorded.encode("utf-8", "replace"))


def _projects_around(directory: str, listed: str) -> list[Project]:
    """Return a directory's project and each repository that holds it, as one holds its submodules."""
    tops = [folder for folder in ancestors(directory) if os.path.exists(os.path.join(folder, ".git"))]
    below = [top for top in tops or [directory] if len(top) > len(listed)]
    projects = (find_project(folder, by_path=False) for folder in ([directory, *below[1:]] if below else ()))
    return [project for project in projects if project]


def _search(top: str, listed: set[str]) -> tuple[list[str], list[str]]:
    """Return where the links in a folder lead, and the checkouts in it. Neither checkouts nor links are entered."""
    links, checkouts = [], []
    waiting = [(top, 0)]
    for folder, depth in waiting:
        if os.path.lexists(os.path.join(folder, ".git")):
            checkouts.append(folder)
            if depth:
                continue
        for entry in _folders_in(folder) if depth < _MAX_DEPTH else ():
            if not entry.is_symlink():
                if entry.path not in listed and len(waiting) < _MAX_FOLDERS:
                    waiting.append((entry.path, depth + 1))
            elif not _holds(target := os.path.realpath(entry.path), top):  # as a link to the home folder would
                links.append(target)
    return links, checkouts + links


def _folders_in(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            found = [entry for entry in entries if not entry.name.startswith(".") and os.path.isdir(entry)]
    except OSError:
        return []
    return sorted(found, key=lambda entry: entry.name)


def _has_clone(checkouts: list[str], project: Project, within: list[str]) -> bool:
    """A worktree of a repository that lies elsewhere makes that repository no one's."""
    from mdbrain.store.projects.workspaces import address_of

    name = os.path.basename(project.remotes[0]).partition("%")[0].partition(" ")[0].lower()
    for checkout in checkouts:
        # Most are ruled out by one read. An address with a query may have no word of its name.
        config = read_settings_file(os.path.join(checkout, ".git", "config")).lower()
        other = find_project(checkout, by_path=False) if not config or name in config or "?" in config else None
        if other and other.urls and any(_holds(folder, _on_disk(other.root)) for folder in within):
            ours, theirs = address_of(project.urls[0], project), address_of(other.urls[0], other)
            if ours.among(theirs.names) and not ours.is_apart_from(theirs.access):
                return True
    return False


def _holds(folder: str, place: str) -> bool:
    """Return whether a place is a folder or lies below it. Neither may have a link in its path."""
    if not place.casefold().startswith(folder.casefold()):
        return False
    above = next((item for item in ancestors(place) if item.casefold() == folder.casefold()), None)
    try:
        return above is not None and (above == folder or os.path.samefile(folder, above))
    except OSError:
        return True  # there are not two folders whose names differ in case, so this is the one that was meant
