"""How the last syncs on this machine went, when the next may be, and when to speak of a failure again.

The record is written only under the exchange lock. Chats read it, so this module imports little.
"""

from __future__ import annotations

from mdbrain.store.chats.records import load_fields, save_fields
from mdbrain.store.disk import read_file, remove_file, replace_file
from mdbrain.store.layout import Layout
from mdbrain.store.state import background
from mdbrain.store.state.names import AUTO_SYNC
from mdbrain.store.state.notices import add_notice, withdraw_notices

# The name of the job, and the topic of its notices.
SYNC = "sync"
_FAILURE = "sync-failure"
# The least time between automatic syncs. It doubles with each failure, up to the second.
_GAP_S = 30
MAX_GAP_S = 900
_RECORD = "record.json"
# When the user was last told of a failure. One notice is easily missed, so they are reminded while it lasts.
_TOLD_AT = "told-at"
_REMINDER_S = 7 * 86400


class SyncRecord:
    """The last sync that succeeded, whoever started it, and those that have failed since."""

    def __init__(self) -> None:
        self.succeeded_at = 0.0
        # This store's newest commit when that sync had merged, so any other means that there is something to send.
        self.head = ""
        self.tried_at = 0.0
        self.failing_since = 0.0
        self.failures = 0
        # The failures in which the remote was reached.
        self.faults = 0
        self.cause = ""
        self.failed_at = 0.0
        # Whether the person started one of those that failed, and so is waiting for it.
        self.was_asked = False
        # The kinds of failure that the user has been told of.
        self.told: list[str] = []
        # Nothing more is tried until the person has synced.
        self.is_paused = False


def load_record(layout: Layout) -> SyncRecord:
    """Return the record, or an empty one if there is none that can be read."""
    record = SyncRecord()
    try:
        load_fields(record, layout.state_file(AUTO_SYNC, _RECORD))
    except OSError:
        return SyncRecord()
    return record


def save_record(layout: Layout, record: SyncRecord) -> None:
    save_fields(record, layout.state_file(AUTO_SYNC, _RECORD))


def note_success(layout: Layout, now: float, head: str, *, is_automatic: bool) -> None:
    """Start the record afresh. A failure that is mended before the user heard of it is no longer news."""
    record = SyncRecord()
    record.succeeded_at, record.head = float(now), head
    record.tried_at = float(now) if is_automatic else load_record(layout).tried_at
    save_record(layout, record)
    withdraw_notices(layout, _FAILURE)
    remove_file(layout.state_file(AUTO_SYNC, _TOLD_AT))


def note_own_failure(layout: Layout, now: float, cause: str) -> None:
    """Record that the person's own sync failed. That does not put off the next automatic one."""
    record = load_record(layout)
    record.cause, record.failed_at, record.was_asked = cause, float(now), True
    record.failing_since = record.failing_since or float(now)
    save_record(layout, record)


def may_sync_now(layout: Layout, now: float) -> bool:
    record = load_record(layout)
    gap_s = min(_GAP_S << min(record.failures, MAX_GAP_S.bit_length()), MAX_GAP_S)
    # A last try in the future means that the clock was put back.
    return not record.is_paused and not 0 <= now - record.tried_at < gap_s


def start_sync(layout: Layout) -> None:
    """Start the process that syncs as soon as the rate allows, unless one is waiting to already."""
    if not load_record(layout).is_paused:
        background.start_job(layout, SYNC)


def tell_of_failure(layout: Layout, now: float, line: str) -> None:
    """Leave a line for the user, in place of any earlier one that they have not seen."""
    withdraw_notices(layout, _FAILURE)
    add_notice(layout, line, lasts_as=_FAILURE)
    replace_file(layout.state_file(AUTO_SYNC, _TOLD_AT), b"%d" % now)


def is_reminder_due(layout: Layout, now: float) -> bool:
    if not load_record(layout).told:
        return False
    last = read_file(layout.state_file(AUTO_SYNC, _TOLD_AT)) or b""
    return not last.isdigit() or abs(now - int(last[:20])) > _REMINDER_S


def remind_of_failure(layout: Layout, now: float) -> None:
    if is_reminder_due(layout, now):
        tell_of_failure(layout, now, f"Automatic sync is still failing. {load_record(layout).cause}")
