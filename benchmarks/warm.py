"""Measures what a host waits for when its hooks call the running MCP server, as a multiple of `python -c pass`.

Usage: python benchmarks/warm.py [--sizes 1000 10000] [--runs 60] [--team NOTES]

A wait is elapsed time, from writing the request to having parsed the reply, so other work on the machine adds to it.
The bare start is CPU time. It needs Linux, whose /proc gives the server's CPU time and memory.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from measure import PROMPTS, TOPICS, Bench, write_notes
from speed import report

PROMPT_TARGETS = {1000: 0.9, 10000: 1.2, 100000: 3}
TOOL_TARGET = 0.35
SERVERS = 5
IDLE_S = 3
# A person takes at least this long over a chat's first message.
TYPING_S = 2


class Server:
    """`mdbrain mcp`, and as little of a client as will do."""

    def __init__(self, environment: dict[str, str], project: Path) -> None:
        self.project = project
        command = [str(Path(sys.executable).parent / "mdbrain"), "mcp"]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, cwd=project, bufsize=0)
        assert self.process.stdin
        assert self.process.stdout
        self.requests, self.replies = self.process.stdin, open(self.process.stdout.fileno(), "rb", closefd=False)  # noqa: SIM115
        client = {"name": "claude-code", "version": "1"}
        self.send("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}, id=0)
        self.replies.readline()
        self.send("notifications/initialized", {})

    def send(self, method: str, params: object, **more: object) -> None:
        self.requests.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode() + b"\n")

    def event(self, name: str, chat: str, **fields: object) -> tuple[float, str]:
        """Return the seconds that an event took, and its answer."""
        arguments = {"hook_event_name": name, "session_id": chat, "cwd": str(self.project), **fields}
        start = time.perf_counter()
        self.send("tools/call", {"name": "brain_event", "arguments": arguments}, id=time.monotonic_ns())
        text = json.loads(self.replies.readline())["result"]["content"][0]["text"]
        return time.perf_counter() - start, text

    def prompt(self, chat: str, run: int, *, is_first: bool) -> float:
        # A chat is told of a memory once, so prompts that only repeated themselves would have less to do.
        prompt = PROMPTS[run % len(PROMPTS)] + ("" if is_first else f" {TOPICS[run % len(TOPICS)]}")
        seconds, text = self.event("UserPromptSubmit", chat, prompt=prompt, prompt_id=os.urandom(8).hex())
        assert "Relevant to this request" in text or not is_first
        return seconds

    def tool(self, run: int) -> float:
        file = json.dumps({"file_path": str(self.project / "src" / f"module_{run}.py")})
        seconds, text = self.event("PostToolUse", "long", tool_name="Read", tool_input=file)
        assert not text
        return seconds

    def cpu_s(self) -> float:
        threads = Path(f"/proc/{self.process.pid}/task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9

    def peak_mib(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024

    def close(self) -> None:
        self.requests.close()
        self.process.wait()


def measure(bench: Bench, project: Path, runs: int) -> dict[str, float]:
    def first_of_a_server(run: int) -> float:
        fresh = Server(bench.environment, project)
        time.sleep(TYPING_S)
        seconds = fresh.prompt(os.urandom(8).hex(), run, is_first=True)
        fresh.close()
        return seconds

    def of_the_server(action: Callable[[int], float]) -> tuple[float, float]:
        """Return the median wait, and the server's mean CPU time as a check on a busy machine."""
        before = server.cpu_s()
        waited = bench.ratio(runs, action)
        spent_s = (server.cpu_s() - before) / runs
        return waited, bench.ratio(3, lambda _: spent_s)

    figures = {"server's first": bench.ratio(SERVERS, first_of_a_server)}
    server = Server(bench.environment, project)
    for run in range(len(PROMPTS)):
        server.prompt("long", run, is_first=False)
    actions: dict[str, Callable[[int], float]] = {
        "chat's first": lambda run: server.prompt(os.urandom(8).hex(), run, is_first=True),
        "mid-chat": lambda run: server.prompt("long", run, is_first=False),
        "silent tool": server.tool,
    }
    for name, action in actions.items():
        figures[name], figures[f"{name}, CPU"] = of_the_server(action)
    before = server.cpu_s()
    time.sleep(IDLE_S)
    figures |= {"idle CPU ms": (server.cpu_s() - before) * 1000, "MiB": server.peak_mib()}
    server.close()
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10000])
    parser.add_argument("--runs", type=int, default=60)
    parser.add_argument("--team", type=Path, metavar="NOTES", help="attach this folder, whose notes count to the size")
    options = parser.parse_args()
    print(f"Python {sys.version.split()[0]}, {os.cpu_count()} cores")
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(Path(folder) / "home")
            project = bench.home / "shop"
            project.mkdir()
            shared = sum(1 for _ in options.team.rglob("*.md")) if options.team else 0
            write_notes(bench.store / "global", size - shared)
            time.sleep(0.1)
            bench.mdbrain("workspace", "enable", "--workspace", str(project))
            if options.team:
                bench.attach(project, options.team)
            targets: dict[str, float] = {"silent tool": TOOL_TARGET, "idle CPU ms": 0, "MiB": 100}
            if size in PROMPT_TARGETS:
                targets |= dict.fromkeys(("server's first", "chat's first", "mid-chat"), PROMPT_TARGETS[size])
            report(size, "warm", measure(bench, project, options.runs), targets)


if __name__ == "__main__":
    main()
