"""What a folder of notes holds besides them: backups, deleted notes, and what its owner has told tools to ignore."""

import io
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from dulwich.ignore import IgnoreFilter, read_ignore_patterns

from mdbrain.errors import InputError
from mdbrain.transfer.readers.inputs import label, read_text
from mdbrain.transfer.source import Source

GITIGNORE = "ignored by .gitignore"
# By the end of a path, in which a folder has a closing slash.
_KNOWN = {
    "backups or deleted": r"/(?:logseq/(?:bak|version-files)|\.recycle|\.trash|\.stversions|\.history)/$",
    "in node_modules": r"/node_modules/$",
    "drawings": r"\.excalidraw\.md$",
}
_HIDDEN = "hidden"


@dataclass(frozen=True)
class Filter:
    """`verdict` says of a path below `folder` that it is left out, that it is kept after all, or nothing."""

    folder: Path
    reason: str
    verdict: Callable[[str], bool | None]

    @property
    def hides_its_folder(self) -> bool:
        """A .gitignore that covers any note at all is there to keep its folder out of git, and marks no clutter."""
        return self.reason == GITIGNORE and bool(self.verdict("any note.md"))


def is_vault(folder: Path) -> bool:
    return (folder / ".obsidian").is_dir() or (folder / "logseq").is_dir()


def reason_to_leave(path: Path, filters: list[Filter], *, is_folder: bool, is_for_rules: bool) -> str:
    """Return why a file or folder is left out, or "". Rule files are often hidden, or kept out of git as personal."""
    ending = "/" if is_folder else ""
    for reason, pattern in _KNOWN.items():
        if re.search(pattern, path.as_posix() + ending, re.IGNORECASE):
            return reason
    if path.name.startswith(".") and not is_for_rules:
        return _HIDDEN
    kept = {GITIGNORE} if is_for_rules else set()
    for found in reversed(filters):  # the nearest .gitignore has the last word
        verdict = None if found.reason in kept else found.verdict(label(path, found.folder) + ending)
        if verdict:
            return found.reason
        if verdict is False:
            kept.add(found.reason)
    return ""


def filters_in(folder: Path, source: Source, *, is_above: bool = False) -> list[Filter]:
    """Return the filters that a folder's own settings make. Above the imported folder, only a vault's count."""
    filters = []
    for name, reason, parse in _SETTINGS:
        file = folder / name
        if (is_above and reason == GITIGNORE) or file.is_symlink() or not file.is_file():
            continue
        try:
            filters.append(Filter(folder, reason, parse(read_text(file))))
        except InputError as error:
            source.warnings.append(f"Nothing was left out by {file}: {error.message}")
        except (ValueError, TypeError, AttributeError, RecursionError, re.error):
            source.warnings.append(f"Nothing was left out by {file}: it is damaged.")
    return filters


def _gitignore(text: str) -> Callable[[str], bool | None]:
    patterns = IgnoreFilter(read_ignore_patterns(io.BytesIO(text.encode())))

    def verdict(path: str) -> bool | None:
        # dulwich lets `a/*` match the folder itself, whereas git goes into it and so heeds `!a/kept.md`.
        name = path.rstrip("/").encode()
        matches = [
            match
            for match in patterns.find_matching(path.encode())
            if match.pattern.endswith(b"/") or match.match(name)
        ]
        return matches[-1].is_exclude if matches else None

    return verdict


def _matching(patterns: list[str]) -> Callable[[str], bool | None]:
    compiled = [re.compile(pattern, re.IGNORECASE) for pattern in patterns]
    return lambda path: any(pattern.search(path) for pattern in compiled) or None


def _obsidian_excluded(text: str) -> Callable[[str], bool | None]:
    """Each filter is the start of a path, or a regular expression between slashes."""
    filters = filter(None, map(str.strip, json.loads(text).get("userIgnoreFilters") or []))
    return _matching([typed[1:-1] if re.fullmatch("/.+/", typed) else f"^{re.escape(typed)}" for typed in filters])


def _obsidian_templates(text: str) -> Callable[[str], bool | None]:
    folder = (json.loads(text).get("folder") or "").strip("/")
    return _matching([f"^{re.escape(folder)}/"] if folder else [])


def _logseq_hidden(text: str) -> Callable[[str], bool | None]:
    without_comments = re.sub(r'("(?:[^"\\]|\\.)*+"?)|;.*', r"\1", text)
    listed = re.search(r":hidden\s*\[([^\[\]]*)]", without_comments)
    return _matching([f"^{re.escape(path)}" for path in re.findall(r'"/?([^"/][^"]*)"', listed[1] if listed else "")])


_SETTINGS = (
    (".gitignore", GITIGNORE, _gitignore),
    (".obsidian/app.json", "excluded in Obsidian", _obsidian_excluded),
    (".obsidian/templates.json", "templates", _obsidian_templates),
    ("logseq/config.edn", "hidden in Logseq", _logseq_hidden),
)
