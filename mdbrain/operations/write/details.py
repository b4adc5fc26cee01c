"""Checks the header fields that a person or an agent gives, and turns them into changes to a header."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from mdbrain.errors import InputError, Said
from mdbrain.memory import origin
from mdbrain.memory.document import Document, read_document, read_tags
from mdbrain.memory.keys import fold, kind_named
from mdbrain.memory.splice import Field, edit_file
from mdbrain.operations.read.lookup import check_text
from mdbrain.store import gate
from mdbrain.store.view import View
from mdbrain.text.dates import format_time, parse_time
from mdbrain.text.globs import glob_fault, read_globs
from mdbrain.text.privacy.off_record import without_private
from mdbrain.text.terms import outdates

_MAX_LABEL_CHARS = 80
_MAX_TAGS = 50
_MAX_REASON_CHARS = 500
_MAX_DESCRIPTION_CHARS = 1000
_MAX_CUE_CHARS = 300
_MAX_CUES = 12


@dataclass(frozen=True)
class Details:
    """Header fields to set. None leaves one alone; `tags` are added to those there, and `untags` taken away.

    "never" clears an expiry, and an empty description, guard, or list of paths or cues removes the one that is there.
    A guard is YAML, or what that would be read as.
    """

    kind: str | None = None
    tags: Sequence[str] = ()
    pin: bool | None = None
    expires: str | date | None = None
    description: str | None = None
    paths: Sequence[str] | None = None
    untags: Sequence[str] = ()
    guard: object = None
    when: Sequence[str] | None = None

    def fields(self, current: Document) -> dict[str, Field]:
        fields: dict[str, Field] = {}
        if self.kind and (kind := kind_named(_label(self.kind, Said("kind"), _MAX_LABEL_CHARS))) != current.kind:
            fields["kind"] = kind
        leaving = set(map(fold, _tags(self.untags)))
        tags = list(dict.fromkeys([*(tag for tag in current.tags if fold(tag) not in leaving), *_tags(self.tags)]))
        if set(tags) != set(current.tags):
            fields["tags"] = tags or None
        if self.pin is not None and self.pin != current.pinned:
            fields["pinned"] = self.pin or None
        if self.expires is not None:
            fields["expires"] = _expiry(str(self.expires))
        description = _label(self.description or "", Said("description"), _MAX_DESCRIPTION_CHARS)
        if description and (current.is_described_by_text or description != current.description):
            fields["description"] = description
        if (cues := _cues(self.when or ())) and cues != current.cues:
            fields["when"] = cues
        if self.paths is not None and (paths := _globs(self.paths)) != current.paths:
            fields |= {"paths": paths or None, "globs": None, "applyto": None}
        if self.guard is not None:
            fields |= _guard_fields(self.guard, current)
        return fields

    def written_for_text(self) -> dict[str, bool]:
        """Return each of a document's fields of that name that is given: True to set it, and False to remove it."""
        given = {"description": self.description, "when": None if self.when is None else "".join(_cues(self.when))}
        return {name: bool(value.strip()) for name, value in given.items() if value is not None}


def _cues(given: Sequence[str]) -> list[str]:
    # A private span may run from one cue into the next.
    items = [check_text(item, "cue") for item in ([given] if isinstance(given, str) else given)]
    labels = (_label(line, Said("cue"), _MAX_CUE_CHARS) for line in without_private("\n".join(items)).split("\n"))
    cues = list(dict.fromkeys(filter(None, labels)))
    if len(cues) > _MAX_CUES:
        raise InputError(
            Said("{count} cues is over the limit of {limit}.", count=len(cues), limit=_MAX_CUES), Said("Give fewer.")
        )
    return cues


def _guard_fields(given: object, current: Document) -> dict[str, Field]:
    from mdbrain.memory.guard import as_written, parse_guards, read_guards

    # Each may be written as on the command line, which is how the refusal of a faulty one shows it.
    guards = read_guards(
        [
            guard
            for item in (given if isinstance(given, list) else [given] if given else [])
            for guard in (parse_guards(check_text(item, "guard")) if isinstance(item, str) else [item])
        ]
    )
    for guard in guards:
        gate.to_save("\n".join(text for value in guard.values() if isinstance(value, list) for text in value))
    return {} if guards and guards == current.guard else {"guard": as_written(guards)}


def _tags(given: Sequence[str]) -> list[str]:
    items = [given] if isinstance(given, str) else given
    tags = [_label(tag, Said("tag"), _MAX_LABEL_CHARS) for item in items for tag in read_tags(without_private(item))]
    if len(tags) > _MAX_TAGS:
        raise InputError(
            Said("{count} tags is over the limit of {limit}.", count=len(tags), limit=_MAX_TAGS), Said("Give fewer.")
        )
    return tags


def _globs(given: Sequence[str]) -> list[str]:
    items = [given] if isinstance(given, str) else given
    globs = [glob for item in items for glob in read_globs(_label(item, Said("path"), _MAX_DESCRIPTION_CHARS))]
    if fault := glob_fault(globs):
        raise InputError(
            Said("The paths cannot be used: {reason}", reason=fault), Said('Give globs such as "packages/web/**".')
        )
    return globs


def _label(value: str, what: str, limit: int) -> str:
    label = " ".join(without_private(check_text(value, what)).split())
    if len(label) > limit:
        raise InputError(
            Said("The {field} is over the limit of {limit} characters.", field=what, limit=limit), Said("Shorten it.")
        )
    gate.to_save(label)
    return label


def _expiry(typed: str) -> str | None:
    if typed.strip().lower() == "never":
        return None
    seconds = parse_time(typed, end_of_day=True)
    return format_time(seconds).removesuffix("T23:59:59Z")


def fields_as_text(document: Document) -> dict[str, str]:
    """Return each header field as a person would type it. A description that is only the text's opening is no field."""
    from mdbrain.memory.guard import as_yaml

    return {
        "description": "" if document.is_described_by_text else document.description,
        "when": "\n".join(document.cues),
        "kind": document.kind,
        "tags": ", ".join(document.tags),
        "paths": "\n".join(document.paths),
        "guard": as_yaml(document.guard),
        "expires": "" if document.expires is None else format_time(document.expires).removesuffix("T23:59:59Z"),
        "pinned": "true" if document.pinned else "",
    }


def changed_fields(old: bytes, new: bytes) -> list[str]:
    """Return a sentence for each header field that differs between two versions of a file."""
    if old == new:
        return []
    before, after = (fields_as_text(gate.document_to_give(read_document(data))) for data in (old, new))
    return [
        Said("Its field {name} changed from {old} to {new}.", name=name, old=_on_a_line(was), new=_on_a_line(now))
        for name, was in before.items()
        if (now := after[name]) != was
    ]


def _on_a_line(value: str) -> str:
    return ", ".join(value.splitlines()) or "—"


def widening(details: Details, current: Document) -> Details:
    """Text that is saved again still holds wherever it did, and with no paths that is everywhere."""
    if not (added := _globs(details.paths or ())):
        return details
    return replace(details, paths=list(dict.fromkeys([*current.paths, *added])) if current.paths else None)


def revival(view: View, path: str, current: Document) -> dict[str, Field]:
    """Return the header changes that make a hidden memory valid."""
    fields: dict[str, Field] = {}
    if current.invalid:
        fields |= {"invalid": None, "invalid_reason": None}
    if current.expires is not None and current.expires < view.now:
        fields["expires"] = None
    if (row := view.catalog.at(path)) and row.is_outdated:
        # Its rule file no longer has it, so it can stand only as the person's own.
        fields[origin.FIELD] = None
    return fields


def invalidation(now: float, reason: str | None) -> dict[str, Field]:
    reason = _label(reason or "", Said("reason"), _MAX_REASON_CHARS)
    return {"invalid": format_time(now), "invalid_reason": reason or None}


def adding_cues(details: Details, kept: list[str]) -> Details:
    """Cues that come with added text join those of the rest, and the oldest make way."""
    added = _cues(details.when or ())
    return replace(details, when=list(dict.fromkeys([*kept, *added]))[-_MAX_CUES:]) if added else details


def set_aside(view: View, path: str, current: Document) -> set[str]:
    """Return the fields that a file still has, though a hand edit has replaced the text that they were written for."""
    if (row := view.catalog.at(path)) is None:
        return set()
    in_use = {"description": row.description, "when": "\n".join(json.loads(row.cues))}
    written = gate.document_to_give(current).written_for_text()
    return {name for name, value in written.items() if value and value != in_use[name]}


def outdated_by(view: View, path: str, current: Document, text: str) -> set[str]:
    """Return the fields that must go when a file is saved with this text."""
    written = current.written_for_text()
    outdated = {name for name, value in written.items() if value and outdates(value, current.text, text)}
    return outdated | set_aside(view, path, current)


def without_fields(path: str, data: bytes, names: set[str]) -> bytes:
    """Return a file without some of the fields that are written for its text."""
    # One under `metadata:` is not edited, but an empty one at the top overrides it.
    for emptied in (None, ""):
        if names and (left := [name for name in sorted(names) if read_document(data).written_for_text()[name]]):
            data = edit_file(path, data, dict.fromkeys(left, emptied))
    return data
