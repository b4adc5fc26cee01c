"""Commits what people did to the store by hand, before anything else can overwrite it."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping

from mdbrain.errors import InputError
from mdbrain.memory.keys import fold, made_keys
from mdbrain.store import gate
from mdbrain.store.cache import refresh
from mdbrain.store.cache.catalog import CONFLICT_REASON
from mdbrain.store.disk import read_file, remove_file
from mdbrain.store.git.repository import require_main
from mdbrain.store.layout import (
    FORMAT_FILE,
    LINKABLE,
    UNTRACKED_ROLES,
    area_of,
    blob_id,
    conflict_path,
    key_of,
    tombstone_path,
)
from mdbrain.store.memory_index import typed_text
from mdbrain.store.scopes import scope_of
from mdbrain.store.view import View
from mdbrain.store.write.edit_groups import group_edits
from mdbrain.store.write.generated import update_derived, write_memory_index
from mdbrain.store.write.replace import Checkout, late_saves
from mdbrain.store.write.transaction import Files, Transaction
from mdbrain.store.write.unwritten import account_for_unwritten
from mdbrain.text.dates import format_time

# Editors save by moving a file away or emptying it first, so neither is believed at first sight.
_SECOND_LOOK_S = 0.15
_EMPTY_BLOB = blob_id(b"")


def settle(transaction: Transaction, scanned: dict[str, str] | None = None) -> None:
    """Leave the files, the branch, the cache and git's index all in agreement.

    A read passes the scan that it has just made. A file saved since then waits for the next command.
    """
    view = transaction.view
    require_main(view.layout)
    transaction.recover()
    is_new = not transaction.head
    if is_new:
        files = {FORMAT_FILE: read_file(view.layout.file(FORMAT_FILE))}
        transaction.commit_as_found([(files, int(view.now), int(view.now))], "user", "init")
    for path, data in late_saves(view.layout):
        copy_path, copy = conflict_copy(path, data, view.now)
        Checkout(view.layout, {copy_path: (None, copy)}).apply()
        scanned = None
    if not (scanned and scanned == view.scanned()):
        view.refresh_everything()
    account_for_unwritten(view, transaction.git)
    _commit_edits(transaction, at_once=is_new)
    for path, role in view.catalog.outside_changes():
        if role == "index" and view.catalog.on_disk(path):
            _save_typed_text(transaction, path)
    update_derived(view, transaction.git)


def hidden(path: str, data: bytes, fields: Mapping[str, str]) -> bytes:
    """Return a file with these fields set, in a header above its own if that cannot be edited."""
    from mdbrain.memory.splice import edit_file, new_file

    try:
        return edit_file(path, data, fields)
    except (InputError, UnicodeDecodeError):
        return new_file(fields, "") + data


def conflict_copy(path: str, data: bytes, now: float) -> tuple[str, bytes]:
    """Return a hidden memory that keeps the losing side of a conflict."""
    fields = {"invalid": format_time(now), "invalid_reason": CONFLICT_REASON + key_of(path)}
    return conflict_path(path, blob_id(data)), hidden(path, data, fields)


def _edited_blobs(view: View) -> dict[str, str | None]:
    paths = [path for path, role in view.catalog.outside_changes() if role not in UNTRACKED_ROLES]
    return {path: view.catalog.on_disk(path) for path in _reachable(view, paths)}


def _reachable(view: View, paths: Iterable[str]) -> list[str]:
    """Leave out the files behind a link that leads nowhere. They are out of reach, not deleted."""
    away = tuple(f"{folder}/" for folder in LINKABLE if view.layout.dead_link(folder))
    return [path for path in paths if not path.startswith(away)]


def _commit_edits(transaction: Transaction, *, at_once: bool) -> None:
    view = transaction.view
    blobs = _edited_blobs(view)
    if None in blobs.values() or _EMPTY_BLOB in blobs.values():
        time.sleep(_SECOND_LOOK_S)
        refresh.update(view.layout, view.cache, sorted({area_of(path) for path in blobs}), writer=True)
        blobs = _edited_blobs(view)
    files = {}
    arrived = {fold(path) for path, blob in blobs.items() if blob}
    for path, blob in blobs.items():
        file = view.layout.file(path)
        # Where letter case is ignored, a file that was renamed only in case still opens by its old name.
        is_renamed = blob is None and fold(path) in arrived
        data = None if is_renamed or os.path.isdir(file) else read_file(file)
        # Only bytes that were checked for secrets are committed; a newer save waits for the next scan.
        if (None if data is None else blob_id(data)) == blob:
            files[path] = data
    # A drive may have gone away while the files were being read.
    files = {path: files[path] for path in _reachable(view, files)}
    edits = []
    lifted: set[str] = set()
    for paths, written, made in group_edits(view, transaction.git, files, at_once=at_once):
        group = {path: files[path] for path in paths}
        for tombstone in set(_lifted_tombstones(view, group)) - lifted - files.keys():
            remove_file(view.layout.file(tombstone))
            lifted.add(tombstone)
            group[tombstone] = None
        edits.append((group, written, made))
    transaction.commit_as_found(edits, "hand", "edit")


def _lifted_tombstones(view: View, files: Files) -> list[str]:
    """Return the tombstones on text that a person has written again."""
    rows = (view.catalog.at(path) for path in files)
    tombstones = {tombstone_path(row.scope, row.fingerprint) for row in rows if row}
    return [path for path in tombstones if view.catalog.committed(path)]


def _save_typed_text(transaction: Transaction, index_path: str) -> None:
    from mdbrain.memory.document import read_document
    from mdbrain.text.fingerprint import fingerprint

    view = transaction.view
    typed = typed_text(read_file(view.layout.file(index_path)) or b"")
    document = read_document(typed)
    if not typed or document.held:
        return
    scope = scope_of(index_path)
    repeats = view.catalog.saying(scope, fingerprint(document.text))
    if all(row.invalid or row.path == index_path for row in repeats):
        lifted = tombstone_path(scope, fingerprint(document.text))
        files = {unused_path(view, scope, document.text): typed + b"\n", lifted: None}
        transaction.commit("remember", files, actor="hand")
    write_memory_index(view, scope, saved=typed)
    refresh.update(view.layout, view.cache, [scope], writer=True)


def unused_path(view: View, scope: str, text: str, reserved: frozenset[str] | set[str] = frozenset()) -> str:
    """Return a path for a new memory, with a key made from its text. `reserved` holds folded paths to avoid too."""
    return next(unused_paths(view, scope, text, reserved))


def unused_paths(view: View, scope: str, text: str, reserved: frozenset[str] | set[str]) -> Iterator[str]:
    """Yield one such path after another, for many texts that open alike."""
    held = {fold(path) for path in view.catalog.held()}
    for key in made_keys(gate.to_give(text)):
        path = f"{scope}/{key}.md"
        if fold(path) not in held and fold(path) not in reserved and not view.catalog.named(scope, fold(key)):
            yield path
