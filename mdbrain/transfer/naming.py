"""Gives each thing that an import adds a path that no file, and nothing else in that import, has."""

from collections.abc import Iterator

from mdbrain.errors import InputError
from mdbrain.memory.keys import fold, made_keys, slug
from mdbrain.store.layout import is_safe_path, role_of
from mdbrain.store.view import View
from mdbrain.store.write.hand_edits import unused_paths
from mdbrain.text.privacy.secrets import find_secret


class Naming:
    """The paths of one import. With `is_own`, the source is mdbrain's export, whose names were accepted before."""

    def __init__(self, view: View, *, is_own: bool) -> None:
        self._view = view
        self._is_own = is_own
        self._claimed: set[str] = set()
        self._unused: dict[tuple[str, str], Iterator[str]] = {}
        self._held = {fold(path) for path in view.catalog.held()}

    def claim(self, path: str) -> bool:
        """Take a path, and return whether it was still free in this import."""
        is_free = path not in self._claimed
        self._claimed.add(path)
        return is_free

    def named_path(self, scope: str, name: str) -> str:
        """Return where a named item goes. A name that could escape the scope, or not be a file, is made into a key."""
        path = f"{scope}/{name}"
        is_secret = not self._is_own and find_secret(name)
        if role_of(path) != "memory" or not is_safe_path(path) or fold(name) == "memory.md" or is_secret:
            path = f"{scope}/{next(made_keys('' if find_secret(name) else name.removesuffix('.md')))}.md"
        stem, number = path[: -len(".md")], 1
        while fold(path) in self._claimed:
            number += 1
            path = f"{stem}-{number}.md"
        self._claimed.add(fold(path))
        if fold(path) in self._held:
            raise InputError(f"{path} is held out of the store, and is never overwritten.")
        return path

    def free_path(self, scope: str, text: str) -> str:
        """Return a path made from a text. Texts that open alike go on from the last number, to try each only once."""
        path = next(self._unused.setdefault((scope, slug(text)), unused_paths(self._view, scope, text, self._claimed)))
        self._claimed.add(fold(path))
        return path
