"""Commands that change or erase a memory."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from mdbrain.cli import render
from mdbrain.cli.app import App, pass_app
from mdbrain.cli.arguments import SCOPE, TEXT, memories_argument, memory_argument, read_text
from mdbrain.errors import InputError
from mdbrain.results.memories import Change
from mdbrain.store.scopes import TEAM
from mdbrain.text.privacy.off_record import without_private

if TYPE_CHECKING:
    from mdbrain.results.transfer import Purged


def _detail_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--expires", type=TEXT, metavar="DATE", help='The last day on which it holds, or "never".'),
        click.option("--tag", "tags", type=TEXT, multiple=True, help="Add a tag; may be repeated."),
        click.option("--kind", type=TEXT, help="preference, instruction, fact, decision, style, or any word."),
        click.option(
            "--path",
            "paths",
            type=TEXT,
            metavar="GLOB",
            multiple=True,
            help='Tell it only with these files; "" removes them.',
        ),
        click.option("--guard", type=TEXT, metavar="YAML", help='Calls to stop, as in "run: npm"; "" removes it.'),
        click.option("--when", type=TEXT, multiple=True, help='A cue: what you type when you need it; "" removes all.'),
        click.option("--description", type=TEXT, help='One line that states its point; "" removes it.'),
    ):
        command = option(command)
    return command


def _report(app: App, change: Change, text: str | None = None) -> None:
    app.report(change, render.change(change))
    if text and without_private(text) != text:
        app.remark("What is marked as <private> was left out.")
    for sentence in app.brain._unguarded_hosts() if change.stops else ():
        app.remark(f"Warning: {sentence}")
    if change.left_out:
        app.remark(f"Warning: {render.left_out(change.left_out)}")


def _report_all(app: App, ids: tuple[str, ...], changes: list[Change]) -> None:
    """As JSON, one id gets an object and several get a list."""
    app.report(changes if len(ids) > 1 else changes[0], render.changes(changes))


@click.command(context_settings={"allow_extra_args": True})
@click.argument("text", type=TEXT)
@click.option("--key", type=TEXT, help="The memory's name. One that exists is replaced.  [default: from the text]")
@click.option("--scope", type=SCOPE, help="For every project, or for this one.  [default: global]")
@click.option("-w", "in_workspace", is_flag=True, help="Short for --scope workspace.")
@_detail_options
@click.option("--append", is_flag=True, help="Add to the memory named by --key.")
@click.option("--pin", is_flag=True, help="Keep it in every prompt.")
@pass_app
def remember(
    app: App,
    text: str,
    key: str | None,
    scope: str | None,
    in_workspace: bool,
    kind: str | None,
    tags: tuple[str, ...],
    expires: str | None,
    description: str | None,
    paths: tuple[str, ...],
    when: tuple[str, ...],
    guard: str | None,
    append: bool,
    pin: bool,
) -> None:
    """Save a memory. With - as TEXT, read it from stdin; put -- before text that starts with a dash.

    Example: mdbrain remember -w "Use pnpm, never npm" --guard "run: npm"
    """
    if click.get_current_context().args:
        raise InputError("The text must be one argument.", 'Put quotes around it: mdbrain remember "I like tea".')
    if in_workspace and scope == "global":
        raise InputError("-w and --scope global contradict each other.", "Give one of them.")
    scope = "workspace" if in_workspace else scope or "global"
    text = read_text(app, text)
    change = app.brain.remember(
        text,
        key=key,
        scope=scope,
        kind=kind,
        tags=tags,
        append=append,
        pin=pin,
        expires=expires,
        description=description,
        paths=paths or None,
        when=when or None,
        guard=guard,
    )
    _report(app, change, text)
    if append and change.action == "created":
        app.remark("There was no memory with that key to add to, so this is a new one.")
    if expires and app.brain.show(change.id).state == "expired":
        app.remark("Warning: that date has passed, so the memory is already hidden.")


@click.command()
@memory_argument
@click.argument("text", type=TEXT, required=False)
@_detail_options
@click.option("--untag", "untags", type=TEXT, multiple=True, help="Remove a tag; may be repeated.")
@click.option("--pin/--no-pin", default=None, help="Keep it in every prompt, or stop doing so.")
@pass_app
def update(
    app: App,
    memory_id: str,
    text: str | None,
    kind: str | None,
    tags: tuple[str, ...],
    expires: str | None,
    description: str | None,
    paths: tuple[str, ...],
    when: tuple[str, ...],
    guard: str | None,
    untags: tuple[str, ...],
    pin: bool | None,
) -> None:
    """Change a memory's text or details. With - as TEXT, read it from stdin.

    Example: mdbrain update workspace/database "We use SQLite" --tag storage
    """
    text = text and read_text(app, text)
    change = app.brain.update(
        memory_id,
        text,
        kind=kind,
        tags=tags,
        untags=untags,
        pin=pin,
        expires=expires,
        description=description,
        paths=paths or None,
        when=when or None,
        guard=guard,
    )
    _report(app, change, text)


@click.command()
@memory_argument
@pass_app
def edit(app: App, memory_id: str) -> None:
    """Open a memory's file in $VISUAL or $EDITOR, and commit what you save.

    Example: mdbrain edit global/editor
    """
    change, problems = app.brain._edit(memory_id, _run_editor)
    for problem in problems:
        app.remark(f"Warning: {problem}")
    _report(app, change)


def _run_editor(file: str) -> None:
    try:
        click.edit(filename=file)
    except click.ClickException as error:
        raise InputError(f"The editor failed ({error.message}).", "Set EDITOR to one that works.") from error


@click.command()
@memory_argument
@click.argument("new_id", type=TEXT)
@pass_app
def move(app: App, memory_id: str, new_id: str) -> None:
    """Rename a memory, or change its scope. NEW_ID may be a key alone, or a scope alone.

    Example: mdbrain move workspace/deploys team/deploys
    """
    before = app.brain.show(memory_id)
    change = app.brain.move(memory_id, new_id)
    _report(app, change)
    if change.action == "moved":
        after = app.brain.show(change.id)
        for memory, what in ((after, "is new"), (before, "is gone")):
            if memory.scope == TEAM:
                app.remark(f"{memory.path} {what}. Commit that with the project's git to share the change.")


@click.command()
@memories_argument
@click.option("--reason", type=TEXT, help="Why it no longer holds; kept with the memory.")
@pass_app
def invalidate(app: App, memory_ids: tuple[str, ...], reason: str | None) -> None:
    """Hide memories from prompts and search, keeping their text.

    Example: mdbrain invalidate workspace/database --reason "moved to SQLite"
    """
    _report_all(app, memory_ids, app.brain.invalidate(memory_ids, reason=reason))


@click.command()
@memories_argument
@pass_app
def restore(app: App, memory_ids: tuple[str, ...]) -> None:
    """Make invalid or expired memories valid again.

    Example: mdbrain restore workspace/database
    """
    _report_all(app, memory_ids, app.brain.restore(memory_ids))


@click.command()
@memories_argument
@pass_app
def forget(app: App, memory_ids: tuple[str, ...]) -> None:
    """Delete memories, and stop agents from saving them again.

    Example: mdbrain forget global/old-address
    """
    _report_all(app, memory_ids, app.brain.forget(memory_ids))


def _extent(result: "Purged") -> str:
    copies = f", with its other names and copies: {', '.join(result.copies)}" if result.copies else ""
    return f"{render.plural(result.versions, 'version')} of {result.id} for good{copies}"


def _spared(result: "Purged") -> str:
    if not result.spared:
        return ""
    names = ", ".join(result.spared)
    return f"\nOther memories in history had its name or a similar text, and stay unless you purge them too: {names}."


def _described(result: "Purged") -> str:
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
