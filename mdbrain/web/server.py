"""Serves the pages on loopback, to the one browser that has the link.

The token is the first part of every path. A cookie would be sent to every other server on this machine too.
"""

import secrets
import socket
from collections.abc import Awaitable, Callable
from dataclasses import replace
from urllib.parse import parse_qs

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from mdbrain.errors import BrainError, InputError, NotFoundError
from mdbrain.store.scopes import WORKSPACES
from mdbrain.store.store import Store
from mdbrain.template import template_path
from mdbrain.web import activity, memories, personality, review, settings, trial
from mdbrain.web.page import NO_WORKSPACE, Page

Handler = Callable[[Page], Response]

HOST = "127.0.0.1"
_MAX_FORM_BYTES = 4 * 1024 * 1024
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# Only a POST changes anything.
_ROUTES: dict[tuple[str, str], Handler] = {
    ("GET", "memories"): memories.browse,
    ("GET", "memory"): memories.show,
    ("POST", "memory"): memories.change,
    ("GET", "activity"): activity.timeline,
    ("GET", "commit"): activity.commit,
    ("POST", "commit"): activity.undo,
    ("GET", "review"): review.show,
    ("POST", "review"): review.decide,
    ("GET", "prompt"): trial.show,
    ("POST", "prompt"): trial.show,
    ("GET", "personality"): personality.show,
    ("POST", "personality"): personality.steer,
    ("GET", "settings"): settings.show,
    ("POST", "settings"): settings.save,
    ("GET", "switch"): Page.switch,
}


def _refusal(request: Request, token: str, port: int) -> str:
    host = request.headers.get("host")
    if host not in (f"{HOST}:{port}", f"localhost:{port}"):
        return "This page answers only at its own address."
    if not secrets.compare_digest(request.scope["path"].split("/")[1].encode(), token.encode()):
        return "Open the link that `mdbrain ui` printed."
    origin = request.headers.get("origin")
    if origin != f"http://{host}" and (origin or request.method not in ("GET", "HEAD")):
        return "This request came from another site."
    return ""


def _respond(handler: Handler, page: Page) -> Response:
    try:
        return handler(page)
    except BrainError as error:
        return page.render("error", status=404 if isinstance(error, NotFoundError) else 409, error=error)


def make_app(store: Store, token: str, port: int) -> Starlette:
    async def guard(request: Request, call_next: RequestResponseEndpoint) -> Response:
        refusal = _refusal(request, token, port)
        response = PlainTextResponse(refusal, 403) if refusal else await call_next(request)
        response.headers.update(_HEADERS)
        return response

    def home(request: Request) -> Response:
        name = store.inspect(lambda view: view.workspace.name if view.workspace else NO_WORKSPACE)
        return Page(store, token, name, {}).redirect("memories")

    def endpoint(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
        async def respond(request: Request) -> Response:
            body = b""
            async for chunk in request.stream():
                body += chunk
                if len(body) > _MAX_FORM_BYTES:
                    return PlainTextResponse("The form is over the limit of 4 MiB.", 413)
            fields = parse_qs(f"{request.url.query}&{body.decode('utf-8', 'replace')}", keep_blank_values=True)
            name = request.path_params["workspace"]
            chosen = replace(store, directory=None, scope=None if name == NO_WORKSPACE else f"{WORKSPACES}/{name}")
            return await run_in_threadpool(_respond, handler, Page(chosen, token, name, fields))

        return respond

    routes = [
        Route(f"/{{workspace}}/{name}", endpoint(handler), methods=[method])
        for (method, name), handler in _ROUTES.items()
    ]
    static = Mount("/.static", StaticFiles(directory=template_path("web/static")))
    return Starlette(
        routes=[Mount(f"/{token}", routes=[Route("/", home), static, *routes])],
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard)],
    )


def serve(store: Store, port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted, first telling `announce` the link."""
    store.catch_up()
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(
            f"Port {port} cannot be used: {error.strerror}.", "Leave out --port to get a free one."
        ) from None
    token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
    # An access log would hold the token and what was searched for.
    config = uvicorn.Config(make_app(store, token, port), log_level="error", access_log=False, lifespan="off")
    announce(f"http://{HOST}:{port}/{token}/")
    uvicorn.Server(config).run([listener])
