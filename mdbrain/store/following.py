"""Keeps what came from a rule file from outliving it, and finds the rules that a host loads by itself.

A file that is attached, or that rules were imported from, is read in place. Those of its rules that the store has no
copy of stand as the team's, and copies that it no longer has are set aside for this view. Nothing is written to the
store, so machines that have different versions of the file do not fight.
"""

from __future__ import annotations

import os
import re

from mdbrain.memory.origin import DROPPED_REASON, rule_digest, split_origin
from mdbrain.store.cache.in_place.readings import ON_DISK, ON_DISK_ALONE, OVERRIDE, TRUSTED, Copy, Reading, Readings
from mdbrain.store.projects.project import ancestors, as_text, current_checkout
from mdbrain.store.projects.team import remotes_of
from mdbrain.store.scopes import GLOBAL, PIECE_MARK, bare_root, place_of, team_place

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mdbrain.store.view import View

# A tool's folder of rules, and the names of the files that an import takes from it.
_RULES_FOLDER = r"(?i)(?:.*/)?(?:\.\w+/(?:rules|instructions|steering)|\.\w+rules)(?=/)"
_RULE_SUFFIXES = (".md", ".mdc", ".txt")
# What the file of a project's rules may be renamed to.
_USUAL_NAMES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md")


class Following:
    """The rule files of one view. Making this brings the cache up to date with them."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._readings = Readings(view.cache)
        self._copies = self._readings.copies(view.roots)
        self._checkout = current_checkout(view.project)[0] if view.project and (self._copies or view.team) else ""
        # Where rules that are read in place have their rows, whether or not anything is attached.
        self.root = view.team or bare_root(self._checkout)
        # The rowids of the copies that their file no longer has, and the paths of the rules that stand in place.
        self.outdated: list[int] = []
        self.pieces: set[str] = set()
        # Those of the pieces that are from the person's files for every project, and so are no team's.
        self.users_own: set[str] = set()
        self._files = self._attached()
        self._imported = self._find_imported()
        self._add_beside(self._in_rules_folders())
        self._add_overrides()
        if self._files or view.team:
            self._bring_up_to_date(list(self._files.values()))
            if renamed := self._add_beside(self._in_place_of_deleted()):
                self._bring_up_to_date(renamed)
            self._set_aside()
            self._index(self._wanted())

    def _bring_up_to_date(self, readings: list[Reading]) -> None:
        if outdated := self._readings.fill_in(readings):
            from mdbrain.store.cache.in_place.cutting import read_again

            read_again(self._view.layout, self._view.cache, outdated)

    def _reading(self, file: str, way: str, top: str = "", *, is_global: bool = False) -> Reading:
        place = as_text(file).removeprefix(os.path.join(self._checkout, "")).replace(os.sep, "/")
        top = top or self._checkout or os.path.dirname(file)
        return Reading(self.root, place, file, way, top, is_global=is_global)

    def _attached(self) -> dict[str, Reading]:
        if not self._view.team:
            return {}
        places = [*team_place(self.root)[1], *map(place_of, self._readings.cut_files(self.root))]
        files = (os.fsdecode(self._view.layout.file(f"{self.root}/{place}")) for place in places)
        return {file: self._reading(file, TRUSTED) for file in files if not os.path.isdir(file)}

    def _find_imported(self) -> dict[str, Reading]:
        """Return the files that copies came from and that this machine may have, by the name that they know it by."""
        by_name: dict[str, list[Copy]] = {}
        for copy in self._copies:
            by_name.setdefault(split_origin(copy.imported_from)[0], []).append(copy)
        imported = {}
        for name, copies in sorted(by_name.items()):
            if file := self._file_named(name):
                is_global = all(copy.scope == GLOBAL for copy in copies)
                reading = self._reading(file, TRUSTED, _top_for(file, copies) if is_global else "", is_global=is_global)
                imported[name] = self._files.setdefault(file, reading)
        return imported

    def _in_checkout(self) -> dict[str, Reading]:
        """Return the project's own imported files. A job finds what is new among a host's."""
        files = self._imported.items()
        return {name: each for name, each in files if not each.is_global and not os.path.isabs(each.place)}

    def _in_rules_folders(self) -> list[str]:
        """A tool reads its folder of rules as a whole, so a file that is added there counts too."""
        matches = (re.match(_RULES_FOLDER, reading.place) for reading in self._in_checkout().values())
        folders = {os.path.normpath(os.path.join(self._checkout, match[0])) for match in matches if match}
        return sorted(
            os.path.join(at, name)
            for folder in folders
            for at, _, names in os.walk(folder)
            for name in names
            if name.lower().endswith(_RULE_SUFFIXES) and not name.startswith(".")
        )

    def _in_place_of_deleted(self) -> list[str]:
        """A file that is gone may have been renamed, as CLAUDE.md often is to AGENTS.md."""
        gone = [each.file for each in self._in_checkout().values() if each.rules == {} and OVERRIDE not in each.file]
        folders = sorted({os.path.dirname(file) for file in gone if not os.path.lexists(file)})
        return [file for at in folders for name in _USUAL_NAMES if os.path.exists(file := os.path.join(at, name))]

    def _add_beside(self, files: list[str]) -> list[Reading]:
        """Follow files that no copy came from as if they had been imported, and return the new readings."""
        added = {file: self._reading(file, TRUSTED) for file in files if file not in self._files}
        self._files |= added
        self._imported |= added
        return list(added.values())

    def _add_overrides(self) -> None:
        """An AGENTS.override.md takes the place of the AGENTS.md beside it, whenever it appears."""
        names = {reading: name for name, reading in self._imported.items()}
        for file, reading in list(self._files.items()):
            folder, name = os.path.split(file)
            if name.upper() == "AGENTS.MD":
                other = self._reading(os.path.join(folder, OVERRIDE), TRUSTED, reading.top, is_global=reading.is_global)
                other = self._files.setdefault(other.file, other)
                if reading in names:
                    self._imported.setdefault(names[reading][: -len(name)] + OVERRIDE, other)

    def _file_named(self, name: str) -> str:
        view = self._view
        name = os.fsdecode(name.encode())
        if name.startswith("~/"):
            return os.path.normpath(os.path.join(os.path.realpath(os.path.expanduser("~")), name[2:]))
        if os.path.isabs(name):
            return os.path.normpath(name)
        remote, _, place = name.rpartition("//")
        is_here = view.project and remote in remotes_of(view.project)
        return os.path.normpath(os.path.join(self._checkout, place)) if is_here and ".." not in place.split("/") else ""

    def _set_aside(self) -> None:
        """A rule may have moved to another file. One that the person has changed, pinned or restored is theirs."""
        said = {digest for reading in self._files.values() for digest in reading.rules or ()}
        for copy in self._copies:
            name, digest = split_origin(copy.imported_from)
            is_read = name in self._imported and self._imported[name].rules is not None
            is_untouched = not _is_the_persons(copy) and not copy.reason
            if (
                is_read
                and is_untouched
                and digest not in said
                and self._view.history.last_action(copy.path) != "restore"
            ):
                self.outdated.append(copy.rowid)

    def _wanted(self) -> dict[str, Reading]:
        """Return, by digest, the file of each rule that nothing else stands for, and that was not forgotten."""
        copied = {split_origin(copy.imported_from)[1] for copy in self._copies if copy.reason != DROPPED_REASON}
        wanted: dict[str, Reading] = {}
        own: dict[str, str] = {}
        imported = set(self._imported.values())
        for reading in self._files.values():
            for digest, fingerprint in (reading.rules or {}).items():
                if digest not in copied and wanted.setdefault(digest, reading) in imported:
                    own[digest] = fingerprint
        if own:
            roots = self._view.own_roots
            forgotten = self._readings.forgotten(roots, own.values())
            saved = {digest for _, digest, origin in self._readings.saying(roots, own) if not origin}
            for digest in own:
                if digest in saved or own[digest] in forgotten:
                    del wanted[digest]
        return wanted

    def _overruled(self, wanted: dict[str, Reading]) -> set[str]:
        """Return the fingerprints of the passages that the person changed or forgot as rules of their own."""
        imported = set(self._imported.values())
        rules = [reading.passages[digest] for digest, reading in wanted.items() if reading in imported]
        if not rules:
            return set()
        marks = {mark for _, marks in rules for mark in marks}
        theirs = {split_origin(copy.imported_from)[1] for copy in self._copies if _is_the_persons(copy)}
        return self._readings.forgotten(self._view.own_roots, marks) | {
            mark
            for paths, marks in (rules if theirs else ())
            for mark in marks
            if any(rule_digest(mark, kind, paths) in theirs for kind in ("instruction", "reference"))
        }

    def _index(self, wanted: dict[str, Reading]) -> None:
        present, overruled = self._readings.pieces(self.root), self._overruled(wanted)
        starts = {}
        for digest, reading in wanted.items():
            marks = reading.passages[digest][1]
            # A rule gets a new row whenever other passages are left out of it.
            left_out = "".join(f"-{number}" for number, mark in enumerate(marks) if mark in overruled)
            if not marks or not overruled.issuperset(marks):
                starts[digest] = f"{self.root}/{reading.place}{PIECE_MARK}{digest}{left_out}"
        missing = {start: digest for digest, start in starts.items()}
        leaving = {path for path in present if not missing.pop(path[: path.index("/", path.rindex(PIECE_MARK))], "")}
        if missing or leaving:
            from mdbrain.store.cache.in_place.cutting import index_rules

            # A file's other rules are dated again with its new ones, so that they keep its order.
            changed = {wanted[digest] for digest in missing.values() if wanted[digest].blobs}
            rows = {reading: {key: starts[key] for key in starts if wanted[key] is reading} for reading in changed}
            if rows or leaving:
                index_rules(self._view.layout, self._view.cache, rows, overruled, self.root, leaving)
                present = self._readings.pieces(self.root)
        self.pieces = present
        self.users_own = {path for path in present if _digest_of(path) in wanted and wanted[_digest_of(path)].is_global}

    def order(self) -> dict[str, int]:
        """Return, by path, where each rule comes in the project's files. Other files are not on every machine."""
        files = sorted((each for each in self._files.values() if not each.is_global), key=lambda each: each.place)
        digests = dict.fromkeys(digest for reading in files for digest in reading.rules or ())
        numbers = {digest: number for number, digest in enumerate(digests, 1)}
        order = {copy.path: numbers.get(split_origin(copy.imported_from)[1], 0) for copy in self._copies}
        return order | {path: numbers.get(_digest_of(path), 0) for path in self.pieces}

    def as_imported(self, path: str) -> list[str]:
        """Return the fingerprint that a copy's rule has in its file, if the file still has it."""
        digests = [split_origin(copy.imported_from)[1] for copy in self._copies if copy.path == path]
        files = [reading.rules or {} for reading in self._files.values()]
        return [rules[digest] for digest in digests for rules in files if digest in rules][:1]

    def files_asked_for(self) -> list[str]:
        return [file for reading in self._files.values() for file in reading.signatures]

    def loaded_by(self, host: str) -> list[int]:
        """Return the rowids of the rules that a host has from its own files, as they are checked out."""
        view = self._view
        if not self._files and not view.team:
            return []
        from mdbrain.store.projects.host_files import habits_of, loaded_files

        if (habits := habits_of(host)) is None:
            return []
        files = loaded_files(host, habits, self._checkout, view.project.directory if view.project else "")
        readings = [self._reading(file, ON_DISK if habits.includes else ON_DISK_ALONE) for file in files]
        self._bring_up_to_date(readings)
        rules = {digest: mark for reading in readings for digest, mark in (reading.rules or {}).items()}
        pieces = self._readings.rowids([path for path in self.pieces if _digest_of(path) in rules])
        return sorted({*pieces, *(rowid for rowid, _, _ in self._readings.saying(view.roots, rules))})


def _is_the_persons(copy: Copy) -> bool:
    is_changed = copy.digest != split_origin(copy.imported_from)[1]
    return is_changed or copy.is_pinned or copy.reason not in ("", DROPPED_REASON)


def _digest_of(piece: str) -> str:
    return piece.rpartition(PIECE_MARK)[2].partition("/")[0].partition("-")[0]


def _top_for(file: str, copies: list[Copy]) -> str:
    """Return the folder that was imported for every project. Rules from below it have `paths` that begin there."""
    folder = os.path.dirname(file)
    for top in ancestors(folder)[1:]:
        below = os.path.relpath(folder, top).replace(os.sep, "/")
        if any(f'"{below}/' in copy.paths for copy in copies):
            return top
    return folder
