"""The `mdbrain` command."""

import errno
import io
import os
import sys
from importlib import import_module

import click

from mdbrain.cli.app import App, pass_app

# Where each command is, by section of the help. Only the module of the command that runs is imported.
SECTIONS = {
    "Start": {"setup": "setup"},
    "Write": dict.fromkeys(("remember", "update", "edit", "move", "invalidate", "restore", "forget", "purge"), "write"),
    "Read": dict.fromkeys(("list", "search", "show", "context", "handoff"), "read"),
    "History": dict.fromkeys(("history", "diff", "undo", "rollback"), "history"),
    "Learn": dict.fromkeys(("learn", "review", "personality"), "learn"),
    "Tidy": {"consolidate": "consolidate"} | dict.fromkeys(("reindex", "gc"), "health"),
    "Move": dict.fromkeys(("export", "import", "sync", "resolve"), "transfer"),
    "Run": dict.fromkeys(("install", "uninstall", "mcp", "bridge"), "hosts") | {"watch": "health", "ui": "hosts"},
    "Inspect": dict.fromkeys(("status", "doctor", "config"), "health")
    | dict.fromkeys(("workspace", "identity"), "workspace"),
}
_MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        members = vars(import_module(f"mdbrain.cli.{_MODULES[cmd_name]}")).values()
        return next(member for member in members if isinstance(member, click.Command) and member.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] == "help":
            args = [*args[1:], "--help"]
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand as error:
            raise click.NoSuchCommand(error.command_name, possibilities=_MODULES, ctx=ctx) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = [command for name in names if (command := self.get_command(ctx, name))]
            with formatter.section(title):
                formatter.write_dl([(f"{command.name:12}", command.get_short_help_str(200)) for command in commands])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="mdbrain", message="mdbrain %(version)s")
@pass_app
def cli(app: App) -> None:
    """Keep long-term memory for AI agents, as Markdown files in a git repository.

    Example: mdbrain remember "I prefer short answers" --kind preference
    """


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # Click exits 2 on a usage error, which a host would take as "block this prompt"; every error here is 1.
    click.UsageError.exit_code = 1
    try:
        cli(prog_name="mdbrain", windows_expand_args=False)
    except OSError as error:
        # Click ends quietly when the output's reader has gone, but Windows reports that as an invalid argument.
        if sys.platform != "win32" or error.errno != errno.EINVAL or error.filename:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
