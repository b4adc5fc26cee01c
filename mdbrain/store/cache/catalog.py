"""Questions about memories and files, answered from the cache."""

from __future__ import annotations

import json

from mdbrain.errors import Said, unpacked
from mdbrain.memory.origin import DROPPED_REASON
from mdbrain.store.cache.database import Cache
from mdbrain.store.cache.fields import Fields
from mdbrain.store.cache.filter import IN_STORE, SCOPED_TIER, Filter, condition, marks
from mdbrain.store.cache.made_keys import MARK, mark_of
from mdbrain.store.layout import id_of, key_of
from mdbrain.store.scopes import Scope, scope_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterator, Sequence
    from typing import Literal

    Order = Literal["newest", "pinned", "standing", "dated", "indexed"]

_NEWEST_FIRST = "updated DESC, sequence DESC, path"
_ORDERS = {
    "newest": _NEWEST_FIRST,
    "pinned": f"pinned DESC, {_NEWEST_FIRST}",
    # These two are the same on every machine, unlike the order in which commits came or a checkout's file times.
    "standing": "tier, updated DESC, path",
    "dated": "header_updated DESC, path",
    "indexed": "id",
}

# How the hidden copy that keeps the losing side of a conflict is known.
CONFLICT_REASON = "conflict copy of "
# And one that sync has hidden for the person to purge or restore.
DESCENT_REASON = Said("made from a memory that was purged")


class Row(Fields):
    """One memory as the cache has it. `scope` is its scope's root, and times are seconds since the epoch.

    `point` is the one line that stands for it: all that it says if it `is_short`. `version` changes with what it says.
    Its texts are as the gate gives them out, and it `is_cut` if its file has more.
    """

    rowid: int
    path: str
    scope: str
    tier: int
    fingerprint: str
    sections: int
    opening: str
    point: str
    is_short: int
    version: int
    chars: int
    text_terms: int
    title_terms: int
    cue_terms: int
    path_pattern: str
    # Its guards as JSON, ready to be matched.
    matching: str
    is_cut: int
    told_key: str
    created: int
    updated: int

    def __init__(self, values: Sequence[object], outdated: Container[int] = ()) -> None:
        self.__dict__.update(zip(_COLUMNS, values, strict=True))
        # An imported rule that its file no longer has counts as invalid here, though its header does not say so.
        self.is_outdated = self.rowid in outdated
        if self.is_outdated:
            self.invalid_reason = DROPPED_REASON

    def state(self, now: float) -> str:
        return "invalid" if self.is_outdated else super().state(now)

    @property
    def home(self) -> Scope:
        return Scope(self.scope)

    @property
    def id(self) -> str:
        return id_of(self.path, self.scope)

    @property
    def key(self) -> str:
        return key_of(self.path, self.scope)

    @property
    def told_id(self) -> str:
        """The id for an agent or a model: see `made_keys`."""
        return f"{self.home.name}/{self.told_key}" if self.told_key else self.id

    @property
    def is_feedback(self) -> bool:
        return (self.kind, self.source) == ("style", "learned")


_COLUMNS = (*Row.__annotations__, *Fields.__annotations__)


class Catalog:
    """Read access to the cache. `now` decides which memories have expired.

    A question that is given no root or path is about the store's own files, and leaves team notes out.
    """

    # The rowids that a filter leaves out if it `is_current`, and if it `is_new_to_host`. A view finds them.
    outdated: tuple[int, ...] = ()
    loaded: tuple[int, ...] = ()

    def __init__(self, cache: Cache, now: float) -> None:
        self._cache = cache
        self._now = now

    def _rows(self, where: str, values: Sequence[object], order: str = _NEWEST_FIRST, limit: int = -1) -> Iterator[Row]:
        query = f"SELECT {', '.join(_COLUMNS)} FROM memories WHERE {where} ORDER BY {order} LIMIT ?"
        return (Row(found, self.outdated) for found in self._cache._db.execute(query, (*values, limit)))

    def _condition(self, among: Filter, *, by_scope: bool = True) -> tuple[str, list[object]]:
        if among.folded_tag is not None:
            from mdbrain.memory.keys import fold

            self._cache._db.create_function("fold", 1, fold)
        where, values = condition(among, self._now, by_scope=by_scope)
        if left_out := [*(self.outdated if among.is_current else ()), *(self.loaded if among.is_new_to_host else ())]:
            return f"{where} AND id NOT IN (SELECT value FROM json_each(?))", [*values, str(left_out)]
        return where, values

    def each(self, among: Filter, order: Order = "newest", limit: int = -1) -> Iterator[Row]:
        return self._rows(*self._condition(among), _ORDERS[order], limit)

    def select(self, among: Filter, order: Order = "newest", limit: int = -1) -> list[Row]:
        return list(self.each(among, order, limit))

    def count(self, among: Filter) -> int:
        where, values = self._condition(among)
        return int(self._cache._db.execute(f"SELECT count(*) FROM memories WHERE {where}", values).fetchone()[0])

    def numbered(self, rowids: list[int], among: Filter) -> list[Row]:
        """Return those of these memories that a filter covers, newest first."""
        where, values = self._condition(among, by_scope=False)
        return list(self._rows(f"id IN (SELECT value FROM json_each(?)) AND {where}", (str(rowids), *values)))

    def at(self, path: str) -> Row | None:
        return next(self._rows("id = (SELECT id FROM files WHERE path = ?)", (path,)), None)

    def at_paths(self, among: Filter) -> list[Row]:
        """Return what a filter with a list of paths covers, looking only at those paths."""
        return list(self._rows(*self._condition(among, by_scope=False)))

    def with_paths(self, among: Filter) -> list[Row]:
        """Return the memories that come with certain files, newest first."""
        where, values = self._condition(among)
        return list(self._rows(f"tier = ? AND {where}", (SCOPED_TIER, *values)))

    def with_guards(self, among: Filter) -> list[Row]:
        where, values = self._condition(among, by_scope=False)
        return list(self._rows(f"id IN (SELECT id FROM memories WHERE guard != '[]') AND {where}", values, "path"))

    def scripts(self, roots: Sequence[str], *, english_too: bool) -> dict[str, int]:
        """Count the memories in each script. Without English, only a small index is read."""
        wanted = "script != ''" if english_too else "script != '' AND script != 'English'"
        query = f"SELECT script, count(*) FROM memories WHERE scope IN ({marks(roots)}) AND {wanted} GROUP BY 1"
        return dict(self._cache._db.execute(query, roots))

    def named(self, root: str, folded_key: str) -> list[Row]:
        """Return the memory with a key. There are several only where names differ in no more than letter case."""
        return list(self._rows("scope = ? AND folded_key = ?", (root, folded_key))) or self.told_as(root, folded_key)

    def told_as(self, root: str, name: str) -> list[Row]:
        """Return the memory that agents are told of, or once were, by a name that is not its key."""
        if MARK not in name:
            return []
        rows = list(self._rows("id IN (SELECT id FROM made_keys JOIN files USING (path)) AND +scope = ?", (root,)))
        marked = [row for row in rows if mark_of(row.key) == name[name.rindex(MARK) :]]
        return [row for row in marked if row.told_key == name] or marked

    def told_ids(self, roots: Sequence[str]) -> dict[str, str]:
        """Return, by id, each `Row.told_id` that differs from it."""
        rows = self._cache._db.execute("SELECT path FROM made_keys WHERE told != ''").fetchall()
        return {id_of(path): self.told_id(path) for (path,) in rows if scope_of(path) in roots}

    def as_told(self, roots: Sequence[str], message: str) -> str:
        """Return a message of mdbrain's with each id or path in it as an agent is told it."""
        import re

        for (path,) in self._cache._db.execute("SELECT path FROM made_keys WHERE told != ''").fetchall():
            if scope_of(path) in roots:
                names = f"{re.escape(path)}|{re.escape(id_of(path))}"
                message = self.told_id(path).join(re.split(rf"(?:{names})(?![\w~-])", message))
        return message

    def told_id(self, path: str) -> str:
        """Return `Row.told_id`, also of a memory that is gone or held out."""
        found = self._cache._db.execute("SELECT told FROM made_keys WHERE path = ? AND told != ''", (path,)).fetchone()
        return f"{Scope(scope_of(path)).name}/{found[0]}" if found else id_of(path)

    def saying(self, root: str, fingerprint: str) -> list[Row]:
        """Return the memories with one text, the valid and the newest first."""
        return list(self._rows("fingerprint = ? AND +scope = ?", (fingerprint, root), f"invalid, {_NEWEST_FIRST}"))

    def quoted(self, root: str, fingerprint_start: str) -> list[Row]:
        """Return the memories whose fingerprint starts so, unless they are invalid."""
        # "g" sorts after every hexadecimal digit.
        where = "fingerprint BETWEEN ? AND ? AND +scope = ? AND NOT invalid"
        return list(self._rows(where, (fingerprint_start, fingerprint_start + "g", root)))

    def conflict_copies(self) -> list[Row]:
        return list(self._rows(f"invalid AND invalid_reason LIKE ? AND {IN_STORE}", (CONFLICT_REASON + "%",)))

    def descendants(self) -> list[Row]:
        """Return the memories that are hidden because they were made from a purged one."""
        return list(self._rows(f"invalid AND invalid_reason = ? AND {IN_STORE}", (DESCENT_REASON,)))

    def created_between(self, roots: Sequence[str], start: int, end: int) -> set[int]:
        """Return the rowids of the memories that were made in a span of time, its ends included."""
        query = f"SELECT id FROM memories WHERE scope IN ({marks(roots)}) AND created BETWEEN ? AND ?"
        return {rowid for (rowid,) in self._cache._db.execute(query, (*roots, start, end))}

    def created_near(self, row: Row, seconds: int, limit: int) -> list[int]:
        """Return the rowids made in a memory's scope within some seconds after it, or before it, nearest first."""
        step, order = (1, "ASC") if seconds > 0 else (-1, "DESC")
        window = sorted((row.created + step, row.created + seconds))
        where = "scope = ? AND created BETWEEN ? AND ?"
        query = f"SELECT id FROM memories WHERE {where} ORDER BY created {order}, path LIMIT ?"
        return [rowid for (rowid,) in self._cache._db.execute(query, (row.scope, *window, limit))]

    def kinds(self, roots: Sequence[str]) -> list[str]:
        query = f"SELECT DISTINCT kind FROM memories WHERE scope IN ({marks(roots)}) ORDER BY 1"
        return [kind for (kind,) in self._cache._db.execute(query, roots)]

    def titles(self) -> list[tuple[str, list[str]]]:
        """Return each memory's path, team notes too, with the other names that its header gives it."""
        rows = self._cache._db.execute("SELECT path, titles FROM memories JOIN texts USING (id)")
        return [(path, titles.split("\n")) for path, titles in rows]

    def twins(self) -> list[list[str]]:
        """Return each group of paths whose keys differ in no more than letter case."""
        groups = "GROUP BY scope, folded_key HAVING count(*) > 1"
        query = f"SELECT json_group_array(path) FROM memories WHERE {IN_STORE} {groups}"
        return [json.loads(paths) for (paths,) in self._cache._db.execute(query)]

    def versions(self, paths: list[str]) -> list[tuple[int, str, str]]:
        """Return (rowid, path, blob) for each of these files."""
        query = "SELECT id, path, blob FROM files WHERE path IN (SELECT value FROM json_each(?))"
        return self._cache._db.execute(query, (json.dumps(paths),)).fetchall()

    def signatures(self, paths: list[str]) -> dict[str, int | None]:
        """Return the signature that each of these files had when it was read."""
        query = "SELECT path, signature FROM files WHERE path IN (SELECT value FROM json_each(?))"
        return dict(self._cache._db.execute(query, (json.dumps(paths),)))

    def next_expiry(self, roots: Sequence[str]) -> float:
        """Return the last moment before another memory expires."""
        query = f"SELECT min(expires) FROM memories WHERE scope IN ({marks(roots)}) AND expires >= ?"
        (moment,) = self._cache._db.execute(query, (*roots, self._now)).fetchone()
        return float("inf" if moment is None else moment)

    def text(self, row: Row) -> str:
        found = self._cache._db.execute("SELECT text FROM texts WHERE id = ?", (row.rowid,)).fetchone()
        return str(found[0]) if found else ""

    def wording(self, row: Row) -> str:
        """Return what a memory has to say, which for one that is only a header is its description."""
        return self.text(row) or row.description

    def sections(self, row: Row) -> list[str]:
        """Return a memory's text in the pieces by which it is matched."""
        found = self._cache._db.execute("SELECT text, starts FROM texts WHERE id = ?", (row.rowid,)).fetchone()
        text, starts = (found[0], json.loads(found[1])) if found else ("", [0])
        return [text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]

    def committed(self, path: str) -> str | None:
        """Return the blob that the newest commit has at this path."""
        found = self._cache._db.execute("SELECT committed FROM files WHERE path = ?", (path,)).fetchone()
        return found[0] if found else None

    def on_disk(self, path: str) -> str | None:
        """Return the blob that the last scan found at this path."""
        found = self._cache._db.execute("SELECT blob FROM files WHERE path = ?", (path,)).fetchone()
        return found[0] if found else None

    def committed_files(self) -> list[tuple[str, str, int, int | None]]:
        """Return each path in the newest commit, with its blob and when it was added and last edited by hand."""
        query = "SELECT path, committed, born, edited FROM files WHERE committed NOTNULL ORDER BY path"
        return self._cache._db.execute(query).fetchall()

    def files_in_git(self) -> dict[str, tuple[str, bool]]:
        """Return the blob of each committed path, and whether the last scan found a file there."""
        rows = self._cache._db.execute("SELECT path, committed, signature NOTNULL FROM files WHERE committed NOTNULL")
        return {path: (blob, bool(is_present)) for path, blob, is_present in rows}

    def has_committed_under(self, folder: str) -> bool:
        # "0" is the character after "/", so the range is every path below the folder.
        query = "SELECT 1 FROM files WHERE path > ?1 || '/' AND path < ?1 || '0' AND committed NOTNULL"
        return self._cache._db.execute(query, (folder,)).fetchone() is not None

    def tombstones(self) -> dict[str, str]:
        """Return the blob of each committed tombstone, by path."""
        query = "SELECT path, committed FROM files INDEXED BY files_forgotten WHERE role = 'tombstone'"
        return {path: blob for path, blob in self._cache._db.execute(query) if blob}

    def areas(self) -> list[str]:
        return [area for (area,) in self._cache._db.execute("SELECT DISTINCT area FROM files")]

    def parsed(self, role: str) -> dict[str, dict[str, object]]:
        """Return the content of the readable top-level files in this role, by path."""
        query = "SELECT path, parsed FROM files WHERE area = '' AND role = ? AND parsed NOTNULL ORDER BY path"
        return {path: json.loads(parsed) for path, parsed in self._cache._db.execute(query, (role,))}

    def held(self, team: str = "") -> dict[str, str]:
        """Return the files that are kept out of git, each with the reason. `team` adds that root's.

        A memory whose credential git has already is not among them: it must stay possible to correct or forget it.
        """
        where = f"held NOTNULL AND ({IN_STORE} OR area = ?)"
        is_in_git = "blob IS committed AND EXISTS (SELECT 1 FROM memories WHERE id = files.id)"
        query = f"SELECT path, held FROM files WHERE {where} AND NOT ({is_in_git}) ORDER BY path"
        return {path: unpacked(json.loads(held)) for path, held in self._cache._db.execute(query, (team,))}

    def faulty(self, roots: Sequence[str]) -> list[tuple[str, str, int | None]]:
        """Return (path, reason, tier) for each memory that is held out. One with a tier only loses a credential."""
        query = (
            "SELECT files.path, held, tier FROM files INDEXED BY files_held LEFT JOIN memories USING (id) WHERE"
            f" held NOTNULL AND role = 'memory' AND area IN ({marks(roots)}) AND invalid IS NOT 1 ORDER BY tier, 1"
        )
        return [(path, unpacked(json.loads(held)), tier) for path, held, tier in self._cache._db.execute(query, roots)]

    def problems(self, path: str | None = None, *, team: str = "") -> list[tuple[str, str]]:
        """Return what needs attention, as (path, problem), in one file or in all. `team` adds that root's."""
        where, values = ("path = ?", (path,)) if path else (f"({IN_STORE} OR area = ?)", (team,))
        query = (
            f"SELECT path, held, problems FROM files WHERE {where} AND (held NOTNULL OR problems NOTNULL) ORDER BY 1"
        )
        return [
            (file, unpacked(problem))
            for file, held, problems in self._cache._db.execute(query, values)
            for problem in ([json.loads(held)] if held else json.loads(problems))
        ]

    def outside_changes(self) -> list[tuple[str, str]]:
        """Return (path, role) for each file that differs from git and may be committed."""
        where = f"blob IS NOT committed AND held ISNULL AND {IN_STORE}"
        query = f"SELECT path, role FROM files INDEXED BY files_changed WHERE {where}"
        return sorted(self._cache._db.execute(query))
