"""Measures the CPU time that 100 guards add to a command, as a multiple of `python -c pass`.

Usage: python benchmarks/guard_speed.py [--sizes 1000 10000] [--runs 30] [--peer NODE SCRIPT]

The peer is cc-safety-net, given as the absolute paths of Node and of its script. This needs Linux, as warm.py does.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from dulwich.repo import Repo
from measure import Bench, write_notes
from speed import report
from warm import Server

GUARDS = 100
COMMON = ("run: npm", "run: git push --force", "{run: git commit, after: [make lint]}", "read: .env")
NUMBERED = ("run: tool{0} deploy", "run: git push remote{0}", "edit: generated{0}/**", "text: old_name{0}")
LINES = {"unguarded": "cargo test --quiet 2>&1", "file": "cargo test 2>&1 | tail -20", "guarded": "git status --short"}
TARGETS = {"hook, unguarded": 3} | {f"{moment}, {line}": 0.35 for moment in ("before", "after") for line in LINES}
# The list of guards is not believed until its folders have been still for a while.
SETTLING_S = 4
SERVER_RUNS = 25


def guarded_project(bench: Bench, size: int) -> Path:
    project = bench.home / "shop"
    project.mkdir()
    Repo.init(str(project)).close()
    write_notes(bench.store / "global", size - GUARDS)
    guards = [*COMMON, *(NUMBERED[number % len(NUMBERED)].format(number) for number in range(GUARDS - len(COMMON)))]
    for number, guard in enumerate(guards):
        rule = f"---\nkind: instruction\nguard:\n  {guard}\n---\nKeep rule {number}.\n"
        (bench.store / "global" / f"rule-{number}.md").write_text(rule, encoding="utf-8")
    time.sleep(0.1)
    bench.mdbrain("workspace", "enable", "--workspace", str(project))
    time.sleep(SETTLING_S)
    return project


def measure(bench: Bench, project: Path, runs: int, peer: list[str] | None) -> dict[str, float]:
    def event(line: str) -> bytes:
        call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": line}}
        return json.dumps(call | {"session_id": "chat", "cwd": str(project)}).encode()

    def fresh(command: list[str], line: str, _run: int) -> float:
        result = bench.run(*command, stdin=event(line))
        assert not result.output
        return result.cpu_s

    def served(name: str, line: str, _run: int) -> float:
        before = server.cpu_s()
        for _ in range(SERVER_RUNS):
            assert not server.event(name, "chat", tool_name="Bash", tool_input=json.dumps({"command": line}))[1]
        return (server.cpu_s() - before) / SERVER_RUNS

    actions: dict[str, Callable[[int], float]] = {}
    for name, command in {
        "hook": ["mdbrain-hook"],
        **({"peer": [*peer, "hook", "--coding-cli"]} if peer else {}),
    }.items():
        assert b"deny" in bench.run(*command, stdin=event("git push --force")).output
        actions |= {f"{name}, {kind}": partial(fresh, command, line) for kind, line in LINES.items()}
    figures = {name: bench.ratio(runs, action) for name, action in actions.items()}
    server = Server(bench.environment, project)
    server.prompt("chat", 0, is_first=False)
    for moment, name in (("before", "PreToolUse"), ("after", "PostToolUse")):
        figures |= {f"{moment}, {kind}": bench.ratio(3, partial(served, name, line)) for kind, line in LINES.items()}
    server.close()
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10000])
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--peer", nargs=2, metavar=("NODE", "SCRIPT"))
    options = parser.parse_args()
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(Path(folder) / "home")
            report(size, "guards", measure(bench, guarded_project(bench, size), options.runs, options.peer), TARGETS)


if __name__ == "__main__":
    main()
