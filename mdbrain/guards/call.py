"""One tool call of an agent's, in words that belong to no host: the commands that it runs and the files it touches."""

from __future__ import annotations

import os
from functools import cached_property

from mdbrain.store.disk import read_file
from mdbrain.text.shell.commands import UNKNOWN, Command, joined
from mdbrain.text.shell.output import reports_error
from mdbrain.text.shell.touches import (
    GIT_PRINTERS,
    PRINTERS,
    Touches,
    git_action,
    may_read_files,
    may_write_files,
    patch_touches,
    touches_of,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_MAX_COMPARED_BYTES = 4 * 1024 * 1024
# Beside the printers, these run nothing whose error a line could be showing.
_IDLE = ("", "cd", "pushd", "popd", "echo", "printf", "ls", "find", "xargs", "tr", "tee", "true", "pwd", "test", "[")


class ToolKind:
    SHELL = "shell"
    POWERSHELL = "powershell"
    READ = "read"
    EDIT = "edit"
    WRITE = "write"
    PATCH = "patch"


SHELLS = (ToolKind.SHELL, ToolKind.POWERSHELL)
_CHANGING = (ToolKind.EDIT, ToolKind.WRITE, ToolKind.PATCH)


class Step:
    """One thing that a call does: a command of its line, or for a file tool only what it touches."""

    def __init__(self, directory: str, touches: list[Touches], command: Command | None = None) -> None:
        self.directory = os.path.realpath(directory.replace(UNKNOWN, "\x01"))
        self.touches = touches
        self.command = command


class ToolCall:
    """The `new_text` of a write is the whole file, and that of a patch is the patch.

    With `has_moved`, the directory may already have followed the command's `cd`. `succeeded` is None where the host
    does not tell.
    """

    def __init__(
        self,
        kind: str,
        directory: str,
        *,
        command: str = "",
        files: Iterable[str] = (),
        old_text: str = "",
        new_text: str = "",
        call_id: str = "",
        succeeded: bool | None = None,
        output: str = "",
        has_moved: bool = False,
    ) -> None:
        self.kind = kind
        self.directory = directory
        self.command = command
        self._named = [joined(directory, file) for file in files if file]
        self.old_text = old_text
        self.new_text = new_text
        self.call_id = call_id
        self.succeeded = succeeded
        self.output = output
        self._has_moved = has_moved

    @property
    def edits(self) -> bool:
        return self.kind in _CHANGING

    @cached_property
    def failure(self) -> str:
        """The output of a command that failed, whether or not its exit status says so."""
        if self.kind not in SHELLS:
            return ""
        has_failed = self.succeeded is False or (reports_error(self.output, self.command) and self._prints_its_own())
        return self.output.strip() if has_failed else ""

    def _prints_its_own(self) -> bool:
        """Return whether a line runs a program, and prints no older text that an error's words could have come from."""
        commands = [(step.command, step.touches) for step in self.steps if step.command]
        for command, touched in commands:
            is_older = any(file not in self.written for touches in touched for file in touches.read)
            if git_action(command) in GIT_PRINTERS or (command.program in PRINTERS and is_older):
                return False
        return any(command.program not in PRINTERS and command.program not in _IDLE for command, _ in commands)

    @cached_property
    def written(self) -> list[str]:
        """Those of its `files` that it changes."""
        if self.kind not in SHELLS:
            return self.files if self.edits else []
        touched = (touches for step in self.steps for touches in step.touches) if self.files else ()
        written = {file for touches in touched for file in touches.written}
        return [file for file in self.files if file in written]

    @cached_property
    def may_read(self) -> bool:
        return self.kind not in SHELLS or may_read_files(self.command)

    @cached_property
    def may_write(self) -> bool:
        return self.kind not in SHELLS or may_write_files(self.command)

    @cached_property
    def files(self) -> list[str]:
        """The absolute path of each file that it reads or changes."""
        if self.kind not in (*SHELLS, ToolKind.PATCH):
            return list(dict.fromkeys(self._named))
        steps = self.steps if self.may_read or self.may_write else ()
        touched = (touches for step in steps for touches in step.touches)
        files = dict.fromkeys(file for touches in touched for file in (*touches.read, *touches.written))
        return [file for file in files if UNKNOWN not in file and not os.path.isdir(file)]

    @cached_property
    def steps(self) -> list[Step]:
        """For a shell line, this loads the parser."""
        if self.kind == ToolKind.PATCH:
            return [Step(self.directory, patch_touches(self.new_text, self.directory))]
        if self.kind == ToolKind.READ:
            return [Step(self.directory, [Touches(self._named)])]
        if self.kind not in SHELLS:
            return [Step(self.directory, [Touches([], [file], self._added_to(file)) for file in self._named])]
        from mdbrain.text.shell.lines import read_line

        commands, end = read_line(self.command, is_powershell=self.kind == ToolKind.POWERSHELL)
        start = _start_of(end, self.directory) if self._has_moved else self.directory
        folders = {
            folder: _reached(folder, commands, start) for folder in {_folder_of(each, start) for each in commands}
        }
        return [Step(folders[_folder_of(command, start)], touches_of(command, start), command) for command in commands]

    @property
    def wording(self) -> str:
        """What is the same when the call is repeated. Codex reports a patch in a shell line as both."""
        patches = [step.command.fed for step in self.steps if step.command and step.command.program == "apply_patch"]
        if patches or self.kind == ToolKind.PATCH:
            return "".join(patches or [self.new_text]).strip()
        return "\0".join([self.kind, self.command.strip(), *self._named, self.old_text, self.new_text])

    def _added_to(self, file: str) -> str:
        """Return the lines that an edit adds. One that was there already is not the agent's doing."""
        old = self.old_text
        is_readable = UNKNOWN not in file and os.path.isfile(file) and os.path.getsize(file) <= _MAX_COMPARED_BYTES
        if self.kind == ToolKind.WRITE and is_readable:
            old = (read_file(file) or b"").decode("utf-8-sig", "replace")
        kept = {line.strip() for line in old.splitlines()}
        return "\n".join(line for line in self.new_text.splitlines() if line.strip() not in kept)


def _reached(folder: str, commands: list[Command], start: str) -> str:
    """A `cd` to a folder that is not there fails, and leaves the shell where it was. The line may make it first."""
    if UNKNOWN in folder or os.path.isdir(folder):
        return folder
    making = (each for each in commands if each.program == "mkdir" or {"clone", "init", "worktree"} & {*each.words[:4]})
    made = (joined(joined(start, command.directory), word) for command in making for word in command.words[1:])
    return folder if any(f"{folder}{os.sep}".startswith(path + os.sep) for path in made) else start


def _folder_of(command: Command, start: str) -> str:
    is_elsewhere = command.program == "git" and command.words[1:2] == ["-C"]
    return joined(joined(start, command.directory), "".join(command.words[2:3]) if is_elsewhere else ".")


def _start_of(move: str, end: str) -> str:
    """Return where a line began that moved so to end here, or `end` itself if the move cannot have led to it."""
    steps = [] if os.path.isabs(move) or move == "." else move.split(os.sep)
    # The names of the folders that it climbed out of are not known, and nothing is found in these stand-ins.
    back = ["?" if step == ".." else ".." for step in reversed(steps)]
    start = os.path.normpath(os.path.join(end, *back))
    return start if joined(start, move) == os.path.normpath(end) else end
