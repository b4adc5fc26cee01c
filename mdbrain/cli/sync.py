"""The `sync` and `resolve` commands."""

import shlex

import click

from mdbrain.cli import render
from mdbrain.cli.app import PATH, App, pass_app
from mdbrain.cli.arguments import memory_argument
from mdbrain.results.transfer import Sync


def _described(result: Sync) -> str:
    received = render.plural(len(result.received), "change")
    sent = "sent the changes made here" if result.pushed else "had nothing to send"
    lines = [f"Synced with {result.remote}: received {received}, and {sent}."]
    for name in result.conflicts:
        lines.append(f"Both sides rewrote a memory. The earlier text is kept, hidden, as {name}.")
    if result.conflicts:
        lines.append("`mdbrain resolve ID` keeps the side that you name.")
    for name in result.forgotten:
        lines.append(f"{name} was forgotten on one side, so the other's change is only in history.")
    for path in result.ignored:
        lines.append(f"{path} is kept in git only: this disk cannot or may not hold it, or has your own version.")
    if result.purged:
        lines.append(f"Erased {render.plural(result.purged)} that another machine had purged.")
    for name in result.undecided:
        lines.append(
            f"{name} was made from a purged memory, so it is hidden, and no more of it is sent. "
            f"`mdbrain purge {shlex.quote(name)}` erases it, and `mdbrain restore {shlex.quote(name)}` keeps it."
        )
    return "\n".join(lines)


@click.command()
@click.argument("remote", type=PATH, required=False)
@click.option("--force", is_flag=True, help="Send a purge, or the loss of most of a scope, without asking.")
@click.option("--rejoin", is_flag=True, help="Merge with a remote whose history someone else has replaced.")
@pass_app
def sync(app: App, remote: str | None, force: bool, rejoin: bool) -> None:
    """Fetch, merge and push. REMOTE is a folder, or an SSH or HTTPS address, and is remembered.

    Example: mdbrain sync git@example.com:me/memory.git
    """
    from mdbrain.sync.syncing import ForceNeededError

    try:
        result = app.brain.sync(remote, force=force, rejoin=rejoin, progress=app.remark)
    except ForceNeededError as error:
        if not (app.can_ask and click.confirm(f"{error.message} Go ahead?")):
            raise
        result = app.brain.sync(remote, force=True, rejoin=rejoin, progress=app.remark)
    app.show(result, _described(result))


@click.command()
@memory_argument
@pass_app
def resolve(app: App, memory_id: str) -> None:
    """Settle a conflict by keeping one side whole. ID is the memory in use, or its hidden copy.

    Example: mdbrain resolve global/editor.conflict-3f2a91c4
    """
    change = app.brain.resolve(memory_id)
    app.show(change, render.change(change))
