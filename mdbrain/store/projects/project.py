"""Finds the project that a directory belongs to. It only reads, and needs no git library."""

from __future__ import annotations

import os
import re
import zlib

from mdbrain.store.disk import read_file

# Each setting's section, subsection, name and value.
GitConfig = list[tuple[str, str, str, str]]

# In the name of a query's parameter: it says who asks, and not for which repository.
_CREDENTIAL = r"token|auth|key|pass|pwd|secret|sig|user|login|credential|jwt|session|expire"


class Project:
    """A project's root, and its remotes with the one that identifies it first.

    `git` is the folder that all its worktrees share, or "" if it has none or is known by its path alone.
    """

    __slots__ = ("directory", "git", "remotes", "root", "urls")

    def __init__(self, directory: str, root: str, git: str = "", urls: list[str] | None = None) -> None:
        self.directory = as_text(directory)
        self.root = as_text(root)
        self.git = git
        self.urls = urls or []
        self.remotes = [normal_remote(url, root) for url in self.urls]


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
            return Project(directory, folder)
        config = read_git_config(os.path.join(git, "config"))
        return Project(directory, _main_checkout(folder, git, config), git, _urls(config))
    return Project(directory, directory) if folders else None


def _main_checkout(folder: str, git: str, config: GitConfig) -> str:
    """A submodule's git folder lies in its parent's, and names the checkout. A bare repository stands for itself."""
    if os.path.basename(git) == ".git":
        return os.path.dirname(git)
    if not os.path.exists(os.path.join(_own_git_folder(folder), "commondir")):
        return folder
    named = [value for section, _, name, value in config if (section, name) == ("core", "worktree")]
    return os.path.realpath(os.path.join(git, named[-1])) if named else git


def repository_of(path: str) -> str:
    """Return the top of the checkout that a real path lies in, or "". A repository of the home folder is no project."""
    home = os.path.realpath(os.path.expanduser("~"))
    for folder in ancestors(path)[:-1]:
        if folder == home:
            break
        if os.path.lexists(os.path.join(folder, ".git")):
            return folder
    return ""


def current_checkout(project: Project) -> tuple[str, str]:
    """Return the top folder of the checkout in use, which may be a worktree, and its branch: "" if it is on none."""
    for folder in ancestors(project.directory):
        if head := _pointer(os.path.join(_own_git_folder(folder), "HEAD")):
            return folder, as_text(head.partition("refs/heads/")[2])
        if folder == project.root:
            break
    return project.root, ""


def git_folders(checkout: str) -> tuple[str, str]:
    """Return a checkout's own git folder, and the one that its worktrees share: "" if it is no repository."""
    return _own_git_folder(checkout), _git_folder(checkout) or ""


def _own_git_folder(folder: str) -> str:
    git = os.path.join(folder, ".git")
    return os.path.join(folder, _pointer(git).removeprefix("gitdir:").strip()) if os.path.isfile(git) else git


def _git_folder(folder: str) -> str | None:
    """Return the git folder of a checkout; for a worktree, that of the main checkout."""
    git = _own_git_folder(folder)
    if git != os.path.join(folder, ".git"):
        git = os.path.realpath(os.path.join(git, _pointer(os.path.join(git, "commondir"))))
    return git if os.path.exists(os.path.join(git, "HEAD")) else None


def _pointer(file: str) -> str:
    return os.fsdecode((read_file(file) or b"").strip())


def read_settings_file(file: str) -> str:
    """Return the text of another program's settings, or "" if they cannot be read."""
    try:
        return (read_file(file) or b"").decode("utf-8", "replace").removeprefix("\ufeff")
    except (OSError, ValueError):
        return ""


def read_git_config(file: str) -> GitConfig:
    """Read a git config. Dulwich could, but importing it takes longer than a whole prompt may."""
    settings: GitConfig = []
    section = subsection = ""
    for line in map(str.strip, read_settings_file(file).splitlines()):
        name, _, value = map(str.strip, line.partition("="))
        if line.startswith("["):
            section, _, rest = line[1:].partition('"')
            section, subsection = section.partition("]")[0].strip().lower(), rest.partition('"')[0]
        elif value:
            value = value[1:].partition('"')[0] if value[0] == '"' else value.partition("#")[0].partition(";")[0]
            settings.append((section, subsection, name.lower(), value.strip().replace("\\\\", "\\")))
    return settings


def _urls(config: GitConfig) -> list[str]:
    urls: dict[str, str] = {}
    for section, remote, name, value in config:
        if (section, name) == ("remote", "url") and value:
            urls.setdefault(remote, value)
    # By git's custom `upstream` is someone else's repository, such as a template that other projects began from too.
    return [urls[name] for name in sorted(urls, key=lambda name: (name != "origin", name == "upstream"))]


def normal_remote(url: str, base: str) -> str:
    """Return one spelling, free of credentials, for the SSH and HTTPS addresses of a repository."""
    url = url.removeprefix("file://")
    match = re.match(r"(?:\w[\w+]*://(?:[^/]*@)?([^/:?#]+)(?::\d*)?|(?:[^/]*@)?([^/:\\]{2,}):)([^?#]*)([^#]*)", url)
    if match is None:
        return os.path.normpath(os.path.join(base, url)).removesuffix(".git").rstrip("/\\")
    path = match[3].strip("/")
    if match[4] and not path.endswith(".git"):
        path = "/".join(filter(None, [path, *_named_in(match[4][1:])]))
    return f"{match[1] or match[2]}/{path.removesuffix('.git')}".lower()


def _named_in(query: str) -> list[str]:
    """Return what tells repositories apart in a query, such as gitweb's. A value that may be a token is hashed."""
    pairs = [pair.partition("=")[::2] for pair in sorted(query.lower().replace(";", "&").split("&")) if pair]
    pairs = [(name, value.rstrip("/")) for name, value in pairs if not re.search(_CREDENTIAL, name)]
    repositories = [value for _, value in pairs if value.endswith(".git")]
    return repositories or [f"{zlib.crc32(os.fsencode(name + value)):08x}" for name, value in pairs]
