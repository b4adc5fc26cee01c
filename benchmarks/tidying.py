"""Measures `consolidate plan --model` on a real folder of notes, with near-repeats and contradictions planted in it.

Usage: python benchmarks/tidying.py DATA_DIR RELAY_DIR

DATA_DIR has coding/ and tidying/planted.json. A run that lacks answers writes a sheet for a model to play, as relay.py
describes. Run it again after each sheet: there are two rounds.
"""

import json
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import relay

from mdbrain import Brain, Plan
from mdbrain.recall.budget import estimate_tokens
from mdbrain.text.particulars import lost

UNDATED = "2026-06-01"


def set_day(file: Path, day: str) -> None:
    """Without `updated`, a note that is copied into a store dates from the copy."""
    text = file.read_text(encoding="utf-8")
    rest = text.removeprefix("---\n") if text.startswith("---\n") else f"---\n{text}"
    if not re.search(r"(?m)^updated:", rest):
        file.write_text(f"---\nupdated: {day}\n{rest}", encoding="utf-8")


def day_of(file: Path) -> str:
    match = re.search(r"(?m)^date: \"?(\d{4}-\d\d-\d\d)", file.read_text(encoding="utf-8"))
    return match[1] if match else UNDATED


def plant(data: Path, notes: Path) -> list[dict]:
    given = json.loads((data / "tidying/planted.json").read_bytes())
    shutil.copytree(data / "coding" / given["project"] / "memories", notes, copy_function=shutil.copyfile)
    for file in notes.rglob("*.md"):
        set_day(file, day_of(file))
    for item in given["planted"]:
        file = notes / f"{item['key']}.md"
        file.write_text(item["text"] + "\n", encoding="utf-8")
        set_day(file, day_of(notes / f"{item['of']}.md") if item["updated"] == "same" else item["updated"])
    return given["planted"]


def run(title: str, brain: Brain, folder: Path) -> tuple[Plan, list[str]]:
    """Make a plan, print what it cost, and return it with the requests that have no answer yet."""
    plan = brain.plan_consolidation(model=True)
    names, answers = relay.take_log(folder), relay.answers_in(folder)
    sent = sum(estimate_tokens(relay.request_in(folder, name)) for name in names)
    received = sum(estimate_tokens(answers.get(name, "")) for name in names)
    print(f"{title}: {len(names)} requests, {sent:,} tokens sent, {received:,} received")
    return plan, [name for name in names if name not in answers]


def score(plan: Plan, planted: list[dict]) -> None:
    steps = [(step.action, " ".join([*step.ids, step.reason])) for step in plan.operations]
    steps += [("ask", " ".join(report.ids)) for report in plan.reports if report.kind == "contradiction"]
    for kind, actions in (("repeat", ("merge",)), ("contradiction", ("settle", "ask"))):
        outcomes: Counter[str] = Counter()
        for item in (item for item in planted if item["kind"] == kind):
            found = [action for action, named in steps if item["key"] in named and item["of"] in named]
            outcome = next((action for action in found if action in actions), "missed")
            outcomes[outcome] += 1
            if outcome == "missed":
                print(f"  missed {item['key']}")
        print(f"{kind}: {dict(outcomes)}")
    print(f"all steps: {dict(Counter(action for action, _ in steps))}", *plan.notices, sep="\n")


def main() -> None:
    data, folder = Path(sys.argv[1]), Path(sys.argv[2]).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        planted = plant(data, Path(scratch, "store/global"))
        brain = Brain(Path(scratch, "store"), scratch)
        brain.configure({"model.command": [sys.executable, relay.__file__, str(folder), '{"operations": []}']})
        # The steps that need no model go first: a memory is in one step of a plan at most.
        brain.apply_consolidation()
        plan, unanswered = run("first plan", brain, folder)
        if unanswered:
            sys.exit(f"Have a model answer {relay.write_sheet(folder, unanswered)}")
        score(plan, planted)
        run("second plan, nothing changed", brain, folder)
        before = {memory.id: memory.text for memory in brain.list()}
        brain.apply_consolidation()
        for step in (step for step in plan.operations if step.action == "merge"):
            missing = [item for name in step.ids for item in lost(before[name], brain.show(step.ids[0]).text)]
            print(f"{' + '.join(step.ids)}: loses {missing or 'no particular'}")
        run("after applying it (first round)", brain, folder)
        brain.remember("The board's columns snap into place when it is swiped on a phone.")
        run("after one new note (first round)", brain, folder)


if __name__ == "__main__":
    main()
