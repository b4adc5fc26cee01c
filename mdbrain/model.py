"""Asks the configured language model one question. Errors name the cause and never quote an answer."""

import asyncio
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from mdbrain.errors import BrainError
from mdbrain.settings import Settings, model_route, route_fault
from mdbrain.store.state.turns import INNER_VARIABLE

_MAX_ANSWER_BYTES = 1024 * 1024

_ROUTE = "/chat/completions"
_LOOPBACK = r"localhost|127(?:\.\d+){3}|::1"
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


def configured_model(settings: Settings, host: HostModel | None = None) -> Model | None:
    """Return the model to ask, or None if there is none here."""
    if fault := route_fault(settings):
        raise ModelError(fault[1])
    route = model_route(settings)
    name = settings.text("model.name")
    if route == "command":
        return lambda question: _run(settings.words("model.command"), question)
    if route == "url":
        return lambda question: asyncio.run(_post(settings, question.name or name, question))
    if route == "host" and host:
        return lambda question: host(question, settings.text("model.provider"), question.name or name)
    return None


def timed_out(question: Question) -> ModelError:
    return ModelError(f"The model did not answer within {question.timeout_ms} ms.")


def read_answer(answer: str, shape: type[_Shape]) -> _Shape:
    """Return the JSON object in an answer, which models like to wrap in prose or a code fence."""
    answer = answer.rpartition("</think>")[2]
    try:
        return shape.model_validate_json(answer[answer.find("{") : answer.rfind("}") + 1])
    except ValidationError:
        raise ModelError("The model's answer was not the JSON that was asked for.") from None


def _run(command: list[str], question: Question) -> str:
    # Files rather than pipes: a child that the command leaves behind cannot keep us waiting.
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryDirectory() as folder:
        stdin.write(f"{question.system}\n\n{question.prompt}".encode())
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                [shutil.which(command[0]) or command[0], *command[1:]],  # on Windows it may be a .cmd file
                stdin=stdin,
                stdout=stdout,
                stderr=subprocess.DEVNULL,
                cwd=folder,  # an agent's command must not find itself in the user's project
                env=os.environ | {INNER_VARIABLE: "1"},
                start_new_session=True,
            )
        except OSError as error:
            raise ModelError(f"model.command could not be started: {error.strerror}.") from None
        try:
            status = process.wait(question.timeout_ms / 1000)
        except subprocess.TimeoutExpired:
            raise timed_out(question) from None
        finally:
            _end(process)
        if status:
            raise ModelError(f"model.command exited with status {status}.")
        stdout.seek(0)
        return stdout.read(_MAX_ANSWER_BYTES).decode("utf-8", "replace")


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()


async def _post(settings: Settings, name: str, question: Question) -> str:
    import httpx2

    headers = {}
    if variable := settings.text("model.api_key_env"):
        if not os.environ.get(variable):
            raise ModelError(f"The environment variable {variable} (model.api_key_env) is not set.")
        headers["Authorization"] = f"Bearer {os.environ[variable].strip()}"
    body = bytearray()
    try:
        base = httpx2.URL(settings.text("model.base_url"))
        url = base.copy_with(path=base.path.rstrip("/").removesuffix(_ROUTE) + _ROUTE)
        # What is meant for a model on this machine must not travel through a proxy.
        is_local = bool(re.fullmatch(_LOOPBACK, url.host))
        async with (
            asyncio.timeout(question.timeout_ms / 1000),
            httpx2.AsyncClient(timeout=None, trust_env=not is_local) as client,
            client.stream("POST", url, json=_request(url.host, name, question), headers=headers) as response,
        ):
            if response.status_code != httpx2.codes.OK:
                raise ModelError(f"model.base_url answered with HTTP status {response.status_code}.")
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > _MAX_ANSWER_BYTES:
                    raise ModelError("The model's answer was over the limit of 1 MiB.")
    except TimeoutError:
        raise timed_out(question) from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise ModelError(f"model.base_url could not be reached ({type(error).__name__}).") from None
    except (ImportError, OSError, ValueError):
        raise ModelError("The environment's proxy or certificates, or the API key, cannot be used for HTTP.") from None
    return _completion_text(body, question)


def _request(host: str, name: str, question: Question) -> dict[str, object]:
    messages = [{"role": "system", "content": question.system}, {"role": "user", "content": question.prompt}]
    # OpenAI's own reasoning models refuse max_tokens, and many compatible servers know only that name.
    is_openai = host == "api.openai.com" or host.endswith(".openai.azure.com")
    limit = "max_completion_tokens" if is_openai else "max_tokens"
    request: dict[str, object] = {"model": name, "messages": messages, limit: question.max_tokens}
    if host == "api.deepseek.com":
        request["thinking"] = {"type": "disabled"}  # it would use up the tokens and the time
    return request


def _completion_text(body: bytearray, question: Question) -> str:
    try:
        choice = json.loads(body)["choices"][0]
        if choice.get("finish_reason") == "length":
            raise ModelError(f"The model was cut off at {question.max_tokens} tokens; raise the max_tokens setting.")
        content = choice["message"]["content"]
        return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ModelError("model.base_url did not answer with a chat completion.") from None
