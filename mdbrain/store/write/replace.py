"""Replaces files in the store without ever overwriting a save made by hand.

Comparing and then replacing leaves a window in which a save is lost. So the old file is renamed
aside first and compared there, and the new one is linked in, which fails rather than overwrite.
Files set aside are kept for a moment, in case an editor still had one open for writing.

Neither a rename nor a hard link can cross file systems. So where a top folder leads out of the store, its files are
staged and set aside in a hidden folder on that side.
"""

import json
import os
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from mdbrain.store.disk import owner_only, read_file, remove_file, replace_file
from mdbrain.store.flushing import flush, folders_above
from mdbrain.store.layout import LINKABLE, Layout, blob_id
from mdbrain.store.scopes import scope_of
from mdbrain.store.sharing import when_free
from mdbrain.store.state.names import ASIDE

_FAR_FOLDER = ".mdbrain-aside"
_MANIFEST = "manifest.json"
_KEEP_NS = 2_000_000_000


def _top(path: str) -> str:
    return path.partition("/")[0]


def far_aside_folders(layout: Layout) -> list[str]:
    """Return every place outside the state folder where staged or set-aside files may be."""
    return [os.path.join(layout.root, top, _FAR_FOLDER) for top in LINKABLE]


def leads_elsewhere(layout: Layout, top: str) -> bool:
    """Return whether a top folder is a link or a mount point, and so may be on another file system."""
    folder = os.path.join(os.path.realpath(layout.root), top)
    return os.path.realpath(folder) != folder or os.path.ismount(folder)


class _Batch:
    """The folders of one checkout. The manifest is always in the state folder, which no sync tool shares."""

    def __init__(self, layout: Layout, name: str) -> None:
        self._near = layout.state_file(ASIDE, name)
        self._far = {
            top: os.path.join(folder, name)
            for top, folder in zip(LINKABLE, far_aside_folders(layout), strict=True)
            if leads_elsewhere(layout, top)
        }
        self.manifest = os.path.join(self._near, _MANIFEST)

    def place(self, number: int, path: str) -> str:
        return os.path.join(self._far.get(_top(path), self._near), str(number))

    def make_folders(self, paths: Iterable[str]) -> None:
        for top in self._far.keys() & map(_top, paths):
            os.makedirs(self._far[top], mode=0o700)

    def is_empty(self) -> bool:
        far_files = (os.listdir(folder) for folder in self._far.values() if os.path.isdir(folder))
        return os.listdir(self._near) == [_MANIFEST] and not any(far_files)

    def remove(self) -> None:
        for folder in filter(os.path.isdir, self._far.values()):
            shutil.rmtree(folder)
            with suppress(OSError):  # another batch is still there
                os.rmdir(os.path.dirname(folder))
        shutil.rmtree(self._near)


class Checkout:
    """A set of replacements. Making one writes the new bytes aside, so a full disk fails before anything changes."""

    def __init__(self, layout: Layout, files: Mapping[str, tuple[str | None, bytes | None]]) -> None:
        """`files` gives each path the blob expected there and the bytes wanted, either None for no file."""
        self._layout = layout
        self._files = files
        for top in {_top(path) for path in files}:
            layout.require_reachable(top)
        self._batch = _Batch(layout, str(time.time_ns()))
        manifest = [(path, expected) for path, (expected, _) in files.items()]
        replace_file(self._batch.manifest, json.dumps(manifest).encode())
        try:
            self._batch.make_folders(files)
            staged = []
            for number, (path, (_, data)) in enumerate(files.items()):
                if data is not None:
                    staged.append(self._batch.place(number, path) + ".new")
                    with open(staged[-1], "wb", opener=owner_only) as stream:
                        stream.write(data)
            # A file that a power cut had left empty would pass for a hand edit.
            flush(staged)
        except OSError:
            self._batch.remove()
            raise

    def apply(self, *, durably: bool = True) -> list[str]:
        """Put the files in place, and return the paths where a hand save was kept instead.

        Unless it is done `durably`, a power cut may bring the old files back.
        """
        folders = self._folders()
        # Deletions go first: where letter case is ignored, a renamed file's two names are one.
        order = sorted(enumerate(self._files), key=lambda pair: self._files[pair[1]][1] is not None)
        kept = [path for number, path in order if not self._replace(self._batch.place(number, path), path)]
        if durably:
            flush(folders | self._folders())
        if self._batch.is_empty():
            self._batch.remove()
        return kept

    def _folders(self) -> set[bytes]:
        one_in_each = {path.rpartition("/")[0]: path for path in self._files}.values()
        return {folder for path in one_in_each for folder in folders_above(self._layout.file(path))}

    def _replace(self, aside: str, path: str) -> bool:
        expected, data = self._files[path]
        file = self._layout.file(path)
        staged = aside + ".new"
        try:
            current = read_file(file)
            if current == data:
                return True
            if current is not None and (blob_id(current) != expected or not _set_aside(file, aside, expected)):
                return False
            if data is None:
                self._remove_empty_folders(path)
                return True
            os.makedirs(os.path.dirname(file), mode=0o700, exist_ok=True)
            return _place(staged, file)
        finally:
            remove_file(staged)

    def _remove_empty_folders(self, path: str) -> None:
        with suppress(OSError):
            while (path := path.rpartition("/")[0]) not in ("", scope_of(path + "/")):
                os.rmdir(self._layout.file(path))


def _set_aside(file: bytes, aside: str, expected: str | None) -> bool:
    """Move a file out of the way, and back if it turns out to have just been saved."""
    try:
        when_free(lambda: os.rename(file, aside))
    except FileNotFoundError:
        return True
    if blob_id(read_file(aside) or b"") == expected:
        return True
    if _place(aside, file):
        remove_file(aside)
    return False


def _place(source: str, file: bytes) -> bool:
    try:
        os.link(source, file)
    except FileExistsError:
        return False
    except OSError:  # the file system has no hard links
        if os.path.lexists(file):
            return False
        os.rename(source, file)
    return True


def due_batches(layout: Layout) -> list[str]:
    """Return the folders of files that have been aside long enough."""
    try:
        names = os.listdir(layout.state_file(ASIDE))
    except FileNotFoundError:
        return []
    now = time.time_ns()
    return [layout.state_file(ASIDE, name) for name in names if name.isdigit() and abs(now - int(name)) > _KEEP_NS]


def late_saves(layout: Layout) -> Iterator[tuple[str, bytes]]:
    """Yield (path, bytes) for each file that was written to after it was set aside, then clear the folder."""
    for folder in due_batches(layout):
        batch = _Batch(layout, os.path.basename(folder))
        manifest = []
        with suppress(ValueError):  # a power cut emptied the manifest
            manifest = json.loads(read_file(batch.manifest) or "[]")
        if any(map(layout.dead_link, {_top(path) for path, _ in manifest})):
            continue  # it waits for its drive
        for number, (path, expected) in enumerate(manifest):
            data = read_file(batch.place(number, path))
            if data and blob_id(data) != expected and data != read_file(layout.file(path)):
                yield path, data
        batch.remove()
