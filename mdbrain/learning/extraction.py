"""Asks a model which of the user's sentences to keep. The model only points: what is stored is the sentence."""

import json
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError, model_validator

from mdbrain.learning.rules import Candidate, is_lasting, objection, statement
from mdbrain.learning.style import beside_style, style_feedback
from mdbrain.model import Model, Question, read_answer
from mdbrain.settings import TRAITS, Settings
from mdbrain.template import read_template
from mdbrain.text.scoping import names_project
from mdbrain.text.sentences import masked

MIN_VALUE = 0.7
_MIN_QUOTE_CHARS = 4

_Item = TypeVar("_Item", bound=BaseModel)

# The id and text of related memories, by path.
Known = dict[str, tuple[str, str]]


class _Answer(BaseModel):
    """Items are checked one by one, so that a bad one costs only itself."""

    memories: list[Any] = []
    style: list[Any] = []

    @model_validator(mode="after")
    def _is_an_answer(self) -> "_Answer":
        if not self.model_fields_set:
            raise ValueError("some other JSON, such as a provider's error")
        return self


class _Memory(BaseModel):
    quote: str
    kind: Literal["preference", "instruction", "decision", "fact"] = "fact"
    scope: Literal["global", "workspace"] = "global"
    value: Annotated[float, Field(ge=MIN_VALUE, le=1)]
    replaces: str | None = None


class _Style(BaseModel):
    quote: str
    trait: Annotated[str, Field(pattern=f"^({'|'.join(TRAITS)})$")]
    direction: Literal["more", "less"]


def extract(model: Model, settings: Settings, sentences: list[str], known: Known) -> list[Candidate]:
    """Make one call, and return a verdict on each sentence."""
    given = {"sentences": sentences, "known": [{"id": name, "text": text} for name, text in known.values()]}
    question = Question(
        read_template("prompts/learn.txt"),
        json.dumps(given, ensure_ascii=False),
        settings.number("learning.max_tokens"),
        settings.number("learning.timeout_ms"),
    )
    answer = read_answer(model(question), _Answer)
    memories = _valid(answer.memories, _Memory)
    styles = _valid(answer.style, _Style)
    paths = {name: path for path, (name, _) in known.items()}
    return [verdict for sentence in sentences for verdict in _verdicts(sentence, sentences, memories, styles, paths)]


def _valid(items: list[Any], shape: type[_Item]) -> list[_Item]:
    valid = []
    for item in items:
        with suppress(ValidationError):
            valid.append(shape.model_validate(item))
    return valid


def _quotes(quote: str, sentence: str, sentences: list[str]) -> bool:
    """Return whether a quote is verbatim from this sentence, or from a run of sentences that holds it."""
    quote = quote.strip()
    if len(quote) < _MIN_QUOTE_CHARS:
        return False
    if sentence in quote:
        return any(quote in gap.join(sentences) for gap in (" ", ""))
    start = sentence.find(quote)
    is_someone_elses = set(masked(sentence)[start : start + len(quote)]) == {"x"}
    return start >= 0 and not is_someone_elses and sentence == next(other for other in sentences if quote in other)


def _verdicts(
    sentence: str, sentences: list[str], memories: list[_Memory], styles: list[_Style], paths: dict[str, str]
) -> list[Candidate]:
    text, asked = statement(sentence)
    verdicts = []
    style = {(item.trait, item.direction) for item in styles if _quotes(item.quote, sentence, sentences)}
    if style and is_lasting(text) and not names_project(text):
        verdicts.append(Candidate(text, "the model found feedback on style", "style", style=tuple(sorted(style))))
    memory = next((item for item in memories if _quotes(item.quote, sentence, sentences)), None)
    if memory is None or not text:
        return verdicts or [Candidate(sentence, "the model did not pick it")]
    if reason := objection(text):
        return verdicts or [Candidate(sentence, reason)]
    scope = "workspace" if names_project(text) else memory.scope
    if scope == "global" and (style or style_feedback(text)):
        rest = beside_style(text)
        if rest in ("", text):
            return verdicts or [Candidate(sentence, "feedback on style, which is never saved as a preference")]
        text = rest
    replaces = paths.get(memory.replaces or "", "")
    reason = f"the model valued it at {memory.value:g}"
    return [*verdicts, Candidate(text, reason, memory.kind, scope, replaces=replaces, is_asked_for=asked)]
