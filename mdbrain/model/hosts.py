"""A model that is an installed agent's own program, run by its recipe under the person's login."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from mdbrain.model.command import Ended, run
from mdbrain.model.question import ModelError, Question, safe_reason
from mdbrain.model.recipes import FOLDER, RECIPES, Home, Launch, Recipe
from mdbrain.text.json_text import without_comments

# The settings' time limits suit an API. A host takes seconds to start, and thinks for as long as it likes.
_LEAST_TIMEOUT_MS = 300_000
_LISTING_TIMEOUT_MS = 60_000
_COLOUR = r"\x1b\[[0-9;]*m"


def can_run(host: str) -> bool:
    return host in RECIPES and bool(shutil.which(RECIPES[host].command[0]))


def check(host: str) -> None:
    """Raise what would keep a question from being sent. No model is asked, so this cannot tell of a login or quota."""
    with _made_ready(host):
        pass


def ask(host: str, question: Question) -> str:
    question = replace(question, timeout_ms=max(question.timeout_ms, _LEAST_TIMEOUT_MS))
    text = f"{question.system}\n\n{question.prompt}"
    if RECIPES[host].attaches:
        # Questions and answers are JSON, in which this is the same character.
        text = text.replace("@", r"\u0040")
    # On Windows, a shell reads the arguments of a program that npm installed, and the page can set this one.
    if not re.fullmatch(r"[\w.:/@\[\]-]*", question.name):
        raise ModelError(f"{question.name!r:.60} is not a model's name. Check model.name and consolidation.model.")
    naming = [f"--model={question.name}"] if question.name else []
    with _made_ready(host) as launch:
        ended = run([*launch.command, *naming], text, question.timeout_ms, str(launch.folder), launch.variables)
    if ended.status == 0 and ended.output.strip():
        return ended.output
    raise _failure(host, ended, question)


@contextmanager
def _made_ready(host: str) -> Iterator[Launch]:
    if not can_run(host):
        raise ModelError(f"model.host is {host}, but its program `{RECIPES[host].command[0]}` is not on PATH.")
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            yield _prepare(host, Path(scratch))
    except OSError as error:
        raise ModelError(f"{host} could not be started: {error.strerror}.") from None


def _prepare(host: str, scratch: Path) -> Launch:
    recipe, folder = RECIPES[host], scratch / "work"
    folder.mkdir()
    for name, content in recipe.files.items():
        (folder / name).write_text(content, "utf-8")

    def placed(word: str) -> str:
        return word.replace(FOLDER, folder.as_posix())

    variables = {name: placed(value) for name, value in recipe.variables.items()}
    # Gemini CLI leaves a report there, with the prompt, when a request fails.
    variables |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch))
    launch = Launch(folder, list(map(placed, recipe.command)), variables)
    try:
        if recipe.scratch_home:
            _lend_login(recipe, recipe.scratch_home, scratch / "home")
            variables[recipe.scratch_home.variable] = str(scratch / "home")
        for command, turn_off in recipe.listings.items():
            listing = run(list(map(placed, command)), "", _LISTING_TIMEOUT_MS, str(folder), variables)
            turn_off(json.loads(listing.output), launch)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ModelError(
            f"The settings of {host} could not be read, so nothing was sent. Check that it starts and is up to date."
        ) from None
    return launch


def _lend_login(recipe: Recipe, home: Home, scratch: Path) -> None:
    """The scratch folder is one that only this account can open, and it goes when the run ends."""
    real = Path(os.environ.get(home.variable) or os.path.expanduser(home.usual), home.below)
    lent = scratch / home.below
    lent.mkdir(parents=True)
    for name in recipe.login_files:
        if (real / name).is_file():
            shutil.copy(real / name, lent / name)
    documents: dict[str, dict[str, Any]] = {"settings.json": dict(recipe.settings)}
    for name, keys in recipe.login_keys.items():
        if (file := real / name).is_file():
            documents[name] = documents.get(name, {}) | _chosen(file, keys)
    for name, document in documents.items():
        (lent / name).write_text(json.dumps(document), "utf-8")


def _chosen(file: Path, keys: tuple[str, ...]) -> dict[str, Any]:
    document = json.loads(without_comments(file.read_text("utf-8-sig")).strip() or "{}")
    chosen: dict[str, Any] = {}
    for section, _, name in (key.rpartition(".") for key in keys):
        if name in (source := document.get(section, {}) if section else document):
            (chosen.setdefault(section, {}) if section else chosen)[name] = source[name]
    return chosen


def _failure(host: str, ended: Ended, question: Question) -> ModelError:
    """Hosts word their refusals in ways of their own, so the person gets the host's words and both usual remedies."""
    printed = re.sub(_COLOUR, "", f"{ended.errors}\n{ended.output}")
    # The lines of a stack trace or of a dumped object are indented.
    lines = [line for line in printed.splitlines() if re.match(r"\S.*\w", line)]
    complaints = [line for line in lines if "error" in line.lower()] or lines
    reason = safe_reason(complaints[-1], question) if complaints else "."
    what = "gave no answer" if ended.status is not None else f"did not answer in {question.timeout_ms // 1000} seconds"
    return ModelError(
        f"{host} {what}{reason} If you are not logged in, {RECIPES[host].login}. If your quota is spent, try later."
    )
