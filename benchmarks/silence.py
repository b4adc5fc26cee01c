"""Measures what `context` brings: a right note where one is needed, and nothing elsewhere.

Usage: python benchmarks/silence.py DATA_DIR [--stores DIR] [--semantic [MODEL] [--word-table]] [--curve]
                                    [--cues SHARE] [--only STORE...]

DATA_DIR is as for recall.py, with learning/agent-chats.jsonl too. The standing part is turned off, so every character
counted is recalled. Stores are grouped by whether the constants were fitted on them.
With --cues, that share of the notes gets the cues in DATA_DIR/cues/<store>.json, which is {key or id: {"when": [...]}}.
"""

import argparse
import json
import random
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from recall import open_store, write_memories

from mdbrain import Brain
from mdbrain.recall import recalled

FITTED_ON = ("fro-bot-agent", "mc-server-orchestrator", "deathwatch", "prefeval-0", "prefeval-1", "prefeval-2")
OFF_TOPIC = ("everyday", "prompt", "foreign")
KINDS = {"terse": "written", "request": "written", "rule": "written", "none": "written, needing nothing"}
TOGETHER = dict.fromkeys(("chore", "unrelated"), "chore or unrelated (anything)")
TOGETHER |= dict.fromkeys(("written", "commit subject"), "written or commit subject (right)")
MERGED = "all five folders as one"

# A kind of prompt, its text, and the keys of the right notes.
Prompt = tuple[str, str, set[str]]


def lines_of(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def coding_prompts(data: Path, project: Path) -> Iterator[Prompt]:
    pastes = [item["text"] for item in lines_of(data / "learning/arena-coding.jsonl") if 500 < len(item["text"]) < 2500]
    chance = random.Random(0)
    for query in json.loads((project / "prompts.json").read_bytes())["queries"]:
        kind, right = KINDS.get(query["category"], query["category"]), set(query["relevant"])
        yield kind, query["text"], right
        if kind == "long":
            yield "written", query["text"], right
        elif kind == "written":
            lines = chance.choice(pastes).split("\n")
            lines.insert(chance.choice([0, len(lines) // 2, len(lines)]), query["text"])
            yield "written, inside a paste", "\n".join(lines), right
    yield from (("paste alone", paste, set()) for paste in pastes)
    commits = json.loads(file.read_bytes())["queries"] if (file := project / "commits.json").exists() else []
    for query in (query for query in commits if query["category"] != "sample"):
        kind = "off-topic" if query["category"] in OFF_TOPIC else query["category"]
        yield "commit subject" if query["relevant"] else kind, query["text"], set(query["relevant"])
    for message in lines_of(data / "learning/agent-chats.jsonl"):
        if message["generic"]:
            yield "follow-up", message["text"], set()


def add_cues(data: Path, name: str, files: dict[str, Path], share: float) -> None:
    """Write cues into the headers of a share of a store's notes, the same ones in every run."""
    cues = json.loads((data / f"cues/{name}.json").read_bytes()) if share else {}
    for key in random.Random(0).sample(sorted(cues), round(share * len(cues))):
        text = files[key].read_text("utf-8")
        rest = text.removeprefix("---\n") if text.startswith("---\n") else f"---\n{text}"
        files[key].write_text(f"---\nwhen: {json.dumps(cues[key]['when'], ensure_ascii=False)}\n{rest}", "utf-8")


def stores(data: Path, folder: Path, cued: float) -> Iterator[tuple[str, Path, list[Prompt]]]:
    projects = sorted(path for path in (data / "coding").iterdir() if path.is_dir())
    for project in projects:
        for store in (project.name, "merged"):
            shutil.copytree(project / "memories", folder / store / "global", dirs_exist_ok=True)
            keys = (file.relative_to(project / "memories").as_posix()[:-3] for file in project.glob("memories/**/*.md"))
            add_cues(data, project.name, {key: folder / store / f"global/{key}.md" for key in keys}, cued)
        yield project.name, folder / project.name, list(coding_prompts(data, project))
    # Other projects' commits are no longer off-topic once their notes are in the store.
    fusion = data / "coding/fusion"
    foreign = {
        item["text"]
        for item in json.loads((fusion / "commits.json").read_bytes())["queries"]
        if item["category"] == "foreign"
    }
    yield MERGED, folder / "merged", [item for item in coding_prompts(data, fusion) if item[1] not in foreign]
    for number, file in enumerate(sorted((data / "recall/prefeval").glob("*.json"))):
        content, store = json.loads(file.read_bytes()), folder / f"prefeval-{number}"
        if cued and not (data / f"cues/{store.name}.json").exists():
            continue
        shutil.rmtree(store, ignore_errors=True)
        keys = write_memories(store, content["memories"])
        add_cues(data, store.name, {name: store / f"global/{key}.md" for name, key in keys.items()}, cued)
        prompts = [
            ("preference", item["text"], {keys[name] for name in item["relevant"]}) for item in content["queries"]
        ]
        noise = [
            ("preference, coding prompt", item["text"], set())
            for item in lines_of(data / "learning/arena-coding.jsonl")
        ]
        yield store.name, store, prompts + noise


def outcomes(brain: Brain, prompts: list[Prompt]) -> Iterator[tuple[str, tuple[bool, bool, int]]]:
    for kind, text, right in prompts:
        context = brain.context(failure=text) if kind.startswith("failure") else brain.context(text)
        wanted = {f"global/{key}" for key in right}
        brought, previewed = (
            bool(wanted.intersection(ids) if right else ids) for ids in (context.recalled, context.previewed)
        )
        yield f"{kind} ({'right' if right else 'anything'})", (brought, previewed, len(context.text))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--stores", type=Path)
    parser.add_argument("--semantic", nargs="?", const="Xenova/all-MiniLM-L6-v2", metavar="MODEL")
    parser.add_argument("--word-table", action="store_true", help="Never load the model for a prompt.")
    parser.add_argument("--curve", action="store_true", help="Also try other bars for a pointer.")
    parser.add_argument("--cues", type=float, default=0, metavar="SHARE")
    parser.add_argument("--only", nargs="+", metavar="STORE")
    options = parser.parse_args()
    bars = [recalled.POINTER_BAR + step for step in ((0, -1, 1, 2) if options.curve else (0,))]
    results = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for name, folder, prompts in stores(options.data, options.stores or Path(scratch), options.cues):
            if options.only and name not in options.only:
                continue
            brain = open_store(folder, options.semantic, word_table=options.word_table)
            group = name if name == MERGED else "fitted" if name in FITTED_ON else "held out"
            for bar in bars:
                with patch.object(recalled, "POINTER_BAR", bar):
                    for kind, outcome in outcomes(brain, prompts):
                        results[bar, group, kind].append(outcome)
    for (bar, group, kind), found in list(results.items()):
        if together := TOGETHER.get(kind.rpartition(" (")[0]):
            results[bar, group, together] += found
    for (bar, group, kind), found in sorted(results.items()):
        brought, previewed, chars = map(mean, zip(*found, strict=True))
        figures = f"{brought:6.1%}, previewed {previewed:6.1%}, {chars:5.0f} characters"
        print(f"bar {bar:4.1f}  {group:24} {kind:38} {len(found):4}  {figures}")


if __name__ == "__main__":
    main()
