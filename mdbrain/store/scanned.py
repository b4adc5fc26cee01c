"""Lets the views that one read opens share one scan of the files."""

from dataclasses import dataclass

from mdbrain.store.cache.scan import list_areas
from mdbrain.store.view import View


@dataclass(frozen=True)
class Scanned:
    """The digest of each area, as a scan of the whole store left it in the cache."""

    digests: dict[str, str]

    @classmethod
    def by(cls, view: View) -> "Scanned | None":
        """Return what a view has just scanned, or None if other views cannot rely on it.

        They do not see a private copy of the cache. An area has no digest if a file was too new to be trusted,
        or if a write was in progress.
        """
        digests = _digests(view)
        return None if view.cache.is_private or "" in digests.values() else cls(digests)

    def stands_in(self, view: View) -> bool:
        """Return whether the cache still holds this scan. Another process may have changed or discarded it."""
        return _digests(view) == self.digests


def _digests(view: View) -> dict[str, str]:
    # Every view scans the top-level files for itself.
    return {area: view.bookmarks.digest(area) for area in list_areas(view.layout) if area}
