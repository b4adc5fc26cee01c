"""Which version of a team's file is served: a rule as it can be trusted, and a plain note as it is checked out."""

from __future__ import annotations

from mdbrain.store.cache.indexer import gives_orders
from mdbrain.store.cache.scan import scan
from mdbrain.store.layout import Layout
from mdbrain.store.projects.trusted import trusted_in
from mdbrain.store.scopes import place_of


class TeamNotes:
    """The files below a team's root, as the checkout's refs are now."""

    def __init__(self, layout: Layout, root: str) -> None:
        self._layout = layout
        self._root = root
        self._trusted = trusted_in(layout, root)

    def is_unmerged(self, path: str) -> bool:
        return bool(self._trusted.mark(place_of(path)))

    def served(self, path: str) -> bytes | None:
        """Return the bytes that count for an unmerged file, or None for no note."""
        on_disk, trusted = self._trusted.on_disk(place_of(path)), self._trusted.read(place_of(path))
        return trusted if any(data and gives_orders(path, data) for data in (trusted, on_disk)) else on_disk

    def waiting(self) -> list[str]:
        """Return the places of the rules that this checkout has otherwise than they stand."""
        paths = filter(self.is_unmerged, (path.decode("utf-8", "replace") for path in scan(self._layout, self._root)))
        return sorted(place_of(path) for path in paths if self.served(path) != self._trusted.on_disk(place_of(path)))
