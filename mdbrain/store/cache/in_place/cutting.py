"""Cuts a rule file that is read in place, exactly as an import would. A prompt loads this only after a change."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from mdbrain.errors import InputError, packed
from mdbrain.memory.origin import rule_digest
from mdbrain.store.cache.bookmarks import Bookmarks
from mdbrain.store.cache.database import Cache
from mdbrain.store.cache.in_place.readings import ON_DISK_ALONE, OVERRIDE, TRUSTED, Reading
from mdbrain.store.cache.indexer import MAX_FILE_BYTES, drop_file, index_piece
from mdbrain.store.cache.scan import signature_of
from mdbrain.store.disk import read_file
from mdbrain.store.layout import Layout, blob_id
from mdbrain.store.projects.default_branch import refs_state
from mdbrain.store.projects.project import as_text, current_checkout, find_project
from mdbrain.store.projects.trusted import trusted_bytes
from mdbrain.store.scopes import KEY_MARK

if TYPE_CHECKING:
    from mdbrain.rule_files.reading import Rule

# Enough of a digest to tell apart the rules that open with the same words.
_KEY_DIGEST_CHARS = 4


def top_of(folder: Path) -> Path | None:
    """Return the top of the project that a folder is in, or was in: git removes a folder with its last file."""
    project = find_project(str(next(filter(os.path.isdir, (folder, *folder.parents)), folder)), by_path=True)
    return Path(current_checkout(project)[0]) if project else None


class _Loader:
    """Gives the cutter its bytes, and notes in a reading which files it depends on."""

    def __init__(self, layout: Layout, reading: Reading) -> None:
        self._layout = layout
        self._reading = reading
        self._loaded: dict[str, bytes | None] = {}
        top = top_of(Path(reading.file).parent) if reading.way == TRUSTED else None
        reading.checkout = as_text(str(top)) if top and (top / ".git").exists() else ""
        reading.refs = reading.checkout and refs_state(reading.checkout)
        reading.signatures = {}

    def __call__(self, path: Path) -> bytes | None:
        file, reading = str(path), self._reading
        if reading.way == ON_DISK_ALONE and path != Path(reading.file):
            return None
        if file not in self._loaded:
            # Taken first, so that a change during the read leads to another.
            reading.signatures[file] = signature_of(file, time.time_ns())
            self._loaded[file] = self._read(file)
        return self._loaded[file]

    def _read(self, file: str) -> bytes | None:
        if os.path.isfile(file) and (os.path.getsize(file) > MAX_FILE_BYTES or not os.access(file, os.R_OK)):
            raise InputError(f"{os.path.basename(file)} is unreadable, or over {MAX_FILE_BYTES // 1024**2} MiB.")
        if self._reading.checkout:
            return trusted_bytes(self._layout, self._reading.checkout, file)
        return read_file(file) if os.path.isfile(file) else None

    def blobs(self) -> dict[str, str]:
        return {file: "" if data is None else blob_id(data) for file, data in self._loaded.items()}


def _cut(reading: Reading, load: _Loader) -> "dict[str, tuple[str, Rule]] | None":
    """Return each rule with its fingerprint, by digest, or None if there is no such rule file."""
    from mdbrain.memory.document import tidy_text
    from mdbrain.rule_files.places import is_rule_file, place_of, rules_folder
    from mdbrain.rule_files.reading import RuleFile
    from mdbrain.text.fingerprint import fingerprint

    file = Path(reading.file)
    if not is_rule_file(file, any_case=True) or load(file) is None:
        return None
    place = place_of(file, Path(reading.top), top_of, is_global=reading.is_global)
    found = RuleFile(file, file.name, place, load)
    for name, reason in found.damaged:
        raise InputError(f"{name}: {reason}")
    rules: dict[str, tuple[str, Rule]] = {}
    for rule in found.rules:
        if reading.way != TRUSTED and rule.paths and rules_folder(file):
            continue  # whether a host brings these with their files is not known
        mark = fingerprint(tidy_text(rule.text))
        rules.setdefault(rule_digest(mark, rule.kind, rule.paths), (mark, rule))
    return rules


def _memory_file(rule: "Rule", text: str, digest: str) -> tuple[str, bytes]:
    """Return the key and the file that a rule has while it stands in place."""
    from mdbrain.memory.document import read_document, tidy_text
    from mdbrain.memory.keys import slug
    from mdbrain.memory.splice import new_file

    data = new_file({"kind": rule.kind, "description": rule.description, "paths": rule.paths or None}, tidy_text(text))
    # A rule's first words may be among those that were left out.
    words = "rule" if text != rule.text or read_document(data).held else slug(rule.key_words) or "rule"
    return f"{words}-{digest[:_KEY_DIGEST_CHARS]}", data


def _was_deleted(reading: Reading) -> bool:
    """Tell a deleted file from one that this machine never had, or whose folder is away."""
    if reading.way != TRUSTED or os.path.lexists(reading.file):
        return False
    if not reading.checkout:
        return reading.rules is not None and os.path.isdir(os.path.dirname(reading.file))
    from mdbrain.store.git.unmerged import was_merged

    if reading.rules is not None:
        return True
    return not reading.file.endswith(OVERRIDE) and was_merged(reading.checkout, reading.place)


@contextmanager
def _writing(cache: Cache) -> Iterator[None]:
    """A prompt that ran out of time has hidden some rows, and nothing can be indexed while they are."""
    hidden = cache.unhide()
    with cache:
        yield
    if hidden:
        cache.hide(hidden)


def read_again(layout: Layout, cache: Cache, readings: list[Reading]) -> None:
    """Find what these files hold. One that cannot be read holds what it last did, and `doctor` says why."""
    rows = []
    for reading in readings:
        load, problems = _Loader(layout, reading), None
        try:
            for file in reading.blobs:
                load(Path(file))
            # Most often only a file's time has changed, or the checkout's commit.
            if not reading.blobs or load.blobs() != reading.blobs:
                load = _Loader(layout, reading)
                load(Path(reading.file))
                rules = _cut(reading, load)
                if rules is None and _was_deleted(reading):
                    rules = {}
                reading.rules = None if rules is None else {digest: mark for digest, (mark, _) in rules.items()}
                reading.passages = {
                    digest: (rule.paths, [mark for _, mark in rule.passages()])
                    for digest, (_, rule) in (rules or {}).items()
                    if reading.way == TRUSTED
                }
                reading.blobs = load.blobs()
        except (InputError, OSError) as error:
            reason = error.message if isinstance(error, InputError) else error.strerror
            reading.blobs = {}
            if reading.way == TRUSTED:
                problems = json.dumps([packed(f"cannot be cut into rules, so its earlier ones stand. {reason}")])
            else:
                reading.rules = None
        rows.append((reading.path, reading.root, reading.packed(), problems))
    with _writing(cache):
        query = "INSERT OR REPLACE INTO files (path, area, role, parsed, problems) VALUES (?, ?, 'reading', ?, ?)"
        cache._db.executemany(query, rows)


def index_rules(
    layout: Layout,
    cache: Cache,
    wanted: dict[Reading, dict[str, str]],
    overruled: set[str],
    root: str,
    leaving: set[str],
) -> None:
    """Take some rules' rows out of a root, and give rows to others, less the passages that are `overruled`.

    `wanted` has, for each file, the start of each row's path by its rule's digest.
    """
    pieces = []
    for reading, digests in wanted.items():
        with suppress(InputError, OSError):
            modified = int(os.path.getmtime(reading.file) if os.path.exists(reading.file) else time.time())
            for number, (digest, (_, rule)) in enumerate((_cut(reading, _Loader(layout, reading)) or {}).items()):
                if digest in digests and (text := rule.without(overruled) if overruled else rule.text):
                    key, data = _memory_file(rule, text, digest)
                    # The newest rules are listed first, so a second between them keeps the file's order.
                    pieces.append((f"{digests[digest]}{KEY_MARK}{key}.md", data, modified - number))
    with _writing(cache):
        for path in leaving:
            drop_file(cache._db, path)
        for path, data, modified in pieces:
            index_piece(cache._db, path, data, modified)
        bookmarks = Bookmarks(cache)
        bookmarks.mark_area(root, bookmarks.digest(root))
