"""Purge: erases the versions of a memory from the files, the history and the cache, then looks for what is left."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from mdbrain.errors import ConflictError, InputError, command
from mdbrain.memory.descent import is_form, prose_of, text_of
from mdbrain.memory.document import read_document
from mdbrain.operations.read.history import find_any_path, ids_among
from mdbrain.purge.versions import Found, find_versions
from mdbrain.results.transfer import Purged
from mdbrain.store.cache import refresh
from mdbrain.store.disk import read_file, remove_file
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import LINKABLE, TOMBSTONE, area_of, id_of, key_of, tombstone_path
from mdbrain.store.purge.erasure import begin_erasure, require_erasable, rewrite_other_refs
from mdbrain.store.purge.record import Purge, file_mark, name_hash, original_of, saying_mark, short_hash
from mdbrain.store.purge.rewrite import Rewriter, version_marks
from mdbrain.store.scopes import scope_of
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction
from mdbrain.text.dates import format_time
from mdbrain.text.fingerprint import fingerprint

# Shorter text, such as "yes", turns up everywhere by chance.
_MIN_NEEDLE_BYTES = 8
_NEEDLES_A_VERSION = 3
_MAX_NEEDLES = 50
_MAX_REPORTED = 20
_EXCERPT_CHARS = 100
_LONG_HISTORY = 1000


def _find(view: View, git: Git, memory_id: str) -> tuple[str, Found, Purged]:
    path = find_any_path(view, memory_id)
    if (original := original_of(path)) != path and view.catalog.at(original):
        raise InputError(
            f"{id_of(path)} is a version of {id_of(original)}, and cannot be erased without it.",
            f"Copy out what you need, then run {command('purge', id_of(original))}. "
            f"To only remove the copy, run {command('resolve', id_of(original))}.",
        )
    require_erasable(git)
    found = find_versions(view, git, path)
    is_held = path in view.catalog.held()
    marks = sorted(file_mark(version.path, version.blob) for version in found.versions)
    result = Purged(
        id=id_of(path),
        versions=len({version.blob for version in found.versions}) + is_held,
        copies=ids_among(view, list({version.path for version in found.versions} - {path})),
        remains=[],
        commit=None,
        spared=ids_among(view, found.spared),
        token=short_hash(repr((path, is_held, marks)))[:12],
    )
    return path, found, result


def preview(view: View, memory_id: str) -> Purged:
    """Return what a purge would erase, with a line for each version: when and where it was, and what it added."""
    with closing(Git(view.layout)) as git:
        _, found, result = _find(view, git, memory_id)
        excerpts = []
        known = {""}
        for version in found.versions:
            document = read_document(git.blob(version.blob))
            lines = [line.strip() for line in (document.text or document.description).split("\n")]
            news = " ".join(line for line in lines if line not in known) or "(no new text)"
            known.update(lines)
            (name,) = ids_among(view, [version.path])
            excerpts.append(f"{format_time(version.time)[:10]}  {name}  {news[:_EXCERPT_CHARS]}")
    return replace(result, excerpts=excerpts)


def purge(store: Store, memory_id: str, token: str | None, progress: Callable[[str], None]) -> Purged:
    with store.exchanging():
        result, texts = store.write(_rewrite, memory_id, token, progress)
        return replace(result, remains=store.read(_remains, texts))


def _rewrite(
    transaction: Transaction, memory_id: str, token: str | None, progress: Callable[[str], None]
) -> tuple[Purged, list[str]]:
    view, git = transaction.view, transaction.git
    path, found, result = _find(view, git, memory_id)
    if token not in (None, result.token):
        raise ConflictError(f"{result.id} has changed since you looked, so nothing was erased.", "Purge it again.")
    own = (version for version in found.versions if version not in found.common)
    texts = {(scope_of(version.path), text_of(git.blob(version.blob))) for version in own}
    if path in view.catalog.held():
        texts.add((scope_of(path), text_of(read_file(view.layout.file(path)) or b"")))
        remove_file(view.layout.file(path))
        refresh.update(view.layout, view.cache, [area_of(path)], writer=True)
    tombstones = {tombstone_path(scope, fingerprint(text)) for scope, text in texts if not is_form(text)}

    now = int(view.now)
    record = Purge(
        id=os.urandom(8).hex(),
        time=now,
        files=frozenset().union(*(version_marks(item.path, item.blob, git.blob(item.blob)) for item in found.versions)),
        sayings=frozenset(saying_mark(git.blob(version.blob)) for version in found.identifying),
        tombstones=frozenset(tombstone.rpartition("/")[2] for tombstone in tombstones),
        keys=frozenset(name_hash(key_of(name)) for name in (path, *(version.path for version in found.versions))),
    )
    begin_erasure(view.layout, [record.id])
    rewriter = Rewriter(git, record, progress=progress)
    rewritten = rewriter.rewrite(transaction.head)
    files = dict.fromkeys(tombstones, TOMBSTONE)
    commit = git.write_commit([rewritten], files, "user", "purge", (now, now), record.notes())
    transaction.adopt(commit)
    rewrite_other_refs(git, rewriter)
    if len(rewriter.commits) > _LONG_HISTORY:
        progress("Removing the old history, and looking for what is left.")
    oldest_first = [prose_of(git.blob(version.blob)) for version in found.versions]
    return replace(result, commit=commit), [*oldest_first, *(text for _, text in texts)]


def _remains(view: View, texts: list[str]) -> list[str]:
    """Return each place in the store or its history that still has one of the longest lines that a version added."""
    known: set[bytes] = set()
    longest = []
    for text in texts:
        lines = {line.strip().encode() for line in text.split("\n")}
        longest += sorted(sorted(lines - known), key=len)[-_NEEDLES_A_VERSION:]
        known |= lines
    needles = [line for line in longest if len(line) >= _MIN_NEEDLE_BYTES][-_MAX_NEEDLES:]
    if not needles:
        return []

    def is_in(data: bytes) -> bool:
        return any(needle in data for needle in needles)

    places = []
    tops = [view.layout.root, *filter(os.path.islink, map(view.layout.shown, LINKABLE))]
    for folder, folders, names in (entry for top in tops for entry in os.walk(top)):
        folders[:] = [] if folder == os.path.join(view.layout.git, "objects") else folders
        for file in (os.path.join(folder, name) for name in names if not name.endswith("lock")):
            if os.path.isfile(file) and is_in(read_file(file) or b""):
                places.append(os.path.relpath(file, view.layout.root))
    paths = view.history.paths_by_blob()
    with closing(Git(view.layout)) as git:
        for name in (name.decode() for name in git.repo.object_store):
            if is_in(git.blob(name)):
                places.append(f"the history of {paths[name]}" if name in paths else f"git object {name[:12]}")
    return sorted(set(places))[:_MAX_REPORTED]
