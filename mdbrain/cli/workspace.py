"""The `workspace` and `identity` commands."""

import os

import click

from mdbrain.cli import render
from mdbrain.cli.app import PATH, App, pass_app
from mdbrain.cli.arguments import TEXT, complete_workspace
from mdbrain.errors import InputError, command
from mdbrain.results.health import Workspace
from mdbrain.store.scopes import TEAM


def _row(item: Workspace) -> tuple[str, ...]:
    count = render.plural(item.memories) + ("" if item.enabled else ", disabled")
    count += f", team notes in {' and '.join(item.team)}" if item.team else ""
    return ("*" if item.current else " ", item.name, count, ", ".join(item.remotes + item.directories))


def _current(app: App) -> Workspace | None:
    return next((item for item in app.brain.workspaces() if item.current), None)


@click.group(invoke_without_command=True)
@pass_app
def workspace(app: App) -> None:
    """Show this project's workspace, or list, link or disable workspaces, or attach team notes.

    Example: mdbrain workspace
    """
    if click.get_current_context().invoked_subcommand is None:
        current = _current(app)
        missing = "This folder has no workspace yet. In a project, `mdbrain remember -w TEXT` makes one."
        app.report(current, render.table([_row(current)[1:]]) + f"\n{current.path}" if current else missing)


@workspace.command("list")
@pass_app
def list_workspaces(app: App) -> None:
    """List every workspace; * marks this project's.

    Example: mdbrain workspace list
    """
    workspaces = app.brain.workspaces()
    app.show(workspaces, render.table([_row(item) for item in workspaces]) or "There are no workspaces yet.")


@workspace.command()
@click.argument("name", type=TEXT, required=False, shell_complete=complete_workspace)
@click.option("--new", is_flag=True, help="Give this directory a workspace of its own.")
@pass_app
def link(app: App, name: str | None, new: bool) -> None:
    """Use the workspace NAME for this directory and everything below it.

    Example: mdbrain workspace link shop-1f3a9c2e
    """
    if new == (name is not None):
        raise InputError("Give either a workspace's name or --new.", "`mdbrain workspace list` shows the names.")
    before = _current(app)
    linked = app.brain.link_workspace(name)
    directory = os.path.abspath(os.path.expanduser(app.directory or ""))
    app.show(linked, f"{directory} now uses workspace {linked.name}, with {render.plural(linked.memories)}.")
    if before and before.memories and before.name != linked.name:
        app.remark(
            f"It used {before.name}, which keeps its {render.plural(before.memories)}. "
            f"To copy them here: {command('import', before.path, '--scope', 'workspace')}"
        )


@workspace.command()
@click.argument("folders", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@pass_app
def attach(app: App, folders: tuple[str, ...]) -> None:
    """Trust rule files or folders of notes in this project, and give them to your agent as the team scope.

    Example: mdbrain workspace attach CLAUDE.md docs/solutions
    """
    result = app.brain.attach(*folders)
    count = render.plural(app.brain.status().counts.get(TEAM, 0))
    app.show(
        result,
        f"Attached: {', '.join(result.team)}. The team scope has {count}. Rules stand as the default branch has them.",
    )


@workspace.command()
@click.argument("folders", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@pass_app
def detach(app: App, folders: tuple[str, ...]) -> None:
    """Stop reading attached files or folders. They stay in the project.

    Example: mdbrain workspace detach docs/solutions
    """
    result = app.brain.detach(*folders)
    app.show(result, f"Detached. Still attached: {', '.join(result.team)}." if result.team else "Detached.")


@workspace.command()
@pass_app
def unlink(app: App) -> None:
    """Undo the link that this directory is under. The workspace keeps its memories.

    Example: mdbrain workspace unlink
    """
    left = app.brain.unlink_workspace()
    current = _current(app)
    now = f"uses {current.name}" if current else "has no workspace"
    app.show(left, f"Unlinked from {left.name}, which keeps its {render.plural(left.memories)}. This folder now {now}.")


@workspace.command()
@pass_app
def enable(app: App) -> None:
    """Turn recall and learning back on in this project.

    Example: mdbrain workspace enable
    """
    result = app.brain.enable_workspace(True)
    app.show(result, f"Recall and learning are on in {result.name}.")


@workspace.command()
@pass_app
def disable(app: App) -> None:
    """Turn off recall and learning in this project and every folder below it. Its memories stay.

    Example: mdbrain workspace disable
    """
    result = app.brain.enable_workspace(False)
    app.show(result, f"Recall and learning are off in {result.name}, and in every folder below it.")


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
