"""What tells one checkout from another when neither its path nor its remote does. Nothing is written into it."""

from __future__ import annotations

import os

from mdbrain.store.projects.project import Project, find_project, read_settings_file

_FIRST_LINE_BYTES = 4096


def stamp_of(project: Project) -> str:
    """Return what a checkout keeps through moves and changes of remote, and no copy of it has; "" if it has none.

    That is the time and inode of `description`, which git writes when it makes a repository, and never again.
    """
    return _stamp(project.git) if project.git else ""


def _stamp(git: str) -> str:
    try:
        status = os.stat(os.path.join(git, "description"))
    except (OSError, ValueError):
        return ""
    return f"{status.st_mtime_ns}-{status.st_ino}"


def find_checkouts(stamps: list[str], paths: list[str]) -> dict[str, Project]:
    """Return, by stamp and in that order, the checkouts that are still at these paths or were renamed beside them."""
    found: dict[str, Project | None] = {}
    for path in paths if stamps else ():
        project = find_project(path, by_path=False)
        if project and (stamp := stamp_of(project)) in stamps:
            found[stamp] = project
            continue
        for folder in _beside(path):
            if (stamp := _stamp(os.path.join(folder, ".git"))) in stamps:
                found[stamp] = find_project(folder, by_path=False)
    return {stamp: project for stamp in stamps if (project := found.get(stamp))}


def _beside(path: str) -> list[str]:
    parent = os.path.dirname(path)
    try:
        return [os.path.join(parent, name) for name in os.listdir(parent)]
    except (OSError, ValueError):
        return []


def configured_at(project: Project) -> float:
    """Return when a checkout's settings last changed, in seconds. Its remote was set then or earlier."""
    return os.path.getmtime(os.path.join(project.git, "config"))


def made_at(stamp: str) -> float:
    """Return when a checkout was made, in seconds, or 0 if that is not known."""
    nanoseconds = stamp.partition("-")[0]
    return int(nanoseconds) / 10**9 if nanoseconds.isdecimal() else 0


def cloned_from(project: Project) -> str:
    """Return the address that a checkout was cloned from, for as long as git's log of HEAD goes back that far."""
    try:
        with open(os.path.join(project.git, "logs", "HEAD"), "rb") as log:
            return log.readline(_FIRST_LINE_BYTES).decode("utf-8", "replace").partition("\tclone: from ")[2].strip()
    except OSError:
        return ""


def own_commit(project: Project) -> str:
    """Return the id of the last commit that was made in a checkout, or "". One that was cloned may be a template's."""
    for line in reversed(read_settings_file(os.path.join(project.git, "logs", "HEAD")).splitlines()):
        move, _, action = line.partition("\t")
        if action.startswith("commit"):
            return move.partition(" ")[2].partition(" ")[0]
    return ""


def has_commit(project: Project, commit: str) -> bool:
    """Return whether a repository has this commit, loose or listed in the index of a pack."""
    import mmap

    objects = os.path.join(project.git, "objects")
    try:
        wanted = bytes.fromhex(commit)
        if os.path.isfile(os.path.join(objects, commit[:2], commit[2:])):
            return True
        for name in os.listdir(os.path.join(objects, "pack")):
            if wanted and name.endswith(".idx"):
                with (
                    open(os.path.join(objects, "pack", name), "rb") as file,
                    mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as index,
                ):
                    if index.find(wanted) >= 0:
                        return True
    except (OSError, ValueError):
        pass
    return False
