"""Brings up to date what follows from the newest commit: each MEMORY.md, git's index and its ignore rules."""

import os

from mdbrain.errors import StoreError
from mdbrain.memory.document import read_document
from mdbrain.store import gate, memory_index
from mdbrain.store.cache.filter import Filter
from mdbrain.store.cache.indexer import drop_untracked
from mdbrain.store.cache.scan import workspace_folders
from mdbrain.store.chats.forgotten import note_forgotten
from mdbrain.store.disk import read_file
from mdbrain.store.git.objects import Difference, Git
from mdbrain.store.git.repository import configure
from mdbrain.store.git.staging import update_index, write_rules
from mdbrain.store.layout import INDEX_FILE, blob_id, role_of, tombstone_path
from mdbrain.store.scopes import GLOBAL, scope_of
from mdbrain.store.view import View
from mdbrain.store.write.replace import Checkout
from mdbrain.text.fingerprint import fingerprint


def update_derived(view: View, git: Git) -> None:
    """Catch up from the last commit for which this was done, so a kill or a locked index only delays it."""
    bookmarks = view.bookmarks
    head = bookmarks.head()
    finished = bookmarks.generated_at()
    held = list(view.catalog.held())
    changes = _changes_since(git, finished, head)
    scopes = {scope_of(path) for path, role in view.catalog.outside_changes() if role == "index"}
    scopes |= {scope_of(change.path) for change in changes or ()}
    if changes is None or held != bookmarks.ignored_paths():
        scopes |= {GLOBAL, *workspace_folders(view.layout)}
        write_rules(view.layout, held)
    for scope in scopes - {""}:
        write_memory_index(view, scope)
    _note_forgotten(view, git, changes or [])
    if changes is None:
        configure(git.repo)
    with view.cache:
        bookmarks.set_ignored_paths(held)
        if head == finished or update_index(git, head, "" if changes is None else finished):
            bookmarks.set_generated_at(head)


def _note_forgotten(view: View, git: Git, changes: list[Difference]) -> None:
    """Every way to forget ends here, a sync too: with a memory's deletion, and a tombstone on its text."""
    buried = {change.path for change in changes if change.new and role_of(change.path) == "tombstone"}
    texts = {}
    for change in changes if buried else ():
        if change.old and not change.new and role_of(change.path) == "memory":
            text = read_document(git.blob(change.old)).text
            if (tombstone := tombstone_path(scope_of(change.path), fingerprint(text))) in buried:
                texts[tombstone] = gate.to_give(text)
    if texts:
        note_forgotten(view.layout, view.now, texts)


def _changes_since(git: Git, finished: str, head: str) -> list[Difference] | None:
    try:
        return git.diff(finished, head) if finished else None
    except StoreError:
        return None  # C git has rewritten history and pruned that commit


def write_memory_index(view: View, scope: str, *, saved: bytes = b"") -> None:
    """Rewrite a scope's MEMORY.md, unless it holds typed text other than what was just `saved` as a memory."""
    path = f"{scope}/{INDEX_FILE}"
    if path in view.catalog.held():
        return
    current = None if view.layout.dead_link(scope.partition("/")[0]) else read_file(view.layout.file(path))
    if current is not None and memory_index.typed_text(current) != saved:
        return
    if not os.path.isdir(view.layout.file(scope)):
        drop_untracked(view.cache, path)
        return
    among = Filter.valid([scope])
    among.is_current = False  # the index is the same whichever checkout a write comes from
    among.except_path = path
    rows = view.catalog.select(among, "pinned", memory_index.MAX_LINES)
    wanted = memory_index.render(rows, view.catalog.count(among))
    if wanted != current:
        Checkout(view.layout, {path: (None if current is None else blob_id(current), wanted)}).apply(durably=False)
