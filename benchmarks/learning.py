"""Reports what the rules save and which messages are nudged, through the public API.

Usage: python benchmarks/learning.py DATA_DIR

DATA_DIR/learning/*.jsonl holds one {"text", "durable"} a line, or for real chats {"chat", "text", "label", "pool"}.
Each file is split in two, chats by a hash of their id and the rest by line. Only the first half is for tuning.
"""

import argparse
import hashlib
import json
import tempfile
from pathlib import Path
from typing import Any

from mdbrain import Brain

Item = dict[str, Any]


def share(items: list[Item], *outcomes: str) -> str:
    count = sum(any(item[outcome] for outcome in outcomes) for item in items)
    return f"{count:4} of {len(items):4} {count / max(1, len(items)):6.1%}"


def report_chats(items: list[Item]) -> None:
    """Only the random pool gives rates. The other was picked for its cues, which flatters any detector."""
    for pool in sorted({item["pool"] for item in items}, reverse=True):
        pooled = [item for item in items if item["pool"] == pool]
        lasting, passing = ([item for item in pooled if item["label"] == label] for label in ("rule", "none"))
        print(f"    {pool:8} all nudged {share(pooled, 'nudged')}   junk saved {share(passing, 'saved')}", end="")
        print(f"   lasting nudged or saved {share(lasting, 'nudged', 'saved')}")


def is_for_tuning(number: int, item: Item) -> bool:
    return (hashlib.sha256(item["chat"].encode()).digest()[0] if "chat" in item else number) % 2 == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--show-junk", action="store_true", help="print the junk saved from the tuning half")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        brain = Brain(Path(folder, "store"), folder)
        for file in sorted(options.data.glob("learning/*.jsonl")):
            items = [json.loads(line) for line in file.read_bytes().splitlines()]
            for number, item in enumerate(items):
                item["saved"] = [lesson.text for lesson in brain.learn(item["text"], dry_run=True)]
                item["nudged"] = brain.context(item["text"]).nudge
                item["half"] = "tuning" if is_for_tuning(number, item) else "held out"
                is_junk = item["saved"] and (item.get("label") == "none" or item.get("durable") is False)
                if options.show_junk and is_junk and item["half"] == "tuning":
                    print("junk:", item["saved"])
            for name in ("tuning", "held out"):
                half = [item for item in items if item["half"] == name]
                if "chat" in items[0]:
                    print(f"{file.stem}, {name}")
                    report_chats(half)
                else:
                    label = f"{file.stem} ({'lasting' if items[0]['durable'] else 'not lasting'}), {name}"
                    print(f"{label:48} saved {share(half, 'saved')}   nudged {share(half, 'nudged')}")


if __name__ == "__main__":
    main()
