"""The `consolidate` commands."""

from functools import partial

import click

from mdbrain.cli import render
from mdbrain.cli.app import App, colour, pass_app, printable
from mdbrain.cli.offering import offer_host
from mdbrain.consolidation import wording
from mdbrain.errors import InputError
from mdbrain.results.consolidation import Consolidation, Operation, Plan, Sending


def _entries(run: Consolidation) -> str:
    return render.table(
        [
            (f"  {outcome}", f"{entry.number}. {entry.action}", ", ".join(entry.ids), entry.reason)
            for outcome, entries in (("applied", run.applied), ("skipped", run.skipped))
            for entry in entries
        ]
    )


def _ask(text: str, question: str, choices: list[str]) -> str:
    click.echo("\n".join(map(render.paint_diff, printable(text).split("\n"))), err=True, color=colour())
    short = {"y": "yes", "n": "no", "e": "each"}
    while True:
        typed = str(click.prompt(f"{question} ({', '.join(choices)})", default="no", err=True)).strip().lower()
        if (answer := short.get(typed, typed)) in choices:
            return answer


def _answers(operations: list[Operation]) -> dict[int, str]:
    """Ask about a model's proposals group by group, and about the rest one by one. An answer is yes, no or never."""
    answers = {}
    for group in wording.by_group(operations):
        choices = ["yes", "no", *(["never"] if group[0].origin == "model" else [])]
        for_all = "each"
        if len(group) > 1 and "never" in choices:
            lines = [wording.heading(group), *(wording.describe(operation, whole=False) for operation in group)]
            for_all = _ask("\n".join(lines), "Apply all of these?", [*choices, "each"])
        for operation in group:
            is_asked = for_all == "each"
            answers[operation.number] = (
                _ask(wording.describe(operation), "Apply this?", choices) if is_asked else for_all
            )
    return answers


def _may_send(app: App, yes: bool, sending: Sending) -> bool:
    app.remark("\n  ".join([f"To send to {sending.to}: {sending.what}.", *sending.parts]))
    app.remark(f"That is about {render.plural(sending.requests, 'request')} and {sending.tokens:,} tokens.")
    try:
        return yes or click.confirm("Send it?", err=True)
    except click.Abort:
        raise InputError("Nothing was sent.", "To go ahead without being asked, add --yes.") from None


def _show_progress(app: App, done: int, total: int) -> None:
    resuming = "" if done else " If you interrupt, the answers so far are kept, and the next run sends the rest."
    app.remark(f"{done} of {render.plural(total, 'request')} done.{resuming}")


def _show_plan(app: App, plan: Plan) -> None:
    count = render.plural(len(plan.operations), "operation")
    summary = f"{count} planned. `consolidate apply` carries them out." if plan.operations else "Nothing to apply."
    if len(plan.operations) > wording.MOST_WITH_DIFFS:
        summary += " Its --only and --skip, and `consolidate show` for diffs, take choices such as 3,7-9,cues."
    app.show(plan, f"{wording.as_text(plan)}\n{summary}".lstrip("\n"), render.paint_diff)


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
@click.option("--yes", is_flag=True, help="With --chats, send without asking first.")
@pass_app
def plan(app: App, model: bool, chats: bool, since: str | None, yes: bool) -> None:
    """Show and save what tidying would do, changing no memory.

    Example: mdbrain consolidate plan --chats --since 2026-01-01
    """
    if since and not chats:
        raise InputError("--since chooses among past chats.", "Give --chats too.")
    if (model or chats) and not yes:
        offer_host(app)
    result = app.brain.plan_consolidation(
        model=model,
        chats=chats,
        since=since,
        # --model is itself the order to send memories, and scripts rely on that. It still says what goes.
        confirm=partial(_may_send, app, yes or not chats),
        progress=partial(_show_progress, app),
    )
    _show_plan(app, result)


@consolidate.command()
@click.argument("which", nargs=-1)
@pass_app
def show(app: App, which: tuple[str, ...]) -> None:
    """List the saved plan, or show some of its operations with their diffs and evidence.

    Example: mdbrain consolidate show 3,7-9,guards
    """
    current = app.brain._current_plan()
    if not which:
        _show_plan(app, current)
        return
    numbers = wording.numbers_in(current, which)
    operations = [operation for operation in current.operations if operation.number in numbers]
    app.show(
        operations, "\n".join(map(wording.describe, operations)) or "The plan has none of those.", render.paint_diff
    )


@consolidate.command()
@click.option(
    "--only", metavar="WHICH", multiple=True, help="Apply only these numbers, ranges or groups. The rest wait."
)
@click.option("--skip", metavar="WHICH", multiple=True, help="Leave these out, and a model's proposals for good.")
@click.option("--interactive", is_flag=True, help="Ask about each group or operation.")
@click.option("--if-due", is_flag=True, help="For cron: apply the rules if consolidation.auto is on and a run is due.")
@pass_app
def apply(app: App, only: tuple[str, ...], skip: tuple[str, ...], interactive: bool, if_due: bool) -> None:
    """Apply the saved plan, or a fresh one, as one commit.

    Example: mdbrain consolidate apply --skip 2,5-9,guards
    """
    if if_due and (only or skip or interactive):
        raise InputError("--if-due makes its own plan, so nothing can be chosen from it.", "Give it alone.")
    chosen, skipped, token = None, [], None
    if only or skip or interactive:
        current = app.brain._current_plan()
        token, skipped = current.token, wording.numbers_in(current, skip)
        chosen = wording.numbers_in(current, only) if only else None
    if interactive:
        offered = {operation.number for operation in current.operations} if chosen is None else set(chosen)
        answers = _answers([operation for operation in current.operations if operation.number in offered - {*skipped}])
        chosen = [number for number in offered if answers.get(number, "yes") == "yes"]
        skipped += [number for number in answers if answers[number] == "never"]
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
