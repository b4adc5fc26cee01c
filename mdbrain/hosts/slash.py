"""`/brain`: the command line's own commands, typed in a chat. There is no shell, so text needs no quoting."""

import io
import re

import click

from mdbrain.brain import Brain
from mdbrain.cli.app import App
from mdbrain.cli.main import cli
from mdbrain.consolidation.wording import GROUPS
from mdbrain.errors import BrainError, InputError
from mdbrain.model import HostModel
from mdbrain.store import gate
from mdbrain.store.scopes import SCOPE_NAMES
from mdbrain.store.store import Store
from mdbrain.template import read_template
from mdbrain.text.privacy.off_record import without_private

_MAX_LISTED = "50"
_MAX_COMMITS = "20"
_CONSOLIDATE = rf"(?:plan|apply|show|log)?(?:\s*(?:--model|--only|--skip|{'|'.join(GROUPS)}|[\d,-]))*"


def run_slash(store: Store, line: str, host: HostModel | None = None) -> tuple[str, bool]:
    """Run what followed `/brain`, and return its output and whether it failed."""
    command, rest = _first_word(without_private(line))
    if command in ("", "help"):
        return read_template("slash-help.txt").strip(), False
    output = io.StringIO()
    try:
        brain = Brain(store.layout.home, store.directory)
        brain._store, brain._host, brain._for_agent = store, host, True
        cli.main(
            _arguments(store, command.lower(), rest),
            "/brain",
            standalone_mode=False,
            obj=App(workspace=store.directory, sink=output, chats_brain=brain),
            windows_expand_args=False,
        )
    except BrainError as error:
        return str(error), True
    except click.ClickException as error:
        return error.format_message(), True
    # Some hosts put the output into the chat.
    return gate.to_give(output.getvalue()).rstrip(), False


def _first_word(text: str) -> tuple[str, str]:
    word, rest, *_ = [*text.split(None, 1), "", ""]
    return word, rest.strip()


def _arguments(store: Store, command: str, rest: str) -> list[str]:
    """Return the command line. Typed text goes after `--`, so none of it is taken for an option."""
    word, after = _first_word(rest)
    whole = ["--", rest] if rest else []
    match command:
        case "status" | "search" | "show" | "forget" | "undo":
            return [command, *whole]
        case "history":
            return [command, "--limit", _MAX_COMMITS, *whole]
        case "list":
            return [command, "--limit", _MAX_LISTED, *(["--scope", rest] if rest else [])]
        case "remember" if word in SCOPE_NAMES:
            return [command, "--scope", word, "--", after]
        case "remember":
            has_workspace = store.read(lambda view: view.project is not None)
            return [command, "--scope", "workspace" if has_workspace else "global", "--", rest]
        case "freeze" | "unfreeze" | "reset" if not rest:
            return ["personality", command]
        case "personality" if "=" in word:
            return [command, "set", "--", *rest.split()]
        case "personality" | "review" if "-" not in word:
            return [command, word, "--", *after.split()] if word else [command]
        case "consolidate" if re.fullmatch(_CONSOLIDATE, rest):
            return [command, *([] if word.isalpha() else ["plan"]), *rest.split()]
        case "config" if word == "set":
            name, value = _first_word(after)
            if name.startswith("model."):
                raise InputError(
                    "A model can run a program, so it is not set from a chat.", "Use `mdbrain config set`."
                )
            return [command, word, "--", name, value]
        case "config" if word in ("get", "reset") or not word:
            return [command, word or "get", "--", *after.split()]
    raise InputError(f"`/brain {f'{command} {word}'.strip():.40}` is not a command.", "Try `/brain help`.")
