"""Reads from a host's tool event which files the agent read or edited, and how its command failed.

Nothing here opens the store, since most tool events turn out to hold neither.
"""

from __future__ import annotations

import json
import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_READERS = ("cat", "sed", "head", "tail", "nl", "less", "more", "bat")
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_CD_OPTIONS = ("-L", "-P", "--")
_SEPARATORS = ";|&()\n"
# Splitting a command is slow, and one that is longer is a script rather than a look at a file.
_COMMAND_CHARS = 4000
# Codex's row for a command holds its output, so the larger size is tried when the row began before the smaller.
_TRANSCRIPT_END_BYTES = (64 * 1024, 4 * 1024 * 1024)


class ToolUse:
    """What one tool call did. `files` are absolute, and `failure` is the output of `command` if that failed."""

    def __init__(
        self, directory: str, files: list[str], command: str = "", failure: str = "", *, edits: bool = False
    ) -> None:
        self.edits = edits
        self.files = list(dict.fromkeys(os.path.normpath(os.path.join(directory, file)) for file in files if file))
        self.command = command
        self.failure = failure.strip()

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.failure)


def text_field(fields: Mapping[str, object], name: str) -> str:
    value = fields.get(name)
    return value if isinstance(value, str) else ""


def read_tool_event(event: Mapping[str, object]) -> ToolUse | None:
    """Read an event of Claude Code or Codex. None if it is not one that follows a tool call."""
    if text_field(event, "hook_event_name") not in ("PostToolUse", "PostToolUseFailure"):
        return None
    directory = text_field(event, "cwd") or os.getcwd()
    arguments = event.get("tool_input")
    if not isinstance(arguments, dict):
        return ToolUse(directory, [])
    command = text_field(arguments, "command")
    match text_field(event, "tool_name"):
        case "Bash" | "PowerShell":
            # Claude Code's `cwd` is where the command ended. Codex, whose events have a turn, gives where it began.
            has_moved = bool(event.get("cwd_follows", not event.get("turn_id")))
            return command_use(directory, command, _failure(event), has_moved=has_moved)
        case "apply_patch":
            return ToolUse(directory, files_in_patch(command), edits=True)
    files = [text_field(arguments, "file_path"), text_field(arguments, "notebook_path")]
    return ToolUse(directory, files, edits=text_field(event, "tool_name") in _EDITORS)


def files_in_patch(patch: str) -> list[str]:
    return [file.strip() for file in re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", patch)]


def command_use(directory: str, command: str, failure: str, *, has_moved: bool = False) -> ToolUse:
    """With `has_moved`, the directory may already have followed the command's `cd`."""
    return ToolUse(directory, _files_read(command, directory, has_moved), command, failure)


def _failure(event: Mapping[str, object]) -> str:
    if error := text_field(event, "error"):
        return re.sub(r"\AExit code \d+", "", error)
    # Codex's event is the same whether the command failed or not. Only its transcript tells.
    output = text_field(event, "tool_response")
    return (
        output if output and _has_failed(text_field(event, "transcript_path"), text_field(event, "tool_use_id")) else ""
    )


def _has_failed(transcript: str, call: str) -> bool:
    if not os.path.isfile(transcript):
        return False
    mark = b'"id":' + json.dumps(call).encode()
    try:
        with open(transcript, "rb") as file:
            size = file.seek(0, os.SEEK_END)
            for length in _TRANSCRIPT_END_BYTES:
                file.seek(max(size - length, 0))
                end = file.read(length)
                found = end.rfind(mark)
                start = end.rfind(b"\n", 0, max(found, 0)) + 1
                if found >= 0 and (start or length >= size):
                    return bool(json.loads(end[start:].partition(b"\n")[0])["payload"]["item"]["exit_code"])
    except (OSError, ValueError, LookupError, TypeError):
        pass  # the format is Codex's own, and may change
    return False


def _files_read(command: str, directory: str, has_moved: bool) -> list[str]:
    """Return the files that a shell command gives to a program such as `cat`.

    Any of its words that names a file counts, which spares knowing each program's options.
    """
    # What follows the line that opens a here-document is text, not commands.
    command = re.sub(r"(?s)(<<[^\n]*).*", r"\1", command[:_COMMAND_CHARS])
    if not any(reader in command for reader in _READERS):
        return []
    files, end = _walk(command)
    start = _start_of(end, directory) if has_moved else directory
    return list(filter(os.path.isfile, (os.path.normpath(os.path.join(start, file)) for file in files)))


def _walk(command: str) -> tuple[list[str], str]:
    """Return the words that a command gives to readers, and the folder that it ends in, both from where it begins."""
    files: list[str] = []
    here = before = "."
    outer: list[str] = []
    pushed: list[str] = []
    for program, *words in _simple_commands(command):
        if program == "(":
            outer.append(here)
        elif program == ")" and outer:
            here = outer.pop()
        elif program == "popd" and pushed:
            here = pushed.pop()
        elif program in ("cd", "pushd"):
            pushed += [here] if program == "pushd" else []
            target = next((word for word in words if word not in _CD_OPTIONS), "~")
            before, here = here, before if target == "-" else _joined(here, target)
        elif os.path.basename(program) in _READERS:
            files += [_joined(here, word) for word in words]
    return files, here


def _joined(folder: str, word: str) -> str:
    return os.path.normpath(os.path.join(folder, os.path.expanduser(word) if word[:2] in ("~", "~/") else word))


def _start_of(move: str, end: str) -> str:
    """Return where a command began that moved so to end here, or `end` itself if the move cannot have led to it."""
    steps = [] if os.path.isabs(move) or move == "." else move.split(os.sep)
    # The names of the folders that it climbed out of are not known, and nothing is found in these stand-ins.
    back = ["?" if step == ".." else ".." for step in reversed(steps)]
    start = os.path.normpath(os.path.join(end, *back))
    return start if _joined(start, move) == os.path.normpath(end) else end


def _simple_commands(command: str) -> list[list[str]]:
    """Return each command's words. A parenthesis is a command of its own."""
    import shlex

    lexer = shlex.shlex(command.replace("\\\n", ""), posix=True, punctuation_chars=_SEPARATORS + "<>")
    lexer.whitespace = " \t\r"
    lexer.whitespace_split = True
    # shlex would take the line's end along with a comment, and so join two commands.
    lexer.commenters = ""
    commands: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word and not word.strip(_SEPARATORS):
                commands += [*([mark] for mark in word if mark in "()"), []]
            else:
                commands[-1].append(word)
    except ValueError:
        pass  # a quote is left open, and the commands before it still count
    return [words for words in commands if words]
