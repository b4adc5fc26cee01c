"""Measures mdbrain with a long history, and warm search through MCP.

Usage: python benchmarks/scale.py [--commits 10000] [--sizes 1000 10000] [--runs 15]

History figures are CPU time as a multiple of `python -c pass`, as in speed.py, and need git.
MCP figures are the milliseconds that a client waits.
"""

import argparse
import asyncio
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mcp import Client, StdioServerParameters
from measure import PROMPTS, Bench, write_notes

NOTES = 1000


def git(bench: Bench, *arguments: str, stdin: bytes = b"") -> bytes:
    command = ["git", "-C", str(bench.store), *arguments]
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, env=bench.environment, check=True).stdout


def add_commits(bench: Bench, count: int, notes: int = NOTES) -> None:
    """Edit the notes in turn, one in each commit. The history ends up packed, as after `mdbrain gc`."""

    def data(content: bytes) -> bytes:
        return b"data %d\n%s\n" % (len(content), content)

    stream = [b"reset refs/heads/main\nfrom " + git(bench, "rev-parse", "HEAD")]
    now = int(time.time())
    for number in range(count):
        path = f"global/note-0-{number % notes}.md"
        stream += [
            b"commit refs/heads/main\ncommitter mdbrain <mdbrain@localhost> %d +0000\n" % now,
            data(b"Update: 1 file\n\nActor: user\nAction: update\n"),
            f"M 100644 inline {path}\n".encode(),
            data((bench.store / path).read_bytes() + b"- Revision %d\n" % number),
        ]
    git(bench, "fast-import", "--quiet", stdin=b"".join(stream))
    git(bench, "read-tree", "--reset", "-u", "HEAD")
    # fast-import chains each object to the one before, which is slower to read than what a repack leaves.
    git(bench, "repack", "-adfq")


def measure_history(folder: Path, commits: int, runs: int) -> dict[str, float]:
    bench = Bench(folder / "history")
    write_notes(bench.store / "global", NOTES)
    time.sleep(0.1)
    bench.mdbrain("status")
    add_commits(bench, commits)
    for file in (bench.store / ".git" / "mdbrain").glob("cache.sqlite*"):
        file.unlink()
    time.sleep(0.1)

    def history(run: int) -> float:
        result = bench.run("mdbrain", "--json", "history", f"global/note-0-{run}")
        assert len(json.loads(result.output)) > min(commits // NOTES, 10)
        return result.cpu_s

    figures = {"after cache loss": bench.ratio(1, lambda _: bench.mdbrain("list", "--limit", "1"))}
    figures["first history ID"] = bench.ratio(1, history)
    figures["history ID"] = bench.ratio(runs, history)
    figures["remember"] = bench.ratio(runs, lambda run: bench.mdbrain("remember", f"Queue {run} drains nightly"))
    return figures | bench.hook(runs)


async def warm_search_ms(folder: Path, size: int, runs: int) -> float:
    bench = Bench(folder / "mcp")
    write_notes(bench.store / "global", size)
    await asyncio.sleep(0.1)
    bench.mdbrain("status")
    program = str(Path(sys.executable).parent / "mdbrain")
    server = StdioServerParameters(command=program, args=["mcp"], env=bench.environment, cwd=bench.home)
    times = []
    async with Client(server) as client:
        for prompt in PROMPTS * (runs + 1):
            start = time.perf_counter()
            result = await client.call_tool("brain_search", {"query": prompt})
            times.append(time.perf_counter() - start)
            assert not result.is_error and "note-0-" in str(result.content)
    return 1000 * statistics.median(times[len(PROMPTS) :])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=10000)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10000])
    parser.add_argument("--runs", type=int, default=15)
    options = parser.parse_args()
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            figure = asyncio.run(warm_search_ms(Path(folder), size, options.runs))
            print(f"{size:>7} memories  {'MCP search ms':16} {figure:8.1f}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for name, figure in measure_history(Path(folder), options.commits, options.runs).items():
            print(f"{options.commits:>7} commits   {name:16} {figure:8.1f}")


if __name__ == "__main__":
    main()
