"""A question to a model, and the reading of its answer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from mdbrain.errors import BrainError

MAX_ANSWER_BYTES = 1024 * 1024

_Shape = TypeVar("_Shape", bound=BaseModel)


class ModelError(BrainError):
    """The model gave no usable answer."""


@dataclass(frozen=True)
class Question:
    """`name` is a model to use in place of the configured one."""

    system: str
    prompt: str
    max_tokens: int
    timeout_ms: int
    name: str = ""


Model = Callable[[Question], str]
# A host's own model, given the provider and name to use; both are empty to follow the chat.
HostModel = Callable[[Question, str, str], str]


def timed_out(question: Question) -> ModelError:
    return ModelError(f"The model did not answer within {question.timeout_ms} ms.")


def read_answer(answer: str, shape: type[_Shape]) -> _Shape:
    """Return the JSON object in an answer, which models like to wrap in prose or a code fence."""
    answer = answer.rpartition("</think>")[2]
    try:
        return shape.model_validate_json(answer[answer.find("{") : answer.rfind("}") + 1])
    except ValidationError:
        raise ModelError("The model's answer was not the JSON that was asked for.") from None
