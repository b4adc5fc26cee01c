"""Adds the cues and guards that a model wrote for memories that lack them. No text is changed."""

from contextlib import suppress

import tomlkit

from mdbrain.consolidation.by_model.batches import LABELLED_CHARS
from mdbrain.consolidation.by_model.proposals import Proposal, shown_note
from mdbrain.consolidation.choosing import RepeatError
from mdbrain.consolidation.rules import Draft, Note
from mdbrain.errors import InputError, Said
from mdbrain.memory.document import read_document
from mdbrain.memory.guard import Guard, on_one_line, read_guards
from mdbrain.memory.splice import edit_file
from mdbrain.operations.workspaces.linking import edit_record
from mdbrain.operations.write import saving
from mdbrain.operations.write.details import Details, adding_cues
from mdbrain.operations.write.plan import Edit
from mdbrain.store.cache.filter import Filter, is_rule
from mdbrain.store.cache.team_cues import FIELD, MARK_CHARS, items_in
from mdbrain.store.layout import RECORD_FILE
from mdbrain.store.scopes import PIECE_MARK, is_team
from mdbrain.store.view import View

_MAX_CUES = 4


def team_notes(view: View) -> list[Note]:
    """Return the notes of this project's team. Its rules always stand, and are the team's to word."""
    roots = [root for root in view.roots if is_team(root)] if view.workspace else []
    rows = view.catalog.select(Filter.valid(roots)) if roots else []
    return [
        Note(row, view.catalog.text(row), row.fingerprint)
        for row in rows
        if not (is_rule(row) or row.is_cut or PIECE_MARK in row.path)
    ]


def needs(draft: Draft, note: Note) -> list[str]:
    """Return the fields to ask for. A guard is only for a text that the model sees whole, with any exceptions."""
    if is_team(note.row.path):
        return ["when"] if note.row.cues == "[]" else []
    if not draft.may_change(note, header_only=True):
        return []
    lacks = {"when": note.row.cues == "[]", "guard": note.row.guard == "[]" and len(note.text) <= LABELLED_CHARS}
    return [name for name in lacks if lacks[name]]


class Labels:
    """The checked cues and guards for a draft, by path."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._notes: dict[str, Note] = {}
        self._guards: dict[str, list[Guard]] = {}
        self.cues: dict[str, list[str]] = {}

    def take(self, proposal: Proposal, shown: dict[str, Note]) -> None:
        """Keep a memory's labels. A guard that is refused leaves its cues standing."""
        note = shown_note(shown, next(iter(proposal.ids), ""))
        path, wanted = note.row.path, needs(self._draft, note)
        self._notes[path] = note
        if "when" in wanted and (cues := adding_cues(Details(when=proposal.when[:_MAX_CUES]), []).when):
            self.cues[path] = [cue for cue in cues if cue.strip()]
        if "guard" in wanted and (guards := read_guards(proposal.guard)):
            guards = [{key: value for key, value in guard.items() if key != "strict"} for guard in guards]
            Details(guard=guards).fields(read_document(b""))  # refuses one that holds a secret
            self._guards[path] = guards

    def add_steps(self) -> None:
        for path, guards in self._guards.items():
            self._add("guard", path, f"{self._notes[path].row.point} → {on_one_line(guards)}", guards)
        for path, cues in self.cues.items():
            self._add("cues", path, "; ".join(cues), None)
        self._add_for_team()

    def _add_for_team(self) -> None:
        """These are one step, since they all go into one file. It also drops the cues that have lapsed."""
        draft, view = self._draft, self._draft.view
        new = {self._notes[path].fingerprint[:MARK_CHARS]: cues for path, cues in self.cues.items() if is_team(path)}
        path = f"{view.workspace.scope}/{RECORD_FILE}" if view.workspace else ""
        if not (new and (blob := view.catalog.committed(path))) or view.catalog.problems(path):
            return
        current = {note.fingerprint[:MARK_CHARS] for note in team_notes(view)}
        kept = [item for item in items_in(view.catalog.parsed("record")[path]) if item[:MARK_CHARS] in current]
        items = tomlkit.item([*kept, *(f"{mark} {cue}" for mark, cues in new.items() for cue in cues)])
        record = edit_record(draft.git.blob(blob), {FIELD: items.multiline(True)})
        reason = Said("for {count} of the team's notes, kept in your own store", count=len(new))
        with suppress(RepeatError):
            draft.add("cues", reason, [Edit(path, blob, record.decode())], "model")

    def _add(self, action: str, path: str, reason: str, guards: list[Guard] | None) -> None:
        draft, note = self._draft, self._notes[path]
        if path not in draft.untouched:
            return
        with suppress(InputError):  # its header is laid out in a way that cannot be edited, or it has been turned down
            data = draft.data(note)
            fields = Details(when=self.cues.get(path), guard=guards).fields(read_document(data))
            if fields:
                labelled = edit_file(path, data, fields)
                saving.check_file(labelled)
                draft.add(action, reason, [draft.edit(note, labelled)], "model")
