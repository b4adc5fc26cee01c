"""What every tool has. A tool is defined once for MCP and the bridge.

It is a class: its docstring is the description, its fields are the arguments, and `run` does the work.
A tool reaches only global memories and those of the chat's own workspace, and only reads the team's.
"""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field

from mdbrain.errors import ConflictError
from mdbrain.hosts.tools.caller import Caller
from mdbrain.hosts.tools.paging import Page
from mdbrain.model import HostModel
from mdbrain.operations.notices import as_told, leave_notice
from mdbrain.store.store import Store

# How much of a similar memory, or of a reason, an answer quotes.
SIMILAR_CHARS = 160

Cursor = Annotated[str, Field(max_length=100, description="next_cursor from the previous page of the same call.")]
MemoryId = Annotated[str, Field(min_length=1, max_length=1000, description="An id such as global/editor.")]


class PagedConflictError(ConflictError):
    """A refusal whose message is a page. It already fits the page limits, and must reach the model whole."""


class Tool(BaseModel):
    model_config = ConfigDict(extra="ignore")

    name: ClassVar[str]
    read_only: ClassVar[bool] = False
    # The calling host's own model, where it lends one. The underscore keeps it out of the arguments.
    _host: HostModel | None = None
    _caller: Caller

    @abstractmethod
    def run(self, store: Store) -> Page: ...

    def _announced(self, store: Store, page: Page, notice: str) -> Page:
        """Tell the person of a change: by a notice and, where their host shows none, through the agent."""
        if not leave_notice(store, notice) or self._caller.shows_notices:
            return page
        return page | {"tell_user": as_told(store, notice)}

    @classmethod
    def definition(cls) -> dict[str, Any]:
        schema = cls.model_json_schema()
        for part in (schema, *schema["properties"].values()):
            part.pop("title", None)
            if not part.get("default"):  # every chat pays for these, and an empty default goes without saying
                part.pop("default", None)
        schema.pop("description", None)
        return {"name": cls.name, "description": " ".join((cls.__doc__ or "").split()), "parameters": schema}
