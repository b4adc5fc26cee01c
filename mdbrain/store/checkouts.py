"""What tells one checkout from another when neither its path nor its remote does. Nothing is written into it."""

from __future__ import annotations

import os

from mdbrain.store.project import Project, read_settings_file

_FIRST_LINE_BYTES = 4096


def stamp_of(project: Project) -> str:
    """Return what a checkout keeps through moves and changes of remote, and no copy of it has; "" if it has none.

    That is the time and inode of `description`, which git writes when it makes a repository, and never again.
    """
    try:
        status = os.stat(os.path.join(project.git, "description")) if project.git else None
    except OSError:
        return ""
    return f"{status.st_mtime_ns}-{status.st_ino}" if status else ""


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


def last_commit(project: Project) -> str:
    """Return the id of the commit that HEAD last moved to, or ""."""
    words = read_settings_file(os.path.join(project.git, "logs", "HEAD")).rstrip().rpartition("\n")[2].split()
    return words[1] if len(words) > 1 else ""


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
