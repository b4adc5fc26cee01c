"""Commands that move memories between stores: `export`, `import`, `sync` and `resolve`."""

from functools import partial

import click

from mdbrain.cli import render
from mdbrain.cli.app import PATH, App, pass_app, printable
from mdbrain.cli.arguments import SCOPE, memory_argument
from mdbrain.errors import InputError
from mdbrain.results.transfer import Import, Sync

_DIFF_LINES_SHOWN = 300
_CONFLICTS = {
    "keep-local": "the local ones stay, unless you add --policy use-imported",
    "use-imported": "the imported ones replace them",
}


@click.command()
@click.argument("file", type=PATH)
@click.option("--scope", type=SCOPE, help="Only this scope.  [default: every scope]")
@click.option(
    "--format", "form", type=click.Choice(["json", "markdown"]), default="json", help="markdown is for reading."
)
@click.option("--force", is_flag=True, help="Overwrite FILE.")
@pass_app
def export(app: App, file: str, scope: str | None, form: str, force: bool) -> None:
    """Write all memories to one file.

    Example: mdbrain export ~/memory.json
    """
    if file == "-":
        raise InputError("An export goes to a file, not to stdout.", "Name one, such as memory.json.")
    result = app.brain.export(file, scope=scope, format=form, force=force)
    app.show(result, f"Exported {render.plural(result.memories)} to {result.path}.")
    if form == "json" and file.lower().endswith(".md"):
        app.remark("That file is JSON. `--format markdown` writes a document for reading.")
    if result.held_out:
        app.remark(f"Warning: held-out files are left out, or as last committed: {render.some_ids(result.held_out)}.")


def _summary(result: Import, policy: str) -> list[str]:
    lines = [f"{len(result.added)} added, {len(result.unchanged)} unchanged, read as {result.format}."]
    if dropped := result.invalidated:
        lines.append(f"{len(dropped)} invalidated, as no longer in their rule file: {render.some_ids(dropped)}")
    if result.conflicts:
        lines.append(f"{len(result.conflicts)} conflicting ({_CONFLICTS[policy]}): {render.some_ids(result.conflicts)}")
    lines += [f"Blocked: {item.item}: {item.reason}" for item in result.blocked]
    lines += [f"Unmatched project, skipped: {name}. Add --map '{name}=DIR' to import it." for name in result.unmatched]
    return lines + [f"Warning: {warning}" for warning in result.warnings]


def _preview(result: Import, policy: str, *, will_ask: bool) -> str:
    lines = result.diff.splitlines()
    if len(lines) > _DIFF_LINES_SHOWN:
        lines[_DIFF_LINES_SHOWN:] = [f"({len(lines) - _DIFF_LINES_SHOWN} more lines; --json has them all)"]
    lines += _summary(result, policy)
    if result.diff and not will_ask:
        lines.append(f"Nothing was written. To import, add: --apply --token {result.token}")
    return "\n".join(lines)


@click.command("import")
@click.argument("source", type=PATH)
@click.option("--apply", "applies", is_flag=True, help="Carry it out, as one commit.")
@click.option("--token", help="The token of the preview that you looked at.")
@click.option(
    "--policy",
    type=click.Choice(list(_CONFLICTS)),
    default="keep-local",
    show_default=True,
    help="Which text stays when both have a memory of one name.",
)
@click.option("--map", "maps", metavar="PROJECT=DIR", multiple=True, help="Where a project is here; may be repeated.")
@click.option(
    "--scope",
    type=SCOPE,
    help="Where files go, and memories of no project.  [default: a file's own project, or global]",
)
@click.option("--skip-profile", is_flag=True, help="Leave out global memories.")
@click.option("--take-personality", is_flag=True, help="Replace the personality with the source's.")
@pass_app
def import_memories(
    app: App,
    source: str,
    applies: bool,
    token: str | None,
    policy: str,
    maps: tuple[str, ...],
    scope: str | None,
    skip_profile: bool,
    take_personality: bool,
) -> None:
    """Preview or apply an import from an export, a folder of Markdown, rule files or another tool.

    Example: mdbrain import ~/.claude/projects
    """
    if any("=" not in pair for pair in maps):
        raise InputError("--map needs a project and a folder.", "Write it like --map shop=~/src/shop.")
    if bool(token) != applies and not (applies and app.can_ask):
        raise InputError("--apply and --token go together.", "Run it without either first, to get the token.")
    run_import = partial(
        app.brain.import_memories,
        source,
        policy=policy,
        maps=dict(pair.rsplit("=", 1) for pair in maps),
        scope=scope,
        skip_profile=skip_profile,
        take_personality=take_personality,
        progress=app.remark,
    )
    if not token:
        preview = run_import()
        app.show(preview, _preview(preview, policy, will_ask=applies), render.paint_diff)
        if not applies or (preview.diff and not click.confirm("Import this?")):
            return
        token = preview.token
    result = run_import(token=token)
    outcome = "There was nothing to import."
    if result.commit:
        outcome = f"Imported. {render.undo_command(result.commit)} takes all of it back."
    app.report(result, "\n".join([*_summary(result, policy), outcome]))
    if result.commit and (rules := app.brain.context().left_out):
        app.remark(f"Warning: {render.left_out(rules)}")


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
