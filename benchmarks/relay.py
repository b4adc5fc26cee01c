"""A `model.command` that a model plays by hand: it gives the answers that it has, and notes the other requests.

Usage: python benchmarks/relay.py FOLDER PLACEHOLDER < request

A request is kept as FOLDER/NAME.request, and its answer is the line for NAME in any FOLDER/*.answers.jsonl. With none
yet it prints PLACEHOLDER, so that one run gathers a whole round. FOLDER/log gets a line for each request.
"""

import hashlib
import json
import sys
from pathlib import Path

INSTRUCTIONS = """Play a language model behind an API. Below are {count} separate requests.
Read each whole, and answer it by its own instructions and text alone, by your own judgement and not by a script.
Read no other file.
Write one line for each to {answers}: {{"request": "NAME", "answer": THE_JSON_THAT_IT_ASKS_FOR}}
"""


def answers_in(folder: Path) -> dict[str, str]:
    lines = [line for file in sorted(folder.glob("*.answers.jsonl")) for line in file.read_bytes().splitlines()]
    return {item["request"]: json.dumps(item["answer"]) for item in map(json.loads, filter(bytes.strip, lines))}


def take_log(folder: Path) -> list[str]:
    """Return the names of the requests since the last call."""
    log = folder / "log"
    names = log.read_text(encoding="utf-8").split() if log.exists() else []
    log.unlink(missing_ok=True)
    return names


def request_in(folder: Path, name: str) -> str:
    return (folder / f"{name}.request").read_text(encoding="utf-8")


def write_sheet(folder: Path, names: list[str]) -> Path:
    sheet = folder / f"{names[0]}.sheet.txt"
    parts = [INSTRUCTIONS.format(count=len(names), answers=folder / f"{names[0]}.answers.jsonl")]
    parts += [f"======== REQUEST {name} ========\n{request_in(folder, name)}\n" for name in names]
    sheet.write_text("\n".join(parts), encoding="utf-8")
    return sheet


def main() -> None:
    folder, request = Path(sys.argv[1]), sys.stdin.buffer.read()
    name = hashlib.sha256(request).hexdigest()[:12]
    (folder / f"{name}.request").write_bytes(request)
    with (folder / "log").open("a", encoding="utf-8") as log:
        print(name, file=log)
    print(answers_in(folder).get(name, sys.argv[2]))


if __name__ == "__main__":
    main()
