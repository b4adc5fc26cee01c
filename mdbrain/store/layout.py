"""Where things are in a store, and whether a folder is one.

A `path` is relative to the store, with forward slashes, as git has it. For a team note's, see `scopes.py`.
"""

from __future__ import annotations

import os
import re

from mdbrain.errors import StoreError
from mdbrain.store.disk import is_unlinked, read_file
from mdbrain.store.scopes import (
    GLOBAL,
    KEY_MARK,
    WORKSPACE,
    WORKSPACES,
    Scope,
    is_team,
    place_of,
    scope_of,
    team_place,
)

FORMAT = 1
FORMAT_FILE = ".mdbrain-format"
CONFIG_FILE = "config.toml"
PERSONALITY_FILE = "personality.md"
INDEX_FILE = "MEMORY.md"
RECORD_FILE = ".workspace.toml"
TOMBSTONES = ".forgotten"
# A tombstone needs no content, since its file name is the forgotten text's fingerprint. It holds a newline anyway,
# because an empty file is taken for one that an editor is still saving, and makes the commit wait for a second look.
TOMBSTONE = b"\n"
AUDIT = "audit"
BRANCH = "refs/heads/main"
# The identity of the main store, which lists the others.
MAIN = "main"

ROOT_FILES = {FORMAT_FILE: "format", CONFIG_FILE: "config", PERSONALITY_FILE: "personality"}
# Cursor's rules are Markdown too.
TEAM_ENDINGS = (".md", ".mdc")
UNTRACKED_ROLES = ("config", "index")
# The folders that may be links to somewhere else. No link below them is followed.
LINKABLE = (GLOBAL, WORKSPACES)
# What a folder may hold and still become a store.
_ADOPTABLE = frozenset({GLOBAL, WORKSPACES, *ROOT_FILES, ".git"})
# What tools leave in any folder that they are pointed at. Other dot-files are the sign of a home folder or a project.
_MARKERS = (
    # File-sync tools.
    r"\.st(?:folder.*|ignore|globalignore|versions)|[.~]syncthing.*|\.dropbox(?:\..*)?|\.sync(?:[-_.].*)?",
    r"\.(?:next|own|open)cloud.*|\.csync_journal.*|\.?seafile-.*|\.tmp\.drive.*|\.shortcut-targets-by-id",
    r"\.megaignore|\.debris|\.synology.*|\.tresorit|\.pcloud|\..*\.icloud|\.[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    # Editors, and files that only keep an empty folder in being.
    r"\.(?:obsidian.*|logseq|foam|zk|vscode|idea|zed|keep|gitkeep|placeholder)",
    # Bins, file managers and file systems.
    r"\.trash(?:es|-.*)?|[$#@.]recycle(?:\.bin)?|\.ds_store|\._.*|\.localized|icon\r|\.apdisk|\.apple(?:double|db|desktop)",
    r"\.(?:spotlight-v100|fseventsd|temporaryitems|documentrevisions-v100|volumeicon\.icns|metadata_never_index)",
    r"\.com\.apple\..*|(?:eh)?thumbs\.db|desktop\.ini|system volume information|\.directory|\.hidden|\.nomedia",
    r"lost\+found|[.#]snapshots?|\.zfs|@eadir|\.nfs[0-9a-f]+|\.fuse_hidden[0-9a-f]+",
)
_MAX_NAME_BYTES = 255
_ELSEWHERE = "Choose an empty folder with --data-dir or MDBRAIN_HOME."


def role_of(path: str) -> str:
    """Return what a path is to mdbrain, or "" for a file that it leaves alone."""
    scope = scope_of(path)
    if not scope:
        return ROOT_FILES.get(path) or ("audit" if re.fullmatch(rf"{AUDIT}/[^/.][^/]*\.md", path) else "")
    if is_team(scope):
        return "memory" if path.lower().endswith(TEAM_ENDINGS) else ""
    name = path[len(scope) + 1 :]
    if name == INDEX_FILE:
        return "index"
    if name == RECORD_FILE and Scope(scope).name == WORKSPACE:
        return "record"
    if name.startswith(".") or "/." in name:
        return "tombstone" if re.fullmatch(rf"\{TOMBSTONES}/[0-9a-f]{{64}}", name) else ""
    return "memory" if name[-3:].lower() == ".md" else ""


def is_legal_path(path: str) -> bool:
    """Return whether a path stays inside the store, and this system's rules allow it as a name."""
    parts = path.lower().split("/")
    if {"", ".", "..", "git~1"} & set(parts) or "\0" in path:
        return False
    if not path.isascii() and re.search(r"[\ud800-\udfff\ufffd]", path):
        return False
    on_windows = r'[<>:"\\|?*\x01-\x1f]|[. ]$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)'
    return os.name != "nt" or not any(re.search(on_windows, part) for part in parts)


def is_safe_path(path: str) -> bool:
    """Return whether a path from an import may be used as it is."""
    is_short = all(len(part.encode("utf-8", "replace")) <= _MAX_NAME_BYTES for part in path.split("/"))
    return bool(role_of(path)) and is_legal_path(path) and is_short and not re.search(r"[\x01-\x1f\\]", path)


def area_of(path: str) -> str:
    """Return the part of the store that is scanned with this path: a scope, the audit folder, or "" for the rest."""
    role = role_of(path)
    return AUDIT if role == "audit" else "" if role == "record" else scope_of(path)


def key_of(path: str, root: str = "") -> str:
    """A caller that knows the root of the path's scope saves the time of finding it."""
    key = path[len(root or scope_of(path)) + 1 :].rpartition(KEY_MARK)[2].rpartition(".")[0]
    if key.isascii():
        return key
    from mdbrain.text.letters import normalize

    return normalize("NFC", key)


def id_of(path: str, root: str = "") -> str:
    root = root or scope_of(path)
    return f"{Scope(root).name}/{key_of(path, root)}"


def tombstone_path(scope: str, fingerprint: str) -> str:
    return f"{scope}/{TOMBSTONES}/{fingerprint}"


def conflict_path(path: str, blob: str, label: str = "conflict") -> str:
    """Return the name for the losing side of a conflict over a memory. A very long name is cut to leave room."""
    folder, _, name = path[: -len(".md")].rpartition("/")
    ending = f".{label}-{blob[:8]}.md"
    return f"{folder}/{name.encode()[: _MAX_NAME_BYTES - len(ending)].decode('utf-8', 'ignore')}{ending}"


def blob_id(data: bytes) -> str:
    """Return the name that git gives these bytes."""
    import hashlib

    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()


class Layout:
    """One store's place on disk.

    For a store that `identities.choose_store` gave, `chosen_by` says why it is this `identity`, and `home` is the
    folder that the choice began from.
    """

    __slots__ = ("_top", "chosen_by", "git", "home", "identity", "root", "state")

    def __init__(
        self,
        data_dir: str | os.PathLike[str] | None,
        *,
        identity: str = MAIN,
        chosen_by: str = "default",
        home: str | None = None,
    ) -> None:
        chosen = data_dir or os.environ.get("MDBRAIN_HOME") or os.path.join("~", ".mdbrain")
        self.root = os.path.abspath(os.path.expanduser(chosen))
        self.identity = identity
        self.chosen_by = chosen_by
        self.home = home or self.root
        self._top = os.fsencode(os.path.join(self.root, ""))
        self.git = os.path.join(self.root, ".git")
        self.state = os.path.join(self.git, "mdbrain")

    def beside(self, root: str) -> Layout:
        """Return another identity's store, to be read in the same way as this one."""
        return Layout(root)

    def file(self, path: str) -> bytes:
        """Return a path's place on disk. As bytes, so that names are UTF-8 whatever the locale."""
        if is_team(path) and (root := scope_of(path)):
            return os.path.join(team_place(root)[0], place_of(path).replace("/", os.sep)).encode()
        return self._top + path.replace("/", os.sep).encode()

    def folders(self, area: str) -> dict[str, bytes]:
        """Return the folders that hold an area's files, by path. A team's folder counts only if no link leads to it."""
        if not is_team(area):
            return {area: self.file(area)}
        files = {path: self.file(path) for path in (f"{area}/{folder}" for folder in team_place(area)[1])}
        return {path: file for path, file in files.items() if is_unlinked(file) and not os.path.isfile(file)}

    def shown(self, path: str) -> str:
        return self.file(path).decode("utf-8", "replace")

    def state_file(self, *names: str) -> str:
        return os.path.join(self.state, *names)

    def dead_link(self, folder: str) -> str:
        """Return what is wrong if this top folder is a link that leads to no folder, or else ""."""
        link = self.file(folder)
        if folder not in LINKABLE or not os.path.islink(link) or os.path.isdir(link):
            return ""
        target = os.readlink(link).decode("utf-8", "replace")
        return f"is a link to {target}, where there is no folder now. Mount its drive, or mend the link."

    def require_reachable(self, path: str) -> None:
        folder = path.partition("/")[0]
        if fault := self.dead_link(folder):
            raise StoreError(f"Nothing was changed, because {folder} {fault}")

    def make_state_folder(self) -> None:
        if not os.path.isdir(self.state):
            os.makedirs(self.state, exist_ok=True)
            os.chmod(self.root, 0o700)

    def prepare_to_read(self) -> None:
        """Check that there is something to recall from. Notes dropped into a new folder will do."""
        if not self.check() and not os.path.isdir(self.file(GLOBAL)):
            raise StoreError(f"There was no store at {self.root}.", "Save a first memory with `mdbrain remember`.")
        if os.access(self.root, os.W_OK):
            self.make_state_folder()

    def head(self) -> str:
        """Return the newest commit, or "" before the first. Reads use this to avoid loading a git library."""
        loose = read_file(os.path.join(self.git, BRANCH))
        if loose is not None:
            return loose.strip().decode("ascii", "replace")
        packed = read_file(os.path.join(self.git, "packed-refs")) or b""
        match = re.search(rb"(?m)^([0-9a-f]+) %s$" % BRANCH.encode(), packed)
        return match[1].decode() if match else ""

    def check(self) -> bool:
        """Return whether a store has been made here. Refuse a folder that is something else, or too new."""
        has_repository = os.path.exists(os.path.join(self.git, "HEAD")) or os.path.isfile(self.git)
        try:
            names = os.listdir(self.root)
        except OSError as error:
            # Systems differ in the error that they give for a file.
            if isinstance(error, NotADirectoryError) or os.path.isfile(self.root):
                raise StoreError(f"{self.root} is a file, not a folder.", _ELSEWHERE) from None
            if isinstance(error, FileNotFoundError):
                return False
            raise
        if FORMAT_FILE in names:
            self._check_format()
            return has_repository
        if has_repository:
            raise StoreError(
                f"{self.root} is a git repository but not an mdbrain store: it has no {FORMAT_FILE}.", _ELSEWHERE
            )
        marker = "|".join(_MARKERS)
        if strangers := sorted(name for name in set(names) - _ADOPTABLE if not re.fullmatch(marker, name.lower())):
            raise StoreError(
                f"{self.root} is not an mdbrain store, and holds other things such as {strangers[0]}.",
                f"{_ELSEWHERE} To adopt notes, move them into a folder named {GLOBAL} inside it.",
            )
        self.require_reachable(GLOBAL)
        return False

    def _check_format(self) -> None:
        typed = (read_file(self.file(FORMAT_FILE)) or b"").decode("utf-8-sig", "replace").strip()
        if not (typed.isascii() and typed.isdigit() and len(typed) < 10):
            raise StoreError(f"{self.shown(FORMAT_FILE)} does not hold a format number.", f"It should hold {FORMAT}.")
        if int(typed) > FORMAT:
            raise StoreError(
                f"{self.root} is a format {typed} store, and this mdbrain reads up to format {FORMAT}.",
                "Upgrade mdbrain; the store was not touched.",
            )
        if os.path.isfile(self.git):
            raise StoreError(f"{self.root} is a git worktree or submodule.", "Use a full clone as the store.")
