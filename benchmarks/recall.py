"""Measures the recall of `search` through the public API, beside plain FTS5.

Usage: python benchmarks/recall.py DATA_DIR [--semantic [MODEL] [--word-table]] [--only SET...]

DATA_DIR holds recall/<set>/<store>.json, coding/<project>/ and learning/arena-coding.jsonl; benchmarks/README.md
describes them. Each memory is written under an opaque key, since its id could give the answer away.
"""

import argparse
import json
import re
import sqlite3
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from statistics import mean

from mdbrain import Brain


def open_store(folder: Path, model: str | None, *, word_table: bool = False) -> Brain:
    """Return a Brain that has the model loaded or, with `word_table`, one that recalls as a fresh hook does."""
    brain = Brain(folder)
    brain.configure({"context.profile_bytes": 0})
    if model:
        brain.configure({"search.semantic": True, "search.semantic_model": model})
        brain.reindex()
        if word_table:
            brain._store = replace(brain._store, encoder=None)
        for _ in range(2):
            brain.search("warm up")
    return brain


def write_memories(folder: Path, memories: list[dict]) -> dict[str, str]:
    """Write a store's files, and return the key of each id."""
    (folder / "global").mkdir(parents=True)
    keys = {}
    repeats: dict[str, int] = {}
    for number, memory in enumerate(memories):
        keys[memory["id"]] = f"zq{number:05}".translate(str.maketrans("0123456789", "bcdfghjklm"))
        header = "kind: fact"
        if date := memory["date"]:
            repeats[date] = repeats.get(date, -1) + 1
            time = (datetime.fromisoformat(date) + timedelta(seconds=repeats[date])).isoformat()
            header = f"created: {time}\nupdated: {time}"
        (folder / "global" / f"{keys[memory['id']]}.md").write_text(f"---\n{header}\n---\n{memory['text']}\n", "utf-8")
    return keys


def plain_fts5(memories: list[dict], queries: list[dict]) -> Iterator[list[str]]:
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE notes USING fts5 (id UNINDEXED, text)")
    db.executemany("INSERT INTO notes VALUES (:id, :text)", memories)
    for query in queries:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query["text"]))
        yield [
            row[0] for row in db.execute("SELECT id FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT 10", (words,))
        ]


def grade(found: list[str], relevant: set[str]) -> tuple[float, float, float]:
    first = next((1 / place for place, key in enumerate(found, 1) if key in relevant), 0)
    return len(relevant & set(found[:5])) / len(relevant), len(relevant & set(found)) / len(relevant), first


def measure_set(data: Path, name: str, scratch: Path, model: str | None, word_table: bool) -> None:
    ours, plain = [], []
    for file in sorted((data / "recall" / name).glob("*.json")):
        content = json.loads(file.read_bytes())
        queries = [query for query in content["queries"] if query["relevant"]]
        keys = write_memories(scratch / name / file.stem, content["memories"])
        brain = open_store(scratch / name / file.stem, model, word_table=word_table)
        for query, baseline in zip(queries, plain_fts5(content["memories"], queries), strict=True):
            right = {keys[memory_id] for memory_id in query["relevant"]}
            ours.append(grade([hit.key for hit in brain.search(query["text"], limit=10)], right))
            plain.append(grade(baseline, set(query["relevant"])))
    columns = (
        "{:5.1f} {:5.1f} {:5.1f}".format(*(100 * mean(column) for column in zip(*grades, strict=True)))
        for grades in (ours, plain)
    )
    print("{:13} recall@5, @10, MRR: {}   plain FTS5: {}".format(name, *columns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--semantic", nargs="?", const="Xenova/all-MiniLM-L6-v2", metavar="MODEL")
    parser.add_argument("--word-table", action="store_true", help="Never load the model for a query.")
    parser.add_argument("--only", nargs="+", metavar="SET")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only or sorted(path.name for path in (options.data / "recall").iterdir()):
            measure_set(options.data, name, Path(scratch), options.semantic, options.word_table)


if __name__ == "__main__":
    main()
