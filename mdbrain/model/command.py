"""A model that is a program: it reads the question on stdin."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from mdbrain.model.question import MAX_ANSWER_BYTES, ModelError, Question, timed_out
from mdbrain.text.privacy.off_record import INNER_VARIABLE

# Without the second, Claude Code sends its model any file that the question names as @/some/file.
_VARIABLES = {INNER_VARIABLE: "1", "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
# A host's list of its models is longer than any answer.
_MAX_OUTPUT_BYTES = 16 * MAX_ANSWER_BYTES


@dataclass(frozen=True)
class Ended:
    """What a program left. Its `status` is None if it ran out of time."""

    status: int | None
    output: str
    errors: str


def ask(command: list[str], question: Question) -> str:
    with tempfile.TemporaryDirectory() as folder:
        try:
            ended = run(command, f"{question.system}\n\n{question.prompt}", question.timeout_ms, folder, {})
        except OSError as error:
            raise ModelError(f"model.command could not be started: {error.strerror}.") from None
    if ended.status is None:
        raise timed_out(question)
    if ended.status:
        raise ModelError(f"model.command exited with status {ended.status}.")
    return ended.output[:MAX_ANSWER_BYTES]


def run(command: Sequence[str], text: str, timeout_ms: int, folder: str, variables: Mapping[str, str]) -> Ended:
    """Run a program in a scratch folder, since an agent's must not find itself in the user's project."""
    # Files rather than pipes: a child that the command leaves behind cannot keep us waiting.
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        stdin.write(text.encode())
        stdin.seek(0)
        process = subprocess.Popen(
            [shutil.which(command[0]) or command[0], *command[1:]],  # on Windows it may be a .cmd file
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            cwd=folder,
            # OpenCode takes its project from PWD.
            env={**os.environ, **_VARIABLES, "PWD": folder, **variables},
            start_new_session=True,
        )
        try:
            status = process.wait(timeout_ms / 1000)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            _end(process)
        stdout.seek(0)
        stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - _MAX_OUTPUT_BYTES))
        output, errors = (file.read(_MAX_OUTPUT_BYTES).decode("utf-8", "replace") for file in (stdout, stderr))
        return Ended(status, output, errors)


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
