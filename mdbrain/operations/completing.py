"""Names for a shell to complete, from the store as the hook sees it: Tab makes no store and takes no lock."""

from collections.abc import Callable

from mdbrain.store.cache.filter import Filter
from mdbrain.store.projects.workspaces import known_workspaces
from mdbrain.store.store import Store
from mdbrain.store.view import View, look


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
