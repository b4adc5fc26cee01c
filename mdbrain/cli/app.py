"""What every command shares: the common options, the Brain that they select, and how output is shown."""

import functools
import json
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import IO, Any

import click

from mdbrain.brain import Brain
from mdbrain.errors import BrainError, command
from mdbrain.results import as_json

# Control characters, and the marks that reorder a line.
_UNPRINTABLE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
# Shells complete it as a file. Whether it can be used is for the operation to say.
PATH = click.Path(readable=False)


class Failure(click.ClickException):
    """A BrainError, as the user sees it."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(printable(message + (f"\nHint: {hint}" if hint else "")))


class _Interrupted(click.ClickException):
    exit_code = 130

    def __init__(self) -> None:
        super().__init__("Interrupted. A change is saved whole or not at all, and `mdbrain history` shows which.")


def printable(text: str) -> str:
    """Return text that cannot move a terminal's cursor or change its colours."""
    return re.sub(_UNPRINTABLE, lambda match: repr(match[0])[1:-1], text.replace("\r\n", "\n"))


def colour() -> bool | None:
    """Return False under NO_COLOR, and else None, which leaves it to whether the stream is a terminal."""
    return False if os.environ.get("NO_COLOR") else None


@dataclass(frozen=True)
class App:
    """One invocation. With `sink`, all output goes there instead of to the terminal."""

    data_dir: str | None = None
    workspace: str | None = None
    identity: str | None = None
    json: bool = False
    sink: IO[str] | None = None
    # For `/brain`, whose chat has chosen the store already.
    chats_brain: Brain | None = None

    @property
    def directory(self) -> str | None:
        try:
            return self.workspace or (None if self.sink else os.getcwd())
        except FileNotFoundError:
            return None

    @functools.cached_property
    def brain(self) -> Brain:
        """The one way in which a command reaches the store."""
        return self.chats_brain or Brain(self.data_dir, self.directory, self.identity)

    @property
    def can_ask(self) -> bool:
        return sys.stdin.isatty() and sys.stdout.isatty() and not self.json

    def show(self, result: object, text: str, paint: Callable[[str], str] = str) -> None:
        """Print a result as JSON, or else its text for people, each line passed through `paint`."""
        if self.json:
            encoded = json.dumps(result, default=as_json, ensure_ascii=False, indent=2)
            click.echo(re.sub(r"[\x7f-\x9f]", lambda match: f"\\u{ord(match[0]):04x}", encoded), self.sink)
        elif text:
            painted = "\n".join(map(paint, printable(text).split("\n")))
            click.echo(painted, self.sink, color=colour())

    def report(self, result: object, text: str, paint: Callable[[str], str] = str) -> None:
        """Show a result whose text is mdbrain's own, so that any command in it is advice."""
        self.show(result, self.pasteable(text), paint)

    def remark(self, text: str) -> None:
        click.echo(printable(self.pasteable(text)), self.sink or sys.stderr)

    def pasteable(self, advice: str) -> str:
        """Give each command in some advice the options that chose this store and project, or it would act on others."""

        def opening(match: re.Match[str]) -> str:
            # A command about identities is for when the chosen one will not do.
            identity = None if match[1] else self.identity
            chosen = {"--data-dir": self.data_dir, "--identity": identity, "--workspace": self.workspace}
            words = [word for option, value in chosen.items() if value for word in (option, value)]
            return f"{command(*words)[:-1]} " if words else match[0]

        return advice if self.sink else re.sub(r"`mdbrain (?=(identity )?)", opening, advice)


def pass_app(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options that are accepted both before and after a command's name, and pass on the App."""

    @click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
    @click.option("--data-dir", metavar="DIR", type=PATH, help="The store.  [default: $MDBRAIN_HOME or ~/.mdbrain]")
    @click.option("--workspace", metavar="DIR", type=PATH, help="The project.  [default: the current directory]")
    @click.option(
        "--identity",
        metavar="NAME",
        help="Whose store to use; main is the main one.  [default: $MDBRAIN_IDENTITY or the project's]",
    )
    @functools.wraps(function)
    def run(as_json: bool, data_dir: str | None, workspace: str | None, identity: str | None, **arguments: Any) -> None:
        context = click.get_current_context()
        outer = context.ensure_object(App)
        context.obj = replace(
            outer,
            data_dir=data_dir or outer.data_dir,
            workspace=workspace or outer.workspace,
            identity=outer.identity if identity is None else identity,
            json=as_json or outer.json,
        )
        try:
            function(context.obj, **arguments)
        except BrainError as error:
            raise Failure(*map(context.obj.pasteable, (error.message, error.hint))) from error
        except KeyboardInterrupt:
            raise _Interrupted from None

    return run
