"""A command pattern, such as `git push --force`: a program, its sub-command words in order, and options anywhere."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from itertools import pairwise

from mdbrain.text.shell.commands import UNKNOWN, Command, program_name, split_options
from mdbrain.text.shell.touches import FILE_PROGRAMS

# Which word is an option's value has to be guessed for other programs. git is guarded too often for a guess.
_GIT_OPTIONS = "-C -c --git-dir --work-tree --namespace"
_GIT_TEXT_OPTIONS = "-m --message -F --file --grep --author"
# Their options are whole words behind one dash, and not runs of letters.
_WORD_OPTIONS = ("go", "find", "java", "terraform", "tofu", "gcc", "clang", "ffmpeg", "openssl", "xcodebuild")
# Their operands are all of one kind, and none of them is a sub-command.
_NO_SUBCOMMAND = FILE_PROGRAMS | {
    "make",
    "kill",
    "killall",
    "pkill",
    "chmod",
    "chown",
    "find",
    "gradle",
    "gradlew",
    "mvn",
}


class Pattern:
    """It never matches text: `pnpm` is not `npm`, nor is `echo npm`."""

    def __init__(self, text: str) -> None:
        program, *self._words = (word.strip("'\"") for word in re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", text) or [""])
        self.program = program_name(program)
        self._folder = _folder_of(program)

    def matches(self, command: Command) -> bool:
        program = command.program
        if not program or not _is_like(program, self.program):
            return False
        # A folder tells two programs of one name apart. Either path may begin further down than the other.
        folder = _folder_of(command.words[0])
        if not (self._folder.endswith(folder) or _is_like(folder, f"*{self._folder}")):
            return False
        arguments = _git_arguments(command.words[1:]) if program == "git" else command.words[1:]
        options = arguments[: arguments.index("--")] if "--" in arguments else arguments
        operands = _operands(arguments)
        wanted: list[str] = []
        for before, word in zip(["", *self._words], self._words, strict=False):
            if _is_option(word):
                if not _has_option(program, options, word):
                    return False
            elif not (_is_option(before) and _has_value(options, before, word)):
                wanted.append(word)
        return not wanted or _has_operands(program, operands, wanted)


def _folder_of(word: str) -> str:
    """Return the folders that a program's path surely ends in, as `/a/b/`."""
    names = word.rpartition(UNKNOWN)[2].replace("\\", "/").split("/")[:-1]
    return "/".join(["", *(name for name in names if name not in ("", ".", "..", "~")), ""])


def _is_like(word: str, pattern: str) -> bool:
    if "*" not in pattern:
        return word.removeprefix("./").rstrip("/") == pattern.removeprefix("./").rstrip("/")
    return fnmatchcase(word.removeprefix("./"), re.sub(r"[\[?]", r"[\g<0>]", pattern.removeprefix("./")))


def _is_option(word: str) -> bool:
    return word.startswith("-") and len(word) > 1


def _git_arguments(arguments: list[str]) -> list[str]:
    """Return git's arguments from its sub-command on, less the messages, which are text."""
    at = 0
    while at < len(arguments) and _is_option(arguments[at]):
        at += 2 if arguments[at] in _GIT_OPTIONS.split() else 1
    if arguments[at : at + 1] not in (["commit"], ["tag"], ["stash"], ["merge"], ["log"], ["notes"]):
        return [*arguments[at:], *(word for word in arguments[:at] if word.startswith("--"))]
    options, operands = split_options(arguments[at:], _GIT_TEXT_OPTIONS)
    texts = _GIT_TEXT_OPTIONS.split()
    return [*operands, *(f"{name}={value}" if value and name not in texts else name for name, value in options)]


def _operands(arguments: list[str]) -> list[tuple[str, bool]]:
    """Return each word that is no option, and whether it may be the value of the one before it."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    found = [
        (word, _is_option(before) and "=" not in before)
        for before, word in zip(["", *arguments], arguments[:end], strict=False)
        if not _is_option(word)
    ]
    return [*found, *((word, False) for word in arguments[end + 1 :])]


def _has_option(program: str, arguments: list[str], wanted: str) -> bool:
    options = list(filter(_is_option, arguments))
    if wanted == "--" or any(_is_like(word, wanted) or _is_like(word.partition("=")[0], wanted) for word in options):
        return True
    if "=" in wanted:
        return _has_value(arguments, *wanted.split("=", 1))
    if "-" in program and any(word.lower() == wanted.lower() for word in options):  # a cmdlet of PowerShell
        return True
    if not wanted[1:].isalnum() or program in _WORD_OPTIONS or "-" in program.replace("docker-", ""):
        return False
    return set(wanted[1:]) <= {letter for word in options if word[1:].isalnum() for letter in word[1:]}


def _has_value(arguments: list[str], option: str, value: str) -> bool:
    pairs = [*pairwise(arguments), *(word.split("=", 1) for word in arguments if "=" in word)]
    return any(name == option and _is_like(given, value) for name, given in pairs)


def _has_operands(program: str, operands: list[tuple[str, bool]], wanted: list[str]) -> bool:
    """A sub-command comes first, so `git log commit` is no `git commit`. The other words only keep their order."""
    is_subcommand = program not in _NO_SUBCOMMAND and bool(re.fullmatch(r"[\w:-]+\*?", wanted[0]))
    found = 0
    for word, may_be_value in operands:
        if _is_like(word, wanted[found]):
            found += 1
            if found == len(wanted):
                return True
        elif is_subcommand and not found and not (may_be_value or word.startswith("+")):
            return False
    return False
