"""Reaches a server where there is no git program, with those of git's settings that dulwich reads by itself."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Set
from typing import IO, cast

from dulwich.client import GitClient, default_urllib3_manager, get_transport_and_path
from dulwich.config import apply_instead_of
from dulwich.objects import ZERO_SHA, ObjectID
from dulwich.pack import UnpackedObject
from dulwich.refs import HEADREF, Ref
from urllib3 import PoolManager

from mdbrain.store.flushing import flush
from mdbrain.store.git.locks import despite_locks
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import BRANCH
from mdbrain.sync.failures import SILENCE_S
from mdbrain.sync.transport.negotiation import branches_among, mend_shallow, pack_data, recent_commits


class Dulwich:
    def __init__(self, git: Git, url: str) -> None:
        self._repo = git.repo
        self._url = url

    def destination(self) -> str:
        return apply_instead_of(self._repo.get_config_stack(), self._url)

    def branches(self) -> dict[str, str]:
        client, path = self._client("pull")
        return branches_among(client.get_refs(path).refs)

    def fetch(self, branch: str, *, deepening: bool) -> str:
        repo = self._repo
        tips: list[ObjectID] = []

        def wanted(refs: Mapping[Ref, ObjectID], depth: int | None = None) -> list[ObjectID]:
            tips.append(refs[Ref(os.fsencode(branch))])
            return tips

        def add(pack: IO[bytes]) -> None:
            pack.seek(0)
            repo.object_store.add_thin_pack(pack.read, None)

        client, path = self._client("pull")
        with tempfile.TemporaryFile(dir=repo.controldir()) as pack:
            result = client.fetch_pack(path, wanted, recent_commits(repo, deepening=deepening), pack.write)
            if pack.tell():
                despite_locks(lambda: add(pack), None)
        flush([os.fspath(repo.object_store.pack_dir)])
        if result.new_shallow:
            repo.update_shallow(result.new_shallow, None)
        if deepening:
            mend_shallow(repo, tips[0])
        return tips[0].decode()

    def push(self, branch: str, expected: str, commit: str) -> str:
        name = Ref(os.fsencode(branch))
        remarks: list[bytes] = []
        has_moved = False

        def update(refs: dict[Ref, ObjectID]) -> dict[Ref, ObjectID]:
            nonlocal has_moved
            has_moved = refs.get(name, ZERO_SHA) != (expected.encode() or ZERO_SHA)
            return {} if has_moved else {name: ObjectID(commit.encode())}

        def objects(have: Set[ObjectID], want: Set[ObjectID], **_: object) -> tuple[int, Iterator[UnpackedObject]]:
            return pack_data(self._repo, have, want)

        client, path = self._client("push")
        result = client.send_pack(path, update, objects, remarks.append)
        refusal = "it has moved" if has_moved else (result.ref_status or {}).get(name)
        return f"{refusal} {b''.join(remarks).decode('utf-8', 'replace')}" if refusal else ""

    def first_branch(self) -> str:
        client, path = self._client("push")
        branch = os.fsdecode(client.get_refs(path).symrefs.get(HEADREF, b""))
        return branch if branch.startswith("refs/heads/") else BRANCH

    def _client(self, operation: str) -> tuple[GitClient, bytes]:
        config = self._repo.get_config_stack()
        url = apply_instead_of(config, self._url, push=operation == "push")
        # dulwich leaves the environment to its caller, and takes a time limit for HTTP only as part of a pool.
        ssh = os.environ.get("GIT_SSH_COMMAND") or os.environ.get("GIT_SSH")
        pool = default_urllib3_manager(config, base_url=url, timeout=SILENCE_S) if url.startswith("http") else None
        # It would take the drive of C:/folder for a host.
        address = os.path.normpath(url) if os.path.isabs(url) else self._url
        client, path = get_transport_and_path(
            address, config, operation, quiet=True, ssh_command=ssh, pool_manager=cast("PoolManager | None", pool)
        )
        return client, os.fsencode(path)
