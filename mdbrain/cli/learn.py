"""The `learn`, `review` and `personality` commands."""

from collections import Counter

import click

from mdbrain.cli import render
from mdbrain.cli.app import App, pass_app
from mdbrain.cli.arguments import TEXT, complete_id, read_text
from mdbrain.errors import InputError
from mdbrain.results.learning import Lesson, Personality
from mdbrain.results.memories import Memory
from mdbrain.settings import TRAITS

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
    fields = {
        "description": memory.description if memory.description != memory.text else "",
        "kind": memory.kind + (", pinned" if memory.pinned else ""),
        "when": "; ".join(memory.when),
        "tags": ", ".join(memory.tags),
        "paths": ", ".join(memory.paths),
        "expires": render.when(memory.expires) if memory.expires else "",
    }
    lines = [memory.id, *memory.text.split("\n"), *(f"{name}: {value}" for name, value in fields.items() if value)]
    lines += memory.stops
    lines += [f"Replaces {old.id}: {old.description}" for old in map(app.brain.show, memory.supersedes)]
    lines += [f"Is added to {memory.appends_to}"] if memory.appends_to else []
    return "\n    ".join([*lines, *memory.diff.splitlines()[2:]])


@click.group(invoke_without_command=True)
@pass_app
def review(app: App) -> None:
    """List the learned memories that wait for your approval.

    Example: mdbrain review
    """
    if click.get_current_context().invoked_subcommand is None:
        memories = app.brain._list_for_review()
        listing = "\n".join(_waiting(app, memory) for memory in memories)
        app.show(memories, listing or "Nothing is waiting for review.")
        if memories and not app.json:
            app.remark("Decide with `mdbrain review approve` or `mdbrain review reject`, and ids or --all.")


def _decide(app: App, memory_ids: tuple[str, ...], every: bool, approved: bool) -> None:
    if every == bool(memory_ids):
        raise InputError("Give either ids or --all.", "`mdbrain review` lists the ids.")
    changes = app.brain._decide_as_listed(memory_ids, approved)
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


def _evidence(result: Personality, trait: str) -> str:
    feedback = [item for item in result.evidence if item.trait == trait]
    if not feedback:
        return ""
    counts = ", ".join(f"{count} for {way}" for way, count in Counter(item.direction for item in feedback).items())
    return f'{counts}; last feedback ({feedback[-1].direction}): "{feedback[-1].text}"'


def _show(app: App, result: Personality) -> None:
    rows = [(trait, f"{value:.2f}", _evidence(result, trait)) for trait, value in result.traits.items()]
    mode = f"{result.mode}, frozen" if result.frozen else result.mode
    app.show(result, f"{render.table(rows)}\nMode: {mode}. 0.5 is neutral.")


@click.group(invoke_without_command=True)
@pass_app
def personality(app: App) -> None:
    """Show or steer how agents talk to you.

    Example: mdbrain personality
    """
    if click.get_current_context().invoked_subcommand is None:
        _show(app, app.brain.personality())


@personality.command("set")
@click.argument("pairs", metavar="TRAIT=VALUE...", nargs=-1, required=True)
@pass_app
def set_traits(app: App, pairs: tuple[str, ...]) -> None:
    """Set traits at once, each from 0 to 1. A space does as well as the equals sign.

    Example: mdbrain personality set verbosity=0.2 warmth=0.6
    """
    words = " ".join(pairs).replace("=", " ").split()
    try:
        values = {name.lower(): float(value) for name, value in zip(words[::2], words[1::2], strict=True)}
    except ValueError:
        raise InputError("Each change must be a trait and a number.", "Write it like verbosity=0.2.") from None
    _show(app, app.brain.set_personality(values))


@personality.command()
@pass_app
def freeze(app: App) -> None:
    """Stop the traits from following feedback.

    Example: mdbrain personality freeze
    """
    _show(app, app.brain.freeze_personality(True))


@personality.command()
@pass_app
def unfreeze(app: App) -> None:
    """Let the traits follow new feedback again.

    Example: mdbrain personality unfreeze
    """
    _show(app, app.brain.freeze_personality(False))


@personality.command()
@pass_app
def reset(app: App) -> None:
    """Return the learned traits to neutral, and drop their evidence.

    Example: mdbrain personality reset
    """
    _show(app, app.brain.reset_personality())


@personality.command()
@pass_app
def history(app: App) -> None:
    """List how the learned traits have moved, newest first.

    Example: mdbrain personality history
    """
    versions = app.brain.personality_history()
    rows = [
        (item.commit[:8], render.when(item.time), *(f"{value:.2f}" for value in item.traits.values()), item.action)
        for item in versions
    ]
    app.show(versions, render.table([("", "", *TRAITS, ""), *rows]) if rows else "The personality has not moved yet.")


@personality.command()
@click.argument("revision", metavar="REV")
@pass_app
def rollback(app: App, revision: str) -> None:
    """Restore the learned traits, and nothing else, to a revision.

    Example: mdbrain personality rollback 3f2a91c
    """
    _show(app, app.brain.rollback_personality(revision))
