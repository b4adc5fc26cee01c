"""Spells the commands that start mdbrain, for a host whose PATH may not have it."""

import os
import re
import shlex
import sys
import sysconfig
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib import metadata
from itertools import pairwise
from pathlib import Path, PureWindowsPath

from mdbrain.errors import InputError
from mdbrain.install.edits import NAME

_MAX_PATH_CHARS = 32768


@dataclass(frozen=True)
class Target:
    """What a host is connected to. With no `identity`, each chat's folder chooses one.

    `key_variables` name the keys of models, which a host may keep from the programs that it starts.
    """

    data_dir: str
    identity: str | None = None
    key_variables: tuple[str, ...] = ()

    @property
    def options(self) -> list[str]:
        return ["--data-dir", self.data_dir, *(["--identity", self.identity] if self.identity else [])]

    def keeping_identity_of(self, commands: Iterable[list[str]]) -> "Target":
        """Installing again must not move a host to another identity's store unasked."""
        named = (value for command in commands for option, value in pairwise(command) if option == "--identity")
        return replace(self, identity=self.identity or next(named, None))


def program(name: str) -> str:
    """Return the absolute path of one of mdbrain's own programs.

    A link to it is preferred, since a package manager keeps its link while the folder behind changes with each version.
    """
    real = _installed(name)
    folders = [os.path.dirname(os.path.abspath(sys.argv[0])), *filter(os.path.isabs, os.get_exec_path())]
    links = (os.path.join(folder, os.path.basename(real)) for folder in folders)
    return next((link for link in links if link != real and os.path.realpath(link) == real), real)


def _installed(name: str) -> str:
    installed = [Path(str(file.locate())) for file in metadata.files(NAME) or () if file.stem == name]
    for file in (*installed, Path(sysconfig.get_path("scripts"), name)):
        if file.is_file() and file.suffix in ("", ".exe"):
            return str(file.resolve())
    raise InputError(f"The program {name} is not installed beside this Python.", "Install mdbrain with pip or pipx.")


def shell_command(words: list[str]) -> str:
    if sys.platform == "win32":
        return windows_command([_without_spaces(words[0]), *words[1:]])
    return shlex.join(words)


def with_failure_hidden(command: str) -> str:
    """Return a command for Gemini CLI, which refuses the prompt if a hook exits above 1 and prints a complaint.

    A shell does both for a program that is gone. With `exec`, a time-out ends the program and not only the shell.
    """
    return f"{command}; exit 0" if sys.platform == "win32" else f"exec {command} 2>/dev/null"


def with_failure_shown(command: str) -> str:
    return command.removeprefix("exec ").removesuffix(" 2>/dev/null").removesuffix("; exit 0")


if sys.platform == "win32":

    def _without_spaces(file: str) -> str:
        """Return a program's path with the short names of its folders, if it has a space and the disk keeps those.

        cmd hands a program its name as typed, and pip's launcher ends a name at a space unless it begins with a quote.
        """
        import ctypes

        folder, name = os.path.split(file)
        short = ctypes.create_unicode_buffer(_MAX_PATH_CHARS)
        if " " in folder and ctypes.windll.kernel32.GetShortPathNameW(folder, short, len(short)):
            return os.path.join(short.value, name)
        return file


def windows_command(words: list[str]) -> str:
    """Return a command that means the same to bash, cmd and PowerShell, as a host on Windows may use any of them.

    PowerShell runs no program whose name begins with a quote, so only the folders that need quotes have them.
    """
    for word in words:
        if expanded := re.search(r"\$[^/\\]|[`“”„]|%[^/\\]*%", word):
            raise InputError(
                f"{word} cannot be part of a hook's command, since a shell would act on its {expanded[0][0]}.",
                "Put mdbrain and the store in folders without that character.",
            )
    paths = (PureWindowsPath(word).as_posix().split("/") for word in words)
    return " ".join(
        "/".join(name if re.fullmatch(r"[\w.:~-]*", name) else f'"{name}"' for name in path) for path in paths
    )
