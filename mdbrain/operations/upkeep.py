"""Rebuilding the cache and packing the history. Neither changes a memory."""

import os
import shutil
import subprocess
from collections.abc import Callable

from mdbrain.errors import InputError, StoreError
from mdbrain.store.cache.database import discard_cache
from mdbrain.store.cache.filter import Filter
from mdbrain.store.git.packs import repack
from mdbrain.store.scopes import WORKSPACES
from mdbrain.store.store import Store
from mdbrain.store.write.transaction import Transaction


def reindex(store: Store, progress: Callable[[str], None] = lambda _: None) -> int:
    """Rebuild everything that is derived from the files, and return the number of memories."""
    with store.failures():
        store.ensure()
        # While their drive is away, only the cache knows which projects are disabled.
        store.layout.require_reachable(WORKSPACES)
        with store.locked():
            discard_cache(store.layout)
    store.settle()
    if store.settings().flag("search.semantic"):
        embed(store, afresh=True, progress=progress)
    return store.read(lambda view: view.catalog.count(Filter()))


def embed(store: Store, *, afresh: bool = False, progress: Callable[[str], None] = lambda _: None) -> None:
    try:
        from mdbrain.semantic import embedding
    except ImportError as error:
        hint = 'Install mdbrain with its extra, as in `pip install ".[semantic]"`. Until then keywords serve.'
        raise InputError(f"search.semantic is on, but {error.name} is missing or too old.", hint) from None
    embedding.embed(store, afresh=afresh, progress=progress)


def pack_history(store: Store) -> int:
    """Pack loose objects and return the bytes saved. C git is used if it is there, as it looks harder for deltas."""
    with store.exchanging():
        return store.write(_pack)


def _pack(transaction: Transaction) -> int:
    layout = transaction.view.layout
    before = _history_bytes(layout.git)
    if program := shutil.which("git"):
        transaction.git.close()  # on Windows, git cannot replace a pack that is open here
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        command = [program, f"--git-dir={layout.git}", "gc", "--quiet"]
        done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if done.returncode:
            cause = done.stderr.decode("utf-8", "replace").strip().partition("\n")[0]
            raise StoreError(f"git gc failed: {cause}.", f"Run `git fsck` in {layout.root}.")
    else:
        repack(transaction.git, layout)
    return max(0, before - _history_bytes(layout.git))


def _history_bytes(git_folder: str) -> int:
    folders = os.walk(os.path.join(git_folder, "objects"))
    return sum(os.path.getsize(os.path.join(folder, name)) for folder, _, names in folders for name in names)
