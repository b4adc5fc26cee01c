"""What the speed benchmarks share: made-up notes, and timing a fresh process."""

import compileall
import itertools
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import mdbrain

TOPICS = """
    add api backup branch build cache change check client config database deploy docker error event feature file handler
    index job layer lint log make migration model module network pass payment queue release request retry review schema
    server service slow still table test timeout token user version webhook worker 部署 备份 数据库 测试 发布 配置
""".split()  # noqa: SIM905
GLUE = ("the", "a", "to", "and", "of", "in", "is", "we", "for", "with", "after", "when")
PROMPTS = (
    "Add a retry to the payment webhook handler and make sure the database migration still passes",
    "why is the docker build so slow after we changed the cache layer?",
    "部署之前需要备份数据库吗",
)
# A child's peak memory starts at its parent's, so a tiny launcher stands between the benchmark and the program.
LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
"""


def vocabulary() -> tuple[list[str], list[float]]:
    """Return 8,000 words with Zipf frequencies; the ones that prompts use are among the commonest 600."""
    chance = random.Random(0)
    words = ["".join(chance.choice("bcdfglmnprstvz") + chance.choice("aeiou") for _ in range(3)) for _ in range(8000)]
    for topic, rank in zip(TOPICS, chance.sample(range(600), len(TOPICS)), strict=True):
        words[rank] = topic
    return words, list(itertools.accumulate(1 / (rank + 10) for rank in range(len(words))))


def write_notes(folder: Path, count: int, seed: int = 0) -> None:
    """Write notes of about 500 bytes, each with a header."""
    folder.mkdir(parents=True, exist_ok=True)
    chance = random.Random(seed)
    words, weights = vocabulary()

    def sentence(length: int) -> str:
        picked = chance.choices(words, cum_weights=weights, k=length)
        return " ".join(f"{word} {chance.choice(GLUE)}" if chance.random() < 0.4 else word for word in picked)

    for number in range(count):
        day = f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}T{chance.randint(0, 23):02}:00:00Z"
        kind = chance.choice(("fact", "fact", "fact", "decision", "preference", "instruction"))
        header = f"description: {sentence(5)}\nkind: {kind}\ncreated: {day}\nupdated: {day}"
        body = f"{sentence(12).capitalize()}. {sentence(12).capitalize()}.\n\n- {sentence(10)}\n- {sentence(10)}"
        (folder / f"note-{seed}-{number}.md").write_text(f"---\n{header}\n---\n{body}\n", encoding="utf-8")


def hook_event(run: int, folder: Path) -> bytes:
    event = {"hook_event_name": "UserPromptSubmit", "session_id": f"chat-{run}", "cwd": str(folder)}
    return json.dumps(event | {"prompt": PROMPTS[run % len(PROMPTS)]}).encode()


@dataclass(frozen=True)
class Result:
    cpu_s: float
    peak_mib: float
    output: bytes


class Bench:
    """A scratch home folder and store to run programs in."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.store = home / "store"
        home.mkdir(parents=True)
        # pip compiles what it installs; an editable checkout may not have been.
        compileall.compile_dir(Path(mdbrain.__file__).parent, quiet=1)
        self.environment = os.environ | {"HOME": str(home), "MDBRAIN_HOME": str(self.store)}

    def run(self, program: str, *arguments: str, stdin: bytes = b"") -> Result:
        command = [sys.executable, "-S", "-c", LAUNCHER, str(Path(sys.executable).parent / program), *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, env=self.environment, cwd=self.home)
        status, cpu_s, peak = done.stderr.split()[-3:]
        assert status == b"0", done.stderr.decode()
        return Result(float(cpu_s), int(peak) / (1024**2 if sys.platform == "darwin" else 1024), done.stdout)

    def mdbrain(self, *arguments: str) -> float:
        return self.run("mdbrain", *arguments).cpu_s

    def ratio(self, runs: int, action: Callable[[int], float]) -> float:
        """Return the median CPU time of an action over that of bare Python starts taken between its runs."""
        bare, times = [], []
        for run in range(runs):
            bare += [self.run(Path(sys.executable).name, "-c", "pass").cpu_s for _ in range(max(1, 9 // runs))]
            times.append(action(run))
        return statistics.median(times) / statistics.median(bare)

    def attach(self, project: Path, notes: Path) -> None:
        """Give a project a copy of a folder of real notes, as its team's."""
        shutil.copytree(notes, project / "notes")
        time.sleep(0.1)
        self.mdbrain("workspace", "attach", "notes", "--workspace", str(project))

    def hook(self, runs: int, project: Path | None = None) -> dict[str, float]:
        """Return the ratio and the peak memory of mdbrain's prompt hook, which must recall something most times."""
        results = []

        def prompt(run: int) -> float:
            results.append(self.run("mdbrain-hook", stdin=hook_event(run, project or self.home)))
            return results[-1].cpu_s

        ratio = self.ratio(runs, prompt)
        assert 2 * sum(b"Relevant to this request" in result.output for result in results) > len(results)
        return {"hook": ratio, "hook MiB": statistics.median(result.peak_mib for result in results)}
