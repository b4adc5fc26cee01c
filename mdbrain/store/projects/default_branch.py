"""Finds the commits that a checkout and its repository's default branch are at. Every prompt pays for this."""

from __future__ import annotations

import os
import re

from mdbrain.store.disk import read_file
from mdbrain.store.projects.project import git_folders, read_git_config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_USUAL_NAMES = ("main", "master", "trunk", "develop")
# While git is in the middle of something, these name the commits whose changes it has put among the files.
_INCOMING = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge/stopped-sha", "rebase-apply/original-commit", "SQUASH_MSG")
_SYMBOLIC = "ref: "


class Tips:
    """The commit that is checked out, and the default branch's here and on the remote. Any may be "".

    `read` gives what a ref holds: an id, "ref: " and another's name, or "".
    """

    __slots__ = ("head", "incoming", "local", "remote")

    def __init__(self, git: str, read: Callable[[str], str]) -> None:
        def commit(name: str) -> str:
            value = read(name)
            return read(value.removeprefix(_SYMBOLIC)) if value.startswith(_SYMBOLIC) else value

        self.head = commit("HEAD")
        self.incoming = _incoming(read)
        branch, self.remote = _on_the_remote(git, read)
        if not branch:
            names = (_first_branch(git), *_USUAL_NAMES)
            existing = [name for name in names if name and read(f"refs/heads/{name}")]
            branch = min(existing, key=lambda name: name not in _USUAL_NAMES, default="")
        self.local = commit(f"refs/heads/{branch}") if branch else ""

    @property
    def is_all_merged(self) -> bool:
        """Whether the checkout is at the default branch, wherever that is kept."""
        return not self.incoming and ({self.local, self.remote} - {""} or {""}) == {self.head}

    def __str__(self) -> str:
        return " ".join([self.head, self.local, self.remote, *self.incoming])


def _incoming(read: Callable[[str], str]) -> list[str]:
    """A squash leaves no ref, only a log of its commits, in which their messages are indented."""
    named = "\n".join(map(read, _INCOMING))
    return re.findall(r"(?m)^(?:commit )?([0-9a-f]{7,64})\b", named) if named.strip() else []


def refs_state(checkout: str) -> str:
    """Return a value that changes with any of a checkout's `Tips`, or "" while they are all one commit."""
    own, shared = git_folders(os.fsdecode(checkout.encode()))
    if not shared:
        return ""
    # Only a git library can read refs that are kept in tables, but any change to them changes the tables' names.
    if tables := [_text(os.path.join(git, "reftable", "tables.list")) for git in (own, shared) if has_ref_tables(git)]:
        return " ".join([*tables, *_incoming(lambda name: _text(os.path.join(own, name)))])
    tips = Tips(shared, ref_reader(own, shared))
    return "" if tips.is_all_merged else str(tips)


def has_ref_tables(git: str) -> bool:
    return os.path.isdir(os.path.join(git, "reftable"))


def ref_reader(own: str, shared: str) -> Callable[[str], str]:
    """Return what reads refs from git's plain files. A worktree has its own HEAD, and shares the branches."""
    packed = read_file(os.path.join(shared, "packed-refs")) or b""

    def read(name: str) -> str:
        if loose := _text(os.path.join(shared if name.startswith("refs/") else own, name)):
            return loose
        end = packed.find(b" %s\n" % os.fsencode(name)) if name.startswith("refs/") else -1
        return packed[packed.rfind(b"\n", 0, end) + 1 : end].decode("ascii", "replace") if end > 0 else ""

    return read


def _text(file: str) -> str:
    return os.fsdecode((read_file(file) or b"").strip()) if os.path.isfile(file) else ""


def _on_the_remote(git: str, read: Callable[[str], str]) -> tuple[str, str]:
    """Return the default branch's name and commit as last fetched.

    The remote is `origin`, unless the person's own copy of that branch follows another, as in the clone of a fork.
    A remote that was only added, which may be anyone's, never counts.
    """
    origin = "refs/remotes/origin/"
    followed = {
        branch: value
        for section, branch, name, value in read_git_config(os.path.join(git, "config"))
        if (section, name) == ("branch", "remote")
    }
    for branch in filter(None, (read(f"{origin}HEAD").partition(origin)[2], *_USUAL_NAMES)):
        for remote in dict.fromkeys((followed.get(branch, "origin"), "origin")):
            if commit := read(f"refs/remotes/{remote}/{branch}"):
                return branch, commit
    return "", ""


def _first_branch(git: str) -> str:
    """Return the branch that a repository was begun on, if it was begun here and git's log goes back that far."""
    log = read_file(os.path.join(git, "logs", "HEAD")) or b""
    if b"\tcommit (initial)" not in log.partition(b"\n")[0]:
        return ""
    left = re.search(rb"\tcheckout: moving from (\S+)", log)
    return os.fsdecode(left[1]) if left else _text(os.path.join(git, "HEAD")).partition("refs/heads/")[2]
