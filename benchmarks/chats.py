"""Measures `consolidate plan --chats`: what a model finds in labelled messages, and the cost of a long history.

python benchmarks/chats.py score MESSAGES.jsonl FOLDER
python benchmarks/chats.py size 100000

`score` asks through relay.py. Requests with no answer in FOLDER are written to a sheet there, for a model that has not
seen the labels. Run it again once they are answered, until none is left.
"""

import json
import os
import random
import resource
import sys
import tempfile
import time
import zlib
from pathlib import Path

import relay
from measure import GLUE, TOPICS

from mdbrain import Brain
from mdbrain.recall.budget import estimate_tokens

START_S = 1_767_225_600


def prepare(folder: Path, rows: list[dict], command: list[str]) -> Brain:
    """Return a new store's Brain, in a home folder whose Claude Code has the rows as its history."""
    for name in list(os.environ):
        if name.startswith(("CLAUDE_", "CODEX_", "GEMINI_", "QWEN_", "OPENCODE_", "COPILOT_", "XDG_", "MDBRAIN_")):
            del os.environ[name]
    os.environ["HOME"] = os.environ["USERPROFILE"] = str(folder)
    for name in (".claude", "project"):
        (folder / name).mkdir()
    with (folder / ".claude" / "history.jsonl").open("w", encoding="utf-8") as history:
        for number, row in enumerate(rows):
            line = {"display": row["text"], "sessionId": row["chat"], "project": str(folder / "project")}
            print(json.dumps(line | {"timestamp": (START_S + 300 * number) * 1000}), file=history)
    brain = Brain(folder / "store", folder / "project")
    brain.configure({"model.command": command})
    return brain


def score(messages: Path, sheets: Path, folder: Path) -> None:
    rows = [json.loads(line) for line in messages.read_text("utf-8").splitlines()]
    sheets.mkdir(exist_ok=True)
    command = [sys.executable, relay.__file__, str(sheets), json.dumps({"memories": [], "same": []})]
    plan = prepare(folder, rows, command).plan_consolidation(chats=True)
    requests, answers = relay.take_log(sheets), relay.answers_in(sheets)
    if waiting := [name for name in requests if name not in answers]:
        print(f"{len(waiting)} requests wait in {relay.write_sheet(sheets, waiting)}. These figures are without them.")
    sent = sum(estimate_tokens(relay.request_in(sheets, name)) for name in requests)
    received = sum(estimate_tokens(answers.get(name, "")) for name in requests)
    print(f"{len(requests)} requests, about {sent} tokens in and {received} out", *plan.notices, sep="\n")
    print(sum("guard:" in operation.diff for operation in plan.operations), "proposals have a guard")
    cited = [{int(quote.time.timestamp() - START_S) // 300 for quote in each.evidence} for each in plan.operations]
    for name, halves in (("first half", {0}), ("second half", {1}), ("whole", {0, 1})):
        chosen = {number for number, row in enumerate(rows) if zlib.crc32(row["chat"].encode()) % 2 in halves}
        lasting = {number for number in chosen if rows[number]["label"] == "rule"}
        proposals = [numbers for numbers in cited if numbers & chosen]
        resting = sum(any(rows[number]["label"] != "none" for number in numbers) for numbers in proposals)
        print(
            f"{name}: {len(lasting & set().union(*cited))} of {len(lasting)} lasting messages are behind a proposal; "
            f"{resting} of {len(proposals)} proposals rest on one that is lasting or unsure"
        )


def size(count: int, folder: Path) -> None:
    """Time all that comes before the question, which is all that grows with the history."""
    chance = random.Random(0)
    words = [*TOPICS, *GLUE * 5]
    rows = ({"text": " ".join(chance.choices(words, k=30)), "chat": str(number // 8)} for number in range(count))
    brain = prepare(folder, rows, ["unused"])
    started = time.process_time()
    brain.plan_consolidation(chats=True, confirm=lambda sending: print(sending.requests, "requests,", sending.tokens))
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{count} messages: {time.process_time() - started:.1f} s of CPU, {peak_mb} MB at most")


if __name__ == "__main__":
    job, *given = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        if job == "score":
            score(*(Path(name).absolute() for name in given), Path(scratch))
        else:
            size(int(given[0]), Path(scratch))
