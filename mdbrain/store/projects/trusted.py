"""What a checkout's files say, as far as it can be trusted: the default branch, and the person's uncommitted changes.

Anyone can offer a branch, so checking one out must not be enough to give orders. Which files differ from the default
branch is worked out once for each state of the refs and kept, so a prompt needs no git library until something changes.
"""

from __future__ import annotations

import json
import os
import zlib

from mdbrain.store.disk import is_unlinked, read_file, replace_file, safe_name
from mdbrain.store.layout import Layout
from mdbrain.store.projects.default_branch import refs_state
from mdbrain.store.projects.project import as_text
from mdbrain.store.scopes import team_place
from mdbrain.store.state.names import UNMERGED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    # A file's blob in the commit that is checked out and on the default branch, where "" is no file; and whether a
    # difference from the first can only be the person's doing.
    Unmerged = tuple[str, str, bool]


class Trusted:
    """Some files or folders of a checkout. A `place` is a path below the checkout, with forward slashes."""

    def __init__(self, layout: Layout, checkout: str, places: Sequence[str]) -> None:
        self._checkout = os.fsdecode(checkout.encode())
        state = refs_state(checkout)
        # The files that the default branch does not have as they were checked out.
        self.unmerged: dict[str, Unmerged] = self._load(layout, places, state) if state else {}

    def on_disk(self, place: str) -> bytes | None:
        """Return a file as it is checked out. No link is followed."""
        file = os.path.join(os.fsencode(self._checkout), place.replace("/", os.sep).encode())
        try:
            return read_file(file) if is_unlinked(file) and os.path.isfile(file) else None
        except OSError:
            return None

    def read(self, place: str) -> bytes | None:
        """Return the trusted bytes of a file, or None if there are none."""
        on_disk, unmerged = self.on_disk(place), self._find(place)
        if unmerged is None:
            return on_disk
        from mdbrain.store.git.unmerged import read_blobs

        checked_out, merged = read_blobs(self._checkout, unmerged[:2])
        if not unmerged[2] or _lines(on_disk) == _lines(checked_out):
            return merged
        if on_disk is None or not unmerged[0] or _lines(on_disk) == _lines(merged):
            return on_disk
        return _with_own_edits(merged, checked_out, on_disk)

    def mark(self, place: str) -> int:
        """Return 0 for a file that is trusted as it is on disk, or else a number that changes as its history does."""
        unmerged = self._find(place)
        return zlib.crc32(repr(unmerged).encode()) + 1 if unmerged else 0

    def _find(self, place: str) -> Unmerged | None:
        """What lies inside an unmerged submodule or link is in no commit, and yet is not the person's."""
        if place in self.unmerged:
            return self.unmerged[place]
        while self.unmerged and place:
            place = place.rpartition("/")[0]
            if place in self.unmerged and not self.unmerged[place][2]:
                return "", "", False
        return None

    def _load(self, layout: Layout, places: Sequence[str], state: str) -> dict[str, Unmerged]:
        file = layout.state_file(UNMERGED, safe_name(json.dumps([self._checkout, *places])))
        question = [self._checkout, *places, state]
        try:
            asked, answer = json.loads(read_file(file) or "")
            if asked == question:
                return {place: (ours, merged, is_own) for place, (ours, merged, is_own) in answer.items()}
        except (ValueError, TypeError, OSError):
            pass
        from mdbrain.store.git.unmerged import UnreadableError, unmerged_files

        try:
            found = unmerged_files(self._checkout, places)
        except UnreadableError:
            return dict.fromkeys(places, ("", "", False))
        try:
            if os.path.isdir(layout.state) and refs_state(as_text(self._checkout)) == state:
                replace_file(file, json.dumps([question, found]).encode())
        except OSError:  # a read-only store works it out each time
            pass
        return found


def trusted_in(layout: Layout, team: str) -> Trusted:
    """Return the attached folders that a team's root stands for."""
    return Trusted(layout, *team_place(team))


def _lines(data: bytes | None) -> list[bytes] | None:
    """Git may change the ends of lines as it checks a file out."""
    return None if data is None else data.removeprefix(b"\xef\xbb\xbf").splitlines()


def _with_own_edits(merged: bytes | None, checked_out: bytes | None, on_disk: bytes) -> bytes | None:
    """Make in the merged version the changes that the person made to the one that was checked out.

    Rewording or moving an unmerged line would carry it along, so such a change is left out.
    """
    from difflib import SequenceMatcher

    base, theirs, edited = (_lines(data) or [] for data in (merged, checked_out, on_disk))
    blocks = SequenceMatcher(None, theirs, base, autojunk=False).get_matching_blocks()
    in_base = {start + step: place + step for start, place, size in blocks for step in range(size)}
    not_own = {line.strip() for line in {*theirs} ^ {*base}} - {b""}
    lines = list(base)
    # From the end, so that an edit moves no line that the next one needs.
    for kind, start, end, first, last in reversed(SequenceMatcher(None, theirs, edited, autojunk=False).get_opcodes()):
        if kind == "equal":
            continue
        replaced = [in_base[number] for number in range(start, end) if number in in_base]
        if last > first and len(replaced) < end - start:
            continue
        following = next((in_base[number] for number in range(end, len(theirs)) if number in in_base), len(base))
        lines[following:following] = [line for line in edited[first:last] if line.strip() not in not_own]
        for number in reversed(replaced):
            del lines[number]
    is_changed = checked_out is not None and b"".join(lines).strip() != b"".join(base).strip()
    return b"\n".join([*lines, b""]) if is_changed else merged


def trusted_bytes(layout: Layout, checkout: str, file: str) -> bytes | None:
    """Return what can be trusted of a file in a checkout. A link counts if it is merged and stays inside."""
    for spelling in (os.path.abspath(file), os.path.realpath(file)):
        place = as_text(spelling).removeprefix(os.path.join(checkout, "")).replace(os.sep, "/")
        if os.path.isabs(place) or ".git" in place.lower().split("/"):
            return None
        trusted = Trusted(layout, checkout, [place])
        if trusted.mark(place):
            break
    return trusted.read(place)
