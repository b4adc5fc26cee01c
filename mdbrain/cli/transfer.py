"""The `export` and `import` commands."""

from functools import partial

import click

from mdbrain.cli import render
from mdbrain.cli.app import PATH, App, pass_app
from mdbrain.cli.arguments import SCOPE
from mdbrain.errors import InputError
from mdbrain.results.transfer import Import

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
    help="Where rule files go, and memories of no project.  [default: a rule file's project, or global]",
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
