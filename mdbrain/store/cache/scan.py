"""Lists a store's files with a signature each, reading none of them. Every command and prompt pays for this."""

from __future__ import annotations

import os
import time
import zlib
from operator import attrgetter

from mdbrain.store.layout import AUDIT, INDEX_FILE, LINKABLE, RECORD_FILE, ROOT_FILES, TEAM_ENDINGS, TOMBSTONES, Layout
from mdbrain.store.projects.trusted import trusted_in
from mdbrain.store.scopes import GLOBAL, KEY_MARK, PIECE_MARK, WORKSPACES, is_team, place_of, scope_of, team_place
from mdbrain.store.sync_copies import PLACEHOLDER_ENDING, is_evicted

# A file changed twice within one tick of its file system's clock keeps its signature. So a signature
# is not trusted until the tick has passed: a few milliseconds where times have fractions, else two seconds.
_FINE_TICK_NS = 30_000_000
_COARSE_TICK_NS = 2_000_000_000
UNTRUSTED = 0

_TOMBSTONES = TOMBSTONES.encode()
_ENDINGS = (".md", ".MD", ".Md", ".mD")
# The signature of a file that iCloud has replaced by a placeholder. It is listed, so that it is not taken as deleted.
_EVICTED = 1
# On Windows, st_ctime is when the file was made; elsewhere any change moves it.
# A folder's listing has no inodes there, and must give the same signature as asking about one file does.
_stamp = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_file_attributes" if os.name == "nt" else "st_ino")
_Stamp = tuple[int, int, int, int]

# Signatures by UTF-8 path.
Listing = dict[bytes, int]


def list_areas(layout: Layout) -> list[str]:
    return ["", GLOBAL, AUDIT, *workspace_folders(layout)]


def workspace_folders(layout: Layout) -> list[str]:
    return sorted(
        f"{WORKSPACES}/{entry.name.decode('utf-8', 'replace')}"
        for entry in ([] if layout.dead_link(WORKSPACES) else _entries(layout.file(WORKSPACES)))
        if entry.is_dir(follow_symlinks=False) and not entry.name.startswith(b".")
    )


def scan(layout: Layout, area: str) -> Listing:
    listing: Listing = {}
    now = time.time_ns()
    if is_team(area):
        return _scan_team(layout, area, now)
    if area:
        if layout.dead_link(area.partition("/")[0]):
            return listing
        _scan_folder(layout.file(area), area.encode() + b"/", listing, now)
        return listing
    for path in (*ROOT_FILES, *(f"{folder}/{RECORD_FILE}" for folder in workspace_folders(layout))):
        try:
            listing[path.encode()] = _signature(_stamp(os.stat(layout.file(path))), now)
        except FileNotFoundError:
            if is_evicted(layout.file(path)):
                listing[path.encode()] = _EVICTED
        except OSError:  # such as a link to itself, which reading it reports
            listing[path.encode()] = UNTRUSTED
    # A link that leads nowhere is listed so that it is reported, as a file that cannot be read is.
    for folder in filter(layout.dead_link, LINKABLE):
        listing[folder.encode()] = _signature(_stamp(os.lstat(layout.file(folder))), now)
    return listing


def signatures_of(layout: Layout, paths: list[str]) -> dict[str, int | None]:
    """Return the signature that a scan gives each of these files once it is trusted, or None where there is none."""
    teams = {root: trusted_in(layout, root) for root in {scope_of(path) for path in paths if is_team(path)}}
    signatures = {}
    for path in paths:
        try:
            signature = hash(_stamp(os.lstat(layout.file(path))))
        except OSError:
            signature = None
        signatures[path] = _with_mark(signature, teams[scope_of(path)].mark(place_of(path)) if is_team(path) else 0)
    return signatures


def signature_of(file: str, now: int) -> int | None:
    """Return the signature of a file anywhere, or of the one that it is a link to; None if there is none."""
    try:
        return _signature(_stamp(os.stat(file)), now)
    except (OSError, ValueError):
        return None


def digest(listing: Listing) -> str:
    """Return a short value that differs when any file does, or "" if some signature cannot be trusted yet."""
    signatures = tuple(listing.values())
    return "" if UNTRUSTED in signatures else f"{hash(signatures)}:{zlib.crc32(b'/'.join(listing))}"


def _entries(folder: bytes) -> list[os.DirEntry[bytes]]:
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def _scan_folder(top: bytes, top_prefix: bytes, listing: Listing, now: int) -> None:
    folders = [(top, top_prefix)]
    while folders:
        folder, prefix = folders.pop()
        try:
            names, signatures, below = _read_folder(folder, prefix == top_prefix + _TOMBSTONES + b"/", now)
        except (FileNotFoundError, NotADirectoryError):
            continue
        for name in map(os.fsencode, below):
            if not name.startswith(b".") or (name == _TOMBSTONES and folder is top):
                folders.append((os.path.join(folder, name), prefix + name + b"/"))
        listing.update(zip(_encoded(prefix, names), signatures, strict=True))


def _encoded(prefix: bytes, names: list[str]) -> list[bytes]:
    """Encoding all the names at once takes a fraction of the time."""
    return (prefix + os.fsencode("\0".join(names)).replace(b"\0", b"\0" + prefix)).split(b"\0") if names else []


def _scan_team(layout: Layout, root: str, now: int) -> Listing:
    """List the notes in a checkout's attached folders, and those that only the default branch has there.

    Of two with one name, the later keeps its folder in its key. What is not merged comes last, so it renames nothing.
    """
    trusted = trusted_in(layout, root)
    on_disk = layout.folders(root)
    notes = []
    for order, folder in enumerate(team_place(root)[1]):
        top = on_disk.get(f"{root}/{folder}")
        found: dict[str, int | None] = {
            place.removeprefix(f"{folder}/"): None
            for place, (_, merged, _) in trusted.unmerged.items()
            if merged and place.startswith(f"{folder}/") and "/." not in place[len(folder) :]
        }
        found.update(_files_below(top, now) if top else {})
        for name, signature in found.items():
            # An agent's MEMORY.md only lists the notes beside it.
            if name.rpartition("/")[2] != INDEX_FILE and name.lower().endswith(TEAM_ENDINGS) and PIECE_MARK not in name:
                mark = trusted.mark(f"{folder}/{name}")
                is_new = bool(mark) and not trusted.unmerged.get(f"{folder}/{name}", ("", ""))[1]
                notes.append((is_new, order, name, folder, _with_mark(signature, mark) or UNTRUSTED))
    listing = {}
    keys: set[str] = set()
    for _, _, name, folder, signature in sorted(notes):
        key = name.rpartition(".")[0].casefold()
        listing[f"{root}/{folder}{'/' if key in keys else KEY_MARK}".encode() + os.fsencode(name)] = signature
        keys.add(key)
    return listing


def _files_below(top: bytes, now: int) -> dict[str, int]:
    files: dict[str, int] = {}
    folders = [(top, "")]
    while folders:
        folder, prefix = folders.pop()
        try:
            names, signatures, below = _read_folder(folder, True, now)
        except OSError:  # this branch has no such folder, or it may not be read
            continue
        folders += [(os.path.join(folder, os.fsencode(name)), f"{prefix}{name}/") for name in below if name[0] != "."]
        files.update(zip((prefix + name for name in names), signatures, strict=True))
    return files


def _with_mark(signature: int | None, mark: int) -> int | None:
    """A team's file is read again when the default branch's version of it changes, though the disk's does not."""
    return hash((signature or 0, mark)) if mark and signature != UNTRUSTED else signature


def _read_folder(folder: bytes, any_ending: bool, now: int) -> tuple[list[str], list[int], list[str]]:
    """Return the files that matter with their signatures, and the sub-folders. This is most of a big store's cost."""
    names, signatures, below = [], [], []
    long_ago = 0 if os.name == "nt" else now - _COARSE_TICK_NS
    # Through a descriptor, the system need not walk the whole path again for each file.
    descriptor = os.open(folder, os.O_RDONLY | getattr(os, "O_DIRECTORY", 0)) if os.scandir in os.supports_fd else None
    try:
        for entry in os.scandir(os.fsdecode(folder) if descriptor is None else descriptor):
            name = entry.name
            if entry.is_dir(follow_symlinks=False):
                below.append(name)
            elif name[0] != "." and (name.endswith(_ENDINGS) or any_ending or _is_linked_folder(entry, folder)):
                try:
                    stamp = _stamp(entry.stat(follow_symlinks=False))
                except FileNotFoundError:
                    continue
                names.append(name)
                signatures.append(hash(stamp) if stamp[0] < long_ago else _signature(stamp, now))
            elif name.endswith(PLACEHOLDER_ENDING):
                name = name[1:].removesuffix(PLACEHOLDER_ENDING)
                is_wanted = name != INDEX_FILE and not name.startswith(".") and (any_ending or name.endswith(_ENDINGS))
                if is_wanted and is_evicted(os.path.join(folder, os.fsencode(name))):
                    names.append(name)
                    signatures.append(_EVICTED)
    finally:
        if descriptor is not None:
            os.close(descriptor)
    return names, signatures, below


def _is_linked_folder(entry: os.DirEntry[str], folder: bytes) -> bool:
    """Such a link is not followed, but is listed so that `doctor` can say why its notes are missing."""
    return entry.is_symlink() and os.path.isdir(os.path.join(folder, os.fsencode(entry.name)))


def _signature(stamp: _Stamp, now: int) -> int:
    changed, modified, _, _ = stamp
    if now - changed < _COARSE_TICK_NS or now - modified < _COARSE_TICK_NS:
        tick = _FINE_TICK_NS if changed % 1_000_000_000 else _COARSE_TICK_NS
        latest = time.time_ns() + tick
        if now - tick < changed < latest or now - tick < modified < latest:
            return UNTRUSTED
    return hash(stamp)
