"""Measures what each ranking signal earns, by searching with that signal alone turned off.

Usage: python benchmarks/signals.py DATA_DIR [--stores DIR] [--only SET...] [--without [SIGNAL...]]

DATA_DIR is as for recall.py. A public set is scored by recall@10, and the coding folders by the share of queries with a
right note among the first five. --stores keeps the built stores for the next run; empty that folder when the data
changes. --without with no signal after it measures only the ranker as shipped.
"""

import argparse
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from math import sqrt
from pathlib import Path
from statistics import mean, stdev
from unittest.mock import patch

from recall import grade, open_store, write_memories

from mdbrain import Brain

# The values that turn each signal off. Patching a constant that has been moved or renamed raises an error.
OFF = {
    "title": {"mdbrain.search.keywords.TITLE_WEIGHT": 1},
    "sections": {"mdbrain.search.ranking._SECTION_SHARE": 0},
    "slight": {"mdbrain.search.ranking._SLIGHT_WEIGHT": 1},
    "whole": {"mdbrain.search.ranking._WHOLE_WEIGHT": 1},
    "subject": {"mdbrain.search.ranking._SUBJECT_BONUS": 0},
    "date": {"mdbrain.search.ranking._DATE_BONUS": 0},
    "neighbours": {
        "mdbrain.search.widening._LENT_AFTER": (),
        "mdbrain.search.widening._LENT_BEFORE": (),
    },
    # A weight of 0 would still put the related memories at the end of a short list of hits.
    "related": {"mdbrain.search.widening._RELATED_TERMS": 0},
}
CODING_SETS = {"coding-prompts": "prompts.json", "coding-commits": "commits.json"}

# A store, a query's text, and the keys of the right memories.
Question = tuple[Brain, str, set[str]]


@contextmanager
def turned_off(signal: str) -> Iterator[None]:
    with ExitStack() as patches:
        for constant, value in OFF[signal].items():
            patches.enter_context(patch(constant, value))
        yield


def public_questions(data: Path, name: str, stores: Path) -> Iterator[Question]:
    for file in sorted((data / "recall" / name).glob("*.json")):
        content = json.loads(file.read_bytes())
        folder = stores / name / file.stem
        # The keys are saved last, so a store that lacks them was left half built.
        saved_keys = folder.with_name(f"{file.stem}.keys.json")
        if not saved_keys.exists():
            shutil.rmtree(folder, ignore_errors=True)
            saved_keys.write_text(json.dumps(write_memories(folder, content["memories"])), "utf-8")
        keys = json.loads(saved_keys.read_bytes())
        brain = open_store(folder, None)
        for query in content["queries"]:
            if query["relevant"]:
                yield brain, query["text"], {keys[memory_id] for memory_id in query["relevant"]}


def coding_questions(data: Path, name: str, stores: Path) -> Iterator[Question]:
    for file in sorted((data / "coding").glob(f"*/{CODING_SETS[name]}")):
        folder = stores / "coding" / file.parent.name
        if not (folder / ".git").exists():
            shutil.copytree(file.parent / "memories", folder / "global", dirs_exist_ok=True)
        brain = open_store(folder, None)
        for query in json.loads(file.read_bytes())["queries"]:
            if query.get("relevant"):
                yield brain, query["text"], set(query["relevant"])


def scores(name: str, questions: list[Question]) -> list[float]:
    """Return each question's score, out of 100."""
    results = []
    for brain, text, right in questions:
        at_five, at_ten, _ = grade([hit.key for hit in brain.search(text, limit=10)], right)
        results.append(100 * (at_five > 0 if name in CODING_SETS else at_ten))
    return results


def measure(name: str, questions: list[Question], signals: list[str]) -> None:
    shipped = scores(name, questions)
    print(f"{name}: {mean(shipped):.1f} over {len(questions)} queries", flush=True)
    for signal in signals:
        with turned_off(signal):
            without = scores(name, questions)
        changes = [after - before for before, after in zip(shipped, without, strict=True)]
        error = stdev(changes) / sqrt(len(changes))
        worse, better = sum(change < 0 for change in changes), sum(change > 0 for change in changes)
        print(
            f"  without {signal:10} {mean(without):5.1f}  change {mean(changes):+5.1f}, standard error {error:.1f};"
            f" {worse} worse, {better} better",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--stores", type=Path, metavar="DIR")
    parser.add_argument("--only", nargs="+", metavar="SET")
    parser.add_argument("--without", nargs="*", choices=OFF, default=list(OFF), metavar="SIGNAL")
    options = parser.parse_args()
    names = [*sorted(path.name for path in (options.data / "recall").iterdir()), *CODING_SETS]
    if unknown := set(options.only or ()) - set(names):
        parser.error(f"no set is named {', '.join(sorted(unknown))}; the sets are {', '.join(names)}")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only or names:
            load = coding_questions if name in CODING_SETS else public_questions
            measure(name, list(load(options.data, name, options.stores or Path(scratch))), options.without)


if __name__ == "__main__":
    main()
