"""Copies git's history into the cache, so that `history` and every memory's dates need no walk of it."""

import re
import sqlite3
from collections.abc import Mapping

from mdbrain.memory.keys import fold
from mdbrain.store.cache.bookmarks import Bookmarks, set_clock
from mdbrain.store.cache.database import Cache
from mdbrain.store.cache.descriptions import trace_described
from mdbrain.store.cache.indexer import index_again, restamp
from mdbrain.store.cache.made_keys import trace_made_key
from mdbrain.store.disk import read_file, replace_file
from mdbrain.store.git.objects import Difference, Git, Revision
from mdbrain.store.layout import Layout, area_of, blob_id, role_of
from mdbrain.store.state.names import OWN_SIDES

_BY_HAND = ("hand", "git")
_RESTORING = ("undo", "rollback")

# When a file was added, and when it was last edited by hand.
_Lineage = tuple[int, int | None]


def catch_up(layout: Layout, git: Git, cache: Cache, head: str, now: float) -> None:
    """Take in the commits made since the last call, by mdbrain or by C git, and what the clock says now."""
    with cache:
        doubtful = set_clock(cache._db, int(now))
        _take_in(layout, git, cache, head)
        for path in doubtful:
            restamp(cache._db, path)


def _take_in(layout: Layout, git: Git, cache: Cache, head: str) -> None:
    known_head = Bookmarks(cache).head()
    if head == known_head:
        return
    with cache:
        db = cache._db
        revisions = _new_revisions(git, db, head)
        if known_head and not any(known_head in revision.parents for revision in revisions):
            # History was rewound or rewritten.
            db.execute("DELETE FROM commits")
            db.execute("DELETE FROM changes")
            db.execute("DELETE FROM files WHERE signature ISNULL")
            db.execute("UPDATE files SET committed = NULL WHERE role NOT IN ('config', 'index')")
            db.execute("UPDATE files SET born = NULL, edited = NULL, sequence = NULL")
            known_head = ""
            revisions = _new_revisions(git, db, head)
        trees = {revision.id: revision.tree for revision in revisions}
        has_merge = any(len(revision.parents) > 1 for revision in revisions)
        own_sides = _own_sides(layout) if has_merge else set()
        touched = set()
        for revision in revisions:
            # Whichever machine made a merge, what it changed here is measured from the side that this store had.
            parents = sorted(revision.parents, key=lambda name: (name not in own_sides, name in trees))
            parent = parents[0] if parents else None
            parent_tree = parent and (trees.get(parent) or git.revision(parent).tree)
            touched |= _record(git, db, revision, parent, parent_tree)
        for path, _, blob in git.diff(known_head, head):
            touched.add(path)
            db.execute(
                "INSERT INTO files (path, area, role, committed) VALUES (?, ?, ?, ?)"
                " ON CONFLICT (path) DO UPDATE SET committed = excluded.committed",
                (path, area_of(path), role_of(path), blob),
            )
        for path in touched:
            _stamp_file(git, db, path)
        Bookmarks(cache).set_head(head)


def note_own_side(layout: Layout, commit: str) -> None:
    """Remember which side of another machine's merge this store was on. History does not say, and undo must know."""
    replace_file(layout.state_file(OWN_SIDES), "\n".join(sorted({*_own_sides(layout), commit})).encode())


def _own_sides(layout: Layout) -> set[str]:
    return set((read_file(layout.state_file(OWN_SIDES)) or b"").decode("ascii", "replace").split())


def date_notes(times: Mapping[str, tuple[int, int]]) -> list[str]:
    """Return lines for a commit's message that give its files a (created, updated) without touching their bytes."""
    return [f"Dated: {_path_mark(path)} {min(pair)} {pair[1]}" for path, pair in times.items()]


def _path_mark(path: str) -> str:
    return blob_id(path.encode())[:12]


def _new_revisions(git: Git, db: sqlite3.Connection, head: str) -> list[Revision]:
    """Return the commits that the cache lacks, parents first."""
    return git.walk(head, lambda name: bool(db.execute("SELECT 1 FROM commits WHERE id = ?", (name,)).fetchone()))


def _record(
    git: Git, db: sqlite3.Connection, revision: Revision, parent: str | None, parent_tree: str | None
) -> set[str]:
    sequence = db.execute(
        "INSERT INTO commits (id, parent, time, actor, action) VALUES (?, ?, ?, ?, ?)",
        (revision.id, parent, _made_at(revision), revision.actor, revision.action),
    ).lastrowid
    changes = git.diff_trees(parent_tree, revision.tree)
    memories = [change for change in changes if role_of(change.path) == "memory"]
    renames = {}
    if parent_tree and any(not change.old for change in memories) and any(not change.new for change in memories):
        renames = git.renames(parent_tree, revision.tree)
    old_blobs = {change.path: change.old for change in changes}
    noted = (re.fullmatch(r"(\w+) (-?\d{1,11}) (-?\d{1,11})", note) for note in revision.noted("Dated"))
    dates = {match[1]: (int(match[2]), int(match[3])) for match in noted if match}
    rows = []
    for change in changes:
        source = renames.get(change.path) if renames.get(change.path) in old_blobs else None
        before = Difference(source, old_blobs[source], change.new) if source else change
        born, edited = (dates and dates.get(_path_mark(change.path))) or _lineage(db, revision, change.path, before)
        rows.append((sequence, change.path, fold(change.path), change.old, change.new, source, born, edited))
    db.executemany("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
    return set(old_blobs)


def _made_at(revision: Revision) -> int:
    """Return when a change was made: for old files that were dropped in or renamed, that is when they arrived."""
    return next((int(note) for note in revision.noted("Arrived") if re.fullmatch(r"\d{1,11}", note)), revision.authored)


def _lineage(db: sqlite3.Connection, revision: Revision, path: str, before: Difference) -> _Lineage:
    # A version that comes back, or arrives by a merge, keeps the age that it had.
    comes_back = revision.action in _RESTORING or len(revision.parents) > 1
    if comes_back and (earlier := _last_change_to(db, path, before.new)):
        return earlier[:2]
    previous = _last_change_to(db, before.path, before.old)
    if previous is None:
        return revision.authored, None
    by_hand = revision.actor in _BY_HAND and before.old != before.new
    return previous[0], revision.authored if by_hand else previous[1]


def _last_change_to(db: sqlite3.Connection, path: str, blob: str | None) -> tuple[int, int | None, int] | None:
    if blob is None:
        return None
    found: tuple[int, int | None, int] | None = db.execute(
        "SELECT born, edited, sequence FROM changes INDEXED BY changes_by_path"
        " WHERE folded_path = ? AND path = ? AND new = ? ORDER BY sequence DESC LIMIT 1",
        (fold(path), path, blob),
    ).fetchone()
    return found


def _stamp_file(git: Git, db: sqlite3.Connection, path: str) -> None:
    db.execute("DELETE FROM files WHERE path = ? AND committed ISNULL AND signature ISNULL", (path,))
    for (blob,) in db.execute("SELECT committed FROM files WHERE path = ?", (path,)).fetchall():
        stamps = _last_change_to(db, path, blob) or (None, None, None)
        db.execute("UPDATE files SET born = ?, edited = ?, sequence = ? WHERE path = ?", (*stamps, path))
        if blob and role_of(path) == "memory":
            is_key_news = trace_made_key(db, path, git.blob)
            if data := trace_described(db, path, blob, git.blob) or (git.blob(blob) if is_key_news else None):
                index_again(db, path, data)
        restamp(db, path)
