"""The store's one remote: which it is, fetching from it, and pushing to it."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.request import url2pathname

from dulwich.client import GitClient, LocalGitClient
from dulwich.errors import NotGitRepository
from dulwich.objects import ZERO_SHA, ObjectID
from dulwich.pack import UnpackedObject
from dulwich.refs import HEADREF, Ref
from dulwich.repo import Repo

from mdbrain.errors import InputError, StoreError
from mdbrain.store.addresses import Address
from mdbrain.store.git.objects import Git
from mdbrain.store.git.repository import TRACKING, configure, remembered_remote
from mdbrain.store.identities import other_stores
from mdbrain.store.layout import BRANCH, Layout
from mdbrain.store.project import Project
from mdbrain.sync.negotiation import RecentCommits, mend_shallow, pack_data
from mdbrain.sync.transport import Transport, rewritten

if TYPE_CHECKING:
    from dulwich.client import DetermineWantsFunc

_Refs = Mapping[Ref, ObjectID]

_MAIN = Ref(BRANCH.encode())
_MASTER = Ref(b"refs/heads/master")
_SHA_256 = "it uses SHA-256, which mdbrain cannot read"
_ADDRESS = r"(?:https?|ssh|git)://|(?:[^/:\\]+@)?[^/:\\]{2,}:(?!:|//)"
_HOLDS_CREDENTIAL = r"https?://(?=[^/]*@)(?:[^/:@]*:|[^/@]{30})"


class Remote:
    """The remote that was given, or else the one remembered, which git's users know as origin."""

    def __init__(self, git: Git, given: str | None, store_root: str, *, is_automatic: bool = False) -> None:
        self._git = git
        self._remembered, self._taken_in = remembered_remote(git.repo)
        if given == "origin":
            given = None
        self.url = given or self._remembered
        if not self.url:
            raise InputError("This store has no remote yet.", "Name one: `mdbrain sync git@host:you/memory.git`.")
        if given and re.match(_HOLDS_CREDENTIAL, given):
            raise InputError(
                "That address holds a password or token.", "Leave it out, and use a git credential helper."
            )
        if re.search(r"(?:^|//|@)-", self.url):
            raise InputError("A remote's host or user cannot start with a dash.", "Check the address.")
        is_alias = rewritten(git.repo.get_config_stack(), self.url) != self.url
        if not is_alias and not re.match(_ADDRESS, self.url):
            self.url = _local_folder(self.url, store_root)
            if given:
                self._make_repository()
        _require_unshared(self.url, store_root)
        self._transport = Transport(git.repo, self.url, is_automatic=is_automatic)

    def _make_repository(self) -> None:
        """Make a new or empty folder into a bare repository, so that no git program is needed."""
        if not os.path.exists(self.url) and self._remembered:
            raise InputError(
                f"There is no folder {self.url}, and this store syncs with {self._remembered}.",
                "Check the path. To start a new remote there, make the empty folder first.",
            )
        if os.path.isdir(os.path.dirname(self.url)) and not os.path.lexists(self.url):
            os.mkdir(self.url, mode=0o700)
        if os.path.isdir(self.url) and not os.listdir(self.url):
            Repo.init_bare(self.url, default_branch=b"main").close()

    @property
    def last_seen(self) -> str:
        """The remote's newest commit as of the last sync with it, or ""."""
        return self._taken_in if self.url == self._remembered else ""

    def note(self, commit: str) -> None:
        """Remember this remote, and that this store has taken in its history up to a commit."""
        repo = self._git.repo
        if self.url != self._remembered:
            repo.refs.remove_if_equals(TRACKING, None)
            configure(
                repo, {"remote.origin.url": self.url, "remote.origin.fetch": "+refs/heads/*:refs/remotes/origin/*"}
            )
            self._remembered = self.url
        if commit:
            self._git.set_side_ref(TRACKING, commit)

    def fetch(self, *, whole: bool = False) -> str:
        """Copy the remote's history here, and return its newest commit, or "" if it is empty.

        A shallow store stays shallow, unless `whole` asks for the history that it lacks too.
        """
        repo = self._git.repo
        shallow = repo.get_shallow()
        deepening = whole and bool(shallow)
        # What a killed fetch left may be incomplete, so only a commit that a ref reaches counts as here.
        here = {} if deepening else repo.get_refs()
        tip: ObjectID | None = None

        # The tip is taken here, since the remote may have moved on by the time the copy is done.
        def wanted(refs: _Refs, depth: int | None = None) -> list[ObjectID]:
            nonlocal tip
            branch = self._branch_among(refs)
            tip = refs[branch] if branch else None
            if tip and len(tip) != len(ZERO_SHA):
                raise ValueError(_SHA_256)
            return [tip] if tip and tip not in here.values() else []

        def copy(client: GitClient, path: bytes) -> None:
            # To deepen, it asks as an empty repository would, which every server and protocol version understands.
            tips = [here[name] for name in (TRACKING, _MAIN) if name in here]
            recent = RecentCommits(repo, tips, set() if deepening else shallow)
            if isinstance(client, LocalGitClient):
                _copy_from_folder(repo, path, wanted, recent)
            else:
                _copy_from_server(repo, client, path, wanted, recent)

        self._transport.call(copy)
        if tip and deepening:
            mend_shallow(repo, tip)
        return (tip or b"").decode()

    def push(self, expected: str, commit: str) -> bool:
        """Move the remote from `expected` to `commit`. Return False if it has moved meanwhile."""
        repo = self._git.repo
        branch = _MAIN if expected else self._transport.call(_first_branch, pushing=True)
        moved = False
        remarks: list[bytes] = []

        def update(refs: dict[Ref, ObjectID]) -> dict[Ref, ObjectID]:
            nonlocal branch, moved
            branch = self._branch_among(refs) or branch
            moved = refs.get(branch, b"").decode() != expected
            return {} if moved else {branch: ObjectID(commit.encode())}

        def objects(have: Set[ObjectID], want: Set[ObjectID], **_: object) -> tuple[int, Iterator[UnpackedObject]]:
            return pack_data(repo, have, want)

        def send(client: GitClient, path: bytes) -> str | None:
            result = client.send_pack(path, update, objects, remarks.append)
            if isinstance(client, LocalGitClient):
                _point_unborn_head(path, branch)
            return (result.ref_status or {}).get(branch)

        if refusal := self._transport.call(send, pushing=True):
            moved = self.fetch() != expected
            if not moved:
                reason = b"".join(remarks).decode("utf-8", "replace")
                raise self._transport.failure(f"it refused the push ({refusal}). {reason}")
        return not moved

    def _branch_among(self, refs: _Refs) -> Ref | None:
        """Return the branch that holds the store, or None if there are no branches.

        It depends on the remote's branches alone, so that every machine picks the same one, to fetch and to push.
        """
        branches = [name for name, commit in refs.items() if name.startswith(b"refs/heads/") and commit != ZERO_SHA]
        for name in (_MAIN, _MASTER):
            if name in branches:
                return name
        if len(branches) > 1:
            raise not_a_store(self.url, "it has several branches, and none is main or master")
        return branches[0] if branches else None


def _copy_from_folder(repo: Repo, path: bytes, wanted: "DetermineWantsFunc", recent: RecentCommits) -> None:
    with Repo(os.fsdecode(path)) as source:
        if source.object_format != repo.object_format:
            raise ValueError(_SHA_256)
        if wants := wanted(source.get_refs()):
            repo.object_store.add_pack_data(*pack_data(source, iter(recent.next, None), wants, recent.shallow))


def _copy_from_server(
    repo: Repo, client: GitClient, path: bytes, wanted: "DetermineWantsFunc", recent: RecentCommits
) -> None:
    with tempfile.TemporaryFile(dir=repo.controldir()) as pack:
        result = client.fetch_pack(path, wanted, recent, pack.write)
        if result.object_format not in (None, repo.object_format.name):
            raise ValueError(_SHA_256)
        if pack.tell():
            pack.seek(0)
            repo.object_store.add_thin_pack(pack.read, None)
    if result.new_shallow:
        repo.update_shallow(result.new_shallow, None)


def _first_branch(client: GitClient, path: bytes) -> Ref:
    """Return the branch to start on an empty remote: the one that a clone will check out.

    A server's HEAD cannot be moved from here, so its choice is followed, if it tells it. A folder's HEAD can be.
    """
    if isinstance(client, LocalGitClient):
        return _MAIN
    branch = client.get_refs(path).symrefs.get(HEADREF, _MAIN)
    return branch if branch.startswith(b"refs/heads/") else _MAIN


def _point_unborn_head(path: bytes, branch: Ref) -> None:
    """Make a plain clone check the files out, where `git init --bare` left HEAD on a branch that was never made."""
    with Repo(os.fsdecode(path)) as folder:
        if folder.bare and branch in folder.refs and folder.refs.follow(HEADREF)[1] is None:
            folder.refs.set_symbolic_ref(HEADREF, branch)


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
                    f"Nothing was synced, because {url} is the {what} of another identity, {name}.",
                    f"Give each identity a remote of its own. To sync {name}, add --identity {name}.",
                )


def _local_folder(typed: str, store_root: str) -> str:
    path = url2pathname(typed.removeprefix("file://")) if typed.startswith("file://") else typed
    if "://" in path or "::" in path:
        raise InputError(f"{typed!r:.100} is not a path, or an SSH or HTTPS address.")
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
