"""The kinds of argument that commands share, and how a shell completes them."""

import sys
from collections.abc import Callable
from contextlib import suppress

import click

from mdbrain.brain import Brain
from mdbrain.cli.app import App
from mdbrain.errors import BrainError, InputError
from mdbrain.settings import SETTINGS
from mdbrain.store.scopes import READABLE_SCOPE_NAMES, SCOPE_NAMES

_Completer = Callable[[click.Context, click.Parameter, str], list[str]]


class _Text(click.ParamType[str]):
    """An argument that is text. In an ASCII locale, Python hands over its UTF-8 bytes undecoded."""

    name = "text"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return value.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")


TEXT = _Text()
SCOPE = click.Choice(SCOPE_NAMES, case_sensitive=False)
READABLE_SCOPE = click.Choice(READABLE_SCOPE_NAMES, case_sensitive=False)


def read_text(app: App, text: str) -> str:
    """Return an argument's text, which for "-" is on stdin."""
    if text != "-" or app.sink:
        return text
    from mdbrain.store.cache.indexer import MAX_FILE_BYTES

    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"The input is over the limit of {MAX_FILE_BYTES // 1024**2} MiB.", "Split it.")
    return data.decode("utf-8-sig", "surrogateescape")


def _from_store(names: Callable[[Brain], set[str]]) -> _Completer:
    """Complete with names from the store. Tab shows no error."""

    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        def option(name: str) -> str | None:
            return context.params.get(name) or context.find_root().params.get(name)

        with suppress(BrainError):
            found = names(App(option("data_dir"), option("workspace"), option("identity")).brain)
            return sorted(name for name in found if name.startswith(typed) and name.isprintable())
        return []

    return complete


complete_id = _from_store(Brain._memory_names)
complete_workspace = _from_store(Brain._workspace_names)


def complete_setting(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return [name for name in SETTINGS if name.startswith(typed)]


memory_argument = click.argument("memory_id", metavar="ID", type=TEXT, shell_complete=complete_id)
memories_argument = click.argument(
    "memory_ids", metavar="ID...", type=TEXT, nargs=-1, required=True, shell_complete=complete_id
)
optional_memory_argument = click.argument(
    "memory_id", metavar="[ID]", type=TEXT, required=False, shell_complete=complete_id
)
