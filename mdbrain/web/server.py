"""Serves the pages on loopback, to the one browser that has the link.

The token is the first part of every path. A cookie would be sent to every other server on this machine too.
"""

import secrets
import socket
from collections.abc import Callable
from dataclasses import replace

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from mdbrain.errors import BrainError, InputError, NotFoundError
from mdbrain.store.store import Store
from mdbrain.template import template_path
from mdbrain.web import activity, memories, memory, personality, review, rules, settings, status, trial
from mdbrain.web.language import preferred_language
from mdbrain.web.page import NO_WORKSPACE, Page, parse_fields
from mdbrain.web.rendering import render
from mdbrain.web.site import Site

Showing = Callable[[Page], Response]
# It returns the address to go on to.
Action = Callable[[Page], str]

HOST = "127.0.0.1"
_MAX_FORM_BYTES = 4 * 1024 * 1024
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _switch(page: Page) -> Response:
    """Open another workspace at the same list, search or trial. A single memory or commit leads to its section."""
    came_from = page.back()
    section = page.field("section") if page.field("section") in _SECTIONS else "memories"
    query = came_from.query if came_from.name == section else {}
    chosen = replace(page, workspace=page.field("workspace") or NO_WORKSPACE, name=section, query=query)
    return RedirectResponse(chosen.varied(**{"memory": ""} if section == "activity" else {}), 303)


_SECTIONS: dict[str, Showing] = {
    "memories": memories.browse,
    "rules": rules.show,
    "activity": activity.timeline,
    "review": review.show,
    "prompt": trial.show,
    "personality": personality.show,
    "status": status.show,
    "settings": settings.show,
}
_PAGES = _SECTIONS | {"memory": memory.show, "add": memory.show_new, "commit": activity.commit, "switch": _switch}
# Only a POST changes anything.
_ACTIONS: dict[str, Action] = {
    "memories": memories.change_ticked,
    "memory": memory.change,
    "add": memory.add,
    "commit": activity.go_back,
    "review": review.decide,
    "try": trial.keep,
    "personality": personality.steer,
    "status": status.clear_handoff,
    "settings": settings.save,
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


def _show(page: Page) -> Response:
    try:
        return _PAGES[page.name](page)
    except BrainError as error:
        # After an undo the memory may be gone, and that is no failure: its notice is shown on the list.
        if isinstance(error, NotFoundError) and page.name != "memories" and page.site.notices.get(page.field("done")):
            return RedirectResponse(page.link("memories", done=page.field("done")), 303)
        response = render(replace(page, error=page.error or error), "error")
        response.status_code = 404 if isinstance(error, NotFoundError) else 409
        return response


def _act(page: Page) -> Response:
    """Carry out a form and lead on to its result, or else show the page that it came from with the reason."""
    form = (page.workspace, page.name, page.query, page.form) if page.field("once") else None
    try:
        return RedirectResponse(page.site.once.run(form, lambda: _ACTIONS[page.name](page)), 303)
    except BrainError as error:
        came_from = page.back() if page.back().name in _PAGES else replace(page, form={})
        response = _show(replace(came_from, error=error, refused=page.sent))
        response.status_code = 422 if isinstance(error, settings.FieldsError) else 409
        return response


def make_app(store: Store, token: str, port: int) -> Starlette:
    site = Site(store, token)

    async def guard(request: Request, call_next: RequestResponseEndpoint) -> Response:
        refusal = _refusal(request, token, port)
        response = PlainTextResponse(refusal, 403) if refusal else await call_next(request)
        response.headers.update(_HEADERS)
        return response

    def page_of(request: Request, name: str, form: str = "") -> Page:
        language = preferred_language(request.headers.get("accept-language", ""))
        workspace = request.path_params.get("workspace", NO_WORKSPACE)
        return Page(site, language, workspace, name, parse_fields(request.url.query), parse_fields(form))

    def home(request: Request) -> Response:
        return RedirectResponse(page_of(request, "").at_home().link("memories"), 303)

    def route(method: str, name: str, answer: Showing) -> Route:
        async def respond(request: Request) -> Response:
            body = b""
            async for chunk in request.stream():
                body += chunk
                if len(body) > _MAX_FORM_BYTES:
                    return PlainTextResponse("The form is over the limit of 4 MiB.", 413)
            return await run_in_threadpool(answer, page_of(request, name, body.decode("utf-8", "replace")))

        return Route(f"/{{workspace}}/{name}", respond, methods=[method])

    routes = [*(route("GET", name, _show) for name in _PAGES), *(route("POST", name, _act) for name in _ACTIONS)]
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
