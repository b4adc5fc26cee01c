"""The `sync` and `resolve` commands."""

import click

from mdbrain.cli import render
from mdbrain.cli.app import PATH, App, pass_app, printable
from mdbrain.cli.arguments import memory_argument
from mdbrain.errors import InputError
from mdbrain.results.transfer import Sync


def _described(result: Sync) -> str:
    from mdbrain.sync.syncing import remarks

    received = render.plural(len(result.received), "change")
    sent = "sent the changes made here" if result.pushed else "had nothing to send"
    return "\n".join([f"Synced with {result.remote}: received {received}, and {sent}.", *remarks(result)])


def _confirm_whose(app: App, remote: str) -> None:
    """Typed in the wrong folder, a new remote would be sent all of another identity's memories, for good."""
    if len(app.brain.identities()) == 1:
        return
    status = app.brain.status()
    if status.identity_from in ("default", "directory") and remote not in ("origin", status.remote):
        question = f"The identity here is {status.identity}. Send its memories to {printable(remote)}?"
        if not click.confirm(question):
            raise InputError("Nothing was synced.", "Name the identity that you mean with --identity.")


@click.command()
@click.argument("remote", type=PATH, required=False)
@click.option("--force", is_flag=True, help="Send a purge, or the loss of all or most of a scope, without asking.")
@click.option("--rejoin", is_flag=True, help="Merge with a remote whose history someone else has replaced.")
@pass_app
def sync(app: App, remote: str | None, force: bool, rejoin: bool) -> None:
    """Fetch, merge and push. REMOTE is a folder, or an SSH or HTTPS address, and is remembered.

    Example: mdbrain sync git@example.com:me/memory.git
    """
    from mdbrain.sync.syncing import ForceNeededError

    if remote and app.can_ask:
        _confirm_whose(app, remote)
    try:
        result = app.brain.sync(remote, force=force, rejoin=rejoin, progress=app.remark)
    except ForceNeededError as error:
        if not (app.can_ask and click.confirm(f"{error.message} Go ahead?")):
            raise
        result = app.brain.sync(remote, force=True, rejoin=rejoin, progress=app.remark)
    app.report(result, _described(result))


@click.command()
@memory_argument
@pass_app
def resolve(app: App, memory_id: str) -> None:
    """Settle a conflict by keeping one side whole. ID is the memory in use, or its hidden copy.

    Example: mdbrain resolve global/editor.conflict-3f2a91c4
    """
    change = app.brain.resolve(memory_id)
    app.report(change, render.change(change))
