"""One request: its fields, the store as seen from the chosen workspace, and the addresses that it can lead to.

A *place* is an address below the token, such as `shop-1a2b3c4d/memory?id=global/editor`.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from urllib.parse import parse_qs, quote, unquote, urlencode

from mdbrain.errors import BrainError, NotFoundError, Said
from mdbrain.operations.workspaces.linking import checkout_of
from mdbrain.store.cache.scan import workspace_folders
from mdbrain.store.scopes import WORKSPACE, WORKSPACES
from mdbrain.store.store import Store
from mdbrain.store.view import View
from mdbrain.web.language import Language
from mdbrain.web.site import Notice, Site

NO_WORKSPACE = "-"
PAGE_SIZE = 25

Fields = dict[str, list[str]]


def parse_fields(text: str) -> Fields:
    return parse_qs(text, keep_blank_values=True)


def workspace_name(root: str) -> str:
    return root.partition("/")[2] or NO_WORKSPACE


@dataclass(frozen=True)
class Page:
    """When a form is refused, the page that it came from is shown again with the `error` and the `refused` fields."""

    site: Site
    language: Language
    workspace: str
    name: str
    query: Fields = field(default_factory=dict)
    form: Fields = field(default_factory=dict)
    error: BrainError | None = None
    refused: dict[str, str] = field(default_factory=dict)

    @cached_property
    def store(self) -> Store:
        started = self.site.store
        if self.workspace == NO_WORKSPACE:
            return replace(started, directory=started.inspect(_project_without_workspace))
        scope = f"{WORKSPACES}/{self.workspace}"
        if scope not in workspace_folders(started.layout):
            raise NotFoundError(Said("There is no workspace {name}.", name=f"{self.workspace!r:.100}"))
        return replace(started, directory=started.inspect(lambda view: checkout_of(view, scope)), scope=scope)

    def field(self, name: str) -> str:
        return (self.form.get(name) or self.query.get(name) or [""])[-1]

    @property
    def sent(self) -> dict[str, str]:
        return {name: values[-1] for name, values in self.form.items()}

    @property
    def offset(self) -> int:
        return self.offset_by("page")

    def offset_by(self, name: str) -> int:
        """Return where the list starts whose page number is in this field."""
        typed = self.field(name)
        return (max(1, int(typed)) - 1) * PAGE_SIZE if typed.isdecimal() and len(typed) < 7 else 0

    def within(self, workspace: str) -> "Page":
        return Page(self.site, self.language, workspace, self.name)

    def at_home(self) -> "Page":
        """Return this page in the workspace of the directory that the server was started in."""
        return self.within(
            self.site.store.inspect(lambda view: view.workspace.name if view.workspace else NO_WORKSPACE)
        )

    def owner(self, memory_id: str) -> tuple["Page", str]:
        """Return where a memory can be reached, and its id there. Another project's is named by its folder."""
        top, _, rest = memory_id.partition("/")
        name, _, key = rest.partition("/")
        return (self.within(name), f"{WORKSPACE}/{key}") if top == WORKSPACES and key else (self, memory_id)

    def place(self, name: str, /, **query: object) -> str:
        given = urlencode({key: value for key, value in query.items() if value})
        return f"{quote(self.workspace)}/{name}" + (f"?{given}" if given else "")

    def here(self, **changes: object) -> str:
        """Return this place, without the notice of an earlier action, and with some of its query changed."""
        return self.place(self.name, **{key: values[-1] for key, values in self.query.items()} | {"done": ""} | changes)

    def back(self) -> "Page":
        """Return the page that a form was sent from."""
        return self.at(self.field("back") or self.here())

    def at(self, place: str) -> "Page":
        path, _, query = place.partition("?")
        workspace, _, name = path.partition("/")
        return Page(self.site, self.language, unquote(workspace) or NO_WORKSPACE, name, parse_fields(query))

    def address(self, place: str) -> str:
        return f"/{self.site.token}/{place}"

    def link(self, name: str, /, **query: object) -> str:
        return self.address(self.place(name, **query))

    def varied(self, **changes: object) -> str:
        """Link to the first page of this list with some of its query changed."""
        return self.address(self.here(**{"page": ""} | changes))

    def turned(self, pages: int, name: str) -> str:
        return self.address(self.here(**{name: self.offset_by(name) // PAGE_SIZE + 1 + pages}))

    def memory_link(self, memory_id: str) -> str:
        owner, own_id = self.owner(memory_id)
        return owner.link("memory", id=own_id)

    def done(self, notice: Notice, place: str = "") -> str:
        """Return the address that shows an action's notice: at a place, or else where its form was sent from."""
        place = place or self.back().here()
        return self.address(f"{place}{'&' if '?' in place else '?'}done={self.site.notices.put(notice)}")

    def kept_within(self, count: int, name: str = "page") -> "Page":
        """Return the last page of a list, if an action has just taken all the rows of this one."""
        if not (self.field("done") and 0 < count <= self.offset_by(name)):
            return self
        return replace(self, query=self.query | {name: [str((count - 1) // PAGE_SIZE + 1)]})


def _project_without_workspace(view: View) -> str | None:
    """A project that has no memories yet sees only global ones, and gets its workspace from the first that is added."""
    return view.directory if view.project and not (view.workspace or view.is_disabled) else None
