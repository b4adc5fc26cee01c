"""Finds the project that a directory belongs to. It only reads, and needs no git library."""

from __future__ import annotations

import os
import re

from mdbrain.store.layout import read_file


class Project:
    """A project's root, and its remotes with the one that identifies it first."""

    __slots__ = ("directory", "remotes", "root")

    def __init__(self, directory: str, root: str, remotes: list[str]) -> None:
        self.directory = directory
        self.root = root
        self.remotes = remotes


def as_text(file: str) -> str:
    """Return a place on disk as it is recorded, whatever the locale."""
    return os.fsencode(file).decode("utf-8", "replace")


def ancestors(directory: str) -> list[str]:
    """Return a directory and each folder above it, nearest first."""
    chain = [directory]
    while (parent := os.path.dirname(chain[-1])) != chain[-1]:
        chain.append(parent)
    return chain


def find_project(directory: str, *, by_path: bool) -> Project | None:
    """Return the project, or None in the home folder, at the top of the disk, or where there is no such folder."""
    if not os.path.isdir(directory):
        return None
    directory = os.path.realpath(directory)
    home = os.path.realpath(os.path.expanduser("~"))
    folders = ancestors(directory)[:-1]
    if home in folders:
        folders = folders[: folders.index(home)]
    for folder in folders:
        git = _git_folder(folder)
        if git is None:
            continue
        if by_path:
            return Project(as_text(directory), as_text(folder), [])
        root = os.path.dirname(git) if os.path.basename(git) == ".git" else git
        return Project(as_text(directory), as_text(root), _remotes(git, root))
    return Project(as_text(directory), as_text(directory), []) if folders else None


def current_checkout(project: Project) -> tuple[str, str]:
    """Return the top folder of the checkout in use, which may be a worktree, and its branch: "" if it is on none."""
    for folder in ancestors(project.directory):
        git = os.path.join(folder, ".git")
        if os.path.isfile(git):
            git = os.path.join(folder, _pointer(git).removeprefix("gitdir:").strip())
        if head := _pointer(os.path.join(git, "HEAD")):
            return folder, as_text(head.partition("refs/heads/")[2])
        if folder == project.root:
            break
    return project.root, ""


def _git_folder(folder: str) -> str | None:
    """Return the git folder of a checkout; for a worktree, that of the main checkout."""
    git = os.path.join(folder, ".git")
    if os.path.isfile(git):
        git = os.path.join(folder, _pointer(git).removeprefix("gitdir:").strip())
        git = os.path.realpath(os.path.join(git, _pointer(os.path.join(git, "commondir"))))
    return git if os.path.exists(os.path.join(git, "HEAD")) else None


def _pointer(file: str) -> str:
    return os.fsdecode((read_file(file) or b"").strip())


def _remotes(git: str, root: str) -> list[str]:
    config = (read_file(os.path.join(git, "config")) or b"").decode("utf-8-sig", "replace")
    urls: dict[str, str] = {}
    remote = ""
    for line in map(str.strip, config.splitlines()):
        name, _, value = line.partition("=")
        if line.startswith("["):
            remote = line.split('"')[1] if line.lower().startswith('[remote "') else ""
        elif remote and name.strip().lower() == "url" and value.strip():
            urls.setdefault(remote, value.strip().strip('"').replace("\\\\", "\\"))
    return [normal_remote(urls[name], root) for name in sorted(urls, key=lambda name: name != "origin")]


def normal_remote(url: str, base: str) -> str:
    """Return one spelling, free of credentials, for the SSH and HTTPS addresses of a repository."""
    url = url.removeprefix("file://")
    match = re.match(r"(?:\w[\w+]*://(?:[^/]*@)?([^/:]+)(?::\d*)?|(?:[^/]*@)?([^/:\\]{2,}):)([^?#]*)", url)
    if match is None:
        return os.path.normpath(os.path.join(base, url)).removesuffix(".git").rstrip("/\\")
    return f"{match[1] or match[2]}/{match[3].strip('/').removesuffix('.git')}".lower()
