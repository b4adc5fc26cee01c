"""The `purge` command."""

from contextlib import suppress

import click

from mdbrain.cli import render
from mdbrain.cli.app import App, pass_app
from mdbrain.cli.arguments import memory_argument
from mdbrain.errors import InputError
from mdbrain.results.transfer import Purged


def _extent(result: Purged) -> str:
    copies = f", with its other names and copies: {', '.join(result.copies)}" if result.copies else ""
    return f"{render.plural(result.versions, 'version')} of {result.id} for good{copies}"


def _spared(result: Purged) -> str:
    if not result.spared:
        return ""
    names = ", ".join(result.spared)
    return f"\nOther memories in history had its name or a similar text, and stay unless you purge them too: {names}."


def _described(result: Purged) -> str:
    check = "A scan found none of it left."
    if result.remains:
        check = f"A line of its text is still in: {', '.join(result.remains)}."
    return f"Erased {_extent(result)}. {check}{_spared(result)}\nIf you sync, do so now."


def _confirm(app: App, memory_id: str) -> str:
    """Show each version that would go, and return the token that names just those."""
    doomed = app.brain.purge(memory_id, dry_run=True)
    app.remark("\n    ".join([f"This erases {_extent(doomed)}:", *doomed.excerpts]) + _spared(doomed))
    with suppress(click.Abort):
        if click.confirm("Erase?", err=True):
            return doomed.token
    raise InputError("Nothing was erased.", "" if app.can_ask else "To go ahead without being asked, add --yes.")


@click.command()
@memory_argument
@click.option("--yes", is_flag=True, help="Do not ask.")
@pass_app
def purge(app: App, memory_id: str, yes: bool) -> None:
    """Erase a memory, even a forgotten one, from history too. This cannot be undone.

    Example: mdbrain purge global/old-address
    """
    result = app.brain.purge(memory_id, token=None if yes else _confirm(app, memory_id), progress=app.remark)
    app.report(result, _described(result))
