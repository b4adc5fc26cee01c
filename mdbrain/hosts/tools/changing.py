"""The tools that change memories: remember, forget and consolidate. The person is told of each change."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from mdbrain.consolidation import applying, planning, wording
from mdbrain.errors import InputError
from mdbrain.hosts.tools.paging import Page, Pager, encode
from mdbrain.hosts.tools.reading import approved, text_page
from mdbrain.hosts.tools.tool import SIMILAR_CHARS, Cursor, MemoryId, PagedConflictError, Tool
from mdbrain.operations.notices import bulk_notice, change_notice, overridden_by
from mdbrain.operations.read.lookup import find_memory
from mdbrain.operations.write import agent, saving
from mdbrain.operations.write.details import Details
from mdbrain.operations.write.revisions import show_at
from mdbrain.recall.budget import shorten
from mdbrain.results.memories import Change
from mdbrain.store import gate
from mdbrain.store.cache.catalog import Row
from mdbrain.store.layout import id_of
from mdbrain.store.scopes import GLOBAL, SCOPE_NAMES, WORKSPACE
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction
from mdbrain.template import read_template

_MAX_IDS = 10
_UNSEEN = (
    "Nothing was changed: this chat has not seen this memory as it is now. Its text is below; brain_read any "
    "next_cursor for the rest. Then call again, keeping what still holds."
)
_ONLY_HERE = (
    "Other projects keep the global memory that this replaces. If the user means it for all of them, save it again "
    "with scope global."
)
_SPARED = "What is in spared was not replaced: it is pinned, waits for review, or needs a brain_read first."
_HOW_TO_STAND = {
    agent.UNBACKED: (
        "A rule needs the user's own words. If they asked for it in this chat, save it again in their language, with "
        "those words exactly in quote: two or more, from outside code blocks, and sharing a word with the text. "
        "Otherwise they can approve it with `mdbrain review`."
    ),
    agent.PINNED: "It changes a pin or a strict guard, so the user must approve it with `mdbrain review`.",
    agent.REVIEWED: "The user must approve it with `mdbrain review`.",
}
_GUARD = read_template("prompts/guard.txt").strip()
_TEXTS_SCHEMA = {"type": "array", "items": {"type": "string"}}
_GUARD_KEYS = dict.fromkeys(("run", "edit", "read", "text", "after", "branch"), _TEXTS_SCHEMA)
_GUARD_SCHEMA = {"type": "array", "items": {"type": "object", "properties": _GUARD_KEYS}}

# pydantic reads this when the tools are defined. mypy cannot follow a Literal that is made from a tuple.
ScopeOrAuto = Literal["auto", *SCOPE_NAMES]  # type: ignore[valid-type]


class _Changing(Tool):
    """A tool that changes one memory."""

    @abstractmethod
    def change(self, transaction: Transaction) -> tuple[Change, str]:
        """Return the outcome and, if it waits for review, the cause."""

    @abstractmethod
    def notice(self, store: Store, change: Change) -> str: ...

    def run(self, store: Store) -> Page:
        try:
            change, waits_for, told = store.write(self._change_with_ids)
        except agent.UnseenError as error:
            raise PagedConflictError(encode(store.read(self._conflict_page, error.path))) from error
        page: Page = vars(replace(change, id=told(change.id), commit=change.commit and change.commit[:8]))
        lists = {"left_out": change.left_out[:_MAX_IDS], "supersedes": change.supersedes, "spared": change.spared}
        page |= {name: list(map(told, ids)) for name, ids in lists.items()}
        page["similar"] = [{"id": told(item.id), "text": shorten(item.text, SIMILAR_CHARS)} for item in change.similar]
        page = {name: value for name, value in page.items() if value != []}
        if notes := [note for note, ids in ((_ONLY_HERE, overridden_by(change)), (_SPARED, change.spared)) if ids]:
            page["note"] = " ".join(notes)
        if waits_for:
            page["to_stand"] = _HOW_TO_STAND[waits_for]
        return self._announced(store, page, self.notice(store, change)) if change.commit else page

    def _change_with_ids(self, transaction: Transaction) -> tuple[Change, str, Callable[[str], str]]:
        """Also return what gives each id as an agent is told it. One that the agent used itself stays."""
        outcome = self.change(transaction)
        told = transaction.view.catalog.told_ids(transaction.view.roots)
        asked = self.model_dump_json()
        return *outcome, lambda name: name if name.partition("/")[2] in asked else told.get(name, name)

    def _conflict_page(self, view: View, path: str) -> Page:
        row = approved(view, id_of(path))
        return text_page(view, row, {"conflict": _UNSEEN, "id": row.told_id}, "", self._caller)


class Remember(_Changing):
    """Save what a later chat would need: a correction, preference, convention or decision of the user's, or a root
    cause that was hard to find. State it so that it stands alone, in the user's language. For a rule, give quote.
    Never store credentials, task state or what the code already says. A repeat is merged. If the answer lists similar
    memories that this outdates, save it again with their ids in replaces. The action pending means that it waits for
    the user's review."""

    name = "brain_remember"

    text: Annotated[str, Field(min_length=1)]
    when: Annotated[
        list[str] | str, WithJsonSchema(_TEXTS_SCHEMA), Field(description=read_template("prompts/when.txt").strip())
    ] = []
    quote: Annotated[
        str, Field(max_length=2000, description="The user's exact words in this chat that ask for this as a rule.")
    ] = ""
    key: Annotated[str, Field(description="A short name. A memory that has it is replaced or appended to.")] = ""
    mode: Literal["set", "append"] = "set"
    kind: Annotated[
        str, Field(description="instruction (the default with a quote), preference, decision or fact (the default).")
    ] = ""
    scope: Annotated[
        ScopeOrAuto,
        Field(description="auto is this project. Give global for what holds in all projects, as facts on the user do."),
    ] = "auto"
    description: Annotated[
        str, Field(description="For a long text, one line that states its point. Empty removes it.")
    ] = ""
    paths: Annotated[
        list[str],
        Field(
            description="Globs of the files that a note is about: web/**. "
            "A rule with paths is told only at those files, so give it none unless the user limits it to them."
        ),
    ] = []
    replaces: Annotated[
        list[MemoryId], Field(max_length=_MAX_IDS, description="Ids of memories that this makes untrue or needless.")
    ] = []
    guard: Annotated[object, WithJsonSchema(_GUARD_SCHEMA), Field(description=_GUARD)] = None

    _lost = ""
    _written: Row | None = None

    def run(self, store: Store) -> Page:
        self._caller = self._caller.quoting(self.quote)
        self._caller.refuse_off_record(
            " ".join([self.text, self.key, self.description, *self.paths, str(self.when or ""), str(self.guard or "")])
        )
        page = super().run(store)
        if self._written:
            self._caller.note_written(self._written)
        return page

    def change(self, transaction: Transaction) -> tuple[Change, str]:
        view, caller = transaction.view, self._caller
        description = self.description if "description" in self.model_fields_set else None
        request = agent.Request(
            text=self.text,
            key=self.key or None,
            where=self._scope(view),
            details=Details(
                kind=self.kind,
                description=description,
                paths=self.paths or None,
                guard=self._guard(),
                when=self.when or None,
            ),
            append=self.mode == "append",
            replaces=self.replaces,
            is_quoted=bool(self.quote.strip()),
        )
        before = transaction.head
        change, waits_for = agent.save(transaction, request, caller.leave(view, self.quote, self.text))
        if change.action == "replaced":
            self._lost = gate.to_give(show_at(view, change.id, before).text)
        # A rule that lacks its quote is left to the learner, which reads the person's words itself.
        if waits_for != agent.UNBACKED:
            caller.note_save(view, self.text)
        known = [] if change.action == "appended" else [change.id]
        for memory_id in (*known, *(item.id for item in change.similar if len(item.text) <= SIMILAR_CHARS)):
            caller.note_shown(find_memory(view, memory_id))
        self._written = find_memory(view, change.id) if known and not waits_for else None
        return change, waits_for

    def notice(self, store: Store, change: Change) -> str:
        verbs = {"replaced": "Rewrote a memory as", "appended": "Added", "merged": "Changed the header of"}
        verb = "Brought back" if change.restored else verbs.get(change.action, "Saved")
        notice = change_notice(store, verb, self.text, change, lost=self._lost)
        if not change.stops:
            return notice
        from mdbrain.install.installing import unguarded_hosts

        # The notice ends in a command, which nothing may follow.
        return " ".join([*unguarded_hosts(store.layout.home), notice])

    def _guard(self) -> object:
        """Models fill in an empty list for an argument that they mean to leave out, so only "" removes a guard."""
        return self.guard if self.guard or self.guard == "" else None

    def _scope(self, view: View) -> str:
        """A save in a project stays there, unless it only repeats a global memory. Models often give an id as key."""
        if self.scope != "auto":
            return str(self.scope)
        if self.key.startswith("global/") or not (view.project or self.key.startswith("workspace/")):
            return GLOBAL
        if self.key or self.paths:
            return WORKSPACE
        return saving.known_scope(view, saving.clean_text(view, self.text), WORKSPACE)


class Forget(_Changing):
    """Take back a memory that is wrong or outdated. invalidate hides it and keeps the reason. remove deletes it and
    stops it from being saved again; use that only when the user asks to forget something."""

    name = "brain_forget"

    id: MemoryId
    mode: Literal["invalidate", "remove"] = "invalidate"
    reason: Annotated[str, Field(max_length=500)] = ""

    _text = ""

    def change(self, transaction: Transaction) -> tuple[Change, str]:
        view = transaction.view
        if self.reason:
            self._caller.refuse_off_record(self.reason)
        self._text = find_memory(view, self.id).point
        return agent.take_back(transaction, self.id, self.mode, self.reason, self._caller.leave(view))

    def notice(self, store: Store, change: Change) -> str:
        text = f"{self.mode.capitalize()}: {self._text}" if change.action == "pending" else self._text
        return change_notice(store, "Removed" if self.mode == "remove" else "Hid", text, change)


class Consolidate(Tool):
    """Tidy global memory and this project's: duplicates, expired memories and undated relative times. plan changes
    nothing; show it to the user. apply carries out the last plan as one commit that the user can undo."""

    name = "brain_consolidate"

    action: Literal["plan", "apply"] = "plan"
    model: Annotated[bool, Field(description="Add the configured model's proposals to the plan.")] = False
    cursor: Cursor = ""

    def run(self, store: Store) -> Page:
        if self.action == "plan":
            return store.read(self._plan_page)
        if store.read(self._caller.leave).is_reviewed:
            raise InputError("Changes from this chat need the user's review.", "They can run `mdbrain consolidate`.")
        if self.model and store.read(planning.load_plan, chat_only=True) is None:
            store.read(self._plan_page)
        run = store.write(applying.apply_plan, chat_only=True)
        page: Page = {"applied": len(run.applied), "skipped": len(run.skipped), "commit": run.commit and run.commit[:8]}
        if not (run.commit and run.applied):
            return page
        changed = [memory_id for entry in run.applied for memory_id in entry.ids]
        return self._announced(store, page, bulk_notice(store, "Tidied", changed, run.commit))

    def _plan_page(self, view: View) -> Page:
        if self.cursor:
            plan = planning.current_plan(view, chat_only=True)
        else:
            plan = planning.make_plan(view, model=self.model, host=self._host, chat_only=True)
        text = view.catalog.as_told(view.roots, wording.as_text(plan))
        return Pager(view, self.name, text, self.cursor).text_page({"operations": len(plan.operations)}, text)
