"""The `setup` command, which shows a list, takes the person's choice, and reports."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial

import click

from mdbrain.cli import consolidate, render
from mdbrain.cli.app import App, pass_app, printable
from mdbrain.cli.offering import has_model, hosts_to_offer, offer_host
from mdbrain.errors import BrainError, command
from mdbrain.results.setup import NextChat, Setup, SetupStep

_TRUST_MEANS = "All your agents will follow them, and whatever this project merges into them later."
_MODEL_OFFER = """
Optional: a model can find rules in your past chats, and add cues and guards to your memories.
That sends what you typed there, and your memories, to {}, and uses your quota."""


def _listed(steps: list[SetupStep]) -> str:
    lines = ["mdbrain can do this, all on this machine:"]
    for step in steps:
        counts = [render.plural(count, noun) for count, noun in ((step.rules, "rule"), (step.notes, "note")) if count]
        amount = f" ({', '.join(counts)})" if counts else ""
        lines.append(f"  [{'x' if step.chosen else ' '}] {step.number}. {step.description}{amount}")
        if step.action == "trust":
            lines.append(f"         {_TRUST_MEANS}")
    return "\n".join(lines)


def _choose(app: App, yes: bool, steps: list[SetupStep]) -> list[int]:
    while True:
        if not app.json:
            click.echo(printable(_listed(steps)))
        answer = "y" if yes else click.prompt("Go ahead? Yes, no, or numbers to tick or untick", default="yes")
        if answer.strip().lower() in ("y", "yes"):
            return [step.number for step in steps if step.chosen]
        if answer.strip().lower() in ("n", "no"):
            click.echo("Nothing was changed.")
            raise click.exceptions.Exit
        ranges = re.findall(r"(\d{1,9})(?: *- *(\d{1,9}))?", answer)
        named = [step for step in steps if any(int(low) <= step.number <= int(high or low) for low, high in ranges)]
        steps = [replace(step, chosen=step.chosen != (step in named)) for step in steps]


def _offer_model(app: App, steps: list[SetupStep]) -> None:
    """Offer `consolidate plan --chats --model`, which itself shows what it would send, and asks again.

    Each step is added as it is done, so that one who leaves halfway is still told how to take it back.
    """

    def add(description: str, undo: str = "", failure: str = "") -> None:
        step = SetupStep(number=len(steps) + 1, action="model", description=description, places=[])
        steps.append(replace(step, done=not failure, undo=undo.strip("`"), failure=failure))

    if not (has_model(app) or hosts_to_offer(app)) or not app.brain.status().enabled:
        return
    click.echo(_MODEL_OFFER.format("the model that you have set" if has_model(app) else "one of your agents' models"))
    if not click.confirm("See what it would send?"):
        return
    try:
        if offer_host(app):
            add("Set model.host", command("config", "reset", "model.host"))
        if has_model(app):
            add("Ask a model", _consolidate(app))
    except BrainError as error:
        add("Ask a model", failure=f"{error.message} {error.hint}".strip())


def _consolidate(app: App) -> str:
    """Return the command that takes back what was applied, if anything was."""
    click.get_current_context().invoke(consolidate.plan, model=True, chats=True)
    plan = app.brain._current_plan()
    if not plan.operations or not click.confirm(f"Apply {render.plural(len(plan.operations), 'change')}?"):
        return ""
    commit = app.brain.apply_consolidation(token=plan.token).commit
    return render.undo_command(commit) if commit else ""


def _chat_row(chat: NextChat) -> tuple[str, str, str]:
    told = render.plural(chat.rules + chat.own_rules, "rule")
    if chat.own_rules:
        told += f" (it reads {chat.own_rules} itself)"
    if chat.on_demand:
        told += f"; {render.plural(chat.on_demand)} on demand"
    return f"  {chat.host}", "hooks answer" if chat.answers else "HOOKS DO NOT ANSWER", told


def _report(app: App, result: Setup) -> str:
    sections = {
        "Failed:": [
            f"  {step.number}. {step.description}\n     {app.pasteable(step.failure)}"
            for step in result.steps
            if step.failure
        ],
        "Your next chat here gets:": render.table(list(map(_chat_row, result.chats))).splitlines(),
        "Left for you:": [f"  {app.pasteable(sentence)}" for sentence in result.left],
        "To take it all back:": [
            f"  {app.pasteable(f'`{step.undo}')[1:]}" for step in reversed(result.steps) if step.undo
        ],
    }
    return "".join("\n".join(["", title, *lines, ""]) for title, lines in sections.items() if lines).rstrip()


@click.command()
@click.option("--yes", is_flag=True, help="Take the ticked steps without asking. Nothing is sent to a model.")
@click.option("--dry-run", is_flag=True, help="Show the list, and write nothing.")
@pass_app
def setup(app: App, yes: bool, dry_run: bool) -> None:
    """Connect your agents, and give them the rules and notes that you and this project have.

    Example: mdbrain setup
    """
    if dry_run or not (yes or app.can_ask):
        found = app.brain.setup(dry_run=True)
        how = "Nothing was changed. Run `mdbrain setup` in a terminal to choose, or `mdbrain setup --yes`."
        lines = [_listed(found.steps), *found.left, how] if found.steps else ["Nothing new to set up.", *found.left]
        app.report(found, "\n".join(lines))
        return
    result = app.brain.setup(choose=partial(_choose, app, yes), progress=app.remark)
    if not yes:
        steps = list(result.steps)
        with suppress(click.Abort, KeyboardInterrupt):  # what was done is still to be reported
            _offer_model(app, steps)
        has_changed = any(step.undo for step in steps[len(result.steps) :])
        result = replace(result, steps=steps, chats=app.brain._next_chats() if has_changed else result.chats)
    app.show(result, ("" if result.steps else "Nothing new to set up.\n") + _report(app, result))
    if any(step.failure for step in result.steps):
        raise click.exceptions.Exit(1)
