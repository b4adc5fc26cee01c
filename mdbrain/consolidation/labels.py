"""Adds the cues and guards that a model wrote for memories that lack them. No text is changed."""

from contextlib import suppress

from mdbrain.consolidation.batches import LABELLED_CHARS
from mdbrain.consolidation.proposals import Proposal, shown_note
from mdbrain.consolidation.rules import Draft, Note
from mdbrain.errors import InputError
from mdbrain.memory.document import read_document
from mdbrain.memory.guard import Guard, as_yaml, read_guards
from mdbrain.memory.splice import edit_file
from mdbrain.operations.write import saving
from mdbrain.operations.write.details import Details, adding_cues
from mdbrain.store.view import View

_MAX_CUES = 4


def team_notes(view: View) -> list[Note]:
    return []


def needs(draft: Draft, note: Note) -> list[str]:
    """Return the fields to ask for. A guard is only for a text that the model sees whole, with any exceptions."""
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
            written = "; ".join(" ".join(as_yaml([guard]).split()) for guard in guards)
            self._add("guard", path, f"{self._notes[path].row.point} → {written}", guards)
        for path, cues in self.cues.items():
            self._add("cues", path, "; ".join(cues), None)

    def _add(self, action: str, path: str, reason: str, guards: list[Guard] | None) -> None:
        draft, note = self._draft, self._notes[path]
        if path not in draft.untouched:
            return
        with suppress(InputError):  # its header is laid out in a way that cannot be edited
            data = draft.data(note)
            fields = Details(when=self.cues.get(path), guard=guards).fields(read_document(data))
            if fields:
                labelled = edit_file(path, data, fields)
                saving.check_file(labelled)
                draft.add(action, reason, [draft.edit(note, labelled)], "model")
