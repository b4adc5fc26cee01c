"""`status`: how the store, its learning and its automatic sync stand."""

import re
from contextlib import closing

from mdbrain.errors import Said
from mdbrain.operations.read.history import describe_commit, ids_among
from mdbrain.operations.write.conflicts import conflict_copies
from mdbrain.recall.context import last_injection, left_out, why_silent
from mdbrain.results.health import AutoSync, Injection, Learning, Status
from mdbrain.store.cache import vectors
from mdbrain.store.cache.filter import Filter
from mdbrain.store.chats.turns import queue_length
from mdbrain.store.git.repository import open_repository, remembered_remote
from mdbrain.store.layout import CONFIG_FILE
from mdbrain.store.scopes import SCOPE_NAMES, place_of
from mdbrain.store.state.auto_sync import load_record
from mdbrain.store.state.faults import read_faults
from mdbrain.store.view import View
from mdbrain.text.dates import format_time, to_datetime

_BUDGETS = ("max_memories", "max_recalled", "max_chars", "max_tokens", "profile_bytes", "index_bytes")
HIDDEN_STATES = ("invalid", "expired", "pending")
_NO_REMOTE = Said(
    "sync.auto is on, but this store has no remote. Name one, once: `mdbrain sync git@host:you/memory.git`."
)


def status(view: View) -> Status:
    from mdbrain.store.watcher import is_watched

    last = last_injection(view.layout)
    with closing(open_repository(view.layout)) as repo:
        remote, synced = remembered_remote(repo)
    search, unembedded = _search(view)
    sync, failed_at = sync_state(view), load_record(view.layout).failed_at
    return Status(
        data_dir=view.layout.root,
        identity=view.layout.identity,
        identity_from=view.layout.chosen_by,
        workspace=view.workspace.name if view.workspace else None,
        enabled=not why_silent(view),
        off_because=str(why_silent(view)),
        search=search,
        unembedded=unembedded,
        counts=count_memories(view),
        budgets={name: view.settings.number(f"context.{name}") for name in _BUDGETS},
        last_context=Injection(time=to_datetime(last.pop("time")), **last) if last else None,
        attention=sorted(
            {place_of(path) for path, _ in view.catalog.problems(team=view.team)}
            | ({CONFIG_FILE} if view.setting_errors else set())
        ),
        conflicts=ids_among(view, [row.path for row in conflict_copies(view)]),
        left_out=[row.id for row in left_out(view)],
        undecided=undecided(view),
        watching=is_watched(view.layout),
        remote=re.sub(r"(?<=://)[^/]*@", "", remote) or None,  # C git may have been given a login in the address
        unsent=bool(remote) and synced != view.layout.head(),
        auto_sync=sync if view.settings.flag("sync.auto") else None,
        sync_failure=sync.failure,
        sync_failed_at=to_datetime(int(failed_at)) if sync.failure and failed_at else None,
        learning=_learning(view),
    )


def _search(view: View) -> tuple[str, int]:
    """Return how memories are searched, and how many still lack the vectors for that."""
    if not view.settings.flag("search.semantic"):
        return "keywords", 0
    embedded = vectors.embedded(view)
    if embedded is None:
        return "keywords", len(vectors.present(view))
    return "semantic", len(vectors.present(view) - embedded)


def lacks_semantic_model(view: View) -> bool:
    return view.settings.flag("search.semantic") and vectors.embedded(view) is None


def undecided(view: View) -> list[str]:
    rows = view.catalog.descendants()
    return ids_among(view, [row.path for row in rows])


def _learning(view: View) -> Learning:
    sequence = view.history.latest_by("learner")
    failures = [
        f"{format_time(time)}: {cause}" for time, where, cause in read_faults(view.layout) if where == "learner"
    ]
    return Learning(
        mode=view.settings.text("learning.mode"),
        queued=queue_length(view.layout),
        last_learned=describe_commit(view, sequence) if sequence else None,
        last_failure=failures[-1] if failures else None,
    )


def count_memories(view: View) -> dict[str, int]:
    """Count valid memories by scope and the rest by state."""
    counts = dict.fromkeys((*SCOPE_NAMES, *(scope.name for scope in view.scopes), *HIDDEN_STATES), 0)
    for row in view.catalog.each(Filter(view.roots), "indexed"):
        state = row.state(view.now)
        counts[row.home.name if state == "valid" else state] += 1
    return counts


def auto_sync_state(view: View) -> AutoSync | None:
    """Return how sync stands, or None if it is not automatic and has not failed."""
    state = sync_state(view)
    return state if state.failure or view.settings.flag("sync.auto") else None


def sync_state(view: View) -> AutoSync:
    record, is_automatic = load_record(view.layout), view.settings.flag("sync.auto")
    failure = record.cause
    if failure or is_automatic:
        with closing(open_repository(view.layout)) as repo:
            if not remembered_remote(repo)[0]:
                failure = _NO_REMOTE if is_automatic else ""
    will_be_tried_quietly = is_automatic and not (record.told or record.was_asked or failure == _NO_REMOTE)
    return AutoSync(
        last_success=to_datetime(int(record.succeeded_at)) if record.succeeded_at else None,
        failure=failure or None,
        failing_since=to_datetime(int(record.failing_since)) if failure and record.failing_since else None,
        needs_attention=bool(failure) and not will_be_tried_quietly,
    )
