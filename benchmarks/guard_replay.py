"""Replays real chats through the hook, with a guard that wants formatting and linting before each commit.

Usage: python benchmarks/guard_replay.py CALLS.jsonl [HALF]

It prints each commit of one half of the chats, with the edits and checks that led to it, for a reader to judge. Half 0
is for tuning. The chats went on as they did, so a commit that is stopped here still counts as made.
"""

import json
import re
import sys
import tempfile
import zlib
from collections import Counter, defaultdict
from pathlib import Path

from guarded_chat import Checkout

from mdbrain.text.shell.lines import read_line
from mdbrain.text.shell.patterns import Pattern

GUARD = "{run: git commit, after: [mise run fmt, mise run lint]}"
# The chats' own checkouts and worktrees, for which the scratch one stands.
CHECKOUT = r"/(?:Users|home)/user/[\w./-]*?/cli(?:/\.worktrees/[\w.-]+)?(?![\w-])"
TELLING = r"fmt|lint|\bsed -i|\b(?:rm|mv|cp) |> "


def main(calls: str, shown: str = "0") -> None:
    counts: Counter[tuple[int, str]] = Counter()
    trails: defaultdict[str, list[str]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        checkout = Checkout(Path(folder))
        checkout.brain.remember("Format and lint before every commit.", guard=GUARD, scope="workspace")
        for number, row in enumerate(map(json.loads, Path(calls).read_text(encoding="utf-8").splitlines())):
            chat, tool, half = row["chat"], row["tool"], zlib.crc32(row["chat"].encode()) % 2
            if tool == "prompt":
                continue
            line = re.sub(CHECKOUT, str(checkout.top), row.get("command", ""))
            # The chats' scratch folders were there at the time.
            line = line.replace(" /tmp/", f" {folder}/scratch/") if folder not in line else line
            for scratch in re.findall(rf"{re.escape(folder)}/scratch/[\w.-]+", line):
                Path(scratch).mkdir(parents=True, exist_ok=True)
            arguments = {"command": line} if line else {"file_path": str(checkout.top / row["path"])}
            # As an agent of its own, so that no call is taken for the repeat of a stopped one.
            reason = checkout.stop(chat, tool, arguments, agent_id=str(number))
            is_commit = "commit" in line and any(map(Pattern("git commit").matches, read_line(line)[0]))
            counts[half, "commits"] += is_commit
            counts[half, "stopped"] += bool(reason)
            if (is_commit or reason) and half == int(shown):
                due = re.findall(r"`mise run (\w+)`", reason)
                print(number, f"STOPPED {due}" if reason else "passed", trails[chat][-4:], f"{line!r:.100}")
            checkout.finish(chat, tool, arguments, succeeded=row["ok"])
            if not line:
                trails[chat] = [f"edit {row['path'][-40:]}"]
            elif is_commit or re.search(TELLING, line):
                trails[chat].append(("" if row["ok"] else "FAILED ") + ("commit" if is_commit else line[:70]))
    for half, name in enumerate(("tuning half", "reporting half")):
        print(name, {what: count for (part, what), count in counts.items() if part == half})


if __name__ == "__main__":
    main(*sys.argv[1:])
