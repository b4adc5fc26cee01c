"""Measures mdbrain's CPU time in fresh processes, as a multiple of `python -c pass` in the same run.

Usage: python benchmarks/speed.py [--sizes 1000 10000] [--runs 15] [--semantic] [--team NOTES] [--palinode PYTHON]

It needs a system with os.wait4 (Linux or macOS), and mdbrain installed for the Python that runs it.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

import versus_palinode
from measure import PROMPTS, Bench, write_notes

TARGETS = {
    1000: {"hook": 4, "search": 6, "remember": 15, "first index": 90, "hook MiB": 25},
    10000: {"hook": 7, "search": 10, "remember": 35, "first index": 600, "hook MiB": 40, "plan": 400},
}
SEMANTIC_TARGETS = {1000: {"hook": 6}, 10000: {"hook": 12}}
WORKSPACES = 10


def spread_store(bench: Bench, size: int) -> Path:
    """Fill a store with `size` memories over ten workspaces, and return one of the projects."""
    for number in range(WORKSPACES):
        project = bench.home / f"project-{number}"
        project.mkdir()
        bench.mdbrain("workspace", "enable", "--workspace", str(project))
    for number, folder in enumerate(sorted((bench.store / "workspaces").iterdir())):
        write_notes(folder, size // WORKSPACES, seed=number)
    bench.mdbrain("status")
    return project


def add_untidiness(bench: Bench, size: int) -> None:
    """Make a fifth of the notes worth a second look: duplicates, relative times, rival statements and dead links."""
    folder = bench.store / "global"
    for number in range(0, size - 4, 20):
        original, *others = (folder / f"note-0-{number + step}.md" for step in range(5))
        texts = (
            original.read_text(encoding="utf-8"),
            f"Queue {number} was drained last week, see `drain.py`.",
            f"This project uses library{number} for task{number % 100}",
            f"See [[note-0-{number}]] and [[gone-{number}]].",
        )
        for file, text in zip(others, texts, strict=True):
            file.write_text(text, encoding="utf-8")
    bench.mdbrain("status")


def measure(folder: Path, size: int, runs: int) -> dict[str, float]:
    bench = Bench(folder / "flat")
    write_notes(bench.store / "global", size)
    time.sleep(0.1)
    figures = {"first index": bench.ratio(1, lambda _: bench.mdbrain("list", "--limit", "1"))}
    figures |= bench.hook(runs)
    figures["search"] = bench.ratio(runs, lambda run: bench.mdbrain("search", PROMPTS[run % len(PROMPTS)]))
    add_untidiness(bench, size)
    figures["plan"] = bench.ratio(3, lambda _: bench.mdbrain("consolidate", "plan"))
    scope = []
    if size > 1000:
        bench = Bench(folder / "spread")
        scope = ["-w", "--workspace", str(spread_store(bench, size))]
    figures["remember"] = bench.ratio(
        runs, lambda run: bench.mdbrain("remember", f"Queue {run} drains nightly", *scope)
    )
    return figures


def measure_semantic(folder: Path, size: int, runs: int) -> dict[str, float]:
    bench = Bench(folder / "semantic")
    # The model and its word table live under the real home folder, and are too slow to make again for each store.
    bench.environment.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    bench.mdbrain("config", "set", "search.semantic", "true")
    write_notes(bench.store / "global", size)
    time.sleep(0.1)
    bench.mdbrain("reindex")
    status = json.loads(bench.run("mdbrain", "--json", "status").output)
    assert (status["search"], status["unembedded"]) == ("semantic", 0), status
    return bench.hook(runs)


def measure_team(notes: Path, folder: Path, size: int, runs: int) -> dict[str, float]:
    """The team's notes count towards `size`."""
    bench = Bench(folder / "team")
    project = bench.home / "shop"
    write_notes(bench.store / "global", size - sum(1 for _ in notes.rglob("*.md")))
    bench.attach(project, notes)
    return bench.hook(runs, project)


def report(size: int, label: str, figures: dict[str, float], targets: Mapping[str, float]) -> None:
    for name, figure in figures.items():
        print(f"{size:>7} memories  {label:9} {name:18} {figure:8.2f}   target {targets.get(name, '-')}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=list(TARGETS))
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--semantic", action="store_true", help="measure only the hook, with semantic recall on")
    parser.add_argument("--team", type=Path, metavar="NOTES", help="measure only the hook, with this folder attached")
    parser.add_argument("--palinode", type=Path, metavar="PYTHON", help="also measure this Python's palinode (Linux)")
    options = parser.parse_args()
    print(f"Python {sys.version.split()[0]}, {os.cpu_count()} cores")
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            case = (Path(folder), size, options.runs)
            if options.semantic:
                report(size, "semantic", measure_semantic(*case), SEMANTIC_TARGETS.get(size, {}))
            elif options.team:
                report(size, "team", measure_team(options.team, *case), TARGETS.get(size, {}))
            else:
                report(size, "mdbrain", measure(*case), TARGETS.get(size, {}))
            if options.palinode:
                report(size, "palinode", versus_palinode.measure(options.palinode.absolute(), *case), {})


if __name__ == "__main__":
    main()
