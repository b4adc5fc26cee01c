"""The [[links]] between memories."""

import re

from mdbrain.memory.keys import fold
from mdbrain.memory.outline import without_code
from mdbrain.store.layout import id_of, key_of
from mdbrain.store.scopes import GLOBAL, scope_of
from mdbrain.store.view import View

_WIKI_LINK = r"\[\[([^\[\]|#\n]{1,200})[^\[\]\n]{0,200}\]\]"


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


def linked_ids(view: View, scope: str, text: str) -> dict[str, str | None]:
    """Return the memory that each link in a text leads to, looking in its own scope before the global one."""
    targets = link_targets(text)
    names = link_names(view) if targets else {}
    paths = {target: names.get((scope, fold(target))) or names.get((GLOBAL, fold(target))) for target in targets}
    return {target: path and id_of(path) for target, path in paths.items()}
