"""Fetches, merges and pushes. The store's lock is held for the merge only, never across the network."""

import os
import random
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace

from mdbrain.errors import BrainError, ConflictError, StoreError, command
from mdbrain.operations.read.history import ids_among
from mdbrain.operations.write.conflicts import how_to_resolve
from mdbrain.results.transfer import Sync
from mdbrain.store.cache.database import discard_cache
from mdbrain.store.cache.timeline import note_own_side
from mdbrain.store.git.objects import Git
from mdbrain.store.git.repository import CHECKED, open_repository, remembered_remote
from mdbrain.store.layout import FORMAT, FORMAT_FILE
from mdbrain.store.purge.erasure import begin_erasure, require_erasable, rewrite_other_refs
from mdbrain.store.purge.record import purges_in
from mdbrain.store.state.arrivals import last_own_change, note_arrival
from mdbrain.store.state.auto_sync import note_own_failure, note_success
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction
from mdbrain.sync import withholding
from mdbrain.sync.failures import without_logins
from mdbrain.sync.following import Alignment, align
from mdbrain.sync.merging import Merge, merge
from mdbrain.sync.sides import losses
from mdbrain.sync.transport.remote import Remote, not_a_store

_ATTEMPTS = 8


class ForceNeededError(ConflictError):
    """What would be sent replaces the remote's history, or removes a scope or most of one."""


class PurgeWaitingError(ConflictError):
    """Sending a purge replaces the remote's history, which an automatic sync never does."""


class RemoteMovingError(ConflictError):
    """Another machine pushed first, at every try."""


@dataclass(kw_only=True)
class Exchange:
    """One sync: what was asked for, and what has come of it so far."""

    force: bool = False
    rejoin: bool = False
    # No one is there to answer a question.
    is_automatic: bool = False
    progress: Callable[[str], None] = lambda _: None
    # Told what has been taken in so far, before each push.
    on_merged: Callable[[Sync], None] | None = None

    received: set[str] = field(default_factory=set)
    conflicts: list[str] = field(default_factory=list)
    forgotten: list[str] = field(default_factory=list)
    ignored: set[str] = field(default_factory=set)
    undecided: set[str] = field(default_factory=set)
    purges: int = 0
    # The remote's commit as this store's history has it: rewritten, if something has been purged since.
    taken_in: str = ""
    # This store's newest commit after the merge.
    head: str = ""
    has_erased: bool = False
    has_hidden: bool = False
    # Why nothing may be sent, though the remote has been taken in.
    refusal: ForceNeededError | None = None


def sync(store: Store, given: str | None, *, force: bool, rejoin: bool, progress: Callable[[str], None]) -> Sync:
    with store.exchanging():
        try:
            with store.failures():
                return run_exchange(store, given, Exchange(force=force, rejoin=rejoin, progress=progress))
        except BrainError as error:
            with suppress(BrainError, OSError):  # the first failure is the one to report
                if _is_own_remote(store, given):
                    note_own_failure(store.layout, store.clock(), without_logins(str(error)))
            raise


def _is_own_remote(store: Store, given: str | None) -> bool:
    """An address that was only tried says nothing of how the store's own remote stands."""
    with closing(open_repository(store.layout)) as repo:
        remote = remembered_remote(repo)[0]
    return bool(remote) and (not given or given in ("origin", remote) or os.path.abspath(given) == remote)


def run_exchange(store: Store, given: str | None, exchange: Exchange) -> Sync:
    """Call this under the exchange lock."""
    store = replace(store, is_syncing=True)
    store.settle()
    for attempt in range(_ATTEMPTS):
        # Opened afresh for each step, since a purge replaces every pack.
        with closing(Git(store.layout)) as git:
            remote = Remote(git, given, store.layout.root, is_automatic=exchange.is_automatic)
            if exchange.is_automatic and _has_unsent_purge(git, remote.last_seen):  # a fetch would bring its text back
                raise PurgeWaitingError(
                    "A purge made here has not been sent.", "Run `mdbrain sync`. Until then nothing is synced."
                )
            theirs = remote.fetch(whole=True)
            last_seen = "" if exchange.rejoin else remote.last_seen
            if git.shallow:  # the cache has yet to see the older history
                with store.locked():
                    discard_cache(store.layout)
        outgoing = store.write(_take_in, remote.url, theirs, last_seen, exchange)
        if exchange.on_merged:
            exchange.on_merged(store.read(_result, remote.url, outgoing, False, exchange))
        with closing(Git(store.layout)) as git:
            remote = Remote(git, given, store.layout.root, is_automatic=exchange.is_automatic)
            remote.note(exchange.taken_in)
            if exchange.refusal:
                raise exchange.refusal
            if outgoing == theirs or remote.push(theirs, outgoing):
                remote.note(outgoing)
                git.set_side_ref(CHECKED, outgoing)
                note_success(store.layout, store.clock(), exchange.head, is_automatic=exchange.is_automatic)
                return store.read(_result, remote.url, outgoing, outgoing != theirs, exchange)
        time.sleep(random.uniform(0, 0.05 * 2**attempt))
    raise RemoteMovingError("The remote kept moving, so this store's changes have not been sent.", "Sync again.")


def _has_unsent_purge(git: Git, last_seen: str) -> bool:
    checked = git.side_ref(CHECKED)
    recent = purges_in(git.walk(git.layout.head(), lambda commit: commit == checked))
    return bool(recent and recent.keys() - purges_in(git.walk(checked)) - purges_in(git.walk(last_seen)).keys())


def remarks(result: Sync) -> list[str]:
    """Return what the person should know of a sync beyond its success, a line for each thing."""
    lines = [
        f"Both sides rewrote a memory. The earlier text is kept, hidden, as {name}. {how_to_resolve(name)}"
        for name in result.conflicts
    ]
    for name in result.forgotten:
        lines.append(f"{name} was forgotten on one side, so the other's change is only in history.")
    for name in result.undecided:
        lines.append(
            f"{name} was made from a purged memory, so it is hidden, and no more of it is sent. "
            f"{command('purge', name)} erases it, and {command('restore', name)} keeps it."
        )
    if result.purged:
        memories = "1 memory" if result.purged == 1 else f"{result.purged} memories"
        lines.append(f"Erased {memories} that another machine had purged.")
    for path in result.ignored:
        lines.append(f"{path} is kept in git only: this disk cannot or may not hold it, or has your own version.")
    return lines


def _result(view: View, url: str, commit: str, pushed: bool, exchange: Exchange) -> Sync:
    return Sync(
        remote=url,
        commit=commit,
        pushed=pushed,
        received=ids_among(view, list(exchange.received - exchange.ignored)),
        conflicts=ids_among(view, exchange.conflicts),
        forgotten=ids_among(view, exchange.forgotten),
        ignored=sorted(exchange.ignored),
        purged=exchange.purges,
        undecided=ids_among(view, list(exchange.undecided)),
    )


def _take_in(transaction: Transaction, url: str, theirs: str, last_seen: str, exchange: Exchange) -> str:
    """Bring the remote's commit into this store's history, and return the commit to push."""
    git, now = transaction.git, int(transaction.view.now)
    checked = git.side_ref(CHECKED)
    if transaction.head == theirs == checked:
        exchange.taken_in = exchange.head = theirs
        return theirs
    if theirs:
        _check_format(git, url, theirs)
    aligned = align(git, transaction.head, theirs, last_seen, checked, exchange.progress)
    ours, theirs = aligned.ours.head, aligned.theirs.head
    if aligned.to_erase:
        require_erasable(git)
        begin_erasure(git.layout, aligned.to_erase)  # even if this sync is refused: the fetch brought the text back
        exchange.has_erased = True

    remote_history = git.walk(theirs)
    sent = {revision.id for revision in remote_history}
    if aligned.last_seen and aligned.last_seen not in sent:
        raise StoreError(
            f"The history of {url} has been replaced since the last sync, so nothing here was changed.",
            "If you trust what it holds now, `mdbrain sync --rejoin` merges the two afresh.",
        )
    local_history = git.ancestry(ours)
    base = next((revision.id for revision in reversed(remote_history) if revision.id in local_history), None)
    exchange.refusal = None if exchange.force else _refusal(git, aligned, base)
    # Another machine's purge is followed even so, or its text would be served for as long as the question is open.
    if exchange.refusal and (aligned.theirs.is_rewritten or not aligned.followed):
        raise exchange.refusal

    merged = Merge()
    if not theirs or base == theirs:
        commit = ours
    elif base == ours or (len(local_history) == 1 and set(git.diff_all(None, ours)) == {FORMAT_FILE.encode()}):
        commit = theirs  # nothing here is missing there
        if any(ours in revision.parents[1:] for revision in remote_history):
            note_own_side(git.layout, ours)
    else:
        ours = withholding.make_way(git, aligned.ours, base, theirs, now)
        merged = merge(git, base, ours, theirs, now)
        ours = merged.parents[0]
        commit = git.write_commit(merged.parents, merged.files, "sync", "merge", (now, now), carried=merged.carried)
    # Measured from the rewritten head, so that a purged memory, whose key is made from its text, is not named.
    received = {change.path for change in git.diff(ours, commit)}

    commit, hidden = withholding.set_aside(git, commit, aligned.ours, aligned.theirs, now)
    waiting = withholding.waiting(git, commit, sent)
    outgoing, commit = withholding.without(git, commit, theirs, waiting, now) if waiting else (commit, commit)
    if commit != transaction.head:
        own_change = last_own_change(transaction.view, git)
        for rewriter in aligned.rewriters:
            own_change = rewriter.commits.get(own_change, own_change)
        note_arrival(git.layout, commit, own_change)
        exchange.ignored.update(transaction.adopt(commit))
    for rewriter in aligned.rewriters if aligned.to_erase else ():
        rewrite_other_refs(git, rewriter)

    exchange.taken_in, exchange.head = theirs, commit
    exchange.has_hidden |= bool(hidden)
    exchange.received |= received
    exchange.conflicts += merged.conflicts
    exchange.forgotten += merged.forgotten
    exchange.undecided.update(hidden, waiting)
    exchange.purges += aligned.followed
    return outgoing


def _refusal(git: Git, aligned: Alignment, base: str | None) -> ForceNeededError | None:
    """Return why not to send what the person may not have meant. It names it all, since one word allows it all."""
    reasons = [
        f"This would remove {lost} of the {total} memories in {scope}/ from every machine."
        for scope, lost, total in (losses(git, base, aligned.ours.head) if base else [])
    ]
    if reasons:
        hint = (
            "If you meant that, run `mdbrain sync --force`. If not, put the files back, or `mdbrain undo` the commit."
        )
    else:
        hint = "Run `mdbrain sync --force` to do that. Other machines follow at their next sync."
    if aligned.theirs.is_rewritten:
        reasons.append(
            "The remote still holds a memory that was purged, and removing it replaces the remote's history."
        )
    return ForceNeededError(" ".join(reasons), hint) if reasons else None


def _check_format(git: Git, url: str, commit: str) -> None:
    blob = git.blob_at(commit, FORMAT_FILE)
    number = git.blob(blob).decode("utf-8-sig", "replace").strip() if blob else ""
    if not (number.isascii() and number.isdigit()):
        raise not_a_store(url, f"it has no {FORMAT_FILE}")
    if number != str(FORMAT):
        raise StoreError(f"{url} is a format {number:.9} store, and this is format {FORMAT}.", "Upgrade mdbrain.")
