"""The `.git` folder as a whole: making it, opening it, its settings, and whether C git has left it fit to write to."""

import io
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress

from dulwich.errors import NotGitRepository
from dulwich.refs import Ref
from dulwich.repo import Repo, UnsupportedExtension, UnsupportedVersion

from mdbrain.errors import StoreError
from mdbrain.store.disk import read_file, replace_file
from mdbrain.store.flushing import flush
from mdbrain.store.layout import BRANCH, FORMAT_FILE, Layout
from mdbrain.store.state.names import NEW_REPOSITORY

TRACKING = Ref(b"refs/remotes/origin/main")
# Where the last sync ended. Unlike the tracking ref, `git fetch` does not move it.
CHECKED = Ref(b"refs/mdbrain/checked")
# Set in the repository so that C git agrees with mdbrain whatever the user's global settings are.
_SETTINGS = {
    "core.bare": "false",
    "core.autocrlf": "false",
    "core.filemode": "false",
    "core.quotepath": "false",
    "gc.auto": "0",
}
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}


def create_repository(layout: Layout) -> None:
    """Make the repository aside and move it in with HEAD last, so that a kill leaves none or a whole one."""
    draft = layout.state_file(NEW_REPOSITORY)
    shutil.rmtree(draft, ignore_errors=True)
    Repo.init_bare(draft, mkdir=True, default_branch=BRANCH.rpartition("/")[2].encode()).close()
    flush([*(os.path.join(draft, name) for name in ("HEAD", "config", "refs", "objects")), layout.file(FORMAT_FILE)])
    for name in sorted(os.listdir(draft), key=lambda name: name == "HEAD"):
        if not os.path.exists(os.path.join(layout.git, name)):
            os.rename(os.path.join(draft, name), os.path.join(layout.git, name))
    shutil.rmtree(draft)
    flush([layout.git, layout.root, os.path.dirname(layout.root)])


def open_repository(layout: Layout) -> Repo:
    # Zip files and file-sync tools leave empty folders out of a copy.
    for folder in ("objects/pack", "objects/info", "refs/heads", "refs/tags"):
        with suppress(OSError):  # a read-only store can still be read
            os.makedirs(os.path.join(layout.git, folder), exist_ok=True)
    try:
        repo = Repo(layout.root, bare=False)
    except (ValueError, NotGitRepository, UnsupportedExtension, UnsupportedVersion) as error:
        raise StoreError(f"{layout.git} cannot be opened: {error}.", "Check its config file.") from error
    repo.object_store.fsync_object_files = True
    if repo.object_format.name != "sha1" or os.path.isdir(os.path.join(layout.git, "reftable")):
        repo.close()
        raise StoreError(
            f"{layout.git} uses SHA-256 or reftable, which mdbrain cannot write.",
            "Move that folder away, and mdbrain will start a new history from the files.",
        )
    return repo


def configure(repo: Repo, settings: Mapping[str, str] = _SETTINGS) -> None:
    """Put back any setting that differs. It takes no config.lock, which a kill would leave in the way for good."""
    config = repo.get_config()
    wrong = False
    for name, value in settings.items():
        *path, key = name.split(".")
        section = tuple(path)
        with suppress(KeyError):
            if config.get(section, key) == value.encode():
                continue
        config.set(section, key, value)
        wrong = True
    if wrong:
        text = io.BytesIO()
        config.write_to_file(text)
        replace_file(os.path.join(repo.controldir(), "config"), text.getvalue(), durably=True)


def remembered_remote(repo: Repo) -> tuple[str, str]:
    """Return the remote's address, and its newest commit as of the last sync. Either is "" if there is none."""
    try:
        url = repo.get_config().get((b"remote", b"origin"), b"url").decode()
    except KeyError:
        return "", ""
    return url, repo.refs[TRACKING].decode() if TRACKING in repo.refs else ""


def require_main(layout: Layout) -> None:
    """Refuse to commit while C git is in the middle of something, or on another branch."""
    for marker, command in _UNFINISHED.items():
        if os.path.exists(os.path.join(layout.git, marker)):
            raise StoreError(
                f"The store is in the middle of a git {command}, so mdbrain will not write to it.",
                f"Finish it, or run `git {command} --abort` in {layout.root}.",
            )
    if (read_file(os.path.join(layout.git, "HEAD")) or b"").strip() != f"ref: {BRANCH}".encode():
        command = "git switch main" if layout.head() else "git branch -M main"
        raise StoreError(
            "The store is not on its main branch, so mdbrain will not write to it.",
            f"Run `{command}` in {layout.root}.",
        )
