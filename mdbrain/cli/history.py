"""Commands that look at the history, or go back in it."""

import click

from mdbrain.cli import render
from mdbrain.cli.app import App, pass_app
from mdbrain.cli.arguments import optional_memory_argument
from mdbrain.results.memories import Commit


def _report(app: App, commit: Commit, done: str) -> None:
    """Say which way each memory went, since the last commit is not always the one that a person has in mind."""
    effects = app.brain._effects_of(commit.commit)
    what = "; ".join(f"{effect} {render.some_ids(ids)}" for effect, ids in effects.items())
    outcome = f"{done}: {what}" if what else done
    app.report(commit, f"{outcome}. {render.undo_command(commit.commit)} takes this back.")


@click.command()
@optional_memory_argument
@click.option("--limit", type=int, help="Show at most this many.")
@pass_app
def history(app: App, memory_id: str | None, limit: int | None) -> None:
    """List the commits of the store or of one memory, newest first.

    Example: mdbrain history global/editor
    """
    commits = app.brain.history(memory_id, limit=limit)
    app.show(commits, render.commits(commits))


@click.command()
@click.argument("revision", metavar="[REV]", required=False)
@pass_app
def diff(app: App, revision: str | None) -> None:
    """Show what one commit changed, by default the last.

    Example: mdbrain diff HEAD~1
    """
    text = app.brain.diff(revision)
    app.show({"diff": text}, text.removesuffix("\n"), render.paint_diff)


@click.command()
@click.argument("revision", metavar="[REV]", required=False)
@pass_app
def undo(app: App, revision: str | None) -> None:
    """Revert one commit, by default the last change made on this machine.

    Example: mdbrain undo 3f2a91c
    """
    target = app.brain._find_commit(revision)
    origin = ", ".join(dict.fromkeys((target.actor, target.action)))
    _report(app, app.brain.undo(target.commit), f"Reverted {target.commit[:8]} ({origin})")


@click.command()
@click.argument("revision", metavar="REV")
@optional_memory_argument
@pass_app
def rollback(app: App, revision: str, memory_id: str | None) -> None:
    """Restore one memory, or all of them, to a revision.

    Example: mdbrain rollback 3f2a91c global/editor
    """
    _report(app, app.brain.rollback(revision, memory_id), "Rolled back")
