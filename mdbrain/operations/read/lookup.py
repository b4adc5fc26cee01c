"""Turns what a person typed into a memory, and a memory into a result."""

import json
import re
from collections.abc import Callable

from mdbrain.errors import InputError, NotFoundError, Said, command
from mdbrain.memory.keys import MAX_KEY_CHARS, fold
from mdbrain.results.memories import Memory
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.fields import Fields
from mdbrain.store.cache.filter import Filter
from mdbrain.store.cache.history import FileChange
from mdbrain.store.disk import read_file
from mdbrain.store.layout import id_of, key_of
from mdbrain.store.projects.workspaces import known_workspaces
from mdbrain.store.scopes import SCOPE_NAMES, TEAM, WORKSPACES, Scope, is_team, place_of, scope_of
from mdbrain.store.store import Store
from mdbrain.store.view import View, look
from mdbrain.text.dates import to_datetime
from mdbrain.text.guard_words import what_stops


def check_text(value: str, what: str) -> str:
    """Refuse a string that no UTF-8 text file could hold."""
    try:
        is_text = b"\0" not in value.encode()
    except UnicodeEncodeError:
        is_text = False
    if not is_text:
        raise InputError(f"The {what} is not UTF-8 text.", "Convert it to UTF-8 first.")
    return value


def check_limit(limit: int | None) -> None:
    if limit is not None and limit < 0:
        raise InputError(f"The limit cannot be {limit}.", "Give 0 or more.")


def split_id(view: View, memory_id: str) -> tuple[list[str], str]:
    """Return the scope folders that an id may name, and its key."""
    prefix, _, key = check_text(memory_id, "id").lstrip().partition("/")
    if key and prefix.lower() in SCOPE_NAMES:
        return view.roots_named(prefix.lower()), key
    # A key of the user's own may begin with "team/" too.
    if view.team and key and prefix.lower() == TEAM and not _paths_named(view, view.own_roots, memory_id.strip()):
        return [view.team], key
    return view.roots, memory_id.lstrip()


def _folded_keys(key: str) -> list[str]:
    """Return what a typed key may stand for: people often add the file's ending. A name may end in a space."""
    trimmed = fold(key.rstrip())
    return list(dict.fromkeys((fold(key), trimmed, trimmed.removesuffix(".mdc").removesuffix(".md"))))


def present_paths(view: View, memory_id: str) -> list[str]:
    """Return the files that an id may mean, even those that are held out."""
    return _paths_named(view, *split_id(view, memory_id))


def _paths_named(view: View, scopes: list[str], key: str) -> list[str]:
    keys = _folded_keys(key)
    among = Filter(scopes)
    among.folded_keys = keys
    rows = view.catalog.select(among)
    held = [path for path in view.catalog.held(view.team) if scope_of(path) in scopes and fold(key_of(path)) in keys]
    told = (row.path for scope in scopes for row in view.catalog.told_as(scope, keys[-1]))
    return list(dict.fromkeys([*(row.path for row in rows), *held])) or list(told)


def former_paths(view: View, memory_id: str) -> list[str]:
    """Return the files in history that an id may mean."""
    return [change.path for change in _last_changes(view, memory_id)]


def _last_changes(view: View, memory_id: str) -> list[FileChange]:
    scopes, key = split_id(view, memory_id)
    candidates = [f"{fold(scope)}/{folded}.md" for scope in scopes for folded in _folded_keys(key)]
    return [change for candidate in candidates if (change := view.history.last_change(candidate))]


def pick_path(view: View, memory_id: str, paths: list[str]) -> str:
    """Return the one path that an id means, preferring its exact spelling among twins in one scope."""
    _, key = split_id(view, memory_id)
    if len({scope_of(path) for path in paths}) == 1:
        paths = [path for path in paths if key_of(path) == key or path.endswith("/" + key)] or paths
    if len(paths) > 1:
        ids = sorted({id_of(path) for path in paths})
        names = ids if len(ids) > 1 else sorted(map(place_of, paths))
        raise InputError(
            Said("{id} could be {ids}.", id=memory_id, ids=" or ".join(names)),
            Said("Give the full id, or rename one file."),
        )
    if not paths:
        raise NotFoundError(Said("There is no memory {id}.", id=f"{memory_id!r:.100}"), _where_to_look(view, memory_id))
    return paths[0]


def _where_to_look(view: View, memory_id: str) -> str:
    from difflib import get_close_matches

    if memory_id.startswith(f"{WORKSPACES}/") and (rest := memory_id.split("/", 2)[2:]):
        return f"In its own project it is workspace/{rest[0]:.100}. `mdbrain workspace list` shows each one's folder."
    for folder in (scope.partition("/")[0] for scope in split_id(view, memory_id)[0]):
        if fault := view.layout.dead_link(folder):
            return f"It may be out of reach: {folder} {fault}"
    for change in _last_changes(view, memory_id):
        return _what_became_of(view, change)
    scopes, key = split_id(view, memory_id)
    ids = {fold(row.key): row.id for row in view.catalog.each(Filter(scopes, pending=False))}
    for near in get_close_matches(fold(key)[:MAX_KEY_CHARS], ids, n=1, cutoff=0.8):
        return Said("Did you mean {id}?", id=ids[near])
    words = " ".join(re.findall(r"[^\W_]+", key[:MAX_KEY_CHARS]))
    return Said("Look for it with {command}.", command=command("search", words) if words else command("list"))


def _what_became_of(view: View, last: FileChange) -> str:
    """Undoing the commit is no way back, as it may have changed many other memories."""
    point = view.history.point(last.sequence)
    for change in view.history.changes_in(last.sequence):
        if change.renamed_from == last.path:
            return Said("It was moved to {id}.", id=id_in_view(view, change.path))
    if point.action == "move":
        return Said("It was moved to the team's notes.")
    with_it = point.parent if point.parent and not last.new else point.id
    return Said(
        "It was removed, and {command} brings it back.", command=command("rollback", with_it[:8], id_of(last.path))
    )


def find_path(view: View, memory_id: str) -> str:
    return pick_path(view, memory_id, present_paths(view, memory_id))


def find_memory(view: View, memory_id: str) -> Row:
    path = find_path(view, memory_id)
    row = view.catalog.at(path)
    if row is None:
        place, reason = place_of(path), view.catalog.held(view.team).get(path, "")
        message = (
            Said("{file} is held out of prompts.", file=place)
            if is_team(path)
            else Said("{file} is held out of the store.", file=place)
        )
        raise InputError(message, Said("{file} {problem}", file=place, problem=reason))
    return row


def folder_id(path: str) -> str:
    """Return what another project's memory is called: its workspace's folder, and its key."""
    return path[: -len(".md")]


def id_in_view(view: View, path: str) -> str:
    return id_of(path) if scope_of(path) in view.roots else folder_id(path)


def as_memory(view: View, row: Row) -> Memory:
    return version_as_memory(view, row.path, row, view.catalog.text(row), (row.created, row.updated))


def as_own_memory(view: View, row: Row) -> Memory:
    """Return a memory for its owner to read, with its private spans, and any credential that history has already."""
    # Imported here, since a search or a listing is served by the cache and must not pay for the parsers.
    from mdbrain.memory.document import read_document

    document = read_document(read_file(view.layout.file(row.path)) or b"") if row.is_cut else None
    is_committed = view.catalog.on_disk(row.path) == view.catalog.committed(row.path)
    is_whole = document and (not document.held or (document.has_secret and is_committed and row.home.is_in_store))
    text = document.text if document and is_whole else view.catalog.text(row)
    return version_as_memory(view, row.path, row, text, (row.created, row.updated))


def version_as_memory(view: View, path: str, fields: Fields, text: str, times: tuple[int, int]) -> Memory:
    """Return the result for any version of a memory. `times` is its (created, updated)."""
    created, updated = times
    use, (stopped, overridden) = view.usage.of(path), view.usage.stops(path)
    guard = json.loads(fields.guard)
    return Memory(
        id=folder_id(path) if scope_of(path) in view.elsewhere else id_of(path),
        key=key_of(path),
        scope=Scope(scope_of(path)).name,
        kind=fields.kind,
        description=fields.description,
        text=text,
        tags=json.loads(fields.tags),
        paths=json.loads(fields.paths),
        source=fields.source,
        pinned=bool(fields.pinned),
        state=fields.state(view.now),
        invalid_reason=fields.invalid_reason,
        created=to_datetime(created),
        updated=to_datetime(updated),
        expires=None if fields.expires is None else to_datetime(fields.expires),
        path=view.layout.shown(path),
        given=use.times,
        last_given=to_datetime(use.last) if use.times else None,
        when=json.loads(fields.cues),
        guard=guard,
        stops=what_stops(guard),
        stopped=stopped,
        overridden=overridden,
    )


def memory_names(store: Store) -> set[str]:
    """Return the id and the key of each memory in view."""

    def names(view: View) -> set[str]:
        rows = view.catalog.select(Filter(view.roots))
        return {name for row in rows for name in (row.id, row.key)}

    return _look(store, names)


def workspace_names(store: Store) -> set[str]:
    return _look(store, lambda view: {workspace.name for workspace in known_workspaces(view.catalog)})


def _look(store: Store, names: Callable[[View], set[str]]) -> set[str]:
    with store.failures():
        return look(store.layout, store.directory, store.clock(), names) if store.layout.check() else set()
