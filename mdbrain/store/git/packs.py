"""Writes git packs in which each version of a file or folder is a small change to the one before.

dulwich's own search for deltas takes minutes on a folder of notes. Here the base is known, and nearly every commit
changes one stretch of it, so a delta is only the common start, the new bytes and the common end.
"""

import os
import stat
from bisect import bisect_left
from collections.abc import Callable, Iterable
from contextlib import suppress

from dulwich.object_format import SHA1
from dulwich.objects import S_ISGITLINK, Commit, RawObjectID, Tag, Tree
from dulwich.pack import UnpackedObject, obj_sha, write_pack_data, write_pack_index

from mdbrain.store.disk import remove_file
from mdbrain.store.flushing import flush
from mdbrain.store.git.objects import Git, parse_entry
from mdbrain.store.layout import Layout
from mdbrain.store.state.names import ERASING

# Reading an object applies each delta of its chain. This is git's own limit.
_MAX_CHAIN = 50
_MAX_COPY_BYTES = 0xFFFF
_MAX_INSERT_BYTES = 0x7F
# A pack is written again only while it is small beside what is being packed, so each object is rewritten few times.
_GROWTH = 2
_DRAFT = "tmp_mdbrain"


def _common_length(limit: int, is_common: Callable[[int], bool]) -> int:
    return bisect_left(range(1, limit + 1), True, key=lambda length: not is_common(length))


def _size(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _size(number >> 7)


def _copy(start: int, end: int) -> bytes:
    return b"".join(
        b"\xbf" + at.to_bytes(4, "little") + min(end - at, _MAX_COPY_BYTES).to_bytes(2, "little")
        for at in range(start, end, _MAX_COPY_BYTES)
    )


def make_delta(base: bytes, data: bytes) -> bytes:
    """Return the instructions, in git's format, that make `data` out of `base`."""
    shortest = min(len(base), len(data))
    whole = memoryview(base)
    start = _common_length(shortest, lambda length: data.startswith(whole[:length]))
    end = _common_length(shortest - start, lambda length: data.endswith(whole[-length:]))
    new = data[start : len(data) - end]
    pieces = (new[at : at + _MAX_INSERT_BYTES] for at in range(0, len(new), _MAX_INSERT_BYTES))
    inserts = b"".join(bytes([len(piece)]) + piece for piece in pieces)
    return _size(len(base)) + _size(len(data)) + _copy(0, start) + inserts + _copy(len(base) - end, len(base))


class PackWriter:
    """Gathers objects for one pack. Those of one `series`, such as a path, are versions of one thing."""

    def __init__(self, git: Git) -> None:
        self._folder = os.fspath(git.repo.object_store.pack_dir)
        # In a store, a draft that a kill left is written over. In a folder remote, another machine may be writing one.
        self._tag = os.urandom(4).hex() if git.repo.bare else ""
        self._records: dict[str, UnpackedObject] = {}
        # The last object of each series: its id, its content and the length of its chain.
        self._last: dict[tuple[int, bytes], tuple[RawObjectID, bytes, int]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._records

    def add(self, kind: int, data: bytes, series: bytes | None = None) -> str:
        """Add an object, and return its id."""
        name = RawObjectID(obj_sha(kind, data))
        if name.hex() in self._records:
            return name.hex()
        record, chain = UnpackedObject(kind, decomp_chunks=[data], sha=name), 0
        if series is not None:
            if (last := self._last.get((kind, series))) and last[2] < _MAX_CHAIN:
                delta = make_delta(last[1], data)
                if len(delta) < len(data) // 2:
                    record = UnpackedObject(kind, delta_base=last[0], decomp_chunks=[delta], sha=name)
                    chain = last[2] + 1
            self._last[kind, series] = (name, data, chain)
        self._records[name.hex()] = record
        return name.hex()

    def write(self) -> str:
        """Put the pack and its index in place, and return their name without its ending; "" if there is no object."""
        if not self._records:
            return ""
        draft = os.path.join(self._folder, _DRAFT + self._tag)
        with open(draft + "_pack", "wb") as pack, open(draft + "_idx", "wb") as index:
            records = self._records.values()
            places, checksum = write_pack_data(pack.write, iter(records), SHA1, num_records=len(records))
            write_pack_index(index, sorted((name, *place) for name, place in places.items()), checksum)
            for stream in (pack, index):
                stream.flush()
                os.fsync(stream.fileno())
        name = f"pack-{checksum.hex()}"
        # The index goes last, since it is what makes git look at the pack.
        for ending in ("pack", "idx"):
            target = os.path.join(self._folder, f"{name}.{ending}")
            if os.path.exists(target):
                os.unlink(f"{draft}_{ending}")
            else:
                os.rename(f"{draft}_{ending}", target)
        flush([self._folder])
        return name


def _gather(git: Git, writer: PackWriter, roots: Iterable[str], is_wanted: Callable[[str], bool]) -> None:
    """Add the wanted objects that these lead to, oldest first, each under its path."""
    seen_entries: dict[bytes, frozenset[bytes]] = {}

    def is_done(name: str) -> bool:
        return name in writer or not is_wanted(name)

    def add(root: str) -> None:
        pending = [(b"", root)]
        while pending:
            path, name = pending.pop()
            if is_done(name):
                continue
            kind, data = git.raw(name)
            writer.add(kind, data, path)
            if kind == Tag.type_num:
                _gather(git, writer, [data.split(None, 2)[1].decode()], is_wanted)
            elif kind == Tree.type_num:
                entries = git.entries(name)
                for child, mode, target in map(parse_entry, sorted(entries - seen_entries.get(path, frozenset()))):
                    if not S_ISGITLINK(mode):
                        pending.append((path + b"/" + child, target))
                seen_entries[path] = entries

    for root in roots:
        if not is_done(root) and git.raw(root)[0] == Commit.type_num:
            for revision in git.walk(root, is_done):
                writer.add(*git.raw(revision.id), b"")
                add(revision.tree)
        add(root)


def object_files(git: Git) -> list[str]:
    """Return every file that holds or lists objects. An index comes before its pack, which git finds by it."""
    walked = os.walk(git.repo.object_store.path)
    return [os.path.join(folder, name) for folder, _, names in walked for name in sorted(names) if name != "alternates"]


def pack_all(git: Git, roots: Iterable[str]) -> set[str]:
    """Write one pack of all that `roots` lead to, and return its files."""
    writer = PackWriter(git)
    _gather(git, writer, roots, lambda _: True)
    base = os.path.join(git.repo.object_store.pack_dir, writer.write())
    return {f"{base}.pack", f"{base}.idx"}


def keep_only(git: Git, roots: Iterable[str]) -> None:
    """Replace every object in the repository by one pack of what `roots` lead to. This closes `git`."""
    kept = pack_all(git, roots)
    git.close()
    for file in object_files(git):
        if file not in kept:
            remove_tree(file)


def repack(git: Git, layout: Layout) -> None:
    """Put the loose objects and the small packs into one pack. No object is dropped. This closes `git`.

    Call it while no sync or purge is running. Writes may go on, as they only add objects.
    """
    if os.path.exists(layout.state_file(ERASING)):
        return  # a purge was killed, and the next command replaces every pack
    head = layout.head()
    objects = os.path.join(layout.git, "objects")
    loose = {
        folder + file: os.path.join(objects, folder, file)
        for folder in os.listdir(objects)
        if len(folder) == 2
        for file in os.listdir(os.path.join(objects, folder))
        if len(folder + file) == SHA1.hex_length and file.isalnum()
    }
    wanted = set(loose)
    merged = []
    for pack in sorted(git.repo.object_store.packs, key=len):
        base = os.path.splitext(os.fsdecode(pack.data.path))[0]
        if (len(pack) <= len(wanted) * _GROWTH or not wanted) and not os.path.exists(base + ".keep"):
            wanted.update(name.decode() for name in pack)
            merged.append(base)
    if not loose and len(merged) < 2:
        return

    writer = PackWriter(git)
    _gather(git, writer, [head, *sorted(wanted)], wanted.__contains__)
    kept = writer.write()
    git.close()
    # Windows deletes no file that a reader has open. What stays is only a duplicate, and goes next time.
    with suppress(PermissionError):
        for file in loose.values():
            remove_tree(file)
        remove_tree(os.path.join(objects, "pack", "multi-pack-index"))
        for base in (base for base in merged if os.path.basename(base) != kept):
            for ending in (".idx", ".pack", ".rev", ".bitmap", ".mtimes"):
                remove_tree(base + ending)


def remove_tree(path: str) -> None:
    """Remove a file, or a folder with all that is in it, if it is there."""
    if os.path.isdir(path) and not os.path.islink(path):
        for name in os.listdir(path):
            remove_tree(os.path.join(path, name))
        with suppress(OSError):  # a prompt, which takes no lock, has just put something new there
            os.rmdir(path)
    elif os.path.lexists(path):
        if os.name == "nt":
            os.chmod(path, stat.S_IWRITE)  # git's objects are read-only, which stops Windows deleting them
        remove_file(path)
