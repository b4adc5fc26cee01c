"""One guard, ready to be matched against a command or a file. `memory/guard.py` has checked it."""

from __future__ import annotations

import os
import re
import time
from fnmatch import fnmatchcase
from functools import lru_cache

from mdbrain.store.scopes import GLOBAL, scope_of
from mdbrain.text.shell.commands import Command
from mdbrain.text.shell.patterns import Pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

# All the expressions of one call share this time.
MATCHING_S = 0.25
_MAX_LISTED = 2000
_NO_QUOTES = str.maketrans("", "", "\\'\"")


class Guard:
    """`path` is that of its memory as seen from `directory`, and `within` the expression for its `paths`, or ""."""

    def __init__(self, path: str, within: str, fields: dict[str, Any], directory: str) -> None:
        self.path = path
        self.directory = directory
        self.is_global = scope_of(path) == GLOBAL
        self.within = within
        self.run: list[str] = fields.get("run", [])
        self.after: list[str] = fields.get("after", [])
        self.text: list[str] = fields.get("text", [])
        self.is_strict = bool(fields.get("strict"))
        self.branches: list[str] = fields.get("branch", [])
        self._edit = _Globs(fields.get("edit", []), fields.get("edit_pattern", ""))
        self._read = _Globs(fields.get("read", []), fields.get("read_pattern", ""))
        self.is_on_reading = bool(self._read.globs)
        self.is_on_writing = bool(self._edit.globs or self.text)

    def holds_on(self, branch: str) -> bool:
        return any(fnmatchcase(branch, glob) for glob in self.branches)

    def holds_for(self, place: str) -> bool:
        """Return whether its memory holds for a file or a folder below the project's root."""
        return not self.within or bool(re.match(self.within, place) or re.match(self.within, f"{place}/\x01"))

    def forbids_reading(self, file: str, place: str) -> bool:
        """`place` is the file's path below its project's root. A search of a folder above the file is let through."""
        return self._read.cover(file, place) and self.holds_for(place)

    def forbids_writing(self, file: str, place: str, added: str, deadline: float) -> bool:
        if not self.text:
            places = (place, *self._edit.below(file, place))
            return any(self._edit.cover(file, each) and self.holds_for(each) for each in places)
        if not added or (self._edit.globs and not self._edit.cover(file, place)) or not self.holds_for(place):
            return False
        import regex

        # The standard library's expressions cannot be interrupted, and these are anyone's.
        expressions = [regex.compile(text) for text in self.text]
        for line in added.splitlines():
            if any(
                expression.search(line, timeout=max(deadline - time.thread_time(), 1e-6)) for expression in expressions
            ):
                return True
        return False


class _Globs:
    def __init__(self, globs: list[str], pattern: str) -> None:
        self.globs = globs
        self._pattern = pattern

    def cover(self, file: str, place: str) -> bool:
        home = os.path.expanduser("~") + os.sep
        places = [place, "~/" + file[len(home) :].replace(os.sep, "/")] if file.startswith(home) else [place]
        # Compiling an expression takes far longer than ruling a file out by the glob's plain letters.
        letters = [_plain_letters(glob) for glob in self.globs]
        return any(
            re.match(self._pattern, each) or (os.path.isdir(file) and re.match(self._pattern, f"{each}/\x01"))
            for each in places
            if any(part in each.lower() for part in letters)
        )

    def below(self, file: str, place: str) -> Iterator[str]:
        """Yield what lies in a folder that is moved or deleted, nearest first, as far as there is time to list it."""
        folders = [(file, place)] if self.globs and os.path.isdir(file) and not os.path.islink(file) else []
        listed = 0
        for folder, prefix in folders:
            try:
                entries = [entry for entry in os.scandir(folder) if entry.name != ".git"]
            except OSError:
                continue
            for entry in entries:
                name = f"{prefix}/{entry.name}".removeprefix("./")
                yield name
                if entry.is_dir(follow_symlinks=False):
                    folders.append((entry.path, name))
            if (listed := listed + len(entries)) > _MAX_LISTED:
                return


def _plain_letters(glob: str) -> str:
    """Return the longest run of letters that every path which a glob covers must have."""
    if glob.startswith("!") or "{" in glob:
        return ""
    return max(re.split(r"[*?/]|\[.*\]", glob), key=len).lower()


@lru_cache(maxsize=1024)
def _pattern(text: str) -> Pattern:
    return Pattern(text)


def may_run(patterns: list[str], line: str) -> bool:
    """Return False only for a line that lacks the name of each pattern's program, and so cannot match one."""
    plain = line.lower().replace("\\\n", "").translate(_NO_QUOTES)
    return any(max(_pattern(pattern).program.lower().split("*"), key=len) in plain for pattern in patterns)


def matches_any(patterns: list[str], command: Command) -> bool:
    return any(_pattern(pattern).matches(command) for pattern in patterns)
