"""Brings the store up to date with the imported sources that only this machine has, and tells the person.

Only what has changed in a source since it was last read here is acted on. So whatever the person or another machine has
done to the store since then stays.
"""

from dataclasses import replace
from pathlib import Path

from mdbrain.errors import InputError
from mdbrain.operations.write.plan import files_of
from mdbrain.operations.write.saving import require_room
from mdbrain.results.transfer import Import
from mdbrain.store.state.followed import Followed, files_state, followed_sources
from mdbrain.store.state.notices import add_notice
from mdbrain.store.store import Store
from mdbrain.store.write.transaction import Transaction
from mdbrain.transfer.importing import read_for
from mdbrain.transfer.planning import Options, Planner, blobs_of
from mdbrain.transfer.readers import markdown
from mdbrain.transfer.source import Source

_NAMED = 5


def refresh_sources(store: Store) -> None:
    for followed in followed_sources(store.layout):
        if followed.has_changed:
            _refresh(replace(store, directory=followed.directory), followed)


def _refresh(store: Store, followed: Followed) -> None:
    # The import was undone, or all that it brought has been forgotten.
    if followed.added and not store.read(lambda view: view.history.has_kept_any(followed.added)):
        followed.remove(store.layout)
        return
    followed.state = files_state(followed.source)
    options = Options(maps=dict(followed.maps), scope=followed.scope, skip_profile=followed.skip_profile)
    try:
        source = Source(markdown.NAME) if followed.is_emptied else read_for(store, Path(followed.source), options)
    except InputError:  # it is read again at its next change, and until then nothing is lost
        followed.save(store.layout)
        return
    result, added = _import_changes(store, source, options, frozenset(followed.blobs))
    followed.blobs = sorted({*blobs_of(source), *(followed.blobs if source.damaged else ())})
    followed.added = sorted({*followed.added, *added})
    followed.save(store.layout)
    if result.commit:
        add_notice(store.layout, _told(followed.source, result), lasts_as="followed")


def _import_changes(store: Store, source: Source, options: Options, before: frozenset[str]) -> tuple[Import, list[str]]:
    """Take in how a source differs from the blobs that it gave `before`. Return that, and the blobs that it adds."""

    def apply(transaction: Transaction) -> tuple[Import, list[str]]:
        plan = Planner(transaction.view, source, options, before=before)
        plan.declined = []
        result = plan.result()
        require_room(transaction.view, len(result.added))
        commit = transaction.commit("import", files_of(plan.steps), actor="import", times=plan.times)
        return replace(result, commit=commit), plan.blobs_kept()

    return store.write(apply)


def _told(source: str, result: Import) -> str:
    parts = [
        f"{verb} {', '.join(ids[:_NAMED])}{f' and {len(ids) - _NAMED} more' if ids[_NAMED:] else ''}"
        for verb, ids in (("added", result.added), ("updated", result.conflicts), ("invalidated", result.invalidated))
        if ids
    ]
    return f"{source} has changed, so mdbrain {'; '.join(parts)}. `mdbrain undo` takes that back."
