"""One command of a shell line: its words, its options and operands, and the command that it wraps."""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# Stands in a word for what only running the line would tell, such as a variable's value.
UNKNOWN = "\0"

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "fish"})
# Programs that run the rest of their line: their options that take a value, and how many operands are their own.
_WRAPPERS = {
    "sudo": ("-u -g -h -p -C -D -R -T -U -r -t --user --group --chdir", 0),
    "doas": ("-u -C", 0),
    "env": ("-u -C --unset --chdir", 0),
    "timeout": ("-s -k --signal --kill-after", 1),
    "gtimeout": ("-s -k --signal --kill-after", 1),
    "xargs": ("-I -n -P -d -L -E -s -a --max-args --max-procs --delimiter", 0),
    "nice": ("-n", 0),
    "ionice": ("-c -n", 0),
    "stdbuf": ("-i -o -e", 0),
    "time": ("-f -o", 0),
    "exec": ("-a", 0),
    "flock": ("-w -E", 1),
    "caffeinate": ("-t -w", 0),
    **dict.fromkeys(("nohup", "setsid", "command", "builtin", "coproc", "{"), ("", 0)),
}
_ASSIGNMENT = r"[A-Za-z_]\w*="


class Command:
    """A program with its arguments, as the shell would pass them. One that only redirects has no words."""

    def __init__(self, words: list[str], directory: str = ".") -> None:
        self.words = words
        # Where it runs: absolute, or from where the line begins.
        self.directory = directory
        # Those of its words that the shell would expand to the names of files.
        self.globs: set[str] = set()
        # The files that it is redirected from and to.
        self.inputs: list[str] = []
        self.outputs: list[str] = []
        # What the line itself gives it to read: a here-document, or what `echo` pipes in.
        self.fed = ""
        # The commands that must have succeeded for it to run.
        self.follows: tuple[Command, ...] = ()

    @property
    def program(self) -> str:
        return program_name(self.words[0]) if self.words else ""

    @property
    def printed(self) -> str:
        """What it prints, as far as the line shows."""
        if self.program in ("echo", "printf", "write-output"):
            return " ".join(split_options(self.words[1:], "")[1]).replace("\\n", "\n")
        return self.fed


def program_name(word: str) -> str:
    """Return a program's name without its folder. Windows adds an ending, and its cmdlets take any letter case."""
    name = word.replace("\\", "/").rpartition("/")[2]
    if name.lower().endswith((".exe", ".cmd", ".bat")):
        return name[:-4].lower()
    return name.lower() if "-" in name and name[:1].isupper() else name


def split_options(arguments: list[str], taking_value: str) -> tuple[list[tuple[str, str]], list[str]]:
    """Return the options with their values, and the operands. `taking_value` lists those whose value is a word."""
    takers = taking_value.split()
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            operands += words
        elif word in takers:
            options.append((word, next(words, "")))
        elif word.startswith("--"):
            options.append((word.partition("=")[0], word.partition("=")[2]))
        elif word.startswith("-") and len(word) > 1:
            options += _short_options(word, takers, words)
        else:
            operands.append(word)
    return options, operands


def _short_options(word: str, takers: list[str], rest: Iterator[str]) -> list[tuple[str, str]]:
    """In `-am text` and `-mtext`, a letter that takes a value ends the run of options."""
    for at, letter in enumerate(word[1:], 1):
        if f"-{letter}" in takers:
            return [*([(word[:at], "")] if at > 1 else []), (f"-{letter}", word[at + 1 :] or next(rest, ""))]
    return [(word, "")]


def wrapped(command: Command) -> list[list[str]]:
    """Return the words of each command that this one runs, as `sudo` and `find -exec` do."""
    program, arguments = command.program, command.words[1:]
    if program == "find":
        starts = [at + 1 for at, word in enumerate(arguments) if word in ("-exec", "-execdir", "-ok")]
        ends = [at for at, word in enumerate([*arguments, ";"]) if word in (";", "+")]
        words = [word.replace("{}", found_by(arguments)) for word in arguments]
        return [words[start : min(end for end in ends if end >= start)] for start in starts]
    if program in SHELLS:
        flags, operands = _leading_options(arguments, "-o -O")
        return [operands] if operands and not any(_has_letter(flag, "cns") for flag in flags) else []
    if program not in _WRAPPERS:
        return []
    taking_value, own_operands = _WRAPPERS[program]
    flags, operands = _leading_options(arguments, taking_value)
    if program == "command" and any(_has_letter(flag, "vV") for flag in flags):
        return []
    operands = operands[own_operands:]
    while operands and re.match(_ASSIGNMENT, operands[0]):
        del operands[0]
    return [operands] if operands else []


def found_by(arguments: list[str]) -> str:
    """Return a path for the files that `find` finds. Their names are not known, but their folder is."""
    return os.path.join(arguments[0] if arguments and arguments[0][:1] not in "-(!" else ".", UNKNOWN)


def script_of(command: Command) -> str:
    """Return the shell text that a command runs, as `bash -c` and `eval` do, or ""."""
    program, arguments = command.program, command.words[1:]
    if program in ("eval", "watch"):
        return " ".join(_leading_options(arguments, "-n")[1])
    if program in SHELLS:
        flags, operands = _leading_options(arguments, "-o -O")
        if any(_has_letter(flag, "c") for flag in flags):
            return "".join(operands[:1])
        return "" if operands or any(_has_letter(flag, "n") for flag in flags) else command.fed
    if program in ("su", "cmd", "pwsh", "powershell"):
        flags = [word.lower() for word in arguments]
        at = next((at for at, flag in enumerate(flags) if flag in ("-c", "/c", "-command")), len(flags))
        return " ".join(arguments[at + 1 :])
    return ""


def _leading_options(arguments: list[str], taking_value: str) -> tuple[list[str], list[str]]:
    takers = taking_value.split()
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        word = arguments[at]
        # The last of a run of letters may take a value too, as in `bash -eo pipefail`.
        at += 2 if word in takers or (word[1:].isalpha() and f"-{word[-1]}" in takers) else 1
        if word == "--":
            break
    return [word for word in arguments[:at] if word.startswith("-")], arguments[at:]


def _has_letter(flag: str, letters: str) -> bool:
    return not flag.startswith("--") and any(letter in flag for letter in letters)


def joined(folder: str, word: str) -> str:
    """Return the path that a word names, from a folder."""
    return os.path.normpath(os.path.join(folder, os.path.expanduser(word) if word[:2] in ("~", "~/") else word))
