"""A sync that no one is watching: whether to try again after it, what the user should hear of it, and when."""

import re
import threading
from dataclasses import replace

from mdbrain.errors import BrainError
from mdbrain.results.transfer import Sync
from mdbrain.store.state.auto_sync import SYNC, load_record, save_record, start_sync, tell_of_failure
from mdbrain.store.state.faults import cause_of
from mdbrain.store.state.notices import add_notice
from mdbrain.store.store import BusyError, Store
from mdbrain.sync.failures import RemoteError, UnreachableError
from mdbrain.sync.syncing import Exchange, PurgeWaitingError, RemoteMovingError, remarks, run_exchange

_QUIET_OFFLINE_S = 86400
_QUIET_FAULTS = 2
# After this many failures in a row, only a chat or a change starts the next try.
_MAX_TRIES = 5
_MAX_NEWS = 4
_LOGIN_IN_ADDRESS = r"(?<=://)[^/\s]*@"


class Attempt:
    """One automatic sync, under the exchange lock."""

    def __init__(self, store: Store) -> None:
        self._store = store
        # Read first, since erasing purged text that a fetch brought back erases this too.
        self._record = load_record(store.layout)
        self._exchange = Exchange(is_automatic=True, on_merged=self._report)
        self._reported: set[str] = set()
        self._has_ended = False
        self._ending = threading.Lock()

    def run(self) -> None:
        self._record.tried_at = float(self._store.clock())
        save_record(self._store.layout, self._record)
        try:
            with self._store.failures():
                run_exchange(self._store, None, self._exchange)
        except Exception as error:  # noqa: BLE001 (it is recorded, for `doctor` and the user)
            self._fail(error)
        self._has_ended = True

    def time_out(self, limit_s: float) -> None:
        """Record, from another thread, that the sync is about to be killed."""
        hint = "`mdbrain sync` has no such limit."
        self._fail(UnreachableError(f"The sync did not finish within {limit_s:.0f} seconds.", hint))

    def _report(self, result: Sync) -> None:
        """Keep what a merge has to tell, before the push can fail. What has long been undecided is not news."""
        lines = remarks(result if self._exchange.has_hidden else replace(result, undecided=[]))
        lines = [line for line in lines if line not in self._reported]
        self._reported.update(lines)
        if len(lines) > _MAX_NEWS + 1:
            more = f"It had {len(lines) - _MAX_NEWS} more such remarks. `mdbrain doctor` lists what needs you."
            lines[_MAX_NEWS:] = [more]
        for line in lines:
            add_notice(self._store.layout, f"Automatic sync: {line}", lasts_as=SYNC)

    def _fail(self, error: Exception) -> None:
        with self._ending:
            if self._has_ended:
                return
            self._has_ended = True
            may_pass = isinstance(error, RemoteError | RemoteMovingError | BusyError) or not isinstance(
                error, BrainError
            )
            self._note_failure(error, may_pass=may_pass)
            if may_pass and self._record.failures < _MAX_TRIES:
                start_sync(self._store.layout)

    def _note_failure(self, error: Exception, *, may_pass: bool) -> None:
        record, now = self._record, float(self._store.clock())
        is_offline = isinstance(error, UnreachableError)
        record.tried_at = now
        record.failing_since = record.failing_since or now
        record.failures += 1
        record.faults += not is_offline
        # Each try could fetch the purged text again, and erasing that also drops the cache and the queued turns.
        record.is_paused = isinstance(error, PurgeWaitingError) or (self._exchange.has_erased and not may_pass)

        if is_offline:
            is_worth_telling = now - record.failing_since > _QUIET_OFFLINE_S and not record.told
        else:
            is_worth_telling = not may_pass or record.faults > _QUIET_FAULTS
        # Going offline does not hide what the person has to mend.
        if is_worth_telling or not record.told:
            record.cause = re.sub(_LOGIN_IN_ADDRESS, "", cause_of(error))
            record.failed_at = now
        kind = type(error).__name__
        if is_worth_telling and (kind not in record.told or record.is_paused):
            record.told.append(kind)
            state = "keeps failing" if may_pass else "needs you"
            tell_of_failure(self._store.layout, now, f"Automatic sync {state}. {record.cause}")
        save_record(self._store.layout, record)
