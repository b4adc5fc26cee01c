"""What a model is asked and what it answers, on Anthropic's, Google's and OpenAI's two wires."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import takewhile
from uuid import uuid4

# More than any of the hosts lets a chat grow to.
CONTEXT_TOKENS = 1_000_000


@dataclass(frozen=True)
class Call:
    """A reply that calls a tool. The name needs no MCP prefix."""

    name: str
    arguments: dict
    id: str = field(default_factory=lambda: f"call_{uuid4().hex}")
    # Runs when the call is made, while the host is certain to be up and waiting.
    meanwhile: Callable[[], object] = lambda: None
    # The reply says that the context is full, so the host compacts the chat once the call has run.
    fills_context: bool = False


@dataclass(frozen=True)
class Failure:
    """A reply that is an API error. Hosts retry some statuses, but not this default."""

    status: int = 400


class Summary(str):
    """A reply that sums up a full context."""

    fills_context = True


def strings(value):
    """Yield every string inside a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings(part)


class Request:
    """One request to the model. `"words" in request` looks at the system prompt and the conversation."""

    def __init__(self, body):
        self.body = body
        self.messages = body.get("messages") or body.get("input") or body.get("contents") or []
        system = body.get("system") or body.get("instructions") or body.get("systemInstruction")
        if not system:  # Chat Completions has it among the messages
            system = list(takewhile(lambda message: message.get("role") == "system", self.messages))
            self.messages = self.messages[len(system) :]
        self.system = "\n".join(strings(system))
        self.conversation = "\n".join(strings(self.messages))
        # The name and namespace of each tool on offer.
        self.tools = {}
        for tool in body.get("tools") or []:
            for member in tool.get("tools") or tool.get("functionDeclarations", [tool.get("function", tool)]):
                self.tools[member.get("name") or member["type"]] = tool["name"] if "tools" in tool else None

    def __contains__(self, text):
        return text in self.system or text in self.conversation

    def __repr__(self):
        return f"<Request ending {self.conversation[-2000:]!r}>"

    @property
    def turn(self):
        """The text that follows the model's last final answer."""
        answers = [index for index, message in enumerate(self.messages) if _is_final_answer(message)]
        return "\n".join(strings(self.messages[answers[-1] + 1 if answers else 0 :]))

    def result_of(self, call):
        """Return what the host says that a call gave."""
        for message in self.messages:
            if message.get("tool_call_id") == call.id:
                return "\n".join(strings(message["content"]))
            content = message.get("content") or message.get("parts")
            for part in content if isinstance(content, list) else [message]:
                if part.get("functionResponse", {}).get("id", "").endswith(call.id):
                    return "\n".join(strings(part["functionResponse"]["response"]))
                if part.get("tool_use_id") == call.id or (part.get("call_id") == call.id and "output" in part):
                    return "\n".join(strings(part.get("content") or part.get("output")))
        raise AssertionError(f"{call} has no result in {self}")

    def full_name(self, call):
        return next((name for name in self.tools if re.sub(r".*mdbrain[_-]+", "", name) == call.name), call.name)


def _is_final_answer(message):
    calls = message.get("tool_calls") or any("functionCall" in part for part in message.get("parts", []))
    return message.get("role") in ("assistant", "model") and not calls and "tool_use" not in strings(message)


def _input_tokens(reply):
    return CONTEXT_TOKENS if getattr(reply, "fills_context", False) else 1


def messages_events(request, reply):
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": reply.id, "name": request.full_name(reply), "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}, "tool_use"
    else:
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message | {"model": request.body["model"]}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses_events(request, reply):
    if isinstance(reply, Call):
        name = request.full_name(reply)
        item = {"type": "function_call", "call_id": reply.id, "name": name, "arguments": json.dumps(reply.arguments)}
        if namespace := request.tools.get(name, "mcp__mdbrain" if name.startswith("brain_") else None):
            item["namespace"] = namespace
    else:
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{uuid4().hex}", "content": content}
    response = {"id": f"resp_{uuid4().hex}"}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def completions_events(request, reply):
    if isinstance(reply, Call):
        function = {"name": request.full_name(reply), "arguments": json.dumps(reply.arguments)}
        delta = {"tool_calls": [{"index": 0, "id": reply.id, "type": "function", "function": function}]}
    else:
        delta = {"content": reply}
    chunk = {"id": f"chat_{uuid4().hex}", "object": "chat.completion.chunk", "model": request.body["model"]}
    usage = {"prompt_tokens": _input_tokens(reply), "completion_tokens": 1, "total_tokens": _input_tokens(reply) + 1}
    ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if isinstance(reply, Call) else "stop"}
    return [
        chunk | {"choices": [{"index": 0, "delta": delta | {"role": "assistant"}}]},
        chunk | {"choices": [ending], "usage": usage},
    ]


def gemini_events(request, reply):
    if isinstance(reply, Call):
        part = {"functionCall": {"id": reply.id, "name": request.full_name(reply), "args": reply.arguments}}
    else:
        part = {"text": reply}
    usage = {"promptTokenCount": _input_tokens(reply), "candidatesTokenCount": 1}
    return [
        {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": usage,
        }
    ]


# By the end of the request's path.
WIRES = {
    "messages": messages_events,
    "responses": responses_events,
    "completions": completions_events,
    "streamGenerateContent": gemini_events,
    "generateContent": gemini_events,
}
