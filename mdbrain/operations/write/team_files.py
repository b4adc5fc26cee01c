"""Changes a team's files along with a commit of the store, so that undoing the commit takes both back.

Nothing else writes in a project's folder. The new file is made before the commit and the old one goes after it, so a
kill leaves two copies and never none. What was done in the project is recorded on this machine only, under the commit's
id. A record has text only where that text went into the store, and a purge erases every record.
"""

import json
import os
import stat
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from mdbrain.errors import ConflictError, InputError, Said
from mdbrain.store.cache.history import Point
from mdbrain.store.disk import is_unlinked, read_file, remove_file, replace_file
from mdbrain.store.flushing import flush, folders_above
from mdbrain.store.layout import Layout, blob_id, role_of
from mdbrain.store.scopes import place_of
from mdbrain.store.state.names import TEAM_MOVES
from mdbrain.store.view import View
from mdbrain.store.write.transaction import Files, Transaction

# It gives any bytes a spelling in JSON.
_BYTES_AS_TEXT = "latin-1"


class TeamFile(NamedTuple):
    """A file among the team's notes. One that is put back gets the `mode` and the time that it had."""

    path: str
    data: bytes
    mode: int | None = None
    modified_ns: int | None = None


class Record(NamedTuple):
    """The file that a commit `made` in a project, with how many new folders, and the one that it `removed`.

    Either path may be "". `text` is the removed file's, or None if the one that was made has it.
    """

    made: str = ""
    blob: str = ""
    new_folders: int = 0
    removed: str = ""
    text: str | None = None
    mode: int | None = None
    modified_ns: int | None = None


def commit_with(
    transaction: Transaction,
    action: str,
    files: Files,
    *,
    make: TeamFile | None,
    remove: TeamFile | None,
    times: Mapping[str, tuple[int, int]] | None = None,
) -> str | None:
    """Commit `files`, make one of the team's files and remove another, unless that has been saved again meanwhile."""
    layout, head = transaction.view.layout, transaction.head
    record = Record()
    if remove:
        status = os.stat(layout.file(remove.path))
        text = None if make and make.data == remove.data else remove.data.decode(_BYTES_AS_TEXT)
        record = Record(removed=remove.path, text=text, mode=status.st_mode, modified_ns=status.st_mtime_ns)
    if make:
        record = record._replace(made=make.path, blob=blob_id(make.data), new_folders=_make(layout, make))
    try:
        commit = transaction.commit(action, files, times=times, even_if_empty=bool(make or remove))
    except BaseException:
        if make and transaction.head == head:
            remove_file(layout.file(make.path))
            _remove_new_folders(layout, record)
        raise
    if commit and (make or remove):
        replace_file(layout.state_file(TEAM_MOVES, commit), json.dumps(record).encode())
        if remove and read_file(layout.file(remove.path)) == remove.data:
            remove_file(layout.file(remove.path))
        transaction.view.refresh_everything()
    return commit


def commit_reversing(transaction: Transaction, action: str, files: Files, record: Record) -> str | None:
    """Commit `files`, and take back what a record says was done in a project. No later edit there is lost."""
    layout = transaction.view.layout
    made, removed = (_read(layout, path) for path in (record.made, record.removed))
    if made is not None and blob_id(made) != record.blob:
        raise ConflictError(
            Said(
                "{file} has changed since it was moved, so undoing that would lose the later change.",
                file=place_of(record.made),
            ),
            Said("Move it back with `mdbrain move` instead."),
        )
    returning = None
    if record.removed:
        data = made if record.text is None else record.text.encode(_BYTES_AS_TEXT)
        if data is None:
            raise ConflictError(
                Said("{file} is no longer there, so it cannot be moved back.", file=place_of(record.made))
            )
        if removed not in (None, data):
            raise ConflictError(
                Said(
                    "{file} has been written again, so undoing the move would lose that.", file=place_of(record.removed)
                ),
                Said("Move it away first."),
            )
        if removed is None:
            returning = TeamFile(record.removed, data, record.mode, record.modified_ns)
    leaving = None if made is None else TeamFile(record.made, made)
    commit = commit_with(transaction, action, files, make=returning, remove=leaving)
    _remove_new_folders(layout, record)
    return commit


def record_of(layout: Layout, commit: str) -> Record | None:
    """Return what a commit did in a project, if it did anything there and this machine still knows."""
    try:
        return Record(*json.loads(read_file(layout.state_file(TEAM_MOVES, commit)) or ""))
    except (ValueError, TypeError):
        return None


def is_half_known(view: View, point: Point) -> bool:
    """Return whether a commit is a move whose other end is in a project, and there is no record of that end."""
    if point.action != "move" or record_of(view.layout, point.id):
        return False
    changes = [change for change in view.history.changes_in(point.sequence) if role_of(change.path) == "memory"]
    return not (any(change.old for change in changes) and any(change.new for change in changes))


def _read(layout: Layout, path: str) -> bytes | None:
    return read_file(_place(layout, path)) if path else None


def _place(layout: Layout, path: str) -> bytes:
    file = layout.file(path)
    if not is_unlinked(file):
        raise InputError(
            Said("{file} is behind a link, which may lead out of the project.", file=place_of(path)),
            Said("Remove the link."),
        )
    return file


def _make(layout: Layout, new: TeamFile) -> int:
    """Write an ordinary file where there is none, and return how many folders had to be made for it."""
    file = _place(layout, new.path)
    folders = folders_above(file)
    os.makedirs(os.path.dirname(file), exist_ok=True)
    try:
        stream = open(file, "xb")  # noqa: SIM115 (a file that was there before must not be removed below)
    except FileExistsError:
        raise InputError(Said("{id} exists already.", id=place_of(new.path)), Said("Choose another key.")) from None
    try:
        with stream:
            stream.write(new.data)
        flush([file, *folders])
    except BaseException:
        remove_file(file)
        raise
    if new.mode is not None and new.modified_ns is not None:
        os.utime(file, ns=(new.modified_ns, new.modified_ns))
        os.chmod(file, stat.S_IMODE(new.mode))
    return len(folders) - 1


def _remove_new_folders(layout: Layout, record: Record) -> None:
    folder = layout.file(record.made)
    with suppress(OSError):  # something else has been put there since
        for _ in range(record.new_folders):
            folder = os.path.dirname(folder)
            os.rmdir(folder)
