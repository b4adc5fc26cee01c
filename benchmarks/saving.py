"""What a capable model saves, given the nudge and the tool's description as an agent gets them.

Usage: python benchmarks/saving.py sheet CHATS.jsonl PART > sheet.txt
       python benchmarks/saving.py score CHATS.jsonl PART answers.jsonl

The chats are cut into PART 0, to tune on, and PART 1, to report on. A model that has not seen the labels reads the
sheet and writes the answers. Each call is then made in a chat of its own, so the score says what would stand.
"""

import json
import random
import sys
import tempfile
import time
import zlib
from collections import Counter
from pathlib import Path

from mdbrain import Brain
from mdbrain.chat.life import Chat
from mdbrain.chat.moment import Delivery
from mdbrain.hosts.tools.calls import call_tool
from mdbrain.hosts.tools.changing import Remember
from mdbrain.store.layout import Layout
from mdbrain.store.store import Store
from mdbrain.template import read_template

MESSAGES = 150
LASTING = 45
SHOWN_CHARS = 1500
TASK = """You are a coding agent. Each numbered message below was typed by a user, in the middle of a different chat.
For each, decide whether you would call brain_remember in that turn, as you would while doing the work that it asks for.
Write one JSON object a line, only for the calls that you would make: {"n": NUMBER, "arguments": {...}}"""


def sample(file: str, part: int) -> list[dict]:
    rows = [json.loads(line) for line in Path(file).read_text(encoding="utf-8").splitlines()]
    rows = [row for row in rows if zlib.crc32(row["chat"].encode()) % 2 == part and len(row["text"]) <= SHOWN_CHARS]
    chance = random.Random(part)
    chance.shuffle(rows)
    lasting = [row for row in rows if row["label"] == "rule"][:LASTING]
    others = [row for row in rows if row["label"] == "none" and row["pool"] == "random"]
    chosen = lasting + others[: MESSAGES - len(lasting)]
    chance.shuffle(chosen)
    return chosen


def open_chat(folder: Path, name: str) -> tuple[Store, Chat]:
    (folder / name).mkdir()
    Brain(folder / f"{name}.store", folder / name).list()
    store = Store(Layout(str(folder / f"{name}.store")), str(folder / name))
    return store, Chat(store.layout, store.directory, time.time(), Delivery("hook", stays=True), name)


def sheet(rows: list[dict], folder: Path) -> None:
    _, chat = open_chat(folder, "sheet")
    print(TASK, "\n\nThe server's instructions:", read_template("mcp-instructions.txt"), sep="\n")
    print("The tool:", json.dumps(Remember.definition()), "\nAt the start of each chat:", chat.start(), sep="\n")
    for number, row in enumerate(rows):
        print(f"\n===== {number}\n{row['text']}\n{chat.prompt(row['text'], str(number))}".rstrip())


def score(rows: list[dict], folder: Path, answers: str) -> None:
    calls = {call["n"]: call["arguments"] for call in map(json.loads, Path(answers).read_text("utf-8").splitlines())}
    counts: Counter[tuple[str, str]] = Counter((row["label"], "messages") for row in rows)
    for number, arguments in calls.items():
        store, chat = open_chat(folder, str(number))
        chat.prompt(rows[number]["text"], "turn")
        text, failed = call_tool(store, "brain_remember", arguments)
        counts[rows[number]["label"], "refused" if failed else json.loads(text)["action"]] += 1
    for (label, outcome), count in sorted(counts.items()):
        print(f"{label:5} {outcome:9} {count}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        messages = sample(sys.argv[2], int(sys.argv[3]))
        sheet(messages, Path(scratch)) if sys.argv[1] == "sheet" else score(messages, Path(scratch), sys.argv[4])
