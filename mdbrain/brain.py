"""The Python API. Each method is one command, and calls the operation that the command does.

Operations are imported when first used, so that a command pays only for the libraries that it needs.
"""

from __future__ import annotations

import builtins
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Self, overload

from mdbrain.errors import InputError
from mdbrain.semantic.resident import ResidentEncoder
from mdbrain.settings import Value, route_fault
from mdbrain.store.layout import Layout
from mdbrain.store.projects.identities import IDENTITY_VARIABLE, choose_store
from mdbrain.store.store import Store
from mdbrain.text.privacy.off_record import is_switched_off, refuse_if_switched_off

if TYPE_CHECKING:
    from mdbrain.learning.learner import Outcome
    from mdbrain.model import HostModel
    from mdbrain.results.consolidation import Consolidation, Plan, Sending
    from mdbrain.results.health import Finding, FoundHost, Identity, Installation, Status, Workspace
    from mdbrain.results.learning import Handoff, Lesson, Personality, PersonalityVersion
    from mdbrain.results.memories import Change, Commit, Context, Hit, Memory
    from mdbrain.results.setup import NextChat, Setup, SetupStep
    from mdbrain.results.transfer import Export, Import, Purged, Sync

# It is told, in a sentence at a time, how a long job is going.
Progress = Callable[[str], None]


_Ids = builtins.list[str] | tuple[str, ...]


def _silent(_: str) -> None:
    pass


class Brain:
    """One person's memories, as seen from one project.

    `data_dir` is the main store: by default MDBRAIN_HOME, else ~/.mdbrain. `workspace` is a directory of the
    project; with none, only global memories are in reach. `identity` names the store to use: by default
    MDBRAIN_IDENTITY, else the one that the workspace is under, else "main". Every call sees the files as they
    are at that moment, and a Brain can be shared between threads.
    """

    def __init__(
        self,
        data_dir: str | os.PathLike[str] | None = None,
        workspace: str | os.PathLike[str] | None = None,
        identity: str | None = None,
    ) -> None:
        directory = None if workspace is None else os.path.abspath(os.path.expanduser(workspace))
        if directory and not os.path.isdir(directory):
            raise InputError(f"The workspace {directory} is not a folder.", "Give a directory of the project.")
        self._home = Layout(data_dir)
        self._directory = directory
        self._identity = identity
        self._environment = {IDENTITY_VARIABLE: os.environ.get(IDENTITY_VARIABLE, "")}
        # For `/brain`: the model of the chat in which the command was typed.
        self._host: HostModel | None = None
        self._for_agent = False

    @cached_property
    def _store(self) -> Store:
        """Chosen at first use, so that an identity which is not there yet can still be added."""
        layout = self._choose_store(self._home)
        return Store(layout, self._directory, encoder=ResidentEncoder(Store(layout)))

    def _choose_store(self, home: Layout) -> Layout:
        return choose_store(home, self._directory, self._identity, environment=self._environment)

    def _current_identity(self) -> str | None:
        try:
            return self._store.layout.identity
        except InputError:
            return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """No file is held open between calls, so there is nothing to release."""

    def remember(
        self,
        text: str,
        *,
        key: str | None = None,
        scope: str = "global",
        kind: str | None = None,
        tags: Sequence[str] = (),
        append: bool = False,
        pin: bool = False,
        expires: str | date | None = None,
        description: str | None = None,
        paths: Sequence[str] | None = None,
        when: Sequence[str] | None = None,
        guard: str | Mapping[str, object] | Sequence[Mapping[str, object]] | None = None,
    ) -> Change:
        """Save a memory. A key that exists is replaced or appended to; with no key, a repeat merges."""
        from mdbrain.operations.write import saving
        from mdbrain.operations.write.details import Details

        refuse_if_switched_off()
        details = Details(kind, tags, pin or None, expires, description, paths, guard=guard, when=when)
        return self._store.write(saving.remember, text, key, scope, details, append)

    def update(
        self,
        memory_id: str,
        text: str | None = None,
        *,
        kind: str | None = None,
        tags: Sequence[str] = (),
        untags: Sequence[str] = (),
        pin: bool | None = None,
        expires: str | date | None = None,
        description: str | None = None,
        paths: Sequence[str] | None = None,
        when: Sequence[str] | None = None,
        guard: str | Mapping[str, object] | Sequence[Mapping[str, object]] | None = None,
    ) -> Change:
        """Change a memory's text or details. Tags are added; `expires="never"` or an empty value clears."""
        from mdbrain.operations.write import saving
        from mdbrain.operations.write.details import Details

        details = Details(kind, tags or (), pin, expires, description, paths, untags or (), guard, when)
        return self._store.write(saving.update, memory_id, text, details)

    def move(self, memory_id: str, new_id: str) -> Change:
        """Rename a memory, or change its scope. A move to the team writes a file in the project, for its git."""
        from mdbrain.operations.write import moving

        return self._store.write(moving.move, memory_id, new_id)

    @overload
    def invalidate(self, memory_id: str, *, reason: str | None = None) -> Change: ...
    @overload
    def invalidate(self, memory_id: _Ids, *, reason: str | None = None) -> builtins.list[Change]: ...
    def invalidate(self, memory_id: str | _Ids, *, reason: str | None = None) -> Change | builtins.list[Change]:
        """Hide a memory from prompts and search, keeping its text. A list of ids makes one commit."""
        from mdbrain.operations.write import retiring

        return self._one_or_several(retiring.invalidate, memory_id, reason)

    @overload
    def restore(self, memory_id: str) -> Change: ...
    @overload
    def restore(self, memory_id: _Ids) -> builtins.list[Change]: ...
    def restore(self, memory_id: str | _Ids) -> Change | builtins.list[Change]:
        """Make an invalid or expired memory valid again. A list of ids makes one commit."""
        from mdbrain.operations.write import retiring

        return self._one_or_several(retiring.restore, memory_id)

    @overload
    def forget(self, memory_id: str) -> Change: ...
    @overload
    def forget(self, memory_id: _Ids) -> builtins.list[Change]: ...
    def forget(self, memory_id: str | _Ids) -> Change | builtins.list[Change]:
        """Delete a memory and leave a tombstone. History keeps the text. A list of ids makes one commit."""
        from mdbrain.operations.write import retiring

        return self._one_or_several(retiring.forget, memory_id)

    def _one_or_several(
        self, operation: Callable[..., builtins.list[Change]], ids: str | _Ids, *arguments: object
    ) -> Change | builtins.list[Change]:
        if isinstance(ids, str):
            return self._store.write(operation, [ids], *arguments)[0]
        return self._store.write(operation, ids, *arguments)

    def purge(
        self, memory_id: str, *, dry_run: bool = False, token: str | None = None, progress: Progress = _silent
    ) -> Purged:
        """Erase a memory from history too, for good. With a dry run's `token`, erase only what that showed."""
        from mdbrain.purge import purging

        if dry_run:
            return self._store.read(purging.preview, memory_id)
        return purging.purge(self._store, memory_id, token, progress)

    def list(
        self,
        *,
        scope: str | None = None,
        kind: str | None = None,
        tag: str | None = None,
        limit: int | None = None,
        include_invalid: bool = False,
        everywhere: bool = False,
        pinned: bool | None = None,
        source: str | None = None,
        older_than: int | None = None,
        newer_than: int | None = None,
    ) -> builtins.list[Memory]:
        """Return memories, most recently updated first. Ages are in days since the last update."""
        from mdbrain.operations.read import listing

        chosen = listing.Selection(
            scope, kind, tag, include_invalid, everywhere, pinned, source, older_than, newer_than
        )
        return self._store.read(listing.list_memories, chosen, limit)

    def search(
        self,
        query: str = "",
        *,
        scope: str | None = None,
        kind: str | None = None,
        tag: str | None = None,
        limit: int | None = 10,
        include_invalid: bool = False,
        everywhere: bool = False,
    ) -> builtins.list[Hit]:
        """Return the best matches, global and workspace together. An empty query lists by update time."""
        from mdbrain.operations.read import listing

        chosen = listing.Selection(scope, kind, tag, include_invalid, everywhere)
        return self._store.read(listing.search, query, chosen, limit)

    def show(self, memory_id: str, *, at: str | None = None) -> Memory:
        """Return one memory, as it is now or as it was at a revision."""
        from mdbrain.operations.read import listing

        if at is None:
            return self._store.read(listing.show, memory_id)
        from mdbrain.operations.write import revisions

        return self._store.read(revisions.show_at, memory_id, at)

    def context(
        self,
        prompt: str = "",
        *,
        explain: bool = False,
        file: str | None = None,
        failure: str | None = None,
        run: str | None = None,
        edit: str | None = None,
    ) -> Context:
        """Return what an agent would be told at this prompt, on using a file or when a command fails so.

        With a command to `run` or a file to `edit`, return what the guards would do instead.
        """
        from mdbrain.operations.read import trial
        from mdbrain.results.memories import Context

        if is_switched_off():
            return Context(text="", standing=[], recalled=[], explanation=[])
        if run is not None or edit is not None:
            return self._store.read(trial.try_call, prompt or file or failure, run, edit)
        return self._store.read(trial.context, prompt, explain, file, failure)

    def handoff(self) -> Handoff | None:
        """Return where the last chat in this project and branch stopped."""
        from mdbrain.operations.read import trial

        return self._store.inspect(trial.show)

    def clear_handoff(self) -> int:
        """Erase this project's handoffs, on every branch, and return how many there were."""
        from mdbrain.store.chats import handoffs

        return self._store.inspect(handoffs.clear_project)

    def history(self, memory_id: str | None = None, *, limit: int | None = None) -> builtins.list[Commit]:
        """Return the commits of the store or of one memory, newest first."""
        from mdbrain.operations.read import history

        return self._store.read(history.history, memory_id, limit)

    def diff(self, revision: str | None = None) -> str:
        """Return what one commit changed, by default the last, as a unified diff."""
        from mdbrain.operations.write import revisions

        return self._store.read(revisions.diff, revision)

    def undo(self, revision: str | None = None) -> Commit:
        """Revert one commit, by default the last change made on this machine, in a new commit."""
        from mdbrain.operations.write import revisions

        return self._store.write(revisions.undo, revision)

    def rollback(self, revision: str, memory_id: str | None = None) -> Commit:
        """Restore one memory, or all of them, to a revision, in a new commit."""
        from mdbrain.operations.write import revisions

        return self._store.write(revisions.rollback, revision, memory_id)

    def learn(self, text: str, *, dry_run: bool = False) -> builtins.list[Lesson]:
        """Learn from text as if the user had said it in a chat, and return what was or would be learned."""
        return self._learn(text, dry_run=dry_run).lessons

    def review(self) -> builtins.list[Memory]:
        """Return the learned memories that wait for approval."""
        from mdbrain.learning import review

        return self._store.read(review.pending)

    def approve(self, *memory_ids: str) -> builtins.list[Change]:
        """Let learned memories into prompts."""
        from mdbrain.learning import review

        return self._store.write(review.decide, memory_ids, approved=True)

    def reject(self, *memory_ids: str) -> builtins.list[Change]:
        """Delete learned memories, and never propose them again."""
        from mdbrain.learning import review

        return self._store.write(review.decide, memory_ids, approved=False)

    def _list_for_review(self) -> builtins.list[Memory]:
        from mdbrain.learning import review

        return self._store.read(review.listed)

    def _decide_as_listed(self, memory_ids: Sequence[str], approved: bool) -> builtins.list[Change]:
        from mdbrain.learning import review

        return self._store.write(review.decide_as_listed, memory_ids, approved)

    def personality(self) -> Personality:
        """Return the traits in force, and the feedback behind them."""
        from mdbrain.operations import personality

        return self._store.read(personality.personality)

    def set_personality(self, traits: Mapping[str, float]) -> Personality:
        """Set traits at once, each from 0 to 1."""
        from mdbrain.operations import personality

        return personality.set_traits(self._store, traits)

    def freeze_personality(self, frozen: bool = True) -> Personality:
        """Stop the traits from following feedback, or let them again."""
        from mdbrain.operations import personality

        return self._store.write(personality.freeze, frozen)

    def reset_personality(self) -> Personality:
        """Return the learned traits to neutral, and drop their evidence."""
        from mdbrain.operations import personality

        return self._store.write(personality.reset)

    def personality_history(self) -> builtins.list[PersonalityVersion]:
        """Return how the learned traits have moved, newest first."""
        from mdbrain.operations import personality

        return self._store.read(personality.history)

    def rollback_personality(self, revision: str) -> Personality:
        """Restore the learned traits, and nothing else, to a revision."""
        from mdbrain.operations import personality

        return self._store.write(personality.rollback, revision)

    def plan_consolidation(
        self,
        *,
        model: bool = False,
        chats: bool = False,
        since: str | date | None = None,
        confirm: Callable[[Sending], bool] | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> Plan:
        """Work out and save how the whole store could be tidied, changing no memory.

        With `chats`, a model also reads what you typed in past chats, `since` a date. If `confirm` is given, nothing
        is sent unless it returns True. `progress` gets the number of requests that are done, and of all.
        """
        from mdbrain.consolidation import planning

        notices = []
        if chats:
            from mdbrain.consolidation.by_model.asking import Asking
            from mdbrain.consolidation.past_chats.reading import read_chats
            from mdbrain.install.histories import history_homes

            asking = Asking(self._host, confirm, progress)
            notices = self._store.read(read_chats, asking, history_homes(self._store.layout), since)
        plan = self._store.read(
            planning.make_plan,
            model=model,
            chats=chats,
            host=self._host,
            for_agent=self._for_agent,
            confirm=confirm,
            progress=progress,
        )
        return replace(plan, notices=notices + plan.notices)

    def apply_consolidation(
        self, *, only: Collection[int] | None = None, skip: Collection[int] = (), token: str | None = None
    ) -> Consolidation:
        """Apply the saved plan, or a fresh one, as one commit. With a plan's `token`, refuse any other plan."""
        from mdbrain.consolidation import applying

        return self._store.write(applying.apply_plan, only, skip, token=token)

    def consolidate_if_due(self) -> Consolidation | None:
        """Apply the rules if `consolidation.auto` is on and the interval has passed."""
        from mdbrain.consolidation import applying

        return applying.run_if_due(self._store, "cron")

    def consolidation_log(self) -> builtins.list[Consolidation]:
        """Return past runs, newest first."""
        from mdbrain.consolidation import audit

        return self._store.read(audit.read_log)

    def export(
        self, file: str | os.PathLike[str], *, scope: str | None = None, format: str = "json", force: bool = False
    ) -> Export:
        """Write every scope, or one, to a JSON bundle or a Markdown document."""
        from mdbrain.transfer import bundle

        return self._store.write(bundle.export, file, scope, format, force)

    def import_memories(
        self,
        source: str | os.PathLike[str],
        *,
        token: str | None = None,
        policy: str = "keep-local",
        maps: Mapping[str, str | os.PathLike[str]] | None = None,
        scope: str | None = None,
        skip_profile: bool = False,
        take_personality: bool = False,
        progress: Progress = _silent,
    ) -> Import:
        """Preview an import or, given the `token` of a preview with the same options, carry it out."""
        from mdbrain.transfer import importing, planning

        options = planning.Options(policy, maps or {}, scope, skip_profile, take_personality)
        return importing.run_import(self._store, source, options, token, progress)

    def sync(
        self,
        remote: str | os.PathLike[str] | None = None,
        *,
        force: bool = False,
        rejoin: bool = False,
        progress: Progress = _silent,
    ) -> Sync:
        """Fetch, merge and push. `force` confirms sending a purge, or the loss of most of a scope."""
        from mdbrain.sync import syncing

        address = None if remote is None else os.fspath(remote)
        return syncing.sync(self._store, address, force=force, rejoin=rejoin, progress=progress)

    def resolve(self, memory_id: str) -> Change:
        """Settle a conflict by keeping one side whole: the memory in use, or its hidden copy."""
        from mdbrain.operations.write import conflicts

        return self._store.write(conflicts.resolve, memory_id)

    def reindex(self, *, progress: Progress = _silent) -> int:
        """Rebuild the cache, any vectors and each MEMORY.md from the files, and return the number of memories."""
        from mdbrain.operations import upkeep

        return upkeep.reindex(self._store, progress)

    def gc(self) -> int:
        """Pack the history, and return the number of bytes saved."""
        from mdbrain.operations import upkeep

        return upkeep.pack_history(self._store)

    def status(self) -> Status:
        """Return counts, budgets and the size of the last injected context."""
        from mdbrain.operations import status

        return self._store.inspect(status.status)

    def doctor(self) -> builtins.list[Finding]:
        """Check everything that stands between a memory and a prompt."""
        from mdbrain.install.checking import check_hosts, check_model_host
        from mdbrain.operations import health, identities

        try:
            store = self._store
        except InputError as refusal:
            return [health.problem(str(refusal))]
        # Hosts are connected to the main store, and find each chat's identity from there.
        return health.doctor(
            store,
            identities.check_identities,
            check_model_host,
            lambda _: check_hosts(replace(store, layout=self._home)),
        )

    def setup(
        self,
        *,
        dry_run: bool = False,
        choose: Callable[[builtins.list[SetupStep]], Collection[int]] | None = None,
        progress: Progress = _silent,
    ) -> Setup:
        """Connect the hosts that are found, import their rules and memories, and trust this project's rules and notes.

        `choose` gets the steps, if there are any, and returns the numbers of those to take. No model is asked.
        """
        from mdbrain.setup import finding, running

        refuse_if_switched_off()
        found = finding.find_steps(self._home, self._directory, self._choose_store)
        return found if dry_run else running.run_steps(self._home, self._store, found, choose, progress)

    def hosts(self) -> builtins.list[FoundHost]:
        """Return the hosts that are found on this machine."""
        from mdbrain.install import installing

        return installing.find_hosts(self._home)

    def install(
        self,
        host: str,
        *,
        home: str | os.PathLike[str] | None = None,
        profile: str | None = None,
        dry_run: bool = False,
    ) -> Installation:
        """Connect a host, such as "claude-code", to every identity, or to the one that this Brain was given."""
        from mdbrain.install import installing

        return installing.install(Store(self._home), host, home, profile, dry_run, self._identity)

    def uninstall(
        self,
        host: str,
        *,
        home: str | os.PathLike[str] | None = None,
        profile: str | None = None,
        dry_run: bool = False,
    ) -> Installation:
        """Remove mdbrain's entries from a host's settings. The memories stay."""
        from mdbrain.install import installing

        return installing.uninstall(host, home, profile, dry_run)

    def config(self) -> dict[str, Value]:
        """Return every setting, by a name such as "context.max_chars"."""
        from mdbrain.operations import configuring

        return self._store.read(configuring.current_settings)

    def configure(self, changes: Mapping[str, Value | None]) -> dict[str, Value]:
        """Change settings, all or none, and return their new values. None restores a default."""
        from mdbrain.operations import configuring

        return configuring.change_settings(self._store, changes)

    def workspaces(self) -> builtins.list[Workspace]:
        """Return every workspace in the store."""
        from mdbrain.operations.workspaces import linking

        return self._store.read(linking.list_workspaces)

    def link_workspace(self, name: str | None) -> Workspace:
        """Tie this Brain's directory to a named workspace, or with None to a new one of its own."""
        from mdbrain.operations.workspaces import linking

        return self._store.write(linking.link, name)

    def unlink_workspace(self) -> Workspace:
        """Undo the link that this Brain's directory is under, and return the workspace that it was tied to."""
        from mdbrain.operations.workspaces import linking

        return self._store.write(linking.unlink)

    def attach(self, *folders: str | os.PathLike[str]) -> Workspace:
        """Trust these folders of the project, and read the notes in them as the team scope."""
        from mdbrain.operations.workspaces import attaching

        return self._store.write(attaching.attach, [os.fspath(folder) for folder in folders])

    def detach(self, *folders: str | os.PathLike[str]) -> Workspace:
        """Stop reading these folders. Their files stay as they are."""
        from mdbrain.operations.workspaces import attaching

        return self._store.write(attaching.detach, [os.fspath(folder) for folder in folders])

    def enable_workspace(self, enabled: bool = True) -> Workspace:
        """Turn recall and learning on or off for this project."""
        from mdbrain.operations.workspaces import opting_out

        return opting_out.set_enabled(self._store, enabled)

    def identities(self) -> builtins.list[Identity]:
        """Return every identity, the main one first."""
        from mdbrain.operations import identities

        return identities.list_identities(self._home, self._current_identity())

    def add_identity(
        self, name: str, *, under: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = ()
    ) -> Identity:
        """Make an identity with a store of its own, to be used in the folders `under`, or give one more folders."""
        from mdbrain.operations import identities

        added = identities.add_identity(self._home, name, under)
        vars(self).pop("_store", None)
        return next(identity for identity in self.identities() if identity.name == added)

    def remove_identity(self, name: str) -> Identity:
        """Stop using an identity. Its memories stay in the result's `data_dir`."""
        from mdbrain.operations import identities

        removed = identities.remove_identity(self._home, name, self._current_identity())
        vars(self).pop("_store", None)
        return removed

    # What follows serves the command line alone, and is no part of the public API.

    def _edit(self, memory_id: str, run_editor: Callable[[str], None]) -> tuple[Change, builtins.list[str]]:
        from mdbrain.operations.write import editing

        return editing.edit(self._store, memory_id, run_editor)

    def _learn(self, text: str, *, dry_run: bool) -> Outcome:
        from mdbrain.learning import learner

        refuse_if_switched_off()
        return learner.learn(self._store, text, dry_run=dry_run, host=self._host)

    def _next_chats(self) -> builtins.list[NextChat]:
        from mdbrain.setup import proof

        return proof.prove(self._home, self._store)[0]

    def _unguarded_hosts(self) -> builtins.list[str]:
        from mdbrain.install import installing

        return installing.unguarded_hosts(self._home.root)

    def _find_commit(self, revision: str | None) -> Commit:
        from mdbrain.operations.read import history

        return self._store.read(history.find_commit, revision)

    def _effects_of(self, commit: str) -> Mapping[str, Sequence[str]]:
        from mdbrain.operations.read import history

        return self._store.read(history.effects_of, commit)

    def _current_plan(self) -> Plan:
        from mdbrain.consolidation import planning

        return self._store.read(planning.current_plan, for_agent=self._for_agent)

    def _why_not_due(self) -> str:
        from mdbrain.store.state import background

        return self._store.read(background.why_not_due)

    def _route_fault(self) -> tuple[str, str] | None:
        return self._store.inspect(lambda view: route_fault(view.settings))

    def _memory_names(self) -> set[str]:
        from mdbrain.operations.read import lookup

        return lookup.memory_names(self._store)

    def _workspace_names(self) -> set[str]:
        from mdbrain.operations.read import lookup

        return lookup.workspace_names(self._store)
