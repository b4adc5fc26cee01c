"""A remote that is a folder. It has no server, so mdbrain does a server's work there, and runs none of its hooks."""

import os
from contextlib import closing
from functools import partial

from dulwich.objects import ZERO_SHA, ObjectID
from dulwich.refs import HEADREF, Ref
from dulwich.repo import Repo

from mdbrain.store.flushing import flush
from mdbrain.store.git.locks import despite_locks
from mdbrain.store.git.objects import Git
from mdbrain.store.git.packs import object_files, pack_all, remove_tree
from mdbrain.store.layout import BRANCH
from mdbrain.sync.failures import SHA_256
from mdbrain.sync.transport.negotiation import branches_among, mend_shallow, pack_data, recent_commits


class Folder:
    def __init__(self, git: Git, path: str) -> None:
        self._git = git
        self._path = path

    def destination(self) -> str:
        return self._path

    def branches(self) -> dict[str, str]:
        with Repo(self._path) as folder:
            if folder.object_format != self._git.repo.object_format:
                raise ValueError(SHA_256)
            return branches_among(folder.get_refs())

    def fetch(self, branch: str, *, deepening: bool) -> str:
        repo = self._git.repo
        recent = recent_commits(repo, deepening=deepening)
        with Repo(self._path) as folder:
            tip = folder.refs[Ref(os.fsencode(branch))]
            missing = partial(pack_data, folder, list(iter(recent.next, None)), [tip], recent.shallow)
            despite_locks(lambda: repo.object_store.add_pack_data(*missing()), None)
        flush([os.fspath(repo.object_store.pack_dir)])
        if deepening:
            mend_shallow(repo, tip)
        return tip.decode()

    def push(self, branch: str, expected: str, commit: str) -> str:
        name, old, new = Ref(os.fsencode(branch)), ObjectID(expected.encode() or ZERO_SHA), ObjectID(commit.encode())
        with Repo(self._path) as folder:
            refs, objects = folder.get_refs(), folder.object_store
            if refs.get(name, ZERO_SHA) != old:
                return "it has moved"
            objects.fsync_object_files = True
            despite_locks(lambda: objects.add_pack_data(*pack_data(self._git.repo, refs.values(), [new])), None)
            flush([os.fspath(objects.pack_dir)])
            if not despite_locks(lambda: folder.refs.set_if_equals(name, old, new), None):
                return "it has moved"
            flush([os.path.dirname(os.path.join(folder.controldir(), branch))])
            # So that a plain clone checks the files out, where `git init --bare` left HEAD on a branch never made.
            if folder.bare and folder.refs.follow(HEADREF)[1] is None:
                despite_locks(lambda: folder.refs.set_symbolic_ref(HEADREF, name), None)
        return ""

    def first_branch(self) -> str:
        return BRANCH

    def erase_unreachable(self) -> None:
        """Delete every object that no ref leads to, as a server would in time.

        Other machines take no lock. So only files that were there beforehand go, and only if no ref moved meanwhile.
        """
        while True:
            with closing(Git(self._git.layout, Repo(self._path))) as git:
                earlier, refs = object_files(git), git.repo.get_refs()
                kept = pack_all(git, (commit.decode() for commit in refs.values()))
                logs = os.path.join(git.repo.controldir(), "logs")
                if git.repo.get_refs() == refs:
                    break
        for file in (logs, *earlier):
            if file not in kept:
                remove_tree(file)
