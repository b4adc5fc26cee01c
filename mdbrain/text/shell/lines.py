"""Reads a shell line into the commands that it would run, in their order. tree-sitter-bash does the parsing.

Importing the parser takes longer than a hook's own start, so a caller first makes sure that the line may matter.
"""

from __future__ import annotations

import re
import time
from itertools import islice, product

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from mdbrain.text.shell.commands import UNKNOWN, Command, joined, script_of, split_options, wrapped

# A longer line is a file on its way to disk, and is not read.
MAX_LINE_CHARS = 100_000
# The parser's memory grows with the square of an unfinished pipeline's length.
_MAX_PIPES = 2000
_MAX_COMMANDS = 1000
_MAX_VALUES = 50
_MAX_DEPTH = 60
_MAX_WORDS = 2000
_QUICK_BYTES = 2000
_PIECE_BYTES = 256
# Of processor time, so that a busy machine reads as much as an idle one.
_READING_S = 0.3
_BASH = Language(tree_sitter_bash.language())

_SUBSHELLS = ("subshell", "command_substitution", "process_substitution")
_JOINED = ("list", "pipeline", "negated_command")
_TO_FILE = (">", ">>", ">|", "&>", "&>>")
_CHANGING_FOLDER = ("cd", "pushd", "set-location", "push-location")


def read_line(line: str, *, is_powershell: bool = False) -> tuple[list[Command], str]:
    """Return a line's commands, and the folder that it ends in. A wrapper is followed by the command that it runs."""
    reader = _Reader()
    reader.read(_as_bash(line) if is_powershell else line)
    return reader.commands, reader.directory


def _as_bash(line: str) -> str:
    """The plain lines of PowerShell differ in their escapes, their paths, their here-strings and the call operator."""
    line = re.sub(r"(?s)@(['\"])\r?\n(.*?)\n\1@", lambda text: "'" + text[2].replace("'", "") + "'", line)
    line = re.sub(r"`(\r?\n|.)", r"\\\1", line.replace("\\", "/")).replace("\r\n", "\n")
    return re.sub(r"(?m)(^|[;|]|&&)[ \t]*(?:&(?!&)|\$env:(?=\w+))", r"\1 ", line)


def _text(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


class _Reader:
    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.directory = "."
        self._earlier_directories: list[str] = []
        self._variables = {"HOME": ["~"]}
        # The commands that `&&` has joined to the next one, and those that held when its statement began.
        self._chain: tuple[Command, ...] = ()
        self._floor: tuple[Command, ...] = ()
        # After `set -e`, statements are joined as if by `&&`.
        self._ends_on_failure = False
        # The grammar hangs a redirection on a whole list, though it belongs to the last command.
        self._redirections: dict[int, list[Node]] = {}
        self._piped = ""
        self._depth = 0
        self._deadline = time.thread_time() + _READING_S

    def read(self, line: str) -> None:
        if len(line) > MAX_LINE_CHARS or line.count("|") > _MAX_PIPES:
            return
        source = line.encode("utf-8", "replace")
        if len(source) > _QUICK_BYTES:
            # A long line that is not valid can take minutes. So it is tried in pieces, which stop when time is up.
            Parser(_BASH).parse(lambda offset, _: b"" if self._is_spent else source[offset : offset + _PIECE_BYTES])
        if not self._is_spent:
            self._walk(Parser(_BASH).parse(source).root_node)

    @property
    def _is_spent(self) -> bool:
        return self._depth > _MAX_DEPTH or len(self.commands) > _MAX_COMMANDS or time.thread_time() > self._deadline

    def _walk(self, node: Node) -> None:
        if self._is_spent or not node.child_count:
            return
        self._depth += 1
        if node.type == "command":
            self._command(node)
        elif node.type == "redirected_statement":
            self._redirected(node)
        elif node.type in ("list", "pipeline"):
            self._joined(node.children)
        elif node.type == "variable_assignment":
            self._assign(node.child_by_field_name("name"), node.children_by_field_name("value"))
        elif node.type in _SUBSHELLS:
            outside = self.directory, self._piped, self._ends_on_failure
            self._block(node)
            self.directory, self._piped, self._ends_on_failure = outside
        else:
            self._block(node)
        self._depth -= 1

    def _block(self, node: Node) -> None:
        """Each statement of a block runs whatever became of the one before, but a `then` only after its condition."""
        outer, entered = self._floor, self._chain
        self._floor = entered
        children = node.children
        if node.type == "for_statement":
            self._assign(node.child_by_field_name("variable"), node.children_by_field_name("value"))
            children = node.children_by_field_name("body")
        for child in children:
            if child.type == "then":
                self._floor = self._chain
            elif child.type in ("else_clause", "elif_clause"):
                self._floor = entered
            if child.is_named:
                self._chain, self._piped = self._floor, ""
                self._walk(child)
                self._floor = self._chain if self._ends_on_failure else self._floor
        self._floor = outer
        if node.type in ("negated_command", "if_statement"):
            self._chain = entered

    def _joined(self, parts: list[Node]) -> None:
        parts = parts[::-1]
        while parts[-1].type == "list":  # a long list is as deep as it is long
            parts += parts.pop().children[::-1]
        tried = None
        for part in reversed(parts):
            if part.type in ("|", "|&"):
                self._piped = self.commands[-1].printed if self.commands else ""
            elif part.type == "&&":
                self._piped = ""
            elif part.type == "||":
                tried, self._chain, self._piped = self._chain, self._floor, ""
            else:
                self._walk(part)
        # What comes after `a || exit` is reached only if `a` succeeded.
        if tried and self.commands[-1].program == "exit":
            self._chain = self._floor = tried

    def _redirected(self, node: Node) -> None:
        redirections = [child for child in node.children if child.type.endswith("_redirect")]
        # The rest of the line that opens a here-document is inside it.
        inner = [part for each in redirections if each.type == "heredoc_redirect" for part in each.children]
        redirections += [part for part in inner if part.type.endswith("_redirect")]
        body = last = node.child_by_field_name("body")
        while last and last.type in _JOINED:
            last = last.children[-1]
        if last and last.type == "command":
            self._redirections[last.id] = redirections
        if body:
            self._walk(body)
        if not (last and last.type == "command"):
            self._add([], redirections)
        if rest := [part for part in inner if not part.type.startswith("heredoc") and part not in redirections]:
            self._joined(rest)

    def _command(self, node: Node) -> None:
        redirections = [child for child in node.children if child.type.endswith("_redirect")]
        words = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        for child in node.children:
            if child.type in ("variable_assignment", "subshell"):
                self._block(child)
        self._add(words[:_MAX_WORDS], [*redirections, *self._redirections.pop(node.id, [])])

    def _add(self, words: list[Node], redirections: list[Node]) -> None:
        command, chain = Command([], self.directory), self._chain
        command.fed = self._piped
        for redirection in redirections:
            words = [*words, *self._redirect(command, redirection)]
        for word in words:
            values = self._values(word)
            command.words += values
            # A loop's variable has the names that its glob was expanded to, in quotes or not.
            if word.type not in ("string", "raw_string") or "$" in _text(word):
                command.globs.update(value for value in values if re.search(r"[*?\[]|\{.*,.*\}", value))
        self._chain = chain
        self._run(command)

    def _run(self, command: Command) -> None:
        command.follows = self._chain
        self.commands.append(command)
        self._depth += 1
        for words in () if self._is_spent else wrapped(command):
            inner = Command(words, self.directory)
            inner.globs, inner.fed = command.globs, command.fed
            self._run(inner)
        if not self._is_spent and (script := script_of(command)):
            outside = self.directory, self._ends_on_failure
            self.read(script)
            self.directory, self._ends_on_failure = outside
        self._depth -= 1
        self._chain = (*self._chain, command)
        self._change_folder(command)
        for word in command.words[1:] if command.program == "set" else ():
            if re.fullmatch(r"[-+][a-z]*e[a-z]*", word):
                self._ends_on_failure = word.startswith("-")

    def _redirect(self, command: Command, node: Node) -> list[Node]:
        """Give a command one redirection. Return the arguments after it, which the grammar takes for part of it."""
        if node.type == "heredoc_redirect":
            for body in (child for child in node.children if child.type == "heredoc_body"):
                command.fed = _text(body)
                self._block(body)
            return node.children_by_field_name("argument")
        targets = [child for child in node.named_children if child.type != "file_descriptor"]
        values = self._values(targets[0]) if targets else []
        if node.type == "herestring_redirect":
            command.fed = " ".join(values)
        elif any(child.type in _TO_FILE for child in node.children):
            command.outputs += values
        elif any(child.type == "<" for child in node.children):
            command.inputs += values
        return targets[1:]

    def _change_folder(self, command: Command) -> None:
        target = next(iter(split_options(command.words[1:], "")[1]), "~") if command.program in _CHANGING_FOLDER else ""
        if command.program in ("popd", "pop-location") or target == "-":
            self.directory = self._earlier_directories.pop() if self._earlier_directories else self.directory
        elif target:
            self._earlier_directories.append(self.directory)
            self.directory = joined(self.directory, target)

    def _assign(self, name: Node | None, values: list[Node]) -> None:
        found = [value for node in values for value in self._values(node)][:_MAX_VALUES]
        if name:
            self._variables[_text(name)] = found or [""]

    def _values(self, node: Node) -> list[str]:
        """Return what a word becomes: several things, if it holds the variable of a loop."""
        text = _text(node).lstrip() if node.type.endswith("expansion") else _text(node)
        match node.type:
            case "word" | "number" | "brace_expression" | "$":
                return [re.sub(r"(?s)\\(.)", r"\1", text) if "\\" in text else text]
            case "raw_string":
                return [text[1:-1]]
            case "ansi_c_string":
                return [text[2:-1].replace("\\n", "\n")]
            case "simple_expansion" | "expansion" if (name := text.strip("${}")) in self._variables:
                return self._variables[name]
            case "simple_expansion" | "expansion" if text.strip("${}") == "PWD":
                return ["."]
            case "string" | "concatenation" | "command_name" if not self._is_spent:
                self._depth += 1
                parts = self._quoted_parts(node) if node.type == "string" else list(map(self._values, node.children))
                self._depth -= 1
                return ["".join(each)[:MAX_LINE_CHARS] for each in islice(product(*parts), _MAX_VALUES)]
        self._walk(node)
        return [UNKNOWN if node.is_named else text]

    def _quoted_parts(self, node: Node) -> list[list[str]]:
        """The grammar leaves line breaks out of a string's parts, so the text is taken from around the others."""
        source, position, parts = node.text or b"", 1, []
        for child in (child for child in node.named_children if child.type != "string_content"):
            end = child.end_byte - node.start_byte
            # The spaces before an expansion may be counted as part of it.
            start = end - len((child.text or b"").lstrip())
            parts += [[_unescaped(source[position:start])], self._values(child)]
            position = end
        return [*parts, [_unescaped(source[position:-1])]]


def _unescaped(text: bytes) -> str:
    return re.sub(r'\\(?:([$`"\\])|\n)', r"\1", text.decode("utf-8", "replace"))
