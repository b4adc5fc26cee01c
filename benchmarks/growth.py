"""Shows that a store stays small after many writes, and that a prompt is answered quickly from a cold cache.

Usage: python benchmarks/growth.py [--writes 2000] [--notes 5000]
"""

import argparse
import os
import random
import re
import shutil
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from measure import Bench, hook_event, vocabulary

from mdbrain import Brain

NOTE_BYTES = 3500
RULES = 10
SAMPLE_EVERY = 10


def disk_megabytes(folder: Path) -> float:
    """Return the space that a folder takes, as `du` counts it."""
    blocks = 0
    for parent, _, names in os.walk(folder):
        for name in (".", *names):
            try:
                blocks += os.stat(os.path.join(parent, name)).st_blocks
            except FileNotFoundError:  # it has just been packed
                continue
    return blocks * 512 / 1e6


def wait_for_chores(store: Path) -> None:
    deadline = time.monotonic() + 600
    while list(store.glob(".git/mdbrain/*.started")):
        assert time.monotonic() < deadline, "A background chore did not finish."
        time.sleep(0.1)


def measure_writes(store: Path, writes: int, label: str) -> None:
    chance = random.Random(0)
    words, weights = vocabulary()
    brain = Brain(store)
    seconds, sizes = [], []
    for number in range(writes):
        text = " ".join(chance.choices(words, cum_weights=weights, k=60))
        start = time.monotonic()
        brain.remember(text)
        seconds.append(time.monotonic() - start)
        if number % SAMPLE_EVERY == 0:
            sizes.append(disk_megabytes(store / ".git/objects"))
    wait_for_chores(store)
    print(
        f"{writes} writes {label}: history {disk_megabytes(store / '.git/objects'):.1f} MB (target 10), "
        f"at most {max(sizes):.1f} MB on the way; median write {statistics.median(seconds) * 1000:.0f} ms, "
        f"{sum(taken > 1 for taken in seconds)} over 1 s, slowest {max(seconds) * 1000:.0f} ms",
        flush=True,
    )


def write_long_notes(folder: Path, count: int) -> None:
    """Write notes with headings. A few are rules, which are no shorter than the others."""
    folder.mkdir(parents=True)
    chance = random.Random(0)
    words, weights = vocabulary()
    rules = set(chance.sample(range(count), min(RULES, count)))

    def phrase(length: int) -> str:
        return " ".join(chance.choices(words, cum_weights=weights, k=length))

    for number in range(count):
        kind, opening = ("instruction", "Standing rule. ") if number in rules else ("fact", "")
        text = f"---\ndescription: {phrase(5)}\nkind: {kind}\n---\n{opening}{phrase(12)}.\n"
        while len(text) < NOTE_BYTES:
            text += f"\n## {phrase(3)}\n\n{phrase(25)}. `{phrase(1)}` {phrase(20)}.\n\n- {phrase(8)}\n- {phrase(8)}\n"
        (folder / f"note-{number}.md").write_text(text, encoding="utf-8")


def prompt(bench: Bench) -> tuple[float, int]:
    """Return the hook's wall time and the number of notes that it had not read. A new chat must get the rules."""
    start = time.monotonic()
    output = bench.run("mdbrain-hook", stdin=hook_event(time.time_ns(), bench.home)).output
    seconds = time.monotonic() - start
    assert b"Standing rule" in output
    unread = re.search(rb"not read yet\D+(\d+)", output)
    return seconds, int(unread[1]) if unread else 0


def measure_catching_up(bench: Bench, label: str) -> None:
    start = time.monotonic()
    prompts = [prompt(bench)]
    while prompts[-1][1]:
        time.sleep(2)
        prompts.append(prompt(bench))
    wait_for_chores(bench.store)
    print(
        f"{label}: first prompt {prompts[0][0]:.2f} s with {prompts[0][1]} unread; slowest of {len(prompts)} prompts "
        f"{max(prompts)[0]:.2f} s (target 2); all read after {time.monotonic() - start:.0f} s",
        flush=True,
    )


def measure_cold_cache(folder: Path, notes: int) -> None:
    bench = Bench(folder)
    write_long_notes(bench.store / "global", notes)
    measure_catching_up(bench, f"{notes} notes, no cache")
    cache = bench.store / ".git/mdbrain/cache.sqlite"
    with closing(sqlite3.connect(cache, isolation_level=None)) as db:
        (bench.store / "global/new.md").write_text("A new note", encoding="utf-8")
        for lock, label in (("IMMEDIATE", "a writer holds the cache"), ("EXCLUSIVE", "the cache cannot be opened")):
            db.execute(f"BEGIN {lock}")
            seconds, unread = prompt(bench)
            print(f"{notes} notes, {label}: {seconds:.2f} s (target 2) with {unread} unread", flush=True)
            db.execute("ROLLBACK")
            wait_for_chores(bench.store)
        db.execute("PRAGMA user_version = 9999")
    measure_catching_up(bench, f"{notes} notes, a cache of another version")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--writes", type=int, default=2000)
    parser.add_argument("--notes", type=int, default=5000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.notes:
            measure_cold_cache(Path(scratch, "cold"), options.notes)
        if options.writes:
            if shutil.which("git"):
                measure_writes(Path(scratch, "with-git"), options.writes, "with git on PATH")
            os.environ["PATH"] = scratch
            measure_writes(Path(scratch, "without-git"), options.writes, "without git")


if __name__ == "__main__":
    main()
