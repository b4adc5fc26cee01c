"""Reaches a server through the git program, run in the store, so that whatever is set up for git applies.

Git only moves objects here: it runs no hook, and moves none of the store's refs. It stays in this process's group, so
the time limit of an automatic sync ends it too.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress

from dulwich.refs import Ref

from mdbrain.store.disk import read_file, remove_file
from mdbrain.store.flushing import flush
from mdbrain.store.git.locks import despite_locks
from mdbrain.store.git.objects import Git
from mdbrain.store.layout import BRANCH
from mdbrain.sync.failures import SILENCE_S, GitProgramError

# Holds a fetched commit only until it is read. FETCH_HEAD would not do, since any other git may write to it.
_FETCHED = Ref(b"refs/mdbrain/fetched")
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=",
    "core.logAllRefUpdates=false",
    "protocol.ext.allow=never",
    # Packing is mdbrain's own chore, which takes turns with a purge.
    "gc.auto=0",
    "maintenance.auto=false",
    "fetch.writeCommitGraph=false",
    # Git flushes a pack to the disk, but not loose objects.
    "fetch.unpackLimit=1",
)
# Git erases a saved login that a server refuses, and in an automatic sync no one is there to type it again. So the
# person's helpers are asked through this one, which passes on everything but that.
_UNATTENDED_SETTINGS = (
    "credential.interactive=false",
    "credential.helper=",
    "credential.helper=!f() { unset GIT_CONFIG_PARAMETERS; case $1 in"
    " get) git -c credential.interactive=false credential fill;; store) git credential approve;; esac; }; f",
)
# These would lead git into the repository of whoever started mdbrain, or have it print logins.
_DROPPED_VARIABLES = (
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_NAMESPACE", "GIT_QUARANTINE_PATH"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE"),
    *("GIT_TRACE", "GIT_CURL_VERBOSE"),
)


def find_git() -> str:
    """Return the git program, or "". One in the current folder, where Windows looks first, is not the person's."""
    program = shutil.which("git") or ""
    if sys.platform == "darwin" and program == "/usr/bin/git":
        # Without Apple's developer tools, this only opens a window that offers them.
        tools = subprocess.run(["/usr/bin/xcode-select", "--print-path"], capture_output=True, check=False)
        return "" if tools.returncode else program
    return program if os.path.isabs(program) else ""


class GitProgram:
    def __init__(self, program: str, git: Git, url: str, *, is_automatic: bool) -> None:
        self._git = git
        self._url = url
        settings = _SETTINGS + (_UNATTENDED_SETTINGS if is_automatic else ())
        self._command = [program, *(word for setting in settings for word in ("-c", setting))]

    def destination(self) -> str:
        return self._output("ls-remote", "--get-url", "--", self._url).strip()

    def branches(self) -> dict[str, str]:
        lines = self._output("ls-remote", "--heads", "--", self._url).splitlines()
        return {name: commit for commit, _, name in (line.partition("\t") for line in lines)}

    def fetch(self, branch: str, *, deepening: bool) -> str:
        layout, refs = self._git.layout, self._git.repo.refs
        remove_file(os.path.join(layout.git, _FETCHED.decode() + ".lock"))
        options = ["--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules"]
        options.append("--unshallow" if deepening else "--update-shallow")
        self._output("fetch", *options, "--", self._url, f"+{branch}:{_FETCHED.decode()}")
        flush([os.path.join(layout.git, "objects", "pack")])
        commit = self._git.side_ref(_FETCHED)
        despite_locks(lambda: refs.remove_if_equals(_FETCHED, None), layout.root)
        return commit

    def push(self, branch: str, expected: str, commit: str) -> str:
        # One commit is named, so no setting adds a tag or a branch, which may hold what has to stay here.
        options = ["--porcelain", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"]
        options.append(f"--force-with-lease={branch}:{expected}")
        try:
            self._output("push", *options, "--", self._url, f"{commit}:{branch}")
        except GitProgramError as error:
            for line in error.output.splitlines():
                if line.startswith("!"):
                    return f"{line.split(maxsplit=2)[2]} {error}"
            raise
        return ""

    def first_branch(self) -> str:
        """Only a clone asks a server which branch its empty repository has in HEAD."""
        layout = self._git.layout
        settings = ["-c", f"include.path={os.path.join(layout.git, 'config')}", "-c", "init.defaultBranch=main"]
        layout.make_state_folder()
        with tempfile.TemporaryDirectory(dir=layout.state, ignore_cleanup_errors=True) as folder:
            with suppress(GitProgramError):  # the push will say what is wrong
                self._run(*settings, "clone", "--no-checkout", "--template=", "--origin=probe", "--", self._url, folder)
            head = os.fsdecode(read_file(os.path.join(folder, ".git", "HEAD")) or b"").strip().removeprefix("ref: ")
        return head if head.startswith("refs/heads/") and not head.endswith(".invalid") else BRANCH

    def _output(self, *words: str) -> str:
        return self._run(f"--git-dir={self._git.layout.git}", *words)

    def _run(self, *words: str) -> str:
        # Not pipes, which a shared ssh connection or a credential daemon would keep open long after git has ended.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as remarks:
            status = subprocess.call(
                [*self._command, *words],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=remarks,
                cwd=self._git.layout.root,
                env=_environment(),
            )
            output.seek(0)
            remarks.seek(0)
            printed = os.fsdecode(output.read())
            if status:
                raise GitProgramError(remarks.read().decode("utf-8", "replace"), printed)
            return printed


def _environment() -> dict[str, str]:
    variables = {"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": str(SILENCE_S)}
    variables |= {name: value for name, value in os.environ.items() if not name.startswith(_DROPPED_VARIABLES)}
    if allowed := variables.get("GIT_ALLOW_PROTOCOL"):  # it overrules protocol.ext.allow
        variables["GIT_ALLOW_PROTOCOL"] = ":".join(name for name in allowed.split(":") if name != "ext")
    # Only git's words tell one failure from another, so they must not be translated.
    return variables | {"LANGUAGE": "C"}
