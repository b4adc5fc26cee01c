"""The `config` commands."""

import click

from mdbrain.cli import render
from mdbrain.cli.app import App, pass_app
from mdbrain.cli.arguments import TEXT, complete_setting
from mdbrain.errors import InputError
from mdbrain.settings import SETTINGS, Value, as_typed, find_setting


def _show_all(app: App, values: dict[str, Value]) -> None:
    app.show(values, render.table([(name, as_typed(value), SETTINGS[name].help) for name, value in values.items()]))


@click.group(invoke_without_command=True)
@pass_app
def config(app: App) -> None:
    """List, read or change settings.

    Example: mdbrain config set context.max_memories 20
    """
    if click.get_current_context().invoked_subcommand is None:
        _show_all(app, app.brain.config())


@config.command()
@click.argument("name", required=False, shell_complete=complete_setting)
@pass_app
def get(app: App, name: str | None) -> None:
    """Print one setting's value, or list them all.

    Example: mdbrain config get context.max_chars
    """
    if name is None:
        _show_all(app, app.brain.config())
        return
    value = app.brain.config()[find_setting(name).name]
    app.show(value, as_typed(value))


@config.command("set", context_settings={"ignore_unknown_options": True})
@click.argument(
    "pairs", metavar="NAME VALUE [NAME VALUE]...", type=TEXT, nargs=-1, required=True, shell_complete=complete_setting
)
@pass_app
def set_values(app: App, pairs: tuple[str, ...]) -> None:
    """Change settings, all or none.

    Example: mdbrain config set context.stale_after_days 90
    """
    if len(pairs) % 2:
        raise InputError(f"{pairs[-1]} has no value.", "Write `mdbrain config set NAME VALUE`.")
    _show_all(app, app.brain.configure(dict(zip(pairs[::2], pairs[1::2], strict=True))))
    if "search.semantic" in " ".join(pairs[::2]) and app.brain.config()["search.semantic"]:
        app.remark("Run `mdbrain reindex` to set up the model and embed your memories.")
    if fault := app.brain._route_fault():
        app.remark(f"No model is used yet. {fault[1]}")


@config.command()
@click.argument("names", metavar="[NAME]...", nargs=-1, shell_complete=complete_setting)
@pass_app
def reset(app: App, names: tuple[str, ...]) -> None:
    """Return the named settings, or all of them, to their defaults.

    Example: mdbrain config reset context.max_chars
    """
    _show_all(app, app.brain.configure(dict.fromkeys(names or SETTINGS)))
