"""Ways to drive mdbrain and git as a user would."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests import without_git

SCRIPTS = Path(sysconfig.get_path("scripts"))
HAS_GIT = bool(shutil.which("git"))
MARKER = "zebramarker"
# How many random histories each long test tries.
SEEDS = int(os.environ.get("MDBRAIN_TEST_SEEDS", 4))


def require(present, what):
    """Skip a test that lacks an outside program, or fail it where every test must run."""
    if not present:
        (pytest.fail if os.environ.get("MDBRAIN_TEST_ALL") else pytest.skip)(f"needs {what}")


def not_on_windows(lack):
    """Mark a test that needs something which Windows, or Wine, does not have."""
    return pytest.mark.skipif(sys.platform == "win32", reason=lack)


def git_bytes(folder, *arguments, check=True, stdin=b""):
    """Run C git, the oracle for what a repository holds. Where there is none, dulwich does the same job."""
    words = list(map(str, arguments))
    if HAS_GIT:
        identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.invalid"]
        done = subprocess.run(["git", *identity, "-C", str(folder), *words], input=stdin, capture_output=True)
        assert not check or done.returncode == 0, done.stderr.decode()
        return done.stdout
    try:
        return without_git.run(folder, *words, stdin=stdin)
    except without_git.UnknownError:
        pytest.fail(f"There is no git program, and tests/without_git lacks `git {' '.join(words)}`.")
    except without_git.RefusedError:
        if check:
            raise
        return b""


def git(folder, *arguments, **options):
    return git_bytes(folder, *arguments, **options).decode()


def assert_clean(store):
    assert git(store, "status", "--porcelain") == ""
    git(store, "fsck", "--strict", "--no-dangling")


def all_objects(folder):
    return git_bytes(folder, "cat-file", "--batch-all-objects", "--batch")


def traces(store, marker=MARKER):
    """Return where the marker is, by git's account and the disk's."""
    found = [str(file) for file in store.rglob("*") if marker in file.name]
    found += [str(file) for file in store.rglob("*") if file.is_file() and marker.encode() in file.read_bytes()]
    return found + ["an object"] * (marker.encode() in all_objects(store))


def make_project(folder, remote=None):
    folder.mkdir(parents=True)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "commit", "-q", "--allow-empty", "-m", "start")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def write(store, path, content):
    """Save a file by hand."""
    file = store / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def delete(folder):
    """Delete a folder by hand. Windows deletes git's objects only once they are no longer read-only."""
    for file in folder.rglob("*"):
        file.chmod(0o700)
    shutil.rmtree(folder)


def make_program(folder, name, script):
    """Make a program that runs a Python script: on Windows a batch file, as npm makes, and elsewhere a shell script."""
    write(folder, f"{name}.script", script)
    if sys.platform == "win32":
        # A batch file's code page may lack a letter of Python's path, so the `home` fixture puts that in a variable.
        return write(folder, f"{name}.cmd", '@"%TEST_PYTHON%" "%~dpn0.script" %*\r\n')
    program = write(folder, name, '#!/bin/sh\nexec "$TEST_PYTHON" "$0.script" "$@"\n')
    program.chmod(0o755)
    return program


def run(program, *arguments, stdin=b"", env=None, cwd=None):
    """Run an installed program in a new process."""
    command = [str(SCRIPTS / program), *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, env=os.environ | (env or {}), cwd=cwd, timeout=120)


def hook(prompt="", *, name="UserPromptSubmit", env=None, **fields):
    """Send the hook an event, and return the context that the model would get."""
    event = {"hook_event_name": name, "prompt": prompt, **{key: str(value) for key, value in fields.items()}}
    done = run("mdbrain-hook", stdin=json.dumps(event).encode(), env=env)
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")


def keys(memories):
    return [memory.key for memory in memories]


def problems(brain):
    return "\n".join(finding.message for finding in brain.doctor() if finding.level == "problem")


def exchange(first, second):
    """Sync two machines until they agree, and return what the second was told."""
    first.sync()
    result = second.sync()
    first.sync()
    assert first.history()[0].commit == second.history()[0].commit
    return result
