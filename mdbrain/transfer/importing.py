"""Previews an import, and carries it out as one commit. A source that a host keeps is followed from then on."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from mdbrain.errors import ConflictError, InputError
from mdbrain.operations.write.plan import files_of
from mdbrain.operations.write.saving import require_room
from mdbrain.results.transfer import Import
from mdbrain.rule_files.places import is_tool_folder, is_user_folder
from mdbrain.store.cache.in_place.cutting import top_of
from mdbrain.store.git.objects import Git
from mdbrain.store.scopes import GLOBAL, WORKSPACE
from mdbrain.store.state.followed import Followed
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction
from mdbrain.transfer import origins
from mdbrain.transfer.mapping import without_others
from mdbrain.transfer.planning import PROGRESS_EVERY, Options, Planner, blobs_of
from mdbrain.transfer.readers import claude_projects
from mdbrain.transfer.readers.detect import read_source
from mdbrain.transfer.source import Item, Source

POLICIES = ("keep-local", "use-imported")


def run_import(
    store: Store,
    origin: str | os.PathLike[str],
    options: Options,
    token: str | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Import:
    """Preview an import or, given the token of a preview, carry it out."""
    if options.policy not in POLICIES:
        raise InputError(f"{options.policy!r:.40} is not a policy.", f"Use {' or '.join(POLICIES)}.")
    if options.scope not in (None, GLOBAL, WORKSPACE):
        raise InputError(f"{options.scope!r:.40} is not a scope to import into.", f"Use {GLOBAL} or {WORKSPACE}.")
    place = Path(os.path.abspath(os.path.expanduser(origin)))
    source = read_for(store, place, options)

    def preview(view: View) -> Import:
        plan = Planner(view, source, options, progress)
        with closing(Git(view.layout)) as git:
            diffs = (step.diff(git, for_agent=options.chat_only) for step in plan.steps + plan.declined)
            return replace(plan.result(), diff="".join(diffs))

    def apply(transaction: Transaction) -> Import:
        plan = Planner(transaction.view, source, options, progress)
        result = plan.result()
        if token != result.token:
            raise ConflictError(
                "That token does not fit: it is mistyped, or the source, the options or the memories have changed.",
                "Preview again.",
            )
        require_room(transaction.view, len(result.added))
        if len(plan.steps) >= PROGRESS_EVERY:
            progress(f"Committing and indexing {len(plan.steps)} files")
        commit = transaction.commit("import", files_of(plan.steps), actor="import", times=plan.times)
        if not options.chat_only and _is_a_hosts_own(place):
            _follow(store, place, options, source, plan.blobs_kept())
        return replace(result, commit=commit)

    if token is None:
        return store.read(preview)
    result = store.write(apply)
    if source.rule_files:  # a file that no commit has is known to be deleted only if it has been seen
        store.read(View.follow_files)
    return result


def read_for(store: Store, place: Path, options: Options) -> Source:
    source = without_others(store.layout, place, read_source(place, is_global=options.scope == GLOBAL))
    source.warnings += origins.unmerged_warnings(store.layout, source.files_read)
    return source


def items_added(view: View, source: Source, options: Options) -> list[Item]:
    """Return what an import would add. It writes nothing, and needs no store to have been made."""
    return Planner(view, source, options).added


def _is_a_hosts_own(place: Path) -> bool:
    """Return whether a source is Markdown that a host keeps for the person, and not in any project."""
    if not place.is_dir() and place.suffix.lower() != ".md":
        return False
    if claude_projects.is_memory_folder(place) or (place.is_dir() and claude_projects.project_folders(place)):
        return True
    folders = (place, *place.parents)
    return any(is_user_folder(each) or (is_tool_folder(each) and not top_of(each.parent)) for each in folders)


def _follow(store: Store, place: Path, options: Options, source: Source, kept: list[str]) -> None:
    followed = Followed(str(place))
    followed.directory, followed.scope, followed.skip_profile = store.directory, options.scope, options.skip_profile
    followed.maps = {name: os.path.abspath(os.path.expanduser(path)) for name, path in options.maps.items()}
    followed.blobs, followed.added = sorted(blobs_of(source)), kept
    followed.save(store.layout)
