"""Finds the files that a note names and that its project no longer has. Where it cannot tell, it says nothing.

Notes often give only the end of a path, so a file is gone only if the path starts like one of this project's and
leads nowhere from any folder near the top. The work is bounded, since a prompt waits for it.
"""

from __future__ import annotations

import os
import re
from itertools import islice

from mdbrain.store.view import checkout_folders

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from mdbrain.store.cache.catalog import Row
    from mdbrain.store.view import View

_MAX_SHOWN = 3
_MAX_TEXT_CHARS = 64_000
_MAX_PATHS = 40
# How many paths of one note are looked for below the top of the checkout.
_MAX_SEARCHES = 8
_MAX_LISTINGS = 60
_MAX_ENTRIES = 1000
_MAX_BASES = 400
_MAX_INDEX_BYTES = 4 * 1024**2

# A word runs on through the marks of an address, a glob or a placeholder, so that no part of one passes for a path.
_WORD = r"(?:[\w./\\:~@$%*?=&#<>+-]|\{[^{}\s]{0,200}\}|(?<=/)[\[(][\w.-]{1,40}[\])])+"
_PATH = r"(?:\./)?((?:\.?\w[\w-]*/)(?:\.?\w[\w.-]*/){0,12}[\w.-]*\w\.([a-z0-9]+))(?:[:#][\w:#.-]*)?"
# Chinese and Japanese put no space around a path.
_UNSPACED_START = "\u2e80"
_PLACEHOLDER = r"(?:^|/)(?:path/to/|(?:foo|bar|baz|example|name|file|filename|[XN])[./]|(?:my|your|some)[A-Z_-])"
_BLANK_TO_FILL = r"XX|xxx|NN+(?![A-Z])|YYYY|yyyy|\.\.\."
# A list, since `src/config.load` and `application/vnd.api` have the shape of a file too.
_EXTENSIONS = """
    astro bash bat c cc cfg cjs clj cmake conf cpp cs csproj css csv cts dart erb erl ex exs fish gif go gql
    gradle graphql h hbs hcl hpp hs htm html ini ipynb j2 java jl jpeg jpg js json json5 jsonc jsx kt kts less lua
    m md mdc mdx mjs mk ml mm mts nix pdf php pl plist png prisma properties proto ps1 py pyi r rb rs rst sass
    scala scss sh sol sql svelte svg swift tex tf toml ts tsv tsx txt vue webp xml yaml yml zig zsh
""".split()  # noqa: SIM905
# What is built or installed is absent from a fresh checkout without being gone.
_GENERATED = """
    .cache .git .next .venv __pycache__ build coverage dist generated logs node_modules out target temp tmp vendor
    venv
""".split()  # noqa: SIM905
# A path that starts with one of these is a project's own, even if the whole folder has gone.
_USUAL_FOLDERS = ("app", "apps", "docs", "lib", "packages", "scripts", "src", "test", "tests")


def missing_files(view: View, row: Row, text: str) -> list[str]:
    """Return up to three files that a note names and that are gone from the chat's own checkout.

    A global note may speak of any project, so its files are never missed.
    """
    if "/" not in text and "\\" not in text:
        return []
    checkout = own_checkout(view) if view.workspace and row.scope == view.workspace.scope else None
    return list(islice(checkout.missing(text), _MAX_SHOWN)) if checkout else []


def own_checkout(view: View) -> Checkout | None:
    return Checkout(checkout_folders(view), view.project.root) if view.project and view.workspace else None


class Checkout:
    """A project's files. `starts` runs from the working folder up to the top, and `root` is the main checkout."""

    def __init__(self, starts: list[str], root: str) -> None:
        self._starts = starts
        self._top = starts[-1]
        self._root = root
        self._index: bytes | None = None
        self._folders: list[str] | None = None

    def missing(self, text: str) -> Iterator[str]:
        """Yield each file that a text names and that is gone."""
        text = text[:_MAX_TEXT_CHARS]
        for folder in (self._top, self._root):
            text = text.replace(folder + os.sep, "./")
        paths = islice(_named_paths(text), _MAX_PATHS)
        absent = (path for path in paths if not _is_under(self._starts, path) and not self._ends_a_tracked_path(path))
        return filter(self._is_gone, islice(absent, _MAX_SEARCHES))

    def _ends_a_tracked_path(self, path: str) -> bool:
        """Git's index spells out each tracked path and ends it with a NUL, so one search covers every depth."""
        if self._index is None:
            self._index = _read_index(self._top)
        return f"/{path}\0".encode() in self._index

    def _is_gone(self, path: str) -> bool:
        inner = self._inner_folders()
        tried = inner[:_MAX_BASES]
        if not self._is_ours(path, tried) or _is_under(tried, path) or _is_under(tried, f"src/{path}"):
            return False
        # If some packages were not tried, the path must match the top further than by one common name.
        return len(tried) == len(inner) or (path.count("/") > 1 and _has(self._top, os.path.dirname(path)))

    def _is_ours(self, path: str, inner: list[str]) -> bool:
        """Return whether a path starts like one of this project's, and not like a dependency's."""
        first, _, rest = path.partition("/")
        if any(os.path.isdir(f"{start}/{first}") for start in self._starts) or self._has_renamed_folder(rest):
            return True
        if first not in _USUAL_FOLDERS:
            return False
        # Where only packages have such a folder, one of them must have the file's own folder too.
        return not _is_under(inner, first) or _is_under(inner, os.path.dirname(path))

    def _has_renamed_folder(self, rest: str) -> bool:
        """Return whether a path, less its first folder, leads to a file from another folder at the top."""
        tops = [folder for folder in self._inner_folders() if os.path.dirname(folder) == self._top]
        is_telling = "/" in rest or rest.partition(".")[0].lower() not in ("index", "main", "__init__", "readme")
        return is_telling and _is_under(tops[:_MAX_LISTINGS], rest)

    def _inner_folders(self) -> list[str]:
        """Return the folders one and two levels down, where a monorepo keeps its packages."""
        if self._folders is None:
            tops = _folders_in(self._top)
            self._folders = tops + [folder for top in tops[:_MAX_LISTINGS] for folder in _folders_in(top)]
        return self._folders


def _named_paths(text: str) -> Iterator[str]:
    seen = set()
    for piece in text.split():
        if "/" not in piece and "\\" not in piece:
            continue
        if not piece.isascii():
            piece = "".join(character if character < _UNSPACED_START else " " for character in piece)
        for word in re.findall(_WORD, piece):
            match = re.fullmatch(_PATH, word.replace("\\", "/").rstrip(".:?").strip("*")) if len(word) < 300 else None
            if match and match[2] in _EXTENSIONS and match[1] not in seen and _is_meant_as_it_stands(match[1]):
                seen.add(match[1])
                yield match[1]


def _is_meant_as_it_stands(path: str) -> bool:
    folders = path.split("/")[:-1]
    lists_files = any(folder[1:].partition(".")[2] in _EXTENSIONS for folder in folders)
    is_pattern = re.search(f"{_PLACEHOLDER}|{_BLANK_TO_FILL}", path)
    return not (lists_files or is_pattern or ".local." in path or any(folder in _GENERATED for folder in folders))


def _has(folder: str, path: str) -> bool:
    # Unlike `os.path.exists`, this raises nothing inside, which halves the cost of a miss.
    try:
        return os.access(f"{folder}/{path}", os.F_OK)
    except UnicodeError:
        return True


def _is_under(folders: list[str], path: str) -> bool:
    # TypeScript imports a source file by the name that it will have once compiled.
    spellings = [path, path[:-2] + "ts", path[:-2] + "tsx"] if path.endswith(".js") else [path]
    return any(_has(folder, spelling) for spelling in spellings for folder in folders)


def _folders_in(folder: str) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            found = [entry for entry in islice(entries, _MAX_ENTRIES) if entry.is_dir()]
    except OSError:
        return []
    return sorted(entry.path for entry in found if entry.name not in _GENERATED)


def _read_index(top: str) -> bytes:
    """Return the start of git's index for a checkout, or nothing if it has none."""
    git = os.path.join(top, ".git")
    try:
        if os.path.isfile(git):
            with open(git, "rb") as pointer:
                git = os.path.join(top, os.fsdecode(pointer.readline().removeprefix(b"gitdir:").strip()))
        with open(os.path.join(git, "index"), "rb") as index:
            return index.read(_MAX_INDEX_BYTES)
    except OSError:
        return b""
