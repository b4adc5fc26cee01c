"""What one command or prompt sees: the files as they are now, the settings, and the chat's workspace."""

from __future__ import annotations

import os

from mdbrain.errors import InputError, Said
from mdbrain.settings import Settings, read_settings, unattended
from mdbrain.store.cache.bookmarks import Bookmarks
from mdbrain.store.cache.catalog import Catalog
from mdbrain.store.cache.database import Cache, despite_damage
from mdbrain.store.cache.refresh import Deadline, drop_area, refresh, stale_areas
from mdbrain.store.cache.scan import list_areas, workspace_folders
from mdbrain.store.following import Following
from mdbrain.store.layout import CONFIG_FILE, MAIN, Layout
from mdbrain.store.projects.identities import sibling_stores
from mdbrain.store.projects.opt_outs import disabled_at, turned_off
from mdbrain.store.projects.project import Project, ancestors, find_project
from mdbrain.store.projects.team import attached_root, is_attached
from mdbrain.store.projects.top_level import read_top_level
from mdbrain.store.projects.workspaces import Workspace, disabled_scopes, known_workspaces, match_workspace
from mdbrain.store.scopes import READABLE_SCOPE_NAMES, TEAM, WORKSPACES, Scope, is_team, visible_scopes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterable
    from typing import TypeVar

    from mdbrain.store.cache.history import History
    from mdbrain.store.cache.vectors import PromptEncoder
    from mdbrain.store.state.usage import Usage
    from mdbrain.store.warm import Trust, Warm

    Result = TypeVar("Result")


class OutdatedError(Exception):
    """A file that was taken on trust has changed, so `look` starts again with a scan."""


class View:
    """An open cache, with its top-level files current. It takes no lock. Close it after use."""

    settings: Settings
    # Bad settings are replaced by their defaults. Commands refuse to run on those; the hook carries on.
    setting_errors: list[str]
    unknown_settings: list[str]
    project: Project | None
    workspace: Workspace | None
    # The folder, at or above this one, in which memory was turned off, or "".
    disabled_at: str
    # Whether an opt-out here could not be known, because a store's workspaces are on a drive that is away.
    is_in_doubt: bool
    scopes: list[Scope]
    # The root of the team's notes, or "" if nothing is attached here and no rule is read in place.
    team: str
    # The roots of other projects' workspaces, once a person has asked to look everywhere.
    elsewhere: frozenset[str] = frozenset()
    _usage: Usage | None = None
    # The notes that a prompt had no time to read. The catalog has nothing of them, not even an older text.
    unread: frozenset[str] = frozenset()
    # Set where a process that stays up may have left out a scan.
    trust: Trust | None = None
    # The sentence model, in a process that stays up.
    encoder: PromptEncoder | None = None
    is_unattended = False
    _following: Following | None = None

    def __init__(
        self,
        layout: Layout,
        directory: str | None,
        now: float,
        *,
        writer: bool = False,
        scope: str | None = None,
        hurried: bool = False,
    ) -> None:
        """The workspace is the directory's, unless `scope` names one outright."""
        self._scope = scope
        self.layout = layout
        self.directory = directory
        self.now = now
        self._writer = writer
        self.cache = Cache(layout, writer=writer, hurried=hurried)
        self.catalog = Catalog(self.cache, now)
        self.bookmarks = Bookmarks(self.cache)
        try:
            refresh(layout, self.cache, [""], writer=writer)
            self.load_top_level()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> View:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.cache.close()

    @property
    def history(self) -> History:
        # Imported here, since a prompt reads no history and must not pay for the module.
        from mdbrain.store.cache.history import History

        return History(self.cache)

    @property
    def usage(self) -> Usage:
        from mdbrain.store.state.usage import Usage

        self._usage = self._usage or Usage(self)
        return self._usage

    def load_top_level(self) -> None:
        chosen, errors, self.unknown_settings = read_settings(self.catalog.parsed("config").get(CONFIG_FILE, {}))
        stores = sibling_stores(self.layout)
        siblings = {name: read_top_level(layout) for name, layout in stores.items()}
        if MAIN in siblings:
            chosen = turned_off(siblings[MAIN][0]) | chosen
        self.settings = unattended(Settings(chosen)) if self.is_unattended else Settings(chosen)
        self.setting_errors: list[str] = [
            Said("{file}: {problem}", file=CONFIG_FILE, problem=error) for error in errors
        ]
        self.setting_errors += [f"{CONFIG_FILE} {problem}" for _, problem in self.catalog.problems(CONFIG_FILE)]
        by_path = self.settings.text("store.workspace_match") == "path"
        self.project = find_project(self.directory, by_path=by_path) if self.directory else None
        known = known_workspaces(self.catalog)
        self.workspace = match_workspace(known, self.project, by_path=by_path) if self.project else None
        records = [known, *(theirs for _, theirs in siblings.values())]
        places = (disabled_at(each, self.project, by_path=by_path) for each in records if self.project)
        self.disabled_at = next(filter(None, places), "")
        # The cache keeps the records of a drive that is away, unless it was made anew in the meantime.
        self.is_in_doubt = self.project is not None and any(
            not kept and layout.dead_link(WORKSPACES)
            for layout, kept in zip([self.layout, *stores.values()], records, strict=True)
        )
        is_another = self._scope and self._scope != (self.workspace and self.workspace.scope)
        if is_another and self._scope in workspace_folders(self.layout):
            self.workspace = next(
                (item for item in known if item.scope == self._scope), Workspace(str(self._scope), {})
            )
            self.disabled_at = self.disabled_at if self.workspace.scope in disabled_scopes(known) else ""
        self.team = attached_root(self.workspace, self.project) if self.workspace and self.project else ""
        self.scopes = visible_scopes(self.workspace.scope if self.workspace else None, self.team)

    def look_everywhere(self) -> None:
        """See every project's workspace too. Only a person's own listing or search does this."""
        self.refresh_everything()
        others = [root for root in workspace_folders(self.layout) if root not in self.roots]
        self.elsewhere |= frozenset(others)
        self.scopes = [*self.scopes, *map(Scope, others)]

    def go_unattended(self) -> None:
        """Look as a chat does that no person is at."""
        self.is_unattended = True
        self.settings = unattended(self.settings)

    def require_settings(self) -> None:
        if self.setting_errors:
            raise InputError(self.setting_errors[0], Said("Fix it in {file}.", file=self.layout.shown(CONFIG_FILE)))

    def require_project(self) -> Project:
        if self.project is None:
            where = f"{self.directory} is not a project folder" if self.directory else "no project folder was given"
            raise InputError(
                f"There is no workspace here: {where}.", "Work from a project's folder, or use the global scope."
            )
        return self.project

    @property
    def is_disabled(self) -> bool:
        """Whether the person has, or may have, turned recall and learning off in this project or a folder above it."""
        return self.is_in_doubt or bool(self.disabled_at) or (self.workspace is not None and self.workspace.disabled)

    @property
    def roots(self) -> list[str]:
        """The roots of the scopes that this chat may see."""
        return [scope.root for scope in self.scopes]

    @property
    def own_roots(self) -> list[str]:
        """Those of them that are in the store, and so may be written to."""
        return [scope.root for scope in self.scopes if scope.is_in_store]

    def roots_named(self, name: str | None) -> list[str]:
        """Return the visible roots of the scope with a name or, with None, of all."""
        if name is None:
            return self.roots
        if name not in READABLE_SCOPE_NAMES:
            raise InputError(f"{name!r:.40} is not a scope.", "Use global, workspace or team.")
        if name == TEAM and not self.team:
            raise InputError("No folder of team notes is attached here.", "Run `mdbrain workspace attach DIR` first.")
        roots = [scope.root for scope in self.scopes if scope.name == name]
        if not roots:
            self.require_project()
        return roots

    def confirm(self, paths: Iterable[str]) -> None:
        """Make sure that the cache has these files as they are, before their text is given out or recorded as told."""
        if self.trust:
            self.trust.confirm(paths)

    def kept(
        self, name: Hashable, make: Callable[[], Result], lasts_until: Callable[[Result], float] | None = None
    ) -> Result:
        """Return what `make` gives. A process that stays up reuses it while the files, settings and scopes stand.

        Threads share the value, so it is not to be changed.
        """
        if not self.trust:
            return make()
        # Rule files that are read in place are no part of any scan.
        pieces = frozenset(self._following.pieces if self._following else ())
        order = tuple(self.order_in_files().items())
        return self.trust.kept((name, pieces, order, self.catalog.outdated, self.catalog.loaded), make, lasts_until)

    def follow_files(self, host: str = "") -> None:
        """Take in the rule files that are attached or were imported. The view's scopes must be current.

        With `host`, also find which rules that host has loaded by itself.
        """
        self._following = following = Following(self)
        self.catalog.outdated = tuple(following.outdated)
        if following.pieces and not self.team:
            self.team = following.root
            self.scopes = [*self.scopes, Scope(self.team)]
        self.look_as(host)

    def look_as(self, host: str) -> None:
        """Keep from prompts the rules that a host loads by itself, or with "" none."""
        self.catalog.loaded = tuple(self._following.loaded_by(host)) if host and self._following else ()

    @property
    def rule_files(self) -> list[str]:
        """Every file on disk that the rules which are read in place depend on."""
        return self._following.files_asked_for() if self._following else []

    def order_in_files(self) -> dict[str, int]:
        return self._following.order() if self._following else {}

    def is_teams(self, path: str) -> bool:
        """Return whether the team wrote a memory. The person's own file's new rules only wait among the team's."""
        return is_team(path) and not (self._following and path in self._following.users_own)

    def as_imported(self, path: str) -> list[str]:
        return self._following.as_imported(path) if self._following else []

    def refresh_scopes(self, deadline: Deadline, roots: list[str]) -> bool:
        """Take in as much of these scopes as there is time for, and return whether that was everything."""
        stale = stale_areas(self.layout, self.cache, roots)
        if not stale:
            return True
        from mdbrain.store.cache.backlog import read_until

        self.unread, is_complete = read_until(self.layout, self.cache, stale, deadline)
        return is_complete

    def refresh_everything(self) -> None:
        """Take in every scope, including one whose whole folder was deleted. Of team notes, only those in view."""
        areas = {*list_areas(self.layout), *self.catalog.areas(), self.team} - {""}
        elsewhere = {area for area in areas if is_team(area) and area != self.team}
        for root in elsewhere:
            if not is_attached(root, known_workspaces(self.catalog)):
                drop_area(self.cache, root)
        refresh(self.layout, self.cache, sorted(areas - elsewhere), writer=self._writer)
        self.follow_files()

    def scanned(self) -> dict[str, str] | None:
        """Return each area's digest as the last scan left it, or None if other views cannot rely on that scan.

        The views of one read share a scan for as long as this stays the same. They do not see a private copy of
        the cache. An area has no digest if a file was too new to be trusted, or if a write was in progress.
        """
        # Every view scans the top-level files for itself.
        digests = {area: self.bookmarks.digest(area) for area in list_areas(self.layout) if area}
        return None if self.cache.is_private or "" in digests.values() else digests


def checkout_folders(view: View) -> list[str]:
    """Return the folders from the chat's own up to the top of its checkout, which may be a worktree."""
    if view.project is None:
        return []

    def has_git(folder: str) -> bool:
        return os.path.exists(os.path.join(folder.encode(), b".git"))

    folders = ancestors(view.project.directory)
    recorded = view.workspace.paths + view.workspace.links if view.workspace else []
    is_in_git = view.project.root != view.project.directory or has_git(folders[0])
    tops = [folder for folder in folders if is_in_git and has_git(folder)]
    top = (tops or [folder for folder in folders if folder in recorded] or folders)[0]
    return folders[: folders.index(top) + 1]


def look(
    layout: Layout,
    directory: str | None,
    now: float,
    operation: Callable[[View], Result],
    deadline: Deadline | None = None,
    warm: Warm | None = None,
    host: str = "",
) -> Result:
    """Run something on a chat's own scopes as they are on disk. This is the prompt path: no lock, and no commit.

    Files that cannot be read by the deadline are left to a background process. With `warm`, an operation must pass
    the files whose text it gives out to `View.confirm`, before it records anything.
    """
    reading = deadline or Deadline()

    def attempt(trusting: bool = True) -> Result:
        with View(layout, directory, now, hurried=True) as view:
            if warm:
                is_complete = warm.refresh(view, reading, trusting=trusting)
            else:
                is_complete = view.refresh_scopes(reading, view.roots)
            view.follow_files(host)
            result = operation(view)
        if not is_complete:
            from mdbrain.store.state.background import start_job

            start_job(layout, "indexing")
        return result

    try:
        return despite_damage(layout, attempt)
    except OutdatedError:
        return despite_damage(layout, lambda: attempt(trusting=False))
