"""What a model finds in chats, whether it read their summaries or what the person typed."""

from copy import copy
from typing import Any, Literal

from pydantic import BaseModel

from mdbrain.consolidation.by_model.proposals import addition
from mdbrain.consolidation.rules import Draft
from mdbrain.operations.workspaces.linking import claim, edit_record
from mdbrain.operations.write.plan import Edit
from mdbrain.store.layout import RECORD_FILE
from mdbrain.store.scopes import GLOBAL
from mdbrain.store.view import View

_MIN_QUOTE_BYTES = 8


class Memories(BaseModel):
    """An answer. Each item is checked alone, so that a bad one does not sink the rest."""

    memories: list[Any]


class Found(BaseModel):
    text: str
    kind: Literal["fact", "decision", "preference", "instruction"] = "fact"
    scope: Literal["global", "workspace"] = "workspace"


def quoted(quote: str, text: str) -> str:
    """Return a quote on one line if the text has it word for word, and otherwise ""."""
    words = " ".join(quote.split())
    return words if len(words.encode()) >= _MIN_QUOTE_BYTES and words in " ".join(text.split()) else ""


def view_from(view: View, directory: str) -> View:
    there = copy(view)
    there.directory = directory
    there.load_top_level()
    return there


def new_files(draft: Draft, there: View, found: Found) -> list[Edit]:
    """Return the new memory, and the record of its workspace if it would be the project's first."""
    if found.scope == "global":
        return [addition(draft, found.text, GLOBAL, found.kind)]
    workspace, fields = claim(there, there.require_project(), there.workspace)
    record = Edit(f"{workspace.scope}/{RECORD_FILE}", None, edit_record(None, fields).decode())
    return [addition(draft, found.text, workspace.scope, found.kind), *([] if there.workspace else [record])]
