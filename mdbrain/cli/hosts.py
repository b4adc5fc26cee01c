"""Commands that connect mdbrain to agents, and `ui`."""

import signal
import sys
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property

import click

from mdbrain.cli import render
from mdbrain.cli.app import PATH, App, pass_app
from mdbrain.results.health import Installation


class _HostName(click.Choice[str]):
    """One of the installer's hosts. It is loaded on first use, so `--help`, `mcp` and `bridge` do not pay for it."""

    def __init__(self) -> None:
        self.case_sensitive = False

    @cached_property
    def choices(self) -> Sequence[str]:  # type: ignore[override]
        from mdbrain.install.installing import HOSTS

        return tuple(HOSTS)


def _host_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--dry-run", is_flag=True, help="Show the changes as a diff, and make none."),
        click.option("--profile", metavar="NAME", help="The dsh profile.  [default: all that exist]"),
        click.option("--home", metavar="DIR", type=PATH, help="The host's settings folder.  [default: the host's own]"),
    ):
        command = option(command)
    return command


def _report(app: App, result: Installation, dry_run: bool, done: str, needless: str) -> None:
    if dry_run:
        app.show(result, result.diff.removesuffix("\n") or needless, render.paint_diff)
    else:
        lines = [done, *(f"  {file}" for file in result.files)] if result.files else [needless]
        app.show(result, "\n".join(lines + result.advice))


def _list_hosts(app: App) -> None:
    found = app.brain.hosts()
    lines = [f"{one.host:<11}  {'connected' if one.connected else 'not connected':<13}  {one.home}" for one in found]
    if not found:
        lines = [f"No host was found. To connect one all the same, name it: {', '.join(_HostName().choices)}."]
    elif waiting := [one.host for one in found if not one.connected]:
        lines.append(f"To connect one: `mdbrain install {waiting[0]}`")
    app.report(found, "\n".join(lines))


@click.command()
@click.argument("host", type=_HostName(), required=False)
@_host_options
@pass_app
def install(app: App, host: str | None, home: str | None, profile: str | None, dry_run: bool) -> None:
    """Connect an agent to every identity, or with --identity to one alone.

    With no host, list those that are found on this machine.

    Example: mdbrain install claude-code
    """
    if host is None:
        if home or profile:
            raise click.UsageError("Name the host that --home or --profile is for.")
        _list_hosts(app)
        return
    result = app.brain.install(host, home=home, profile=profile, dry_run=dry_run)
    _report(app, result, dry_run, f"Connected {host}, by changing:", f"{host} is already connected.")


@click.command()
@click.argument("host", type=_HostName())
@_host_options
@pass_app
def uninstall(app: App, host: str, home: str | None, profile: str | None, dry_run: bool) -> None:
    """Disconnect an agent. Your memories stay.

    Example: mdbrain uninstall dsh --profile web
    """
    result = app.brain.uninstall(host, home=home, profile=profile, dry_run=dry_run)
    _report(app, result, dry_run, f"Disconnected {host}, keeping your memories. Changed:", f"{host} is not connected.")


@click.command()
@pass_app
def mcp(app: App) -> None:
    """Serve the memory tools to an MCP client on stdio.

    Example: mdbrain mcp --workspace ~/src/shop
    """
    from mdbrain.hosts.mcp_server import serve

    # The SDK's reader of stdin cannot be interrupted, and no write is harmed by a sudden end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    serve(app.brain._home, app.brain._directory, app.identity)


@click.command()
@pass_app
def bridge(app: App) -> None:
    """Serve the plugin of DeepSeek Harness or OpenCode, which starts this itself.

    Example: mdbrain bridge
    """
    from mdbrain.hosts.bridge import serve

    serve(app.brain._home, app.identity, sys.stdin.buffer, sys.stdout.buffer)


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port on 127.0.0.1.  [default: a free one]")
@click.option("--no-open", is_flag=True, help="Only print the link.")
@pass_app
def ui(app: App, port: int, no_open: bool) -> None:
    """See and steer your memory in a browser, until Ctrl-C.

    Example: mdbrain ui
    """
    from mdbrain.web.server import serve

    def announce(link: str) -> None:
        app.show({"url": link}, link)
        app.remark("Anyone on this machine who has that link can read and change your memories. Press Ctrl-C to stop.")
        if not no_open:
            # A text browser would otherwise wait for a server that has not started.
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()

    with suppress(KeyboardInterrupt):
        serve(app.brain._store, port, announce)
