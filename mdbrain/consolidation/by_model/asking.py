"""Sends a model many batches, once the person has agreed, and loses no answer.

Each verified answer is written to the state folder as it comes, under the keys of what its batch held. A caller leaves
those keys out of its next batches, so a run that was interrupted goes on where it stopped, and a later one sends only
what is new. A purge erases the answers.
"""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from mdbrain.model import HostModel, ModelError, Question, configured_model
from mdbrain.recall.budget import estimate_tokens
from mdbrain.results.consolidation import Sending
from mdbrain.settings import Settings, model_route
from mdbrain.store.disk import read_file, remove_file, replace_file
from mdbrain.store.state.names import ANSWERS
from mdbrain.store.view import View

# The settings' limits suit one turn. A batch is far longer, and the person is there to interrupt it.
_TIMEOUTS_A_BATCH = 40
_LEAST_ANSWER_TOKENS = 8192
# A model that cannot give the format would otherwise spend the whole quota on showing it.
_MAX_BAD_IN_A_ROW = 3
_NO_MODEL = "No model is set. `mdbrain config set model.host HOST` asks an agent that you have, such as claude-code."


@dataclass(frozen=True)
class Asking:
    """Whom to ask and tell. With no `confirm`, the caller has agreed already. `progress` gets batches done, and all."""

    host: HostModel | None = None
    confirm: Callable[[Sending], bool] | None = None
    progress: Callable[[int, int], None] | None = None


@dataclass(frozen=True)
class Batch:
    """One request. `verify` turns its answer into what is kept, as JSON, or raises a ModelError.

    `keys` name what it holds, each from `key_of`, and `about` is its line in what the person is asked to agree to.
    """

    prompt: str
    keys: list[str]
    verify: Callable[[str], Any]
    about: str = ""


@dataclass(frozen=True)
class Answer:
    file: str
    keys: list[str]
    kept: Any


def key_of(*parts: object) -> str:
    """Return a key that changes with any of its parts, and holds none of their text."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def answers(view: View, topic: str) -> list[Answer]:
    """Return what has been kept under a topic, oldest first. A damaged file is passed over, and so asked again."""
    folder = view.layout.state_file(ANSWERS, topic)
    found = []
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        file = os.path.join(folder, name)
        with suppress(ValueError, LookupError, TypeError):
            saved = json.loads(read_file(file) or "") if name.endswith(".json") else {}
            found.append(Answer(file, list(map(str, saved["keys"])), saved["kept"]))
    return found


def keep(answer: Answer) -> None:
    """Write an answer, or what is left of it. One with no keys is removed."""
    if answer.keys:
        replace_file(answer.file, json.dumps({"keys": answer.keys, "kept": answer.kept}).encode(), durably=True)
    else:
        remove_file(answer.file)


def ask_all(view: View, asking: Asking, topic: str, what: str, system: str, batches: Sequence[Batch]) -> list[str]:
    """Send the batches, which hold `what` ("120 memories"), and return what the person should know of any left over."""
    if not batches:
        return []
    try:
        model = configured_model(view.settings, asking.host)
    except ModelError as error:
        return [error.message]
    if model is None:
        return [_NO_MODEL]
    if asking.confirm and not asking.confirm(_sending(view.settings, what, system, batches)):
        return ["Nothing was sent to the model."]
    progress = asking.progress or (lambda done, total: None)
    progress(0, len(batches))
    faults = []
    answered = bad_in_a_row = 0
    for number, batch in enumerate(batches, 1):
        try:
            reply = model(_question(view.settings, system, batch.prompt))
        except ModelError as error:
            faults.append(error.message)  # the quota is spent or the route is down, so the next would fail too
            break
        try:
            kept = batch.verify(reply)
        except ModelError as error:
            faults.append(error.message)
            bad_in_a_row += 1
        else:
            name = f"{view.now:014.3f}-{number:05}-{key_of(batch.keys)}.json"
            keep(Answer(view.layout.state_file(ANSWERS, topic, name), batch.keys, kept))
            answered += 1
            bad_in_a_row = 0
        progress(number, len(batches))
        if bad_in_a_row == _MAX_BAD_IN_A_ROW:
            break
    rest = f"{answered} of {len(batches)} requests were answered and are kept. The next run sends the rest."
    return [" ".join([*dict.fromkeys(faults), rest])] if faults else []


def _question(settings: Settings, system: str, prompt: str) -> Question:
    return Question(
        system,
        prompt,
        max(settings.number("consolidation.max_tokens"), _LEAST_ANSWER_TOKENS),
        settings.number("learning.timeout_ms") * _TIMEOUTS_A_BATCH,
        settings.text("consolidation.model"),
    )


def _sending(settings: Settings, what: str, system: str, batches: Sequence[Batch]) -> Sending:
    return Sending(
        what=what,
        parts=list(dict.fromkeys(batch.about for batch in batches if batch.about)),
        to=_recipient(settings),
        requests=len(batches),
        tokens=sum(estimate_tokens(system) + estimate_tokens(batch.prompt) for batch in batches),
    )


def _recipient(settings: Settings) -> str:
    """Arguments and the rest of an address may hold a key, so only the program or the server is named."""
    route = model_route(settings)
    if route == "command":
        return f"the program {settings.words('model.command')[0]}"
    if route == "agent":
        return f"{settings.text('model.host')}, under your login"
    if route == "url":
        name = settings.text("consolidation.model") or settings.text("model.name")
        return f"{name} at {urlsplit(settings.text('model.base_url')).hostname}"
    return "the host's own model"
