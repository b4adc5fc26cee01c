"""How an OpenAI-compatible server's replies are taken."""

import json
import socket
import socketserver
import threading
from contextlib import nullcontext
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from mdbrain.model import ModelError, Question, api
from mdbrain.settings import Settings
from mdbrain.template import read_template

QUESTION = Question("Be brief.", "The heron ledger is reconciled nightly.", 50, 30_000)
ANSWER = (200, {}, {"choices": [{"message": {"content": "fine"}}]})


def objection(message, status=400):
    return status, {}, {"error": {"message": message}}


@pytest.fixture
def server():
    """`server.reply` is given each request's path and body, and returns a status, headers and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.seen.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            status, headers, body = server.reply(self.path, server.seen[-1])
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def ask(server, host="127.0.0.1", question=QUESTION, **more):
    return api.ask(Settings({"model.base_url": f"http://{host}:{server.server_port}/v1"} | more), "small", question)


def test_thinking_is_turned_off_in_one_call_where_the_server_allows(server):
    server.reply = lambda *_: ANSWER
    assert ask(server) == "fine"
    assert [request["reasoning_effort"] for request in server.seen] == ["none"]


def test_a_strict_server_gets_only_the_fields_that_it_takes(server):
    def reply(_, request):
        for name in request:
            if name == "max_tokens":
                return objection("'max_tokens' is not supported with this model. Use 'max_completion_tokens'.")
            if name in ("thinking", "chat_template_kwargs"):
                return objection(f"Unknown parameter: '{name}'.")
        return ANSWER

    server.reply = reply
    assert ask(server) == "fine"
    assert set(server.seen[-1]) == {"model", "messages", "max_completion_tokens", "reasoning_effort"}


def test_an_objection_that_names_nothing_gets_the_plain_request(server):
    server.reply = lambda _, request: ANSWER if len(request) == 3 else (422, {}, "no")
    assert (ask(server), len(server.seen)) == ("fine", 2)


def test_a_busy_server_is_tried_again_and_a_redirect_is_followed(server):
    replies = iter([(429, {"Retry-After": "0"}, {}), (307, {"Location": "/moved"}, {})])
    server.reply = lambda path, _: ANSWER if path == "/moved" else next(replies)
    assert ask(server) == "fine"


@pytest.mark.parametrize("status", [502, 503, 504, 529])
def test_an_overloaded_server_is_tried_once_more(server, status):
    busy = (status, {"Retry-After": "0"}, {})
    replies = iter([busy, ANSWER, busy, busy])
    server.reply = lambda *_: next(replies)
    assert ask(server) == "fine"
    with pytest.raises(ModelError, match=str(status)):
        ask(server)


@pytest.mark.parametrize(
    ("message", "taken", "tried"),
    [
        ("'reasoning_effort' does not support 'none'. Use 'high', 'low' or 'minimal'.", "minimal", ["minimal"]),
        ("Unsupported value: 'none'. Supported values are: low, medium.", "low", ["low"]),
        ("reasoning_effort must be one of minimal, low", None, ["minimal", "low", None]),
        ("Unknown parameter: reasoning_effort", None, [None]),
    ],
)
def test_the_lowest_effort_on_offer_is_tried_before_the_field_is_dropped(server, message, taken, tried):
    server.reply = lambda _, request: ANSWER if request.get("reasoning_effort") == taken else objection(message)
    assert ask(server) == "fine"
    assert [request.get("reasoning_effort") for request in server.seen] == ["none", *tried]


@pytest.mark.parametrize(
    ("prompt", "counted", "is_cut"),
    [
        ("鹭" * 8000, 4096, True),
        ("鹭" * 8000, 4900, False),
        ("The heron ledger is reconciled nightly. " * 1000, 2048, True),
        ("The heron ledger is reconciled nightly. " * 200, 1400, False),
        ("-" * 8000, 500, False),
        ("鹭" * 8000, 0, False),
        ("鹭" * 8000, None, False),
    ],
    ids=range(7),
)
def test_a_question_that_the_server_cut_is_reported(server, prompt, counted, is_cut):
    server.reply = lambda *_: (200, {}, ANSWER[2] | {"usage": {"prompt_tokens": counted}})
    question = replace(QUESTION, system=read_template("prompts/learn.txt"), prompt=prompt)
    with pytest.raises(ModelError, match="OLLAMA_CONTEXT_LENGTH") if is_cut else nullcontext():
        assert ask(server, question=question) == "fine"


def test_a_wait_past_the_time_limit_is_not_begun(server):
    server.reply = lambda *_: (429, {"Retry-After": "3600"}, {"error": "Out of quota"})
    with pytest.raises(ModelError, match="429: Out of quota"):
        ask(server)
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("No model named small", "404: No model named small."),
        ("Wrong key dummy-key.", "404: Wrong key [key]."),
        (f"Cannot take {QUESTION.prompt!r}", "404."),
    ],
)
def test_the_servers_reason_is_shown_without_the_key_or_the_prompt(server, monkeypatch, message, shown):
    monkeypatch.setenv("DUMMY_KEY", "dummy-key")
    server.reply = lambda *_: objection(message, 404)
    with pytest.raises(ModelError) as failure:
        ask(server, **{"model.api_key_env": "DUMMY_KEY"})
    assert failure.value.message.endswith(shown)


def test_a_remote_model_is_reached_through_a_socks_proxy(server, monkeypatch):
    class Proxy(socketserver.StreamRequestHandler):
        def handle(self):
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\x05\x00")
            self.rfile.read(self.rfile.read(5)[4] + 2)  # a host's name, which is never looked up, and a port
            self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
            server.finish_request(self.request, self.client_address)

    server.reply = lambda *_: ANSWER
    with socketserver.TCPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        assert ask(server, "model.invalid") == "fine"

    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(ModelError, match="the proxy in all_proxy"):
            ask(server, "model.invalid")
