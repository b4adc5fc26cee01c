"""Finds the files that a shell command shows."""

from __future__ import annotations

import os
import re

_READERS = ("cat", "sed", "head", "tail", "nl", "less", "more", "bat")
_CD_OPTIONS = ("-L", "-P", "--")
_SEPARATORS = ";|&()\n"
# Splitting a command is slow, and one that is longer is a script rather than a look at a file.
_COMMAND_CHARS = 4000


def files_read(command: str, directory: str, has_moved: bool) -> list[str]:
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
