"""The `handoff` commands."""

from textwrap import indent

import click

from mdbrain.cli import render
from mdbrain.cli.app import App, pass_app


def _show(app: App) -> None:
    result = app.brain.handoff()
    if result is None:
        app.show(None, "There is no handoff for this project and branch.")
        return
    parts = {
        "Asked": "\n".join(result.asked),
        "Edited": "\n".join(result.files),
        "The last answer ended": result.answer,
        "Summary": result.summary,
    }
    heading = f"Stopped {render.when(result.time)}" + (f" on {result.branch}" if result.branch else "")
    app.show(result, "\n".join([heading, *(f"{name}:\n{indent(text, '  ')}" for name, text in parts.items() if text)]))


@click.group(invoke_without_command=True)
@pass_app
def handoff(app: App) -> None:
    """Show or clear where the last chat in this project and branch stopped.

    Example: mdbrain handoff
    """
    if click.get_current_context().invoked_subcommand is None:
        _show(app)


@handoff.command()
@pass_app
def show(app: App) -> None:
    """Show what the next chat is told when you ask it to pick up.

    Example: mdbrain handoff show --json
    """
    _show(app)


@handoff.command()
@pass_app
def clear(app: App) -> None:
    """Erase this project's handoffs, on every branch.

    Example: mdbrain handoff clear
    """
    count = app.brain.clear_handoff()
    app.show({"cleared": count}, f"Cleared {render.plural(count, 'handoff')}.")
