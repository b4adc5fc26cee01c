"""A scripted model. It goes by what a request says, since hosts add requests of their own in any order."""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.e2e.rig.wires import WIRES, Call, Failure, Request

DONE = "Scripted answer."


class Model:
    def __init__(self, listener):
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.requests = []
        self._scripts = []
        self._side_scripts = []
        self._server = ThreadingHTTPServer(listener.getsockname(), _Handler, bind_and_activate=False)
        self._server.socket.close()
        self._server.socket = listener
        self._server.model = self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def on(self, words, *replies):
        """Script the turn that holds `words`: any Calls, each made once, then a text or a Failure."""
        self._scripts.insert(0, (words, replies))

    def on_side(self, words, reply):
        """Script the requests without tools, such as those for a title, that hold `words`."""
        self._side_scripts.insert(0, (words, reply))

    def answer(self, request):
        """A scripted reply may be a function, which can hold the answer back."""
        self.requests.append(request)
        reply = self._scripted(request)
        if isinstance(reply, Call):
            reply.meanwhile()
        return reply() if callable(reply) else reply

    def _scripted(self, request):
        if not request.tools:
            return next((reply for words, reply in self._side_scripts if words in request), DONE)
        replies = next((replies for words, replies in self._scripts if words in request.turn), ())
        return next((reply for reply in replies if not (isinstance(reply, Call) and reply.id in request)), DONE)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        wire = WIRES.get(method := re.split("[/:]", self.path.partition("?")[0])[-1])
        if wire is None:
            self.send_error(404)
            return
        request = Request(json.loads(body))
        reply = self.server.model.answer(request)
        if isinstance(reply, Failure):
            error = {"type": "error", "error": {"type": "invalid_request_error", "message": "Scripted failure."}}
            self._send(reply.status, "application/json", json.dumps(error))
        elif method == "generateContent":
            self._send(200, "application/json", json.dumps(wire(request, reply)[0]))
        else:
            self._send(200, "text/event-stream", "".join(map(_frame, wire(request, reply))))

    def _send(self, status, content_type, text):
        with suppress(ConnectionError):  # the host did not wait
            self.send_response(status)
            self.send_header("content-type", content_type)
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _frame(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
