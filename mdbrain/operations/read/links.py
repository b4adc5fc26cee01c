"""The [[links]] between memories."""

import posixpath
import re
from collections.abc import Callable
from functools import partial
from urllib.parse import unquote

from mdbrain.memory.keys import fold
from mdbrain.memory.outline import without_code
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.layout import id_of, key_of
from mdbrain.store.scopes import GLOBAL, scope_of
from mdbrain.store.view import View

_WIKI_LINK = r"\[\[([^\[\]|#\n]{1,200})[^\[\]\n]{0,200}\]\]"
_FILE_LINK = r"\]\(<?([^()<>:#\n]{1,200}\.md)[)>#\s]"


def link_targets(text: str) -> list[str]:
    """Return the notes that a text links to as [[name]]; attachments are not notes."""
    names = (name.strip().removesuffix(".md") for name in re.findall(_WIKI_LINK, without_code(text)))
    return list(dict.fromkeys(name for name in names if not re.search(r"\.[a-z]{3,6}$", name)))


def link_names(view: View) -> dict[tuple[str, str], str]:
    """Return the path that each (scope, folded name) leads to: by key, file name, id or title."""
    names = {}
    for path, titles in view.catalog.titles():
        for name in (*titles, key_of(path).rpartition("/")[2], id_of(path), key_of(path)):
            names[scope_of(path), fold(name)] = path
    return names


def linked_scopes(view: View, root: str) -> list[str]:
    """Return where a link from a scope may lead, nearest first: to each scope of a chat that sees it."""
    return [root, *(view.roots[::-1] if root in view.roots else [GLOBAL])]


def link_finder(view: View, row: Row) -> Callable[[str], str | None]:
    """Return what finds the id that a link in this memory leads to: a [[name]], or a file's relative path."""
    return partial(_find, view, link_names(view) if "[" in view.catalog.text(row) else {}, row)


def _find(view: View, names: dict[tuple[str, str], str], row: Row, target: str) -> str | None:
    """Look beside the memory, in its scope, in the others of its chats, and last for the file's name alone."""
    name = target.removesuffix(".md")
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(row.key), name))
    tried = [(row.scope, beside), *((scope, name) for scope in linked_scopes(view, row.scope))]
    tried += [(row.scope, posixpath.basename(name))] if name != target else []
    return next((id_of(path) for scope, key in tried if (path := names.get((scope, fold(key))))), None)


def links_to(view: View, path: str) -> set[tuple[str, str]]:
    """Return each link that leads to a memory, as the path of the other one that holds it, and its target."""
    scopes = None if scope_of(path) == GLOBAL else view.roots
    rows = {row.path: row for among in (scopes, view.roots) for row in view.catalog.each(Filter(among, invalid=False))}
    names = link_names(view)
    found = set()
    for row in rows.values():
        if row.path != path and "[" in (text := view.catalog.text(row)):
            targets = [*link_targets(text), *map(unquote, re.findall(_FILE_LINK, without_code(text)))]
            found |= {(row.path, target) for target in targets if _find(view, names, row, target) == id_of(path)}
    return found
