"""Checks command patterns on real shell lines against shfmt, an independent parser.

Usage: python benchmarks/shell_oracle.py CALLS.jsonl SHFMT

A line breaks a guard if shfmt finds a command in it whose first words are the pattern's, once wrappers and git's own
options are taken off. The chats are split in two by their id, and only the first half is for tuning. Each pattern is a
guard in a real store. It is tried alone, so that no other gets a line past the quick look that spares the parser.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from guarded_chat import Checkout

from mdbrain.guards.call import ToolCall, ToolKind
from mdbrain.guards.checking import breaches
from mdbrain.guards.guard import Guard
from mdbrain.guards.listing import Places

PATTERNS = [
    "npm",
    "git commit",
    "git push",
    "git add",
    "git stash",
    "git checkout",
    "git diff",
    "git log",
    "git reset",
    "git rebase",
    "git merge",
    "git rm",
    "go test",
    "go build",
    "go run",
    "mise run lint",
    "mise run fmt",
    "mise run test",
    "gh pr create",
    "gh api",
    "rm",
    "grep",
    "cat",
    "sed",
    "python3",
    "curl",
    "find",
    "jq",
    "entire",
    "golangci-lint",
]
VALUE_OPTIONS = {"-I", "-n", "-P", "-u", "-C", "-c", "-s", "-k"}


def parsed(shfmt: str, line: str) -> Any:
    done = subprocess.run([shfmt, "--to-json"], input=line.encode(), capture_output=True, check=False)
    return json.loads(done.stdout) if done.returncode == 0 else None


def text_of(word: Any) -> str:
    return word.get("Value") or "".join(map(text_of, word.get("Parts", []))) or "?"


def commands_in(shfmt: str, node: Any) -> Iterator[list[str]]:
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from commands_in(shfmt, child)
    if isinstance(node, dict) and node.get("Type") == "CallExpr" and node.get("Args"):
        yield from unwrapped(shfmt, list(map(text_of, node["Args"])))


def unwrapped(shfmt: str, words: list[str]) -> Iterator[list[str]]:
    program, rest = os.path.basename(words[0]), words[1:]
    if program in ("bash", "sh", "zsh") and rest[:1] == ["-c"]:
        yield from commands_in(shfmt, parsed(shfmt, rest[1]))
    if program == "find" and "-exec" in rest:
        yield from unwrapped(shfmt, rest[rest.index("-exec") + 1 :])
    is_wrapper = program in ("sudo", "env", "timeout", "xargs", "nohup")
    while (is_wrapper or program == "git") and rest and (rest[0][0] in "-0123456789" or "=" in rest[0]):
        rest = rest[2:] if rest[0] in VALUE_OPTIONS else rest[1:]
    yield [program, *rest]
    if is_wrapper and rest:
        yield from unwrapped(shfmt, rest)


def stopping(line: str, places: Places, guards: list[Guard]) -> set[str]:
    call = ToolCall(ToolKind.SHELL, places.own.top, command=line)
    stops = set()
    for guard in guards:
        places.own.guards = [guard]
        stops |= {broken.run[0] for broken in breaches(call, places, {})}
    return stops


def main(calls: str, shfmt: str, checkout: Checkout) -> None:
    for number, pattern in enumerate(PATTERNS):
        checkout.brain.remember(f"Never run {pattern}.", key=f"rule-{number}", guard=f"run: {pattern}")
    places = Places(checkout.layout, str(checkout.top), time.time())
    guards = places.own.guards
    counts: Counter[tuple[int, str]] = Counter()
    for row in map(json.loads, Path(calls).read_text(encoding="utf-8").splitlines()):
        if row["tool"] != "Bash" or (tree := parsed(shfmt, row["command"])) is None:
            continue
        half = zlib.crc32(row["chat"].encode()) % 2
        theirs = list(commands_in(shfmt, tree))
        breaks = {text for text in PATTERNS if any(words[: len(text.split())] == text.split() for words in theirs)}
        stops = stopping(row["command"], places, guards)
        counts[half, "the hook differs"] += bool(stops) != bool(
            checkout.stop(row["chat"], "Bash", {"command": row["command"]}, agent_id=str(counts[half, "lines"]))
        )
        for name, count in {"lines": 1, "breaches": len(breaks), "missed": len(breaks - stops)}.items():
            counts[half, name] += count
        counts[half, "wrongly stopped"] += bool(stops - breaks)
        if breaks != stops and half == 0:
            print(f"missed {breaks - stops or ''} wrong {stops - breaks or ''}: {row['command'][:300]!r}")
    for half, name in enumerate(("tuning half", "reporting half")):
        print(name, {what: count for (part, what), count in counts.items() if part == half})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], sys.argv[2], Checkout(Path(scratch)))
