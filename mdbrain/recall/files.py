"""What comes with a file that the agent reads or edits: memories whose `paths` match it, and notes about it."""

from __future__ import annotations

import os
import re

from mdbrain.memory.compounds import whole_terms
from mdbrain.recall.block import SHORTENED, Block, memory_entry
from mdbrain.recall.keywords import Keywords
from mdbrain.recall.missing_files import checkout_folders
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.cache.postings import TITLE
from mdbrain.store.state.chats import NAMED, POINTED, WHOLE, Sent
from mdbrain.store.view import View

_MAX_FILES = 20
# A memory with `paths` is given whole up to this length.
_WHOLE_CHARS = 2000
# Most mentions of a file are not worth telling, so a chat gets this many notes for them, and only for a file that few
# notes name.
_NOTES_A_CHAT = 3
_FEW_NOTES = 3
# Its name among what a chat has been sent.
_ALLOWANCE = "notes about files"


def add_for_files(view: View, block: Block, files: list[str], sent: Sent, reasons: dict[str, str]) -> None:
    paths = [path for file in files[:_MAX_FILES] if (path := _in_project(view, file))]
    if not paths:
        return
    for row in view.catalog.with_paths(Filter.injectable(view.roots)):
        matching = next((path for path in paths if re.match(row.path_pattern, path)), None)
        if matching is None or sent.told(row.path) & {WHOLE, POINTED}:
            continue
        whole = memory_entry(view, "files", row, view.catalog.wording(row)[:_WHOLE_CHARS], WHOLE)
        short = memory_entry(view, "files", row, row.point.rstrip(".…") + SHORTENED, POINTED)
        for entry in (whole, short) if row.chars <= _WHOLE_CHARS else (short,):
            if not block.add(entry):
                sent.note(row.path, row.version, entry.told)
                reasons[row.path] = f"its paths match {matching}"
                break

    for path in paths:
        _add_note_about(view, block, path, sent, reasons)


def _add_note_about(view: View, block: Block, path: str, sent: Sent, reasons: dict[str, str]) -> None:
    used = len(sent.told(_ALLOWANCE))
    row = _note_about(view, path) if used < _NOTES_A_CHAT else None
    if row is None or sent.told(row.path) - {NAMED}:
        return
    shown, told = (row.point, WHOLE) if row.is_short else (row.point.rstrip(".…") + SHORTENED, POINTED)
    if not block.add(memory_entry(view, "files", row, shown, told)):
        sent.note(row.path, row.version, told)
        sent.note(_ALLOWANCE, 0, used)
        reasons[row.path] = f"it is about {path}"


def _in_project(view: View, file: str) -> str:
    """Return a file's path below the root of the chat's checkout, or "" if it lies elsewhere."""
    folders = checkout_folders(view)
    if not folders or "\0" in file:
        return ""
    folder, name = os.path.split(os.path.join(folders[0], file))
    place, top = os.path.join(os.path.realpath(folder), name), folders[-1] + os.sep
    return place[len(top) :].replace(os.sep, "/") if os.path.normcase(place).startswith(os.path.normcase(top)) else ""


def _note_about(view: View, path: str) -> Row | None:
    """Return the note that is most about a file: it is short, or names the file in its title or more than once."""
    name = path.rpartition("/")[2]
    spellings = sorted((term for term in whole_terms(path) if "/" in term), key=len)[:1]
    # A name of several words tells a file without its folder, whereas index.ts does not.
    spellings += [term for term in whole_terms(name)[:1] if "_" in term or name == path]
    keywords = Keywords(view, spellings)
    naming = keywords.scores(dict.fromkeys(spellings, 1))
    if not naming or len(naming) > _FEW_NOTES:
        return None
    found = keywords.found(set(naming))
    among = Filter.injectable([scope.root for scope in view.scopes if scope.is_project])
    for row in sorted(view.catalog.numbered(list(naming), among), key=lambda row: -naming[row.rowid]):
        sections = found[row.rowid].sections
        mentions = sum(max(counts.values()) for counts in sections.values())
        if not row.path_pattern and (row.sections == 1 or TITLE in sections or mentions > 1):
            return row
    return None
