"""Commands that check on the store, set it up and keep it in shape."""

import signal
import threading

import click

from mdbrain.cli import render
from mdbrain.cli.app import App, pass_app
from mdbrain.cli.arguments import TEXT, complete_setting
from mdbrain.errors import InputError
from mdbrain.results.health import AutoSync, Status
from mdbrain.settings import SETTINGS, Value, as_typed, find_setting
from mdbrain.store.scopes import SCOPE_NAMES

_LEVEL_COLOURS = {"problem": "red", "note": "yellow", "ok": "green"}
_CHOSEN_BY = {
    "flag": "as named by --identity or the host",
    "environment": "as named by MDBRAIN_IDENTITY",
    "data_dir": "whose store was named by --data-dir or MDBRAIN_HOME",
    "directory": "as this project is under one of its folders, or has a clone or a link there",
    "chat": "which this chat started with",
    "default": "the default",
}


@click.command()
@pass_app
def status(app: App) -> None:
    """Show counts, budgets and the size of the last injected context.

    Example: mdbrain status --json
    """
    result = app.brain.status()
    app.report(result, render.table(_status_rows(result)))


def _search(result: Status) -> str:
    if result.search == "keywords":
        return "keywords" + (", until `mdbrain reindex` has set up the semantic model" if result.unembedded else "")
    waiting = f"; keywords only for {result.unembedded} not yet embedded" if result.unembedded else ""
    return f"keywords and meaning{waiting}"


def _auto_sync(state: AutoSync) -> str:
    last = f"last synced at {render.when(state.last_success)}" if state.last_success else "not synced yet"
    if not state.failure:
        return f"on, {last}"
    return f"{'needs you' if state.needs_attention else 'will try again'}, {last}"


def _status_rows(result: Status) -> list[tuple[str, str]]:
    counts = (f"{count} {name}" for name, count in result.counts.items() if count or name in SCOPE_NAMES)
    last = result.last_context
    size = last and f"{render.plural(last.memories)}, {last.chars} characters, about {last.tokens} tokens"
    rows = [
        ("Store", result.data_dir),
        ("Identity", f"{result.identity}, {_CHOSEN_BY[result.identity_from]}"),
        ("Workspace", result.workspace or "none yet"),
        ("Recall", "on" if result.enabled else f"off, because {result.off_because}"),
        ("Search", _search(result)),
        ("Memories", ", ".join(counts)),
        ("Budgets", ", ".join(f"{name} {value}" for name, value in result.budgets.items())),
        ("Last context", f"{size}, at {render.when(last.time)}" if last else "none yet"),
        ("Watcher", "running" if result.watching else "not running (optional)"),
    ]
    if result.remote:
        rows.append(("Sync", f"{result.remote}, with {'changes' if result.unsent else 'nothing'} to send"))
    if result.auto_sync:
        rows.append(("Automatic sync", _auto_sync(result.auto_sync)))
    if result.sync_failure:
        time = f"at {render.when(result.sync_failed_at)}. " if result.sync_failed_at else ""
        rows.append(("Sync failed", time + result.sync_failure))
    learning = result.learning
    rows.append(("Learning", f"{learning.mode}, {render.plural(learning.queued, 'turn')} queued"))
    if learned := learning.last_learned:
        rows.append(
            ("Last learned", f"changed {render.some_ids(learned.ids) or 'the style'}, at {render.when(learned.time)}")
        )
    if learning.last_failure:
        rows.append(("Last failure", learning.last_failure))
    if result.left_out:
        rows.append(("Left out", render.left_out(result.left_out)))
    if result.conflicts:
        rows.append(("Conflicts", f"{', '.join(result.conflicts)}. `mdbrain resolve ID` keeps the side that you name."))
    if result.undecided:
        rows.append(("Undecided", f"{', '.join(result.undecided)}. Made from a purged memory: purge or restore each."))
    if result.attention:
        files = "1 file needs" if len(result.attention) == 1 else f"{len(result.attention)} files need"
        rows.append(("Attention", f"{files} attention: {render.some_ids(result.attention)}. Run `mdbrain doctor`."))
    return rows


@click.command()
@click.option("--strict", is_flag=True, help="Exit with status 1 if there is a problem.")
@pass_app
def doctor(app: App, strict: bool) -> None:
    """Find out why a memory is not reaching your agent.

    Example: mdbrain doctor
    """
    findings = app.brain.doctor()
    rows = [(finding.level, finding.message) for finding in findings]
    app.report(findings, render.table(rows), _paint_level)
    if strict and any(finding.level == "problem" for finding in findings):
        raise click.exceptions.Exit(1)


def _paint_level(line: str) -> str:
    level, space, rest = line.partition(" ")
    return click.style(level, fg=_LEVEL_COLOURS.get(level)) + space + rest


@click.command()
@pass_app
def reindex(app: App) -> None:
    """Rebuild the cache, any vectors and each MEMORY.md from the files.

    Example: mdbrain reindex
    """
    count = app.brain.reindex(progress=app.remark)
    app.show({"memories": count}, f"Indexed {render.plural(count)}.")


@click.command()
@pass_app
def gc(app: App) -> None:
    """Pack the history to save disk space. Every commit stays.

    Example: mdbrain gc
    """
    saved = app.brain.gc()
    app.show({"bytes_saved": saved}, f"Packed the history, saving {saved // 1024} KiB.")


@click.command()
@pass_app
def watch(app: App) -> None:
    """Commit hand edits as you save them, until Ctrl-C.

    This is optional: every command commits them too, and prompts always see the files as they are.

    Example: mdbrain watch
    """
    from mdbrain.jobs.runner import run_due_jobs
    from mdbrain.jobs.table import IDLE
    from mdbrain.store.watcher import watch as watch_store

    store = app.brain._store
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    watch_store(store, stop, app.remark, lambda: run_due_jobs(store, IDLE))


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
