"""The `personality` commands."""

from collections import Counter

import click

from mdbrain.cli import render
from mdbrain.cli.app import App, pass_app
from mdbrain.errors import InputError
from mdbrain.results.learning import Personality
from mdbrain.settings import TRAITS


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
