"""The `identity` commands."""

import click

from mdbrain.cli import render
from mdbrain.cli.app import PATH, App, pass_app
from mdbrain.cli.arguments import TEXT


def _show_all(app: App) -> None:
    identities = app.brain.identities()
    rows = [
        ("*" if item.current else " ", item.name, item.data_dir, f"under {', '.join(item.under)}" if item.under else "")
        for item in identities
    ]
    app.show(identities, render.table(rows))


@click.group(invoke_without_command=True)
@pass_app
def identity(app: App) -> None:
    """List, add or remove identities, each with a store of its own.

    Example: mdbrain identity
    """
    if click.get_current_context().invoked_subcommand is None:
        _show_all(app)


@identity.command("list")
@pass_app
def list_identities(app: App) -> None:
    """List every identity; * marks the one in use here.

    Example: mdbrain identity list
    """
    _show_all(app)


@identity.command()
@click.argument("name", type=TEXT)
@click.option("--under", metavar="DIR", type=PATH, multiple=True, help="Use it in and below this folder. Repeatable.")
@pass_app
def add(app: App, name: str, under: tuple[str, ...]) -> None:
    """Make an identity, or give one more folders. No host needs installing again.

    Example: mdbrain identity add work --under ~/work
    """
    added = app.brain.add_identity(name, under=under)
    where = f"under {', '.join(added.under)}, and " if added.under else ""
    app.show(
        added,
        f"The identity {added.name} keeps its memories in {added.data_dir}.\n"
        f"It is used {where}with --identity {added.name} or MDBRAIN_IDENTITY={added.name}.",
    )
    app.remark("It has memories and settings of its own, and none were moved. What you turned off stays off.")


@identity.command()
@click.argument("name", type=TEXT)
@pass_app
def remove(app: App, name: str) -> None:
    """Stop using an identity. Its memories stay on disk.

    Example: mdbrain identity remove work
    """
    removed = app.brain.remove_identity(name)
    done = "Removed the folders of main" if removed.name == "main" else f"Removed the identity {removed.name}"
    app.show(removed, f"{done}. Its memories stay in {removed.data_dir}.")
    if removed.under:
        app.remark(f"New chats under {', '.join(removed.under)} use the identity of the folder above, or else main.")
        app.remark(f"If learning or handoffs were off for {removed.name}, they are now off for that identity too.")
