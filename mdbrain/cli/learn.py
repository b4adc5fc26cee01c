"""The `learn` and `review` commands."""

import click

from mdbrain.cli import render
from mdbrain.cli.app import App, pass_app
from mdbrain.cli.arguments import TEXT, complete_id, read_text
from mdbrain.errors import InputError
from mdbrain.results.learning import Lesson
from mdbrain.results.memories import Memory

_DONE = {"created": "Learned", "merged": "Already known as", "pending": "Held for review as"}
_WOULD = {"created": "Would learn", "merged": "Already known as", "pending": "Would hold for review"}


def _described(lesson: Lesson, dry_run: bool) -> str:
    replacing = f", in place of {', '.join(lesson.supersedes)}" if lesson.supersedes else ""
    verb = (_WOULD if dry_run else _DONE)[lesson.action]
    return f"{verb} {lesson.id} ({lesson.reason}){replacing}\n    {lesson.text}"


@click.command()
@click.argument("text", type=TEXT)
@click.option("--dry-run", is_flag=True, help="Show what would be learned and why, and save nothing.")
@pass_app
def learn(app: App, text: str, dry_run: bool) -> None:
    """Learn from text as if you had said it in a chat.

    Example: mdbrain learn "I prefer tabs. Can you fix the build?" --dry-run
    """
    outcome = app.brain._learn(read_text(app, text), dry_run=dry_run)
    if outcome.failure:
        app.remark(f"Warning: {outcome.failure} The rules were used instead.")
    lines = [_described(lesson, dry_run) for lesson in outcome.lessons]
    lines += [f"Skipped ({reason})\n    {sentence}" for sentence, reason in outcome.skipped]
    nothing = "Nothing to learn: code, logs, quotations, secrets and what is off the record are left out."
    app.show(outcome.lessons, "\n".join(lines) or nothing)


def _waiting(app: App, memory: Memory) -> str:
    replaced = (app.brain.show(memory_id) for memory_id in memory.supersedes)
    effects = [f"Replaces {old.id}: {old.description}" for old in replaced]
    effects += [f"Is added to {memory.appends_to}"] if memory.appends_to else []
    return "\n    ".join([memory.id, memory.text, *effects])


@click.group(invoke_without_command=True)
@pass_app
def review(app: App) -> None:
    """List the learned memories that wait for your approval.

    Example: mdbrain review
    """
    if click.get_current_context().invoked_subcommand is None:
        memories = app.brain.review()
        listing = "\n".join(_waiting(app, memory) for memory in memories)
        app.show(memories, listing or "Nothing is waiting for review.")


def _decide(app: App, memory_ids: tuple[str, ...], every: bool, approved: bool) -> None:
    if every == bool(memory_ids):
        raise InputError("Give either ids or --all.", "`mdbrain review` lists the ids.")
    chosen = memory_ids or [memory.id for memory in app.brain.review()]
    changes = app.brain.approve(*chosen) if approved else app.brain.reject(*chosen)
    app.show(changes, "\n".join(map(render.change, changes)) or "Nothing is waiting for review.")


@review.command()
@click.argument("memory_ids", metavar="[ID]...", type=TEXT, nargs=-1, shell_complete=complete_id)
@click.option("--all", "every", is_flag=True, help="Approve all that are waiting.")
@pass_app
def approve(app: App, memory_ids: tuple[str, ...], every: bool) -> None:
    """Let learned memories into prompts.

    Example: mdbrain review approve global/i-prefer-tabs
    """
    _decide(app, memory_ids, every, approved=True)


@review.command()
@click.argument("memory_ids", metavar="[ID]...", type=TEXT, nargs=-1, shell_complete=complete_id)
@click.option("--all", "every", is_flag=True, help="Reject all that are waiting.")
@pass_app
def reject(app: App, memory_ids: tuple[str, ...], every: bool) -> None:
    """Delete learned memories, and never propose them again.

    Example: mdbrain review reject --all
    """
    _decide(app, memory_ids, every, approved=False)
