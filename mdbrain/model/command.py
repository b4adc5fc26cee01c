"""A model that is a program: it reads the question on stdin."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress

from mdbrain.model.question import MAX_ANSWER_BYTES, ModelError, Question, timed_out
from mdbrain.text.privacy.off_record import INNER_VARIABLE

# Without the second, Claude Code sends its model any file that the question names as @/some/file.
_VARIABLES = {INNER_VARIABLE: "1", "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}


def ask(command: list[str], question: Question) -> str:
    # Files rather than pipes: a child that the command leaves behind cannot keep us waiting.
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryDirectory() as folder:
        stdin.write(f"{question.system}\n\n{question.prompt}".encode())
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                [shutil.which(command[0]) or command[0], *command[1:]],  # on Windows it may be a .cmd file
                stdin=stdin,
                stdout=stdout,
                stderr=subprocess.DEVNULL,
                cwd=folder,  # an agent's command must not find itself in the user's project
                env=os.environ | _VARIABLES,
                start_new_session=True,
            )
        except OSError as error:
            raise ModelError(f"model.command could not be started: {error.strerror}.") from None
        try:
            status = process.wait(question.timeout_ms / 1000)
        except subprocess.TimeoutExpired:
            raise timed_out(question) from None
        finally:
            _end(process)
        if status:
            raise ModelError(f"model.command exited with status {status}.")
        stdout.seek(0)
        return stdout.read(MAX_ANSWER_BYTES).decode("utf-8", "replace")


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
