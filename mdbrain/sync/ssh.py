"""Starts the ssh command that git would. dulwich would only split it at spaces, and on Windows keep its quotes."""

import os
import shlex
import subprocess
import sys
from contextlib import suppress

from dulwich.client import SSHVendor, StrangeHostname, SubprocessWrapper
from dulwich.config import Config

# When no one is there, ssh asks nothing, gives up on a dead line, and leaves no shared connection running.
_AUTOMATIC = ("-oBatchMode=yes", "-oConnectTimeout=20", "-oServerAliveInterval=10", "-oControlMaster=no")


def _words(config: Config) -> list[str]:
    command = os.environ.get("GIT_SSH_COMMAND")
    with suppress(KeyError):
        command = command or config.get((b"core",), b"sshCommand").decode()
    if not command:
        return [os.environ.get("GIT_SSH") or "ssh"]
    if sys.platform == "win32":
        # The command is written for the shell that comes with git, which need not be here.
        return [os.path.expanduser(os.path.expandvars(word)) for word in shlex.split(command)]
    return ["/bin/sh", "-c", f'{command} "$@"', "ssh"]


class Ssh(SSHVendor):
    def __init__(self, config: Config, *, is_automatic: bool) -> None:
        self._words = [*_words(config), *(_AUTOMATIC if is_automatic else ())]

    def run_command(
        self,
        host: str,
        command: bytes,
        username: str | None = None,
        port: int | None = None,
        password: str | None = None,
        key_filename: str | None = None,
        ssh_command: str | None = None,
        protocol_version: int | None = None,
    ) -> SubprocessWrapper:
        destination = f"{username}@{host}" if username else host
        if destination.startswith("-"):
            raise StrangeHostname(hostname=destination)
        options = ["-x", *(["-p", str(port)] if port else [])]
        if protocol_version != 0:
            options += ["-o", f"SetEnv GIT_PROTOCOL=version={protocol_version or 2}"]
        words = [*self._words, *options, "--", destination, os.fsdecode(command)]
        pipe = subprocess.PIPE
        return SubprocessWrapper(subprocess.Popen(words, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe))
