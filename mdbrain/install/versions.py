"""Asks a host's program for its version, which decides the kind of hook that it is given."""

import re
import shutil
import subprocess
import tempfile

_TIMEOUT_S = 10

Version = tuple[int, ...]


def is_at_least(program: str, oldest: Version) -> bool:
    """Return whether the program on PATH is that version or a later one. False if it is missing or does not say."""
    return (version_of(program) or ()) >= oldest


def version_of(program: str) -> Version | None:
    path = shutil.which(program)
    if path is None:
        return None
    # With a pipe, the wait could outlast the time-out, since a launcher's children keep it open.
    with tempfile.TemporaryFile() as output:
        try:
            subprocess.run(
                [path, "--version"],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
                timeout=_TIMEOUT_S,
                check=True,
            )
        except (OSError, subprocess.SubprocessError):
            return None
        output.seek(0)
        version = re.search(rb"(\d+)\.(\d+)\.(\d+)", output.readline(200))
    return tuple(map(int, version.groups())) if version else None
