"""Settles a contradiction that a model found. The model only points at two sentences: their dates decide."""

import re

from mdbrain.consolidation.by_model.proposals import Proposal, is_free, shown_note
from mdbrain.consolidation.rules import Draft, Note
from mdbrain.errors import InputError, Said
from mdbrain.memory.splice import edit_file
from mdbrain.operations.read.history import ids_among
from mdbrain.operations.write import saving
from mdbrain.results.consolidation import Report
from mdbrain.store.cache.filter import is_rule
from mdbrain.text.dates import DAY_SECONDS, format_time
from mdbrain.text.particulars import particulars

_MIN_QUOTE_CHARS = 4
_SHOWN_CHARS = 200


def settle(draft: Draft, proposal: Proposal, shown: dict[str, Note]) -> list[Report]:
    """Add the step that lets the newer statement stand, or else return the question for the person."""
    if not len(set(proposal.ids)) == len(proposal.ids) == len(proposal.quotes) == 2:
        raise InputError("A contradiction needs two memories, and a quote from each.")
    notes = [shown_note(shown, memory_id) for memory_id in proposal.ids]
    sides = [(note, _find(note, quote)) for note, quote in zip(notes, proposal.quotes, strict=True)]
    (old, stale), (new, fresh) = sorted(sides, key=lambda side: side[0].row.updated)
    if _is_struck(stale) or _is_struck(fresh):
        return []  # it has been settled
    old_day, new_day = (format_time(note.row.updated)[:10] for note in (old, new))
    old_words, new_words = (" ".join(match[0].split()) for match in (stale, fresh))
    earlier, later = f'"{old_words[:_SHOWN_CHARS]}" ({old_day})', f'"{new_words[:_SHOWN_CHARS]}" ({new_day})'
    if not (_gives_way(old, new) and is_free(draft, old) and new.row.path in draft.untouched):
        question = Said("Which holds: {old} or {new}?", old=earlier, new=later)
        return [Report(kind="contradiction", message=question, ids=ids_among(draft.view, [old.row.path, new.row.path]))]
    rest = old.text[: stale.start()] + old.text[stale.end() :]
    if len(rest) < len(stale[0]) and not particulars(rest):
        edit = draft.hiding(old, f"contradicted by {new.row.id}")
    else:
        # The rest of the memory may well hold, so only the sentence is struck out, and the memory keeps its age.
        correction = f"~~{stale[0]}~~ ({new_day}, [[{new.row.key}]]: {new_words})"
        text = old.text[: stale.start()] + correction + old.text[stale.end() :]
        data = edit_file(old.row.path, draft.data(old), {"updated": format_time(old.row.updated)}, text=text)
        saving.check_file(data)
        edit = draft.edit(old, data)
    reason = Said("{old} gives way to {id}: {new}", old=earlier, id=new.row.id, new=later)
    draft.add("settle", reason, [edit], "model", survivor=new)
    return []


def _find(note: Note, quote: str) -> re.Match[str]:
    match = re.search(r"\s+".join(map(re.escape, quote.split())), note.text)
    if match is None or len(match[0]) < _MIN_QUOTE_CHARS:
        raise InputError(f"Its quote is not in {note.row.told_id}.")
    return match


def _is_struck(quote: re.Match[str]) -> bool:
    spans = re.finditer(r"(?s)(?<!~)~~(?!~).+?~~", quote.string)
    return any(span.start() < quote.end() and quote.start() < span.end() for span in spans)


def _gives_way(old: Note, new: Note) -> bool:
    """Memories of one day may only have been copied in that order. A note never overrules a rule, or another scope."""
    is_later = new.row.updated - old.row.updated >= DAY_SECONDS
    return is_later and old.row.scope == new.row.scope and (is_rule(new.row) or not is_rule(old.row))
