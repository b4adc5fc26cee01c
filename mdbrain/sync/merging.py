"""Merges a remote's commit into this store's. Whatever does not end up in a file stays in history.

Only memories, the personality and workspace records are combined. Every other file is carried through as it is.
"""

from dataclasses import dataclass, field

from mdbrain.memory.descent import continues, is_form, prose_of
from mdbrain.memory.document import read_document
from mdbrain.operations.write.file_merge import merge_memory, merge_personality, merge_record
from mdbrain.store.cache.catalog import CONFLICT_REASON
from mdbrain.store.cache.indexer import MAX_FILE_BYTES
from mdbrain.store.git.objects import Git, Leaf, is_tracked
from mdbrain.store.layout import role_of, tombstone_path
from mdbrain.store.scopes import scope_of
from mdbrain.store.write.hand_edits import conflict_copy
from mdbrain.sync.namesakes import common_start, part_namesakes
from mdbrain.sync.sides import Work
from mdbrain.text.fingerprint import fingerprint


@dataclass
class Merge:
    """The changes to make to the first parent, as new bytes or as the remote has them, and what the person hears of."""

    parents: list[str] = field(default_factory=list)
    files: dict[str, bytes | None] = field(default_factory=dict)
    carried: dict[bytes, Leaf | None] = field(default_factory=dict)
    conflicts: list[str] = field(default_factory=list)
    forgotten: list[str] = field(default_factory=list)


def merge(git: Git, base: str | None, ours: str, theirs: str, now: int) -> Merge:
    shared = git.ancestry(base or "")
    here, there = (Work(git, base, head, shared, now) for head in (ours, theirs))
    if (parted := part_namesakes(git, here, there, now)) != (ours, theirs):
        ours, theirs = parted
        here, there = (Work(git, base, head, shared, now) for head in parted)
    result = Merge([ours, theirs])
    for name, (old, new) in there.leaves.items():
        local = here.leaves[name][1] if name in here.leaves else old
        if local == old:
            result.carried[name] = new
        elif local == new:
            continue
        elif all(is_tracked(name, leaf[0]) for leaf in (old, local, new) if leaf):
            _merge_file(git, result, name.decode(), [leaf and leaf[1] for leaf in (old, local, new)], here, there, now)
        elif new:
            result.carried[_beside(name, new) if local else name] = new
    _make_room(result, here)
    if base:
        _follow_renames(git, result, base, here, there, now)
    _reopen_conflicts(git, result, here, there, now)
    _drop_forgotten_text(git, result, here, there)

    for path in result.files:
        result.carried.pop(path.encode(), None)
    result.files = {path: data for path, data in result.files.items() if data is not None or git.blob_at(ours, path)}
    return result


def _merge_file(
    git: Git, result: Merge, path: str, blobs: list[str | None], here: Work, there: Work, now: float
) -> None:
    old, local, new = blobs
    if old in (local, new) or local == new:  # one side changed only its mode
        result.files[path] = git.content(new if old == local else local)
    elif local and new:
        sides = sorted([(here.changed_at.get(path, 0), local), (there.changed_at.get(path, 0), new)])
        start = git.content(old) if old or role_of(path) != "memory" else common_start(git, path, here, there)
        _combine(result, path, start, git.blob(sides[0][1]), git.blob(sides[1][1]), now)
    elif _was_forgotten(git, path, old, *((there, here) if local else (here, there))):
        result.files[path] = None
        result.forgotten.append(path)
    elif new:  # an edit outlives a plain deletion or a move
        result.files[path] = git.blob(new)


def _was_forgotten(git: Git, path: str, old: str | None, removing: Work, keeping: Work) -> bool:
    """Return whether one side forgot the very memory that the other edited, and not an empty note or a namesake."""
    return path in removing.forgot and path not in keeping.starts and not is_form(prose_of(git.content(old) or b""))


def _beside(name: bytes, leaf: Leaf) -> bytes:
    """Return another name for a file that cannot have its own, with the same ending."""
    folder, slash, file = name.rpartition(b"/")
    stem, dot, ending = file.rpartition(b".") if b"." in file[1:] else (file, b"", b"")
    return b"%s%s%s.conflict-%s%s%s" % (folder, slash, stem, leaf[1][:8].encode(), dot, ending)


def _folders_of(name: bytes) -> list[bytes]:
    parts = name.split(b"/")
    return [b"/".join(parts[:count]) for count in range(1, len(parts))]


def _make_room(result: Merge, here: Work) -> None:
    """Where one side has a file and the other a folder of that name, the file moves aside."""
    ours = {name: leaf for name, (_, leaf) in here.leaves.items() if leaf}
    theirs = {name: leaf for name, leaf in result.carried.items() if leaf}
    for name in {folder for path in theirs for folder in _folders_of(path)}.intersection(ours):
        result.carried |= {name: None, _beside(name, ours[name]): ours[name]}
    for name in {folder for path in ours for folder in _folders_of(path)}.intersection(theirs):
        result.carried[_beside(name, theirs[name])] = result.carried.pop(name)


def _combine(result: Merge, path: str, base: bytes | None, earlier: bytes, later: bytes, now: float) -> None:
    """Merge two versions of a file. Two memories with no `base` clash."""
    role = role_of(path)
    if role == "personality":
        result.files[path] = merge_personality(path, base or b"", earlier, later)
    elif role == "record":
        result.files[path] = merge_record(base or b"", earlier, later)
    elif role == "memory":
        merged = None if base is None else merge_memory(path, base, earlier, later)
        if merged is None or len(merged) > MAX_FILE_BYTES:
            # Each side stays whole, so that either can be chosen.
            copy_path, copy = conflict_copy(path, earlier, now)
            result.files[copy_path] = copy
            result.conflicts.append(copy_path)
            merged = later
        result.files[path] = merged


def _follow_renames(git: Git, result: Merge, base: str, here: Work, there: Work, now: float) -> None:
    """Carry one side's edit over to the name that the other side gave the memory."""
    for moving, editing in ((here, there), (there, here)):
        gone = {path for path, change in moving.changes.items() if not change.new and path in editing.changes}
        gone -= moving.forgot
        renames = git.renames(git.revision(base).tree, git.revision(moving.head).tree) if gone else {}
        for target, source in renames.items():
            if source not in gone or target not in moving.changes or target in editing.changes:
                continue
            (_, old, edited), moved = editing.changes[source], moving.changes[target].new
            if old and edited and moved and continues(prose_of(git.blob(old)), prose_of(git.blob(moved))):
                result.files[source] = None
                _combine(result, target, git.blob(old), git.blob(moved), git.blob(edited), now)
                gone.remove(source)


def _reopen_conflicts(git: Git, result: Merge, here: Work, there: Work, now: float) -> None:
    """Where both sides settled one conflict and chose differently, the version that was kept becomes the copy.

    Keeping a memory does not change its file, so the other choice would win unseen.
    """
    for switching, keeping in ((here, there), (there, here)):
        for copy, (_, old, new) in keeping.changes.items() if switching.switched else ():
            if not old or new or copy not in switching.changes:
                continue
            reason = read_document(git.blob(old)).invalid_reason
            path = f"{scope_of(copy)}/{reason.removeprefix(CONFLICT_REASON)}.md"
            change = switching.changes.get(path)
            if path in switching.switched and path not in keeping.changes and change and change.old and change.new:
                copy_path, kept = conflict_copy(path, git.blob(change.old), now)
                result.files[copy_path] = kept
                result.conflicts += [] if copy_path in result.conflicts else [copy_path]


def _drop_forgotten_text(git: Git, result: Merge, here: Work, there: Work) -> None:
    """Remove a memory that one side saved or renamed while the other forgot the same text.

    A file that the person made by hand stays, as it would on one machine: it may only be from the same template.
    """
    for adding, forgetting in ((here, there), (there, here)):
        tombstones = {
            path for path, change in forgetting.changes.items() if change.new and role_of(path) == "tombstone"
        }
        left = (adding.changes.get(path) for path in forgetting.forgot)
        renamed = {change.old for change in left if change and not change.new}
        for path, (_, old, new) in adding.changes.items() if tombstones else ():
            if old or not new or role_of(path) != "memory" or path in forgetting.changes:
                continue
            data = git.blob(new)
            is_same_memory = not adding.is_made_by_hand(path) or (new in renamed and not is_form(prose_of(data)))
            if is_same_memory and tombstone_path(scope_of(path), fingerprint(read_document(data).text)) in tombstones:
                result.files[path] = None
                result.forgotten.append(path)
