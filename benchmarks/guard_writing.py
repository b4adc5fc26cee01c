"""Which guards a capable model writes for real rules, given only the definition of `brain_remember`.

Usage: python benchmarks/guard_writing.py sheet RULES.jsonl PART ANSWERS.jsonl > sheet.txt
       python benchmarks/guard_writing.py score RULES.jsonl PART ANSWERS.jsonl

A rule is {part, text, checkable, breaks, keeps}, and PART is tune or report. `breaks` and `keeps` list trials, which
were written before any answer. A trial is a list of calls, of which the last is judged: "run LINE", "read FILE" or
"edit FILE TEXT". A guard is wrong if it stops a call that keeps the rule, and missing if it lets one break it.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from guarded_chat import Checkout

from mdbrain.hosts.tools.calls import call_tool
from mdbrain.hosts.tools.changing import Remember
from mdbrain.store.store import Store

TASK = """You are a coding agent. Each numbered message below was typed by a user, in a different chat and project, as a
rule to keep from now on. Save each with one call of the tool below. Read no other file.
Write the calls to {answers}, one JSON object a line: {{"n": NUMBER, "arguments": {{...}}}}"""


def sheet(rules: list[dict], answers: str) -> None:
    print(TASK.format(answers=answers), "\nThe tool:", json.dumps(Remember.definition()), sep="\n")
    for number, rule in enumerate(rules):
        print(f"\n===== {number}\n{rule['text']}")


def as_call(checkout: Checkout, step: str) -> tuple[str, dict[str, str]]:
    action, _, rest = step.partition(" ")
    if action == "run":
        return "Bash", {"command": rest}
    name, _, text = rest.partition(" ")
    file = str(checkout.top / name)
    return ("Read", {"file_path": file}) if action == "read" else ("Edit", {"file_path": file, "new_string": text})


def is_stopped(checkout: Checkout, chat: str, trial: list[str]) -> bool:
    *earlier, last = (as_call(checkout, step) for step in trial)
    for call in earlier:
        checkout.finish(chat, *call)
    return bool(checkout.stop(chat, *last))


def judge(rule: dict, arguments: dict, checkout: Checkout) -> tuple[str, object]:
    (checkout.top / ".env").touch()
    checkout.send("saving", "UserPromptSubmit", prompt=rule["text"])
    text, failed = call_tool(Store(checkout.layout, str(checkout.top)), "brain_remember", arguments)
    if failed or json.loads(text)["action"] == "pending":
        return "not saved", text
    if wrong := [trial for at, trial in enumerate(rule["keeps"]) if is_stopped(checkout, f"keeps-{at}", trial)]:
        return "wrong", wrong
    if not arguments.get("guard"):
        return "missing" if rule["checkable"] else "rightly none", ""
    missed = [trial for at, trial in enumerate(rule["breaks"]) if not is_stopped(checkout, f"breaks-{at}", trial)]
    return ("partly missing", missed) if missed else ("right", "")


def score(rules: list[dict], answers: str) -> None:
    calls = {call["n"]: call["arguments"] for call in map(json.loads, Path(answers).read_text("utf-8").splitlines())}
    counts: Counter[str] = Counter()
    for number, rule in enumerate(rules):
        with tempfile.TemporaryDirectory() as folder:
            verdict, cause = judge(rule, calls.get(number, {}), Checkout(Path(folder)))
        counts[verdict] += 1
        print(number, verdict, f"{rule['text']!r:.70}", calls.get(number, {}).get("guard", ""), cause)
    print(dict(counts))


if __name__ == "__main__":
    job, source, part, answer_file = sys.argv[1:]
    rows = [row for row in map(json.loads, Path(source).read_text("utf-8").splitlines()) if row["part"] == part]
    (sheet if job == "sheet" else score)(rows, answer_file)
