"""What the installer needs to know of each host, its program's version included."""

import os
import re
import shutil
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from mdbrain.install.edits import Edits
from mdbrain.install.hooks import Hook
from mdbrain.install.programs import Target
from mdbrain.recall.parts import NO_LIMIT
from mdbrain.rule_files.homes import home_of

TOOLS_ALLOWED = "mdbrain's tools are allowed without a prompt, since each write can be undone."
_TIMEOUT_S = 10

Version = tuple[int, ...]


@dataclass(frozen=True)
class Configured:
    """The mdbrain commands found in a host's settings, and what else there keeps them from working.

    A hook with no command calls the server. `notes` are about what works, but could do more. `faults_of_age`
    are what installing again would mend. `passed_variables` is None if the server gets the host's whole environment.
    `stops_calls` has, for the hooks or for each copy of the plugin, whether they ask the guards before a call.
    `parts` is how many hooks of limited size carry the rules at a chat's start.
    """

    hooks: dict[str, str | None] = field(default_factory=dict)
    servers: list[list[str]] = field(default_factory=list)
    bridges: list[list[str]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    faults_of_age: list[str] = field(default_factory=list)
    passed_variables: list[str] | None = None
    stops_calls: list[bool] = field(default_factory=list)
    parts: int = NO_LIMIT

    @property
    def is_connected(self) -> bool:
        return bool(self.hooks or self.servers or self.bridges)

    @property
    def is_unguarded(self) -> bool:
        return self.is_connected and not all(self.stops_calls)


class Host(ABC):
    """One host's settings folder. Its methods only compute; nothing is written here."""

    name: ClassVar[str]
    program: ClassVar[str]
    wanted_hooks: ClassVar[Mapping[str, Hook]] = {}
    has_profiles: ClassVar[bool] = False
    # The host's oldest version whose hooks can call the server.
    calls_server_since: ClassVar[Version | None] = None

    def __init__(self, home: str | os.PathLike[str] | None = None, profile: str | None = None) -> None:
        self.home = Path(os.path.abspath(os.path.expanduser(home or home_of(self.name))))
        self.profile = profile

    @abstractmethod
    def advice(self) -> list[str]:
        """Return what the user should know or do after installing."""

    @abstractmethod
    def install(self, target: Target) -> Edits: ...

    @abstractmethod
    def uninstall(self) -> Edits: ...

    @abstractmethod
    def configured(self) -> Configured: ...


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
