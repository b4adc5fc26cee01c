"""What comes with a file that the agent reads or edits: memories whose `paths` match it, and notes about it."""

from __future__ import annotations

import json
import os
import re

from mdbrain.errors import Said
from mdbrain.recall.block import Block, as_shortened, memory_entry
from mdbrain.recall.orders import rule_entries
from mdbrain.recall.parts import add_names
from mdbrain.search.keywords import Keywords
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter, is_rule
from mdbrain.store.cache.postings import TITLE
from mdbrain.store.chats.sent import NAMED, ORDER, POINTED, WHOLE, Sent
from mdbrain.store.view import View, checkout_folders
from mdbrain.text.compounds import whole_terms
from mdbrain.text.globs import as_pattern, below_root

_MAX_FILES = 20
# A name that only a wildcard matches.
_ANY_NAME = "\ufffd" * 8
# Rules leave some of the block for the names of those that do not fit.
_RULES_PERCENT = 88
# A note with `paths` is given whole up to this length.
_WHOLE_CHARS = 2000
# Most mentions of a file are not worth telling, so a chat gets this many notes for them, and only for a file that few
# notes name.
_NOTES_A_CHAT = 3
_FEW_NOTES = 3
# Names among what a chat has been sent.
_LEFT_OUT = "rules for files left out"
_ALLOWANCE = "notes about files"


def add_for_files(view: View, block: Block, files: list[str], sent: Sent, reasons: dict[str, str]) -> None:
    paths = [path for file in files[:_MAX_FILES] if (path := _in_project(view, file))]
    if not paths:
        return
    due = []
    for row in view.catalog.with_paths(Filter.injectable(view.roots)):
        if not sent.told_of(row.path, row.version) & {WHOLE, ORDER}:
            pattern = _pattern_here(view, row)
            if matching := next((path for path in paths if re.match(pattern, path)), None):
                reasons[row.path] = Said("its paths match {path}", path=matching)
                due.append(row)
    due.sort(key=lambda row: (not row.home.is_in_store, not row.pinned, row.id))
    _add_rules(view, block, [row for row in due if is_rule(row)], sent, reasons)
    for row in (row for row in due if not is_rule(row)):
        _add_note(view, block, row, sent, reasons)
    for path in paths:
        _add_note_about(view, block, path, sent, reasons)


def rules_for_folder(view: View) -> list[Row]:
    """Return the rules whose `paths` cover the chat's own folder, whatever a file in it may be called."""
    any_file = _in_project(view, os.path.join(_ANY_NAME, _ANY_NAME))
    rows = view.catalog.with_paths(Filter.injectable(view.roots))
    return [row for row in rows if is_rule(row) and re.match(_pattern_here(view, row), any_file)]


def _add_rules(view: View, block: Block, rows: list[Row], sent: Sent, reasons: dict[str, str]) -> None:
    """Give the orders, and their reasons if all of those fit too. A rule that is left out comes with a later call."""
    forms = [rule_entries(view, _part_for(row, sent), row) for row in rows]
    share = block.budget.share(_RULES_PERCENT)
    has_room = not share.lacks(tuple(map(sum, zip((0,) * 5, *(block.cost(whole) for _, whole in forms), strict=True))))
    left_out = []
    for row, (order, whole) in zip(rows, forms, strict=True):
        entry = whole if has_room else order
        if limit := block.add(entry, share):
            reasons[row.path] = _without_room(reasons[row.path], limit)
            left_out.append(row)
        else:
            sent.note(row.path, row.version, entry.told)
    add_names(block, left_out, sent, _LEFT_OUT)


def _add_note(view: View, block: Block, row: Row, sent: Sent, reasons: dict[str, str]) -> None:
    part = _part_for(row, sent)
    entries = [memory_entry(view, part, row, view.catalog.wording(row), WHOLE)] if row.chars <= _WHOLE_CHARS else []
    if POINTED not in sent.told_of(row.path, row.version):
        entries.append(memory_entry(view, part, row, as_shortened(row.point), POINTED))
    limit = ""
    for entry in entries:
        if not (limit := block.add(entry)):
            sent.note(row.path, row.version, entry.told)
            return
    reasons[row.path] = _without_room(reasons[row.path], limit)


def _without_room(reason: str, limit: str) -> str:
    return Said("{outcome}, but there is no room ({reason})", outcome=reason, reason=limit)


def _part_for(row: Row, sent: Sent) -> str:
    return "files" if sent.version(row.path) in (None, row.version) else "changed"


def _pattern_here(view: View, row: Row) -> str:
    """The cache's pattern takes each glob as below the root. Only here is it known what an absolute one means."""
    if not re.search(r'"!?(?:/|~|[A-Za-z]:)', row.paths):
        return row.path_pattern
    given = json.loads(row.paths)
    globs = globs_here(view, given)
    return row.path_pattern if globs == given else as_pattern(globs) or row.path_pattern


def globs_here(view: View, globs: list[str]) -> list[str]:
    """Return globs with each absolute one made relative, if it leads into any checkout of the chat's project."""
    roots = checkout_folders(view)[-1:] + ([view.project.root] if view.project else [])
    roots += view.workspace.paths if view.workspace else []
    return [below_root(glob, roots) for glob in globs]


def _add_note_about(view: View, block: Block, path: str, sent: Sent, reasons: dict[str, str]) -> None:
    used = len(sent.told(_ALLOWANCE))
    row = _note_about(view, path) if used < _NOTES_A_CHAT else None
    if row is None or sent.told_of(row.path, row.version) - {NAMED, ORDER}:
        return
    part = _part_for(row, sent)
    shown, told = (row.point, WHOLE) if row.is_short else (as_shortened(row.point), POINTED)
    reasons[row.path] = Said("it is about {path}", path=path)
    if limit := block.add(memory_entry(view, part, row, shown, told)):
        reasons[row.path] = _without_room(reasons[row.path], limit)
    else:
        sent.note(row.path, row.version, told)
        if part == "files":
            sent.note(_ALLOWANCE, 0, used)


def _in_project(view: View, file: str) -> str:
    """Return a file's path below the root of the chat's checkout, or "" if it lies elsewhere."""
    folders = checkout_folders(view)
    if not folders or "\0" in file:
        return ""
    folder, name = os.path.split(os.path.join(folders[0], file))
    place, top = os.path.join(os.path.realpath(folder), name), folders[-1] + os.sep
    return place[len(top) :].replace(os.sep, "/") if os.path.normcase(place).startswith(os.path.normcase(top)) else ""


class _Naming:
    """The notes that name a file. One is about it if it is one line, or its title names it. A mention is no sign."""

    def __init__(self, view: View, path: str) -> None:
        name = path.rpartition("/")[2]
        spellings = sorted((term for term in whole_terms(path) if "/" in term), key=len)[:1]
        # A name of several words tells a file without its folder, whereas index.ts does not.
        spellings += [term for term in whole_terms(name)[:1] if "_" in term or name == path]
        self._view = view
        self._keywords = Keywords(view, spellings)
        self._scores = self._keywords.scores(dict.fromkeys(spellings, 1))
        self.are_few = 0 < len(self._scores) <= _FEW_NOTES

    def judged(self) -> list[tuple[Row, str]]:
        """Return each note, nearest first, with why it does not come. That is "" for one at most."""
        rows = self._view.catalog.numbered(list(self._scores), Filter.injectable(self._view.roots))
        found = self._keywords.found(set(self._scores)) if self.are_few else {}
        judged: list[tuple[Row, str]] = []
        chosen = ""
        for row in sorted((row for row in rows if not row.path_pattern), key=lambda row: -self._scores[row.rowid]):
            reason = ""
            if not row.home.is_project:
                reason = Said("it names this file, but only a project's notes come with one")
            elif not self.are_few:
                reason = Said(
                    "{count} notes name this file, and none comes when over {most} do",
                    count=len(self._scores),
                    most=_FEW_NOTES,
                )
            elif not (row.is_short or TITLE in found[row.rowid].sections):
                reason = Said("it only mentions this file: it is long, and its title does not name it")
            elif chosen:
                reason = Said("only one note comes, and {id} is nearer", id=chosen)
            else:
                chosen = row.id
            judged.append((row, reason))
        return judged


def _note_about(view: View, path: str) -> Row | None:
    naming = _Naming(view, path)
    return next((row for row, reason in naming.judged() if not reason), None) if naming.are_few else None


def misses_at(view: View, file: str) -> dict[str, str] | None:
    """Return why each note that names a file does not come with it, or None if the file is not in the project."""
    path = _in_project(view, file)
    return {row.path: reason for row, reason in _Naming(view, path).judged() if reason} if path else None
