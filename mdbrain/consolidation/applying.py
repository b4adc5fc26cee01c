"""Carries out a plan as one commit, with its audit record."""

from collections.abc import Collection
from dataclasses import replace

from mdbrain.consolidation.audit import audit_file
from mdbrain.consolidation.choosing import note_rejected
from mdbrain.consolidation.planning import Saved, draft_rules, ids_of, load_plan, save_plan
from mdbrain.consolidation.wording import DESCRIPTION_DROPPED, source_in
from mdbrain.errors import ConflictError, InputError, Said
from mdbrain.memory.document import read_document
from mdbrain.operations.write.plan import Step, files_of, token_of
from mdbrain.operations.write.tombstones import Tombstones
from mdbrain.results.consolidation import AuditEntry, Consolidation
from mdbrain.store.cache.filter import is_rule
from mdbrain.store.scopes import scope_of
from mdbrain.store.state.background import note_run, why_not_due
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Transaction
from mdbrain.text.dates import to_datetime


def apply_plan(
    transaction: Transaction,
    only: Collection[int] | None = None,
    skip: Collection[int] = (),
    *,
    token: str | None = None,
    chat_only: bool = False,
) -> Consolidation:
    """Apply the saved plan, or a fresh one. A `token` makes sure that it is the plan that someone looked at."""
    view = transaction.view
    saved = load_plan(view, chat_only=chat_only) or Saved(draft_rules(view, transaction.git, chat_only=chat_only).steps)
    if token is not None and token != token_of(saved.steps):
        raise ConflictError(Said("The plan has been replaced since you looked at it."), Said("Look at the new one."))
    numbers = {step.number for step in saved.steps}
    if unknown := sorted({*(only or ()), *skip} - numbers):
        raise InputError(f"The plan has no operation {unknown[0]}.", "Run `mdbrain consolidate plan` for the numbers.")
    left_out = (numbers - set(numbers if only is None else only)) | set(skip)
    reasons = dict.fromkeys(left_out, "not chosen")
    if chat_only:
        reasons |= {step.number: "only the user changes a rule" for step in saved.steps if _rewords_a_rule(step)}
    run = _run(transaction, saved.steps, reasons, "tool" if chat_only else "manual")
    # A model's proposal that is skipped is turned down for good. The rest stays planned under its number.
    turned_down = [step for step in saved.steps if step.number in skip and step.origin != "rule"]
    if turned_down:
        note_rejected(view, turned_down)
    left_out -= {step.number for step in turned_down}
    rest = [step for step in saved.steps if step.number in left_out]
    save_plan(view, replace(saved, steps=rest) if rest else None, chat_only=chat_only)
    if any(source_in(step.reason) for step in saved.steps):
        from mdbrain.consolidation.past_chats.summaries import note_decided

        note_decided(view, saved.steps)
    # What was only left out of `only` has not been turned down, and comes again.
    decided = {*skip, *(entry.number for entry in run.applied)}
    if quoting := [step for step in saved.steps if step.evidence and step.number in decided]:
        from mdbrain.consolidation.past_chats.statements import retire

        retire(view, quoting)
    return run


def _rewords_a_rule(step: Step) -> bool:
    """Return whether a model's step adds, rewrites or hides a rule."""
    return step.origin != "rule" and any(is_rule(read_document(edit.content.encode())) for edit in step.edits)


def run_if_due(store: Store, trigger: str) -> Consolidation | None:
    """Apply the rules if automatic runs are on and one is due. The person's saved plan is left alone."""

    def run(transaction: Transaction) -> Consolidation | None:
        view = transaction.view
        if why_not_due(view):
            return None
        steps = [
            step
            for step in draft_rules(view, transaction.git, chat_only=False).steps
            if not _was_taken_back(view, step)
        ]
        return _run(transaction, steps, {}, trigger)

    return None if store.inspect(why_not_due) else store.write(run)


def _was_taken_back(view: View, step: Step) -> bool:
    """Return whether the person's last act on the memory was to bring it back, which no automatic run may undo."""
    return view.history.last_action(step.edits[0].path) in ("undo", "rollback", "restore")


def _obstacle(view: View, step: Step) -> str:
    first = step.edits[0]
    brings_text = step.action in ("add", "merge", "rewrite")
    if brings_text and Tombstones(view).block(scope_of(first.path), read_document(first.content.encode()).text):
        return Said("its text has been forgotten since the plan")
    return step.obstacle(view)


def _run(transaction: Transaction, steps: list[Step], left_out: dict[int, str], trigger: str) -> Consolidation:
    view = transaction.view
    obstacles = {step.number: left_out.get(step.number) or _obstacle(view, step) for step in steps}

    def entry(step: Step) -> AuditEntry:
        # A model's reason may quote a memory, so it stays out of the record.
        proposed = f"proposed by the model {source_in(step.reason)}".rstrip()
        proposed += DESCRIPTION_DROPPED if step.reason.endswith(DESCRIPTION_DROPPED) else ""
        reason = obstacles[step.number] or (step.reason if step.origin == "rule" else proposed)
        return AuditEntry(number=step.number, action=step.action, ids=ids_of(view, step), reason=reason)

    taken = [step for step in steps if not obstacles[step.number]]
    skipped = [entry(step) for step in steps if obstacles[step.number]]
    run = Consolidation(
        time=to_datetime(view.now), trigger=trigger, applied=list(map(entry, taken)), skipped=skipped, commit=None
    )
    if steps:
        run = replace(
            run, commit=transaction.commit("consolidate", files_of(taken) | audit_file(run), actor="consolidation")
        )
    note_run(view)
    return run
