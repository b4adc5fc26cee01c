"""Measures sync and purge on 500 memories with a long history.

Usage: python benchmarks/long_history.py [--commits 1000 10000] [--runs 9]

Times are CPU time as a multiple of `python -c pass`, as in speed.py. It needs git, to make the history.
"""

import argparse
import tempfile
import time
from pathlib import Path

from measure import Bench, write_notes
from scale import add_commits

NOTES = 500


def history_mib(bench: Bench) -> float:
    return sum(file.stat().st_size for file in (bench.store / ".git" / "objects").rglob("*") if file.is_file()) / 2**20


def measure(folder: Path, commits: int, runs: int) -> dict[str, float]:
    bench = Bench(folder / "history")
    write_notes(bench.store / "global", NOTES)
    time.sleep(0.1)
    bench.mdbrain("status")
    add_commits(bench, commits, NOTES)
    remote, second = str(folder / "remote"), ("--data-dir", str(folder / "second"))
    bench.mdbrain("sync", remote)
    bench.mdbrain("sync", remote, *second)

    def sync_one(run: int) -> float:
        bench.mdbrain("remember", f"Queue {run} drains nightly")
        return bench.mdbrain("sync")

    figures = {"sync, nothing to do": bench.ratio(runs, lambda _: bench.mdbrain("sync"))}
    figures["sync, one change"] = bench.ratio(3, sync_one)
    figures["history MiB"] = history_mib(bench)
    figures["purge"] = bench.ratio(1, lambda _: bench.mdbrain("purge", "global/note-0-7", "--yes"))
    figures["history MiB after"] = history_mib(bench)
    figures["sync of the purge"] = bench.ratio(1, lambda _: bench.mdbrain("sync", "--force"))
    figures["following it"] = bench.ratio(1, lambda _: bench.mdbrain("sync", *second))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, nargs="+", default=[1000, 10000])
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()
    for commits in options.commits:
        with tempfile.TemporaryDirectory() as folder:
            for name, figure in measure(Path(folder), commits, options.runs).items():
                print(f"{commits:>7} commits   {name:20} {figure:8.1f}", flush=True)


if __name__ == "__main__":
    main()
