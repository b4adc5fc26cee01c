"""Which files a command reads, and which it writes, moves or deletes, for the programs that agents use for that.

A program that is not known here touches nothing, as far as mdbrain can tell.
"""

from __future__ import annotations

import os
import re
from itertools import islice

from mdbrain.text.shell.commands import UNKNOWN, Command, found_by, joined, split_options

_MAX_FILES = 500
# Each folder with a wildcard multiplies what a glob must list.
_MAX_WILD_FOLDERS = 3

# Each program has its options that take a value.
_READERS = {
    **dict.fromkeys(("cat", "tac", "nl", "less", "more", "bat", "wc", "uniq", "diff", "cmp", "source", "."), ""),
    **dict.fromkeys(("xxd", "od", "hexdump", "strings", "base64", "get-content", "gc"), ""),
    **dict.fromkeys(("head", "tail"), "-n -c"),
    "cut": "-d -f -c",
    "sort": "-k -t -o",
}
# The first operand of these is a pattern or a script, unless an option gives that.
_SCRIPTED = {
    **dict.fromkeys(("grep", "egrep", "fgrep", "ag"), "-e -f -m -A -B -C --include --exclude --exclude-dir"),
    "rg": "-e -f -m -A -B -C -g -t -T --glob --type",
    **dict.fromkeys(("sed", "gsed"), "-e -f --expression"),
    **dict.fromkeys(("awk", "gawk"), "-f -F -v -i"),
    **dict.fromkeys(("perl", "ruby"), "-e -E -M -I"),
    **dict.fromkeys(("jq", "yq", "select-string"), "-f"),
}
_SCRIPT_OPTIONS = ("-e", "-E", "-f", "--expression", "--regexp")
_WRITERS = {
    **dict.fromkeys(("rm", "unlink", "rmdir", "shred", "tee", "remove-item", "del"), ""),
    **dict.fromkeys(("set-content", "add-content", "out-file", "new-item", "clear-content"), ""),
    "touch": "-d -t -r",
    "truncate": "-s -r",
}
_COPIERS = {**dict.fromkeys(("cp", "ln", "copy-item"), "-t"), "install": "-t -m -o -g", "rsync": "-e --exclude"}
_MOVERS = dict.fromkeys(("mv", "move-item", "rename-item"), "-t")
_OUTPUT_OPTIONS = {"curl": "-o --output", "wget": "-O", "sort": "-o"}
_OF_TEXT = "-Value -Encoding -ItemType -TotalCount -Tail"
_GIT_OPTIONS = "-C -c --git-dir --work-tree -s --source"
# These print text that they are given or find, and so does git with these sub-commands.
PRINTERS = frozenset({*_READERS, *_SCRIPTED} - {"source", ".", "perl", "ruby"})
GIT_PRINTERS = ("log", "show", "diff", "grep", "blame", "reflog", "cat-file")
FILE_PROGRAMS = frozenset({*_READERS, *_SCRIPTED, *_WRITERS, *_COPIERS, *_MOVERS})
_OTHERS = (*_OUTPUT_OPTIONS, "git", "dd", "find", "patch", "apply_patch")
_IN_PLACE = ("sed", "gsed", "perl", "ruby", "yq")
_CHANGERS = (*_WRITERS, *_COPIERS, *_MOVERS, *_OTHERS, *_IN_PLACE, "awk", "gawk")


class Touches:
    """Absolute paths, of files or of whole folders. `added` is text that goes into the written ones."""

    def __init__(self, read: list[str] | None = None, written: list[str] | None = None, added: str = "") -> None:
        self.read = read or []
        self.written = written or []
        self.added = added


def may_read_files(line: str) -> bool:
    """Return False only for a line that surely reads none. This needs no parser."""
    return "<" in line or not {*FILE_PROGRAMS, "dd"}.isdisjoint(re.findall(r"[\w.-]+", line.lower()))


def may_write_files(line: str) -> bool:
    """Return False only for a line that surely changes none. This needs no parser."""
    words = set(re.findall(r"[\w.-]+", line.lower()))
    if "git" in words and words.isdisjoint(("rm", "mv", "restore", "--")):
        words.remove("git")
    return bool(re.search(r">(?!&|\s*/dev/null)", line)) or not words.isdisjoint(_CHANGERS)


def patch_touches(patch: str, directory: str) -> list[Touches]:
    """Return what a patch of Codex's kind does, file by file."""
    parts = re.split(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", patch)
    return [
        Touches([], [joined(directory, file.strip())], "\n".join(re.findall(r"(?m)^\+(.*)", changes)))
        for file, changes in zip(parts[1::2], parts[2::2], strict=True)
    ]


def touches_of(command: Command, start: str) -> list[Touches]:
    """Return what a command does to files, in a line that begins in the folder `start`."""
    directory = joined(start, command.directory)
    if command.program == "apply_patch":
        return patch_touches(command.fed or " ".join(command.words[1:]), directory)
    read, written, added = _named_by(command.program, command.words[1:], directory)

    def paths(words: list[str]) -> list[str]:
        found = (path for word in words if word for path in _expanded(directory, word, word in command.globs))
        return [path for path in islice(found, _MAX_FILES) if not path.startswith("/dev/")]

    # What is not there cannot be read, so a word that only looks like a file's name does not count.
    existing = [path for path in paths([*read, *command.inputs]) if UNKNOWN not in path and os.path.exists(path)]
    return [
        Touches(existing, paths(written), added or command.fed),
        Touches([], paths(command.outputs), command.printed),
    ]


def _named_by(program: str, arguments: list[str], directory: str) -> tuple[list[str], list[str], str]:
    """Return the words that name what a program reads and writes, and the text that it adds."""
    if program == "git":
        return [], _written_by_git(arguments), ""
    if program == "dd":
        read, written = ([word[3:] for word in arguments if word.startswith(way)] for way in ("if=", "of="))
        return read, written, ""
    if program == "find":
        is_whole = arguments[1:] in (["-delete"], ["-type", "f", "-delete"])
        return [], arguments[:1] if is_whole else [found_by(arguments)] if "-delete" in arguments else [], ""
    tables = (_READERS, _SCRIPTED, _WRITERS, _COPIERS, _MOVERS, _OUTPUT_OPTIONS, {"patch": "-p -i"})
    taking_value = next((table[program] for table in tables if program in table), "")
    options, operands = split_options(arguments, _OF_TEXT if "-" in program else taking_value)
    outputs = [value for name, value in options if name in _OUTPUT_OPTIONS.get(program, "").split()]
    if program in _SCRIPTED:
        scripts = [value for name, value in options if name in _SCRIPT_OPTIONS and value]
        operands = [word for word in operands if word]  # `sed -i ''`, on macOS
        scripts, files = (scripts, operands) if scripts else (operands[:1], operands[1:])
        if _is_in_place(program, options):
            return files, files, "\n".join(map(_replacement, scripts))
        return files, [], ""
    if program in _COPIERS or program in _MOVERS:
        folders = [value for name, value in options if name in ("-t", "--target-directory")]
        sources, target = (operands, folders[0]) if folders else (operands[:-1], "".join(operands[-1:]))
        is_folder = UNKNOWN not in target and (target.endswith("/") or os.path.isdir(joined(directory, target)))
        # `src/.` stands for what is in the folder, which adds to the target and does not replace it.
        names = [UNKNOWN if name in ("", ".") else name for name in map(os.path.basename, sources)]
        made = [os.path.join(target, name) for name in names] if is_folder else [target]
        return (sources, made, "") if program in _COPIERS else ([], [*sources, *made], "")
    if program in ("set-content", "add-content", "out-file", "new-item", "patch"):
        return [], operands[:1], " ".join([*operands[1:], *(value for name, value in options if name == "-Value")])
    return operands if program in _READERS else [], operands if program in _WRITERS else outputs, ""


def _is_in_place(program: str, options: list[tuple[str, str]]) -> bool:
    if program.endswith("awk"):
        return ("-i", "inplace") in options
    is_asked = any(name in ("--in-place", "--inplace") or re.match(r"-[a-zA-Z0-9]*i", name) for name, _ in options)
    return is_asked and program in _IN_PLACE


def _replacement(script: str) -> str:
    """Return what a script of `sed` or `perl` puts in, where it is a plain substitution or addition."""
    script = script[:10_000]
    if found := re.search(r"\bs([/|#,@])(?:\\.|(?!\1)[^\\])*+\1((?:\\.|(?!\1)[^\\])*+)", script):
        return found[2].replace("\\n", "\n")
    found = re.match(r"(?s)(?:\d+|\$|/[^/]*/) ?[aic][\\ ](.*)", script)
    return found[1] if found else ""


def git_action(command: Command) -> str:
    return "".join(split_options(command.words[1:], _GIT_OPTIONS)[1][:1]) if command.program == "git" else ""


def _written_by_git(arguments: list[str]) -> list[str]:
    options, operands = split_options(arguments, _GIT_OPTIONS)
    flags = {name for name, _ in options}
    folder = next((value for name, value in options if name == "-C"), "")
    action = "".join(operands[:1])
    if action == "checkout" and "--" in arguments:
        files = arguments[arguments.index("--") + 1 :]
    elif action in ("rm", "mv", "restore") and flags.isdisjoint(("--cached", "--staged", "-n", "--dry-run")):
        files = operands[1:]
    else:
        return []
    # Git changes only what differs, so putting back a whole checkout says nothing of any one file.
    return [os.path.join(folder, file) for file in files if file != "." or action == "rm"]


def _expanded(directory: str, word: str, is_glob: bool) -> list[str]:
    """Return the paths that a word stands for. Like the shell, keep a glob that matches nothing."""
    if not is_glob or UNKNOWN in directory + word:
        return [joined(directory, word)]
    import glob

    import bracex

    try:
        patterns = bracex.expand(word, limit=_MAX_FILES)
    except bracex.ExpansionLimitException:
        patterns = [word]
    found: list[str] = []
    for pattern in patterns:
        is_cheap = sum(map(glob.has_magic, pattern.split("/"))) <= _MAX_WILD_FOLDERS and len(found) < _MAX_FILES
        matches = islice(glob.iglob(joined(glob.escape(directory), pattern)), _MAX_FILES) if is_cheap else ()
        found += sorted(matches) or [joined(directory, pattern)]
    return found
