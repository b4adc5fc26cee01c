"""A model behind an OpenAI-compatible API. Such servers differ, so a request is adapted to what a reply objects to."""

import asyncio
import json
import os
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mdbrain.model.question import MAX_ANSWER_BYTES, ModelError, Question, safe_reason, timed_out
from mdbrain.settings import Settings

if TYPE_CHECKING:
    import httpx2

_Request = dict[str, object]

_ROUTE = "/chat/completions"
_LOOPBACK = r"localhost|127(?:\.\d+){3}|::1"
# Thinking would use up the tokens and the time. These are the words for "don't" of Ollama and OpenAI, of DeepSeek,
# and of llama.cpp and vLLM.
_NO_THINKING: _Request = {
    "reasoning_effort": "none",
    "thinking": {"type": "disabled"},
    "chat_template_kwargs": {"enable_thinking": False},
}
_EFFORTS = ("none", "minimal", "low", "medium", "high")
_OBJECTING = (400, 422, 500)
# Too many requests, and any status of a server or gateway that is overloaded or down.
_BUSY = (429, *range(502, 600))
_TRIES = 8
# No model's context is smaller, so a lower count is a placeholder, or leaves out what the server had cached.
_LEAST_CONTEXT_TOKENS = 500
_USUAL_WAIT_S = 1.0


@dataclass(frozen=True)
class _Reply:
    status: int
    retry_after: str
    body: str


def ask(settings: Settings, name: str, question: Question) -> str:
    import httpx2

    variable = settings.text("model.api_key_env")
    key = os.environ.get(variable, "").strip() if variable else ""
    if variable and not (key and key.isascii() and key.isprintable()):
        raise ModelError(
            f"The environment variable {variable} (model.api_key_env) is not set to a key where mdbrain runs. "
            "If you have set it, run `mdbrain install HOST` again, so that the host passes it on."
        )
    way = ""
    try:
        base = httpx2.URL(settings.text("model.base_url"))
        url = base.copy_with(path=base.path.rstrip("/").removesuffix(_ROUTE) + _ROUTE)
        # What is meant for a model on this machine must not travel through a proxy.
        is_local = bool(re.fullmatch(_LOOPBACK, url.host))
        way = "" if is_local else _by_proxy(url.scheme)
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        # The library drops the key when a redirect leads to another host.
        client = httpx2.AsyncClient(headers=headers, timeout=None, trust_env=not is_local, follow_redirects=True)
        reply = asyncio.run(_negotiate(client, url, name, question))
    except TimeoutError:
        raise timed_out(question) from None
    except ModelError:
        raise
    except Exception as error:  # noqa: BLE001 (the libraries for proxies and certificates have errors of their own)
        raise ModelError(f"model.base_url could not be reached{way} ({type(error).__name__}).") from None
    if reply.status != httpx2.codes.OK:
        raise ModelError(f"model.base_url answered with HTTP status {reply.status}{_reason(reply, question, key)}")
    return _completion_text(reply.body, question)


def _by_proxy(scheme: str) -> str:
    """Only the variable is named, since a proxy's address may hold a password."""
    names = (name for kind in (scheme, "all") for name in (f"{kind}_proxy", f"{kind}_proxy".upper()))
    return next((f" with the proxy in {name}" for name in names if os.environ.get(name)), "")


async def _negotiate(client: "httpx2.AsyncClient", url: "httpx2.URL", name: str, question: Question) -> _Reply:
    """Return the first reply that is an answer, or that nothing can be done about in the time."""
    messages = [{"role": "system", "content": question.system}, {"role": "user", "content": question.prompt}]
    request: _Request = {"model": name, "messages": messages, "max_tokens": question.max_tokens, **_NO_THINKING}
    clock = asyncio.get_running_loop().time
    deadline = clock() + question.timeout_ms / 1000
    may_wait = True
    async with asyncio.timeout_at(deadline), client:
        for _ in range(_TRIES):
            reply = await _post(client, url, request)
            wait = (
                float(reply.retry_after) if re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", reply.retry_after) else _USUAL_WAIT_S
            )
            if reply.status in _BUSY and may_wait and clock() + wait < deadline:
                may_wait = False
                await asyncio.sleep(wait)
            elif reply.status in _OBJECTING and (adapted := _adapted(request, reply.body)) != request:
                request = adapted
            else:
                break
    return reply


async def _post(client: "httpx2.AsyncClient", url: "httpx2.URL", request: _Request) -> _Reply:
    body = bytearray()
    async with client.stream("POST", url, json=request) as response:
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > MAX_ANSWER_BYTES:
                raise ModelError("The model's answer was over the limit of 1 MiB.")
        return _Reply(response.status_code, response.headers.get("Retry-After", ""), body.decode("utf-8", "replace"))


def _adapted(request: _Request, objection: str) -> _Request:
    """Take what an objection offers instead. Else leave out the extras that it names, or all if it names none."""
    if "max_tokens" in request and "max_completion_tokens" in objection:
        return {"max_completion_tokens" if name == "max_tokens" else name: value for name, value in request.items()}
    effort = request.get("reasoning_effort")
    if effort in _EFFORTS and re.search(rf"effort|\b{effort}\b", objection):
        higher = _EFFORTS[_EFFORTS.index(effort) + 1 :]
        if offered := next((level for level in higher if re.search(rf"\b{level}\b", objection)), None):
            return request | {"reasoning_effort": offered}
    named = [name for name in _NO_THINKING if name in request and re.search(rf"\b{name}\b", objection)]
    return {name: value for name, value in request.items() if name not in (named or _NO_THINKING)}


def _reason(reply: _Reply, question: Question, key: str) -> str:
    """Return the server's own words."""
    try:
        found = json.loads(reply.body)
        found = found[0] if isinstance(found, list) else found
        error = found.get("error") or found.get("message") or found.get("detail")
        reason = error["message"] if isinstance(error, dict) else error
    except (ValueError, LookupError, AttributeError):
        reason = None
    if not isinstance(reason, str):
        return "."
    return safe_reason(reason.replace(key, "[key]") if key else reason, question)


def _require_whole_input(usage: object, question: Question) -> None:
    """Ollama cuts what does not fit into its context and answers all the same. Only its count of tokens tells."""
    counted = usage.get("prompt_tokens") if isinstance(usage, dict) else None
    sent = question.system + question.prompt
    ideographs = len(re.findall(r"[\u3400-\u9fff]", sent))
    # The thriftiest tokenizers need more than this. Runs of spaces or dashes can take next to nothing.
    fewest = ideographs // 2 + len(re.findall(r"[^\W\d_\u3400-\u9fff]", sent)) // 6
    if isinstance(counted, int) and _LEAST_CONTEXT_TOKENS <= counted < fewest:
        raise ModelError(
            f"The model read only {counted} tokens of a longer question. "
            "Give it a larger context; for Ollama, set OLLAMA_CONTEXT_LENGTH."
        )


def _completion_text(body: str, question: Question) -> str:
    try:
        completion = json.loads(body)
        choice = completion["choices"][0]
        _require_whole_input(completion.get("usage"), question)
        if choice.get("finish_reason") == "length":
            raise ModelError(f"The model was cut off at {question.max_tokens} tokens; raise the max_tokens setting.")
        content = choice["message"]["content"]
        return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ModelError("model.base_url did not answer with a chat completion.") from None
