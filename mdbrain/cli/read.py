"""Commands that look at memories, and at where the last chat stopped."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from textwrap import indent
from typing import Any

import click

from mdbrain.cli import render
from mdbrain.cli.app import App, pass_app
from mdbrain.cli.arguments import READABLE_SCOPE, TEXT, memory_argument, read_text
from mdbrain.results.memories import Context

_EXPLAINED_ONE_BY_ONE = 30


def _filter_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--everywhere", is_flag=True, help="Include every other project's memories."),
        click.option("--include-invalid", is_flag=True, help="Include invalid, expired and pending memories."),
        click.option("--tag", type=TEXT, help="Only those with this tag."),
        click.option("--kind", type=TEXT, help="Only those of this kind."),
        click.option("--scope", type=READABLE_SCOPE, help="Only this scope.  [default: all]"),
    ):
        command = option(command)
    return command


@click.command("list")
@_filter_options
@click.option("--pinned/--no-pinned", default=None, help="Only those that are pinned, or only the others.")
@click.option("--source", type=TEXT, help="Only this source: cli, tool, learned, import or hand.")
@click.option("--older-than", type=int, metavar="DAYS", help="Only those not updated for so long.")
@click.option("--newer-than", type=int, metavar="DAYS", help="Only those updated since.")
@click.option("--limit", type=int, help="Show at most this many.")
@pass_app
def list_memories(app: App, include_invalid: bool, everywhere: bool, **narrowing: Any) -> None:
    """List memories, most recently updated first.

    Example: mdbrain list --scope workspace --kind decision
    """
    memories = app.brain.list(include_invalid=include_invalid, everywhere=everywhere, **narrowing)
    app.show(memories, render.memory_list(memories))
    if not memories and not app.json:
        is_filtered = any(value is not None for value in narrowing.values())
        app.remark("No memory fits." if is_filtered else "No memories here. Save one with `mdbrain remember TEXT`.")


@click.command()
@click.argument("query", type=TEXT, nargs=-1)
@_filter_options
@click.option("--limit", type=int, default=10, show_default=True, help="Show at most this many.")
@pass_app
def search(app: App, query: tuple[str, ...], **options: Any) -> None:
    """Find memories, best match first. With no QUERY, list the newest.

    Example: mdbrain search "package manager"
    """
    hits = app.brain.search(" ".join(query), **options)
    app.show(hits, "\n".join(f"{hit.id}\n    {render.marks(hit)}{hit.snippet}" for hit in hits))
    if not hits and not app.json:
        app.remark("Nothing found.")


@click.command()
@memory_argument
@click.option("--at", metavar="REV", help="Show it as it was at this commit.")
@pass_app
def show(app: App, memory_id: str, at: str | None) -> None:
    """Print one memory.

    Example: mdbrain show global/editor --at HEAD~3
    """
    memory = app.brain.show(memory_id, at=at)
    if app.chats_brain:  # the agent reads what `/brain` prints
        memory = replace(memory, when=[])
    app.show(memory, render.memory(memory))


@click.command()
@click.argument("prompt", type=TEXT, nargs=-1)
@click.option("--file", metavar="PATH", type=TEXT, help="Instead, what comes when the agent reads or edits this file.")
@click.option("--failure", metavar="TEXT", type=TEXT, help="Instead, what comes when a command fails so; - is stdin.")
@click.option("--run", metavar="COMMAND", type=TEXT, help="Instead, whether a guard would stop this shell line.")
@click.option("--edit", metavar="PATH", type=TEXT, help="Instead, whether a guard would stop an edit of this file.")
@click.option("--explain", is_flag=True, help="Say why each memory was or was not chosen.")
@pass_app
def context(
    app: App,
    prompt: tuple[str, ...],
    file: str | None,
    failure: str | None,
    run: str | None,
    edit: str | None,
    explain: bool,
) -> None:
    """Print what an agent would be told at a prompt.

    Example: mdbrain context "add a dependency" --explain
    """
    result = app.brain.context(
        read_text(app, " ".join(prompt)),
        explain=explain,
        file=file,
        failure=failure and read_text(app, failure),
        run=run,
        edit=edit,
    )
    app.show(result, "\n\n".join(part for part in (result.text, _explanation(result)) if part))
    if not result.text and not app.json:
        app.remark("Nothing would be added." if run is None and edit is None else "No guard would stop it.")
    if result.left_out and not app.json:
        app.remark(f"Warning: {render.left_out(result.left_out)}")


def _explanation(result: Context) -> str:
    shown = len(result.standing) + len(result.recalled) + _EXPLAINED_ONE_BY_ONE
    rows = [("+" if choice.chosen else "-", choice.id, choice.reason) for choice in result.explanation[:shown]]
    rest = Counter(choice.reason for choice in result.explanation[shown:])
    return render.table(rows + [("-", f"{count} more", reason) for reason, count in rest.most_common()])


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
    lines = [heading, *(f"{name}:\n{indent(text, '  ')}" for name, text in parts.items() if text)]
    lines += [f"Another chat, stopped {render.when(other.time)}: {''.join(other.asked[:1])}" for other in result.others]
    app.show(result, "\n".join(lines))


@click.group(invoke_without_command=True)
@pass_app
def handoff(app: App) -> None:
    """Show or clear where the last chat in this project and branch stopped.

    Example: mdbrain handoff
    """
    if click.get_current_context().invoked_subcommand is None:
        _show(app)


@handoff.command("show")
@pass_app
def show_handoff(app: App) -> None:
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
