"""One request: its fields, the store as seen from the chosen workspace, and the ways to answer."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from urllib.parse import quote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup
from starlette.responses import HTMLResponse, RedirectResponse, Response

from mdbrain.cli.render import plural, when
from mdbrain.store.cache.scan import workspace_folders
from mdbrain.store.scopes import WORKSPACES
from mdbrain.store.store import Store
from mdbrain.template import template_path

NO_WORKSPACE = "-"
PAGE_SIZE = 25
SECTIONS = {
    "memories": "Memories",
    "activity": "Activity",
    "review": "Review",
    "prompt": "Try a prompt",
    "personality": "Personality",
    "settings": "Settings",
}
_ACTORS = {
    "user": "You",
    "hand": "You, in an editor",
    "git": "You, with git",
    "tool": "An agent's tool",
    "learner": "The learner",
}
_AGES = ((365 * 86400, "year"), (30 * 86400, "month"), (86400, "day"), (3600, "hour"), (60, "minute"))


def _age(time: datetime) -> str:
    seconds = (datetime.now(UTC) - time).total_seconds()
    count, unit = next(((int(seconds // length), unit) for length, unit in _AGES if seconds >= length), (0, ""))
    return f"{plural(count, unit)} ago" if count else "just now"


class _InertMarkdown(MarkdownIt):
    """Renders with no HTML and no images, and links only to the web."""

    def __init__(self) -> None:
        super().__init__("commonmark", {"html": False})
        self.enable(["table", "strikethrough"]).disable("image")

    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://", "mailto:"))


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(template_path("web"))
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    templates.filters |= {
        "age": _age,
        "when": when,
        "actor": lambda actor: _ACTORS.get(actor, actor.capitalize()),
        "markdown": lambda text: Markup(_InertMarkdown().render(text)),
    }
    return templates


@dataclass(frozen=True)
class Page:
    store: Store
    token: str
    workspace: str
    fields: dict[str, list[str]]

    def field(self, name: str) -> str:
        return self.fields.get(name, [""])[-1]

    @property
    def offset(self) -> int:
        typed = self.field("page")
        return (max(1, int(typed)) - 1) * PAGE_SIZE if typed.isdecimal() and len(typed) < 7 else 0

    def link(self, name: str, **query: object) -> str:
        given = urlencode({key: value for key, value in query.items() if value})
        path = f"/{self.token}/{quote(self.workspace)}/{name}"
        return f"{path}?{given}" if given else path

    def memory_link(self, memory_id: str) -> str:
        """Link to a memory. Another project's is named by its folder, and opens in that workspace."""
        top, _, rest = memory_id.partition("/")
        if top != WORKSPACES:
            return self.link("memory", id=memory_id)
        name, _, key = rest.partition("/")
        return Page(self.store, self.token, name, {}).link("memory", id=f"workspace/{key}")

    def turned(self, name: str, pages: int) -> str:
        """Link to this list so many pages on."""
        return self.link(
            name, **{key: self.field(key) for key in self.fields} | {"page": self.offset // PAGE_SIZE + 1 + pages}
        )

    def render(self, name: str, status: int = 200, **values: object) -> Response:
        workspaces = [folder.partition("/")[2] for folder in workspace_folders(self.store.layout)]
        shared = {"page": self, "sections": SECTIONS, "workspaces": workspaces, "error": None}
        return HTMLResponse(_templates().get_template(f"{name}.html").render(shared | values), status)

    def redirect(self, name: str, **query: object) -> Response:
        return RedirectResponse(self.link(name, **query), 303)

    def switch(self) -> Response:
        section = self.field("section")
        chosen = Page(self.store, self.token, self.field("workspace") or NO_WORKSPACE, {})
        return chosen.redirect(section if section in SECTIONS else "memories")
