"""The store's one remote: which it is, fetching from it, and pushing to it."""

import os
import re
from contextlib import suppress
from typing import Protocol
from urllib.request import url2pathname

from dulwich.errors import NotGitRepository
from dulwich.objects import ZERO_SHA
from dulwich.repo import Repo

from mdbrain.errors import InputError, StoreError
from mdbrain.store.git.locks import despite_locks
from mdbrain.store.git.objects import Git
from mdbrain.store.git.repository import TRACKING, configure, remembered_remote
from mdbrain.store.layout import BRANCH, Layout
from mdbrain.store.projects.addresses import Address
from mdbrain.store.projects.identities import other_stores
from mdbrain.store.projects.project import Project
from mdbrain.store.purge.record import purges_in
from mdbrain.sync.failures import SHA_256, failure, naming_failures, without_logins
from mdbrain.sync.transport.folder import Folder
from mdbrain.sync.transport.git_program import GitProgram, find_git
from mdbrain.sync.transport.negotiation import commits_since
from mdbrain.sync.transport.without_git import Dulwich

_MASTER = "refs/heads/master"
_ADDRESS = r"(?:https?|ssh|git)://|(?:[^/:\\]+@)?[^/:\\]{2,}:(?!:|//)"
_HOLDS_CREDENTIAL = r"https?://(?=[^/]*@)(?:[^/:@]*:|[^/@]{30})"


class _Carrier(Protocol):
    """Moves objects between the store and one address. Branches have their full names."""

    def destination(self) -> str:
        """Return the address after git's `insteadOf`."""

    def branches(self) -> dict[str, str]:
        """Return each branch's newest commit."""

    def fetch(self, branch: str, *, deepening: bool) -> str:
        """Copy a branch's history to the disk here, and return the commit that it then had."""

    def push(self, branch: str, expected: str, commit: str) -> str:
        """Move a branch if it is at `expected`, where "" is nowhere. Return why that was refused, or ""."""

    def first_branch(self) -> str:
        """Return the branch to start on an empty remote: the one that a clone will check out."""


class Remote:
    """The remote that was given, or else the one remembered, which git's users know as origin."""

    def __init__(self, git: Git, given: str | None, store_root: str, *, is_automatic: bool = False) -> None:
        self._git = git
        self._remembered, self._taken_in = remembered_remote(git.repo)
        if given == "origin":
            given = None
        address = given or self._remembered
        if not address:
            raise InputError("This store has no remote yet.", "Name one: `mdbrain sync git@host:you/memory.git`.")
        if given and re.match(_HOLDS_CREDENTIAL, given):
            raise InputError(
                "That address holds a password or token.", "Leave it out, and use a git credential helper."
            )
        if re.search(r"(?:^|//|@)-", address):
            raise InputError("A remote's host or user cannot start with a dash.", "Check the address.")
        program = find_git()
        self._carrier: _Carrier = (
            GitProgram(program, git, address, is_automatic=is_automatic) if program else Dulwich(git, address)
        )
        with naming_failures(address):
            self._destination = address if os.path.isabs(address) else self._carrier.destination()
        if self._destination == address and not re.match(_ADDRESS, address):
            address = self._destination = _local_folder(address, store_root)
            self._carrier = Folder(git, address)
            if given:
                self._make_repository(address)
        self._address = address
        # For messages and results.
        self.url = without_logins(address)
        _require_unshared(address, store_root)

    def _make_repository(self, folder: str) -> None:
        """Make a new or empty folder into a bare repository, so that no git program is needed."""
        if not os.path.exists(folder) and self._remembered:
            raise InputError(
                f"There is no folder {folder}, and this store syncs with {without_logins(self._remembered)}.",
                "Check the path. To start a new remote there, make the empty folder first.",
            )
        if os.path.isdir(os.path.dirname(folder)) and not os.path.lexists(folder):
            os.mkdir(folder, mode=0o700)
        if os.path.isdir(folder) and not os.listdir(folder):
            Repo.init_bare(folder, default_branch=b"main").close()

    @property
    def last_seen(self) -> str:
        """The remote's newest commit as of the last sync with it, or ""."""
        return self._taken_in if self._address == self._remembered else ""

    def note(self, commit: str) -> None:
        """Remember this remote, and that this store has taken in its history up to a commit."""
        repo = self._git.repo
        if self._address != self._remembered:
            despite_locks(lambda: repo.refs.remove_if_equals(TRACKING, None), self._git.layout.root)
            fetched = "+refs/heads/*:refs/remotes/origin/*"
            configure(repo, {"remote.origin.url": self._address, "remote.origin.fetch": fetched})
            self._remembered = self._address
        if commit:
            # This comes first, so that the next sync finishes an erasure that was killed.
            self._erase_purged(self._git.side_ref(TRACKING), commit)
            self._git.set_side_ref(TRACKING, commit)

    def _erase_purged(self, earlier: str, later: str) -> None:
        """If the remote is a folder, and a purge has reached it between two commits, erase what that left behind."""
        git, folder = self._git, _path_of(self._destination)
        if os.path.isabs(folder) and os.path.isdir(os.path.join(folder, "objects")):
            with naming_failures(self._address):
                if purges_in(map(git.revision, commits_since(git.repo, earlier, later))):
                    Folder(git, folder).erase_unreachable()

    def fetch(self, *, whole: bool = False) -> str:
        """Copy the remote's history here, and return its newest commit, or "" if it is empty.

        A shallow store stays shallow, unless `whole` asks for the history that it lacks too.
        """
        repo = self._git.repo
        deepening = whole and bool(repo.get_shallow())
        with naming_failures(self._address):
            branch, tip = self._newest()
            # What a killed fetch left may be incomplete, so only a commit that a ref reaches counts as here.
            if not tip or (not deepening and tip.encode() in repo.get_refs().values()):
                return tip
            return self._carrier.fetch(branch, deepening=deepening)

    def push(self, expected: str, commit: str) -> bool:
        """Move the remote from `expected` to `commit`. Return False if it has moved meanwhile."""
        with naming_failures(self._address):
            # Most stores are on main, and trying that first saves a connection.
            refusal = self._carrier.push(BRANCH, expected, commit) if expected else "not tried"
            if not refusal:
                return True
            branch, tip = self._newest()
            if tip != expected:
                return tip == commit
            if branch != BRANCH:
                refusal = self._carrier.push(branch or self._carrier.first_branch(), expected, commit)
            if refusal and self._newest()[1] == expected:
                raise failure(self._address, f"it refused the push: {refusal}")
            return not refusal

    def _newest(self) -> tuple[str, str]:
        """Return the branch that holds the store and its commit, both "" if there are no branches.

        It depends on the remote's branches alone, so that every machine picks the same one, to fetch and to push.
        """
        branches = self._carrier.branches()
        if any(len(commit) != len(ZERO_SHA) for commit in branches.values()):
            raise ValueError(SHA_256)
        for name in (BRANCH, _MASTER):
            if name in branches:
                return name, branches[name]
        if len(branches) > 1:
            raise not_a_store(self.url, "it has several branches, and none is main or master")
        return next(iter(branches.items()), ("", ""))


def not_a_store(url: str, reason: str) -> StoreError:
    return StoreError(f"{url} is not an mdbrain store: {reason}.", "Use an empty repository. Nothing here was changed.")


def _require_unshared(url: str, store_root: str) -> None:
    """Two identities with one remote would each receive all of the other's memories.

    This is checked at every sync, since a store that was cloned or copied comes with its remote already set.
    """

    def address_of(typed: str, root: str) -> Address:
        place = os.path.realpath(typed) if os.path.isabs(typed) else typed
        return Address(place, Project(root, root, os.path.join(root, ".git")))

    for name, other in other_stores(Layout(store_root)).items():
        remote = ""
        with suppress(NotGitRepository), Repo(other.root) as repo:
            remote, _ = remembered_remote(repo)
        ours = address_of(url, store_root)
        for what, place in (("store", other.root), ("remote", remote)):
            theirs = address_of(place, other.root)
            if place and ours.among(theirs.names) and not ours.is_apart_from(theirs.access):
                raise InputError(
                    f"Nothing was synced, because {without_logins(url)} is the {what} of another identity, {name}.",
                    f"Give each identity a remote of its own. To sync {name}, add --identity {name}.",
                )


def _path_of(address: str) -> str:
    return url2pathname(address.removeprefix("file://")) if address.startswith("file://") else address


def _local_folder(typed: str, store_root: str) -> str:
    path = _path_of(typed)
    if "://" in path or "::" in path:
        raise InputError(f"{without_logins(typed)!r:.100} is not a path, or an SSH or HTTPS address.")
    folder = os.path.abspath(os.path.expanduser(path))
    if os.path.exists(os.path.join(folder, ".git")) or (folder + os.sep).startswith(store_root + os.sep):
        raise InputError(
            f"{folder} is a working folder, whose files a push would leave behind.",
            "Name a new or empty folder, and sync both stores with that.",
        )
    # A bare word is more often a slip than a wish to copy every memory into the current project.
    if os.path.basename(path) == path and not os.path.exists(folder):
        raise InputError(f"There is no folder {folder}.", f"To start a new remote there, write it as ./{path}.")
    return folder
