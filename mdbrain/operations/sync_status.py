"""How automatic sync stands, for `status` and `doctor`."""

from collections.abc import Iterator
from contextlib import closing

from mdbrain.errors import Said
from mdbrain.results.health import AutoSync, Finding
from mdbrain.store.git.repository import open_repository, remembered_remote
from mdbrain.store.state.auto_sync import load_record
from mdbrain.store.view import View
from mdbrain.text.dates import format_time, to_datetime

_NO_REMOTE = Said(
    "sync.auto is on, but this store has no remote. Name one, once: `mdbrain sync git@host:you/memory.git`."
)


def auto_sync_state(view: View) -> AutoSync | None:
    if not view.settings.flag("sync.auto"):
        return None
    record = load_record(view.layout)
    failure, needs_attention = record.cause, bool(record.told)
    with closing(open_repository(view.layout)) as repo:
        if not remembered_remote(repo)[0]:
            failure, needs_attention = _NO_REMOTE, True
    return AutoSync(
        last_success=to_datetime(int(record.succeeded_at)) if record.succeeded_at else None,
        failure=failure or None,
        failing_since=to_datetime(int(record.failing_since)) if failure and record.failing_since else None,
        needs_attention=needs_attention,
    )


def check_auto_sync(view: View) -> Iterator[Finding]:
    state = auto_sync_state(view)
    if not state:
        return
    if state.failure:
        since = state.failing_since
        opening = f"Automatic sync has failed since {format_time(since.timestamp())}. " if since else ""
        yield Finding(level="problem" if state.needs_attention else "note", message=opening + state.failure)
    elif state.last_success:
        last = format_time(state.last_success.timestamp())
        yield Finding(level="ok", message=f"Automatic sync is on, and the last sync was at {last}.")
    else:
        yield Finding(level="note", message="Automatic sync is on, and will run at the next chat or change.")
