"""The operations that need no model. Each memory is in at most one, so that any of them can be skipped."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from mdbrain.consolidation.choosing import RepeatError, mark_of, rejected
from mdbrain.consolidation.relative_time import annotated, mentions_relative_time
from mdbrain.errors import InputError, Said
from mdbrain.memory.document import read_document
from mdbrain.memory.header import read_header, split
from mdbrain.memory.splice import edit_file
from mdbrain.operations.write.details import invalidation
from mdbrain.operations.write.plan import Edit, Step
from mdbrain.store.cache.catalog import Row
from mdbrain.store.cache.filter import Filter
from mdbrain.store.disk import read_file
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import key_of
from mdbrain.store.view import View
from mdbrain.text.dates import DAY_SECONDS, day_named, format_time, parse_time, to_datetime
from mdbrain.text.fingerprint import fingerprint


@dataclass
class Note:
    """A memory under consideration. `text` and `fingerprint` are as they will be once it is dated."""

    row: Row
    text: str
    fingerprint: str
    dated: str = ""


class Draft:
    """A plan being drawn up, with the memories that no step has touched yet, newest first."""

    def __init__(self, view: View, git: Git, scopes: list[str]) -> None:
        self.view = view
        self.git = git
        self.steps: list[Step] = []
        self.scopes = scopes
        # The fingerprints of the texts that a model's steps bring.
        self.proposed: set[str] = set()
        self._rejected = rejected(view)
        self._damaged = {path for path, _ in view.catalog.problems()}
        rows = view.catalog.select(Filter(scopes, invalid=False, pending=False))
        self.untouched = {row.path: Note(row, view.catalog.text(row), row.fingerprint) for row in rows}

    def may_change(self, note: Note, *, header_only: bool = False) -> bool:
        path = note.row.path
        is_committed = self.view.catalog.committed(path) == self.view.catalog.on_disk(path)
        # A model would rewrite it without what it was not given, and a plan would show that to an agent.
        return (
            not (note.row.is_locked or note.row.is_cut)
            and (header_only or note.row.guard == "[]")
            and path not in self._damaged
            and is_committed
        )

    def data(self, note: Note) -> bytes:
        return self.git.blob(self.view.catalog.committed(note.row.path) or "")

    def edit(self, note: Note, data: bytes) -> Edit:
        return Edit(note.row.path, self.view.catalog.committed(note.row.path), data.decode())

    def hiding(self, note: Note, reason: str) -> Edit:
        return self.edit(note, edit_file(note.row.path, self.data(note), invalidation(self.view.now, reason)))

    def add(
        self, action: str, reason: str, edits: list[Edit], origin: str = "rule", survivor: Note | None = None
    ) -> None:
        if origin != "rule" and self._rejected and mark_of(self.view, action, edits) in self._rejected:
            raise RepeatError("It has been turned down.")
        relies_on = {survivor.row.path: survivor.row.fingerprint} if survivor else {}
        self.steps.append(Step(len(self.steps) + 1, action, reason, edits, origin, relies_on))
        if origin == "model":
            self.proposed.add(fingerprint(read_document(edits[0].content.encode()).text))
        for edit in edits:
            self.untouched.pop(edit.path, None)

    def invalidate(self, note: Note, reason: str, survivor: Note | None = None) -> None:
        if self.may_change(note):
            with suppress(InputError):  # its header is laid out in a way that cannot be edited
                self.add("invalidate", reason, [self.hiding(note, reason)], survivor=survivor)


def apply_rules(draft: Draft) -> None:
    """Draw up the steps, in an order after which a second plan finds nothing."""
    _restore_untimely(draft)
    _retire_old(draft)
    for note in draft.untouched.values():
        # "Deployed yesterday", written on two days, is two facts: so texts are compared as dated.
        if mentions_relative_time(note.text) and draft.may_change(note):
            _date(draft, note)
    _merge_duplicates(draft, across_scopes=False)
    _trim_profile(draft)
    _merge_duplicates(draft, across_scopes=True)
    for note in [note for note in draft.untouched.values() if note.dated]:
        draft.add(
            "annotate",
            Said("a relative time gets the date on which it was written"),
            [draft.edit(note, note.dated.encode())],
        )


def _why_old(view: View, row: Row) -> str:
    """Return why a memory has had its time, or ""."""
    max_days = view.settings.number("consolidation.invalidate_after_days")
    if row.expires is not None and row.expires < view.now:
        return Said("expired on {day}", day=format_time(row.expires)[:10])
    if max_days and view.now - row.updated > max_days * DAY_SECONDS:
        return Said("not updated for over {days} days", days=max_days)
    return ""


def _restore_untimely(draft: Draft) -> None:
    """Take back what `_retire_old` did under a clock that was ahead, unless its reason is true by now."""
    view = draft.view
    for row in view.catalog.select(Filter(draft.scopes, invalid=True)):
        if _why_old(view, row) or not row.invalid_reason.startswith(("expired on", "not updated for")):
            continue
        note = Note(row, view.catalog.text(row), row.fingerprint)
        with suppress(InputError):  # its header has no date, or cannot be edited
            if draft.may_change(note) and _invalidated_at(draft.data(note)) > view.now:
                data = edit_file(row.path, draft.data(note), {"invalid": None, "invalid_reason": None})
                draft.add("restore", Said("it was invalidated by a clock that was ahead"), [draft.edit(note, data)])


def _invalidated_at(data: bytes) -> int:
    return parse_time(str(read_header(split(data.decode())).fields.get("invalid")))


def _retire_old(draft: Draft) -> None:
    view = draft.view
    for note in list(draft.untouched.values()):
        if reason := _why_old(view, note.row):
            draft.invalidate(note, reason)
        if note.row.state(view.now) == "expired":
            draft.untouched.pop(note.row.path, None)


def _date(draft: Draft, note: Note) -> None:
    content = draft.data(note).decode()
    dated = annotated(content, partial(_written, draft, note.row))
    if dated != content:
        note.dated = dated
        note.text = read_document(dated.encode()).text
        note.fingerprint = fingerprint(note.text)


def _written(draft: Draft, row: Row, line: str) -> str:
    """Return the date of a line, or "". In a memory that has been added to, that can be before its last update."""
    history = draft.view.history
    seconds: int | None = row.updated
    for change in history.changes_to(row.path):
        version = read_document(draft.git.blob(change.new) if change.new else b"")
        if line not in version.text:
            break
        if history.point(change.sequence).action == "import":
            # Its file's time may only say when it was copied.
            seconds = version.updated or version.created or day_named(key_of(change.path).rpartition("/")[2])
        else:
            # A note that arrived with only a `created` date was written then, not when it was dropped in.
            born = version.created or change.born if change.old is None else change.born
            _, seconds = version.times(born, change.edited)
    if seconds is None:
        return ""
    # "Today" was the person's own day. A date with no time is already that day.
    return f"{to_datetime(seconds).astimezone() if seconds % DAY_SECONDS else to_datetime(seconds):%Y-%m-%d}"


def _merge_duplicates(draft: Draft, *, across_scopes: bool) -> None:
    """Keep the newest of the copies that stand highest. A global one outlives a workspace's: other projects need it."""
    groups = defaultdict(list)
    for note in draft.untouched.values():
        if note.text:
            groups[note.fingerprint, "" if across_scopes else note.row.scope].append(note)
    for group in (group for group in groups.values() if len(group) > 1):
        survivors: dict[tuple[object, ...], Note] = {}
        for note in sorted(group, key=lambda note: (note.row.home.is_project, note.row.tier)):
            identity = _identity(draft, note)
            if survivor := survivors.get(identity):
                draft.invalidate(note, Said("duplicate of {id}", id=survivor.row.id), survivor)
            elif not (note.row.home.is_project and across_scopes):
                survivors[identity] = note


def _identity(draft: Draft, note: Note) -> tuple[object, ...]:
    """Return what else must agree: notes made from one template share a text, and differ only in their headers."""
    document = read_document(read_file(draft.view.layout.file(note.row.path)) or b"")
    is_derived = document.is_described_by_text or fingerprint(document.description) == note.row.fingerprint
    return (
        "" if is_derived else fingerprint(document.description),
        document.properties,
        document.expires,
        note.row.is_feedback,
    )


def _trim_profile(draft: Draft) -> None:
    limit = draft.view.settings.number("consolidation.profile_max_bytes")
    profile = [note for note in draft.untouched.values() if limit and not note.row.home.is_project]
    size = sum(len(note.text.encode()) for note in profile)
    while profile and size > limit:
        oldest = profile.pop()
        draft.invalidate(oldest, Said("the oldest in a profile of over {limit} bytes", limit=limit))
        size -= 0 if oldest.row.path in draft.untouched else len(oldest.text.encode())
