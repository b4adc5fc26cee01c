"""Reads a store's settings and workspaces without opening a view, as one identity must of another's store."""

from __future__ import annotations

import os

from mdbrain.settings import Value, read_settings
from mdbrain.store.cache.catalog import Catalog
from mdbrain.store.cache.database import Cache, despite_damage
from mdbrain.store.cache.refresh import refresh
from mdbrain.store.layout import CONFIG_FILE, Layout
from mdbrain.store.projects.workspaces import Workspace, known_workspaces


def read_top_level(layout: Layout) -> tuple[dict[str, Value], list[Workspace]]:
    """Return the settings that were chosen in a store, and its workspaces. One that is not made yet has neither."""

    def attempt() -> tuple[dict[str, Value], list[Workspace]]:
        cache = Cache(layout, writer=False, hurried=True)
        try:
            refresh(layout, cache, [""])
            catalog = Catalog(cache, 0)
            return read_settings(catalog.parsed("config").get(CONFIG_FILE, {}))[0], known_workspaces(catalog)
        finally:
            cache.close()

    return despite_damage(layout, attempt) if os.path.isdir(layout.git) else ({}, [])
