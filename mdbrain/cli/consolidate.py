"""The `consolidate` commands."""

from functools import partial

import click

from mdbrain.cli import render
from mdbrain.cli.app import App, colour, pass_app, printable
from mdbrain.consolidation import wording
from mdbrain.errors import InputError
from mdbrain.results.consolidation import Consolidation, Operation, Sending


def _numbers(given: tuple[str, ...]) -> list[int]:
    try:
        return [int(part) for item in given for part in item.replace(",", " ").split()]
    except ValueError:
        raise InputError("Operations are chosen by number.", "Write it like --only 1,3.") from None


def _entries(run: Consolidation) -> str:
    return render.table(
        [
            (f"  {outcome}", f"{entry.number}. {entry.action}", ", ".join(entry.ids), entry.reason)
            for outcome, entries in (("applied", run.applied), ("skipped", run.skipped))
            for entry in entries
        ]
    )


def _is_wanted(operation: Operation) -> bool:
    lines = printable(wording.describe(operation)).split("\n")
    click.echo("\n".join(map(render.paint_diff, lines)), err=True, color=colour())
    return click.confirm("Apply this?", err=True)


def _may_send(app: App, yes: bool, sending: Sending) -> bool:
    app.remark("\n  ".join([f"To send to {sending.to}: {sending.what}.", *sending.parts]))
    app.remark(f"That is about {render.plural(sending.requests, 'request')} and {sending.tokens:,} tokens.")
    try:
        return yes or click.confirm("Send it?", err=True)
    except click.Abort:
        raise InputError("Nothing was sent.", "To go ahead without being asked, add --yes.") from None


@click.group()
@pass_app
def consolidate(app: App) -> None:
    """Tidy the whole store: plan, review the diff, then apply.

    Example: mdbrain consolidate plan
    """


@consolidate.command()
@click.option("--model", is_flag=True, help="Also send memories to the configured model for its proposals.")
@click.option("--chats", is_flag=True, help="Also have the model read what you typed in past chats with your agents.")
@click.option("--since", metavar="DATE", help="With --chats, read nothing older.")
@click.option("--yes", is_flag=True, help="Send without asking first.")
@pass_app
def plan(app: App, model: bool, chats: bool, since: str | None, yes: bool) -> None:
    """Show and save what tidying would do, changing no memory.

    Example: mdbrain consolidate plan --chats --since 2026-01-01
    """
    if since and not chats:
        raise InputError("--since chooses among past chats.", "Give --chats too.")
    result = app.brain.plan_consolidation(
        model=model,
        chats=chats,
        since=since,
        confirm=partial(_may_send, app, yes),
        progress=lambda done, total: app.remark(f"{done} of {render.plural(total, 'request')} done."),
    )
    count = render.plural(len(result.operations), "operation")
    summary = f"{count} planned. `consolidate apply` carries them out." if result.operations else "Nothing to apply."
    app.show(result, f"{wording.as_text(result)}\n{summary}".lstrip("\n"), render.paint_diff)


@consolidate.command()
@click.option("--only", metavar="N,N", multiple=True, help="Apply only these operations.")
@click.option("--skip", metavar="N,N", multiple=True, help="Leave these operations out.")
@click.option("--interactive", is_flag=True, help="Ask about each operation.")
@click.option("--if-due", is_flag=True, help="For cron: apply the rules if consolidation.auto is on and a run is due.")
@pass_app
def apply(app: App, only: tuple[str, ...], skip: tuple[str, ...], interactive: bool, if_due: bool) -> None:
    """Apply the saved plan, or a fresh one, as one commit.

    Example: mdbrain consolidate apply --skip 2,5
    """
    if if_due and (only or skip or interactive):
        raise InputError("--if-due makes its own plan, so nothing can be chosen from it.", "Give it alone.")
    chosen, skipped, token = _numbers(only) if only else None, _numbers(skip), None
    if interactive:
        current = app.brain._current_plan()
        token = current.token
        for operation in current.operations:
            is_offered = operation.number not in skipped and (chosen is None or operation.number in chosen)
            if is_offered and not _is_wanted(operation):
                skipped.append(operation.number)
    if if_due:
        run = app.brain.consolidate_if_due()
    else:
        run = app.brain.apply_consolidation(only=chosen, skip=skipped, token=token)
    if run is None:
        app.show(None, f"Not due: {app.brain._why_not_due()}.")
    elif run.applied:
        count = render.plural(len(run.applied), "operation")
        app.report(run, f"{_entries(run)}\nApplied {count}. {render.undo_command(run.commit)} takes all of it back.")
    else:
        app.report(run, f"{_entries(run)}\nNothing was applied. `mdbrain consolidate plan` looks again.".lstrip("\n"))


@consolidate.command()
@pass_app
def log(app: App) -> None:
    """List past runs, with what each applied and skipped.

    Example: mdbrain consolidate log
    """
    runs = app.brain.consolidation_log()
    lines = [f"{(run.commit or '')[:8]}  {render.when(run.time)}  {run.trigger}\n{_entries(run)}" for run in runs]
    app.show(runs, "\n".join(lines) or "Nothing has been consolidated yet.")
