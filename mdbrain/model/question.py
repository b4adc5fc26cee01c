"""A question to a model, and the reading of its answer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from mdbrain.errors import BrainError

MAX_ANSWER_BYTES = 1024 * 1024
_REASON_CHARS = 200
_QUOTED_CHARS = 16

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


def safe_reason(reason: str, question: Question) -> str:
    """Return a refusal's words as the end of a sentence. Failures are recorded, so not if they quote what was sent."""
    reason = " ".join(reason[:_REASON_CHARS].split())
    sent = " ".join(question.prompt.split())
    is_quoting = any(reason[start:][:_QUOTED_CHARS] in sent for start in range(len(reason) - _QUOTED_CHARS + 1))
    return "." if is_quoting or not reason else f": {reason.rstrip('.')}."


def read_answer(answer: str, shape: type[_Shape]) -> _Shape:
    """Return the JSON object in an answer, which models like to wrap in prose or a code fence."""
    answer = answer.rpartition("</think>")[2]
    try:
        return shape.model_validate_json(answer[answer.find("{") : answer.rfind("}") + 1])
    except ValidationError:
        raise ModelError("The model's answer was not the JSON that was asked for.") from None
