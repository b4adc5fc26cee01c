"""The tools that read and write files outside the store. They exist only when `tools.allow_transfer` is on."""

import os
from typing import Annotated, Literal

from pydantic import Field

from mdbrain.errors import InputError
from mdbrain.hosts.tools.paging import Page, Pager
from mdbrain.hosts.tools.tool import Cursor, Tool
from mdbrain.operations.notices import bulk_notice
from mdbrain.store.store import Store
from mdbrain.transfer import bundle, importing, planning

File = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00]*$")]


def _located(store: Store, file: str) -> str:
    """A relative path is the chat's, never this process's."""
    place = os.path.join(store.directory or "", os.path.expanduser(file))
    if not os.path.isabs(place):
        raise InputError("This chat has no directory.", "Give an absolute path.")
    return place


class Export(Tool):
    """Write global memory and this project's to a new JSON file, when the user asks. It never overwrites a file."""

    name = "brain_export"

    file: File
    scope: Literal["all", "global", "workspace"] = "all"

    def run(self, store: Store) -> Page:
        scope = None if self.scope == "all" else self.scope
        result = store.write(bundle.export, _located(store, self.file), scope, "json", False)
        return {"memories": result.memories}


class Import(Tool):
    """Import memories from a file or folder, when the user asks. With no token it only previews: show that to the
    user, and if they agree call again with the same arguments and its token."""

    name = "brain_import"

    source: File
    token: str = ""
    policy: Literal["keep-local", "use-imported"] = "keep-local"
    scope: Annotated[
        Literal["auto", "global", "workspace"], Field(description="For rule files, and memories of no project.")
    ] = "auto"
    projects: Annotated[
        list[File], Field(max_length=50, description="Names of unmatched projects that are this project.")
    ] = []  # noqa: RUF012 (pydantic copies it)
    skip_profile: Annotated[bool, Field(description="Leave out global memories.")] = False
    cursor: Cursor = ""

    def run(self, store: Store) -> Page:
        if self.token and store.read(self._caller.leave).is_reviewed:
            raise InputError("Changes from this chat need the user's review.", "They can run `mdbrain import`.")
        maps = dict.fromkeys(self.projects, _located(store, ".")) if self.projects else {}
        scope = None if self.scope == "auto" else self.scope
        options = planning.Options(self.policy, maps, scope, self.skip_profile, chat_only=True)
        result = importing.run_import(store, _located(store, self.source), options, self.token or None)
        counts: Page = {name: len(getattr(result, name)) for name in ("added", "conflicts", "blocked", "unmatched")}
        if result.invalidated:
            counts["invalidated"] = len(result.invalidated)
        if self.token:
            page = counts | {"commit": result.commit and result.commit[:8]}
            if not result.commit:
                return page
            changed = [*result.added, *result.conflicts, *result.invalidated]
            return self._announced(store, page, bulk_notice(store, "Imported", changed, result.commit))
        blocked = [f"{item.item}: {item.reason}" for item in result.blocked]
        unmatched = [f"Unmatched project, skipped: {name}" for name in result.unmatched]
        text = "\n".join([*result.warnings, *blocked, *unmatched, result.diff])
        fields = counts | {"token": result.token}
        return store.read(lambda view: Pager(view, [self.name, self.source], text, self.cursor).text_page(fields, text))
