"""Which version of a team's file is served: a rule as it can be trusted, and a plain note as it is checked out."""

from __future__ import annotations

import os

from mdbrain.errors import InputError
from mdbrain.store.cache.indexer import gives_orders
from mdbrain.store.cache.scan import scan
from mdbrain.store.layout import Layout
from mdbrain.store.projects.trusted import trusted_in
from mdbrain.store.scopes import place_of, team_place

_MEMORY_FIELDS = frozenset({"kind", "type", "guard", "when", "pinned", "expires", "invalid", "review", "allow_secret"})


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
        is_orders = any(data and (gives_orders(path, data) or self.is_cut(path, data)) for data in (trusted, on_disk))
        return trusted if is_orders else on_disk

    def is_cut(self, path: str, data: bytes) -> bool:
        """Return whether a file is an agent's rule file, to be cut into rules.

        One that mdbrain's own fields describe is a memory, and so is one that makes the same single rule either way.
        """
        from pathlib import Path

        from mdbrain.rule_files import places

        file = Path(os.fsdecode(self._layout.file(path)))
        if not places.is_rule_file(file, any_case=False):
            return False
        from mdbrain.memory.header import read_header, split
        from mdbrain.rule_files.reading import RuleFile

        try:
            if _MEMORY_FIELDS.intersection(map(str.lower, read_header(split(data.decode())).fields)):
                return False
            found = RuleFile(file, file.name, None, {file: data}.get)
        except (InputError, UnicodeError):  # reading it as a memory says what is wrong
            return False
        is_single = [rule.kind == "instruction" for rule in found.rules] == [gives_orders(path, data)]
        # A package's rule holds only in its folder, which a memory read from the same file would not say.
        top = Path(team_place(self._root)[0])
        place = places.place_of(file, top, lambda _: top, is_global=False)
        return not is_single or b"@" in data or bool(place and place.below)

    def waiting(self) -> list[str]:
        """Return the places of the rules that this checkout has otherwise than they stand."""
        paths = filter(self.is_unmerged, (path.decode("utf-8", "replace") for path in scan(self._layout, self._root)))
        return sorted(place_of(path) for path in paths if self.served(path) != self._trusted.on_disk(place_of(path)))
