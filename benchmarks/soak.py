"""Runs everything at once on two synced stores, kills it at random, and accounts for every write.

Usage: python benchmarks/soak.py [SECONDS] [SEED]

Each write carries a mark of its own. A mark saved to a file of its own must end up in both stores' files. One added
to the note that everybody edits may lose to a hand save, so it must be in the files or in history. One added to the
note that both stores only append to must be in that note, once, with no conflict. One that is being shared must be in
the store or among the team's notes. A running server must give each hand edit of a team rule at the next prompt, give a
new chat an imported rule file as it is now, and stop a command by a guard's latest wording alone. Both stores sync
automatically, and only one also by command. Needs C git.
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from functools import cache
from pathlib import Path

from warm import Server

from mdbrain import Brain, BrainError
from mdbrain.hosts.tools.calls import call_tool
from mdbrain.store.layout import Layout
from mdbrain.store.state.faults import read_faults
from mdbrain.store.store import Store

SCRIPTS = Path(sys.executable).parent
STORES = ("laptop", "desktop")
JOBS = [
    *((job, store) for store in STORES for job in ("tools", "server")),
    *((job, STORES[0]) for job in ("sync", "watch", "hooks", "consolidate", "share")),
    *((job, STORES[1]) for job in ("guard", "follow")),
]
# What the ledger calls a finished step. A busy machine may get to none of a kind, which is then reported as untried.
STEPS = ("write", "append", "hook", "served", "sync", "consolidation", "share", "guarded", "followed")
# The server's host does not load this file by itself.
RULE_FILE = "GEMINI.md"
CONTESTED = "contested"
# Neither store has this note at the start.
LOG = "log"
MARK = r"mark[0-9a-f]{12}"
EXPECTED_REFUSALS = r"saved by hand|keeps changing|kept moving|changed since|still held"
# What a hook records when its host is killed before it has sent the event, or read the answer.
HOST_KILLED = r"hook: (There was no event on stdin|BrokenPipeError)"
MEAN_KILL_GAP_S = 1.0


def new_mark() -> str:
    return f"mark{os.urandom(6).hex()}"


def note(folder: Path, kind: str, detail: str = "") -> None:
    """Add to the ledger with one system call, so that a kill leaves no half line."""
    with (folder / "ledger").open("ab", buffering=0) as ledger:
        ledger.write(json.dumps([kind, detail]).encode() + b"\n")


def note_answer(folder: Path, kind: str, is_right: bool, answer: str) -> None:
    note(folder, *((kind, "") if is_right else ("stale answer", answer)))


def use_tools(folder: Path, store: Path) -> None:
    mark = new_mark()
    kind, key = random.choice([("write", ""), ("write", ""), ("contested write", CONTESTED), ("append", LOG)])
    arguments = {"text": f"The build id is {mark}.", "scope": "global"}
    if key:
        arguments |= {"key": key, "mode": "append"}
    text, failed = call_tool(Store(Layout(store)), "brain_remember", arguments)
    if failed:
        note(folder, "refused", text)
    else:
        note(folder, kind, mark)
    text, failed = call_tool(Store(Layout(store)), "brain_search", {"query": mark})
    note(folder, "refused" if failed else "search", text if failed else "")


def send_prompt(folder: Path, store: Path) -> None:
    event = {"hook_event_name": "UserPromptSubmit", "prompt": "What is the build id?", "session_id": new_mark()}
    command = [SCRIPTS / "mdbrain-hook", "--data-dir", store]
    done = subprocess.run(command, input=json.dumps(event).encode(), capture_output=True, check=True)
    note(folder, "hook" if b"build id" in done.stdout else "empty hook")


def consolidate(folder: Path, store: Path) -> None:
    brain = Brain(store)
    for _ in range(2):
        brain.remember("The team meets on Mondays.", key=f"repeat-{os.urandom(4).hex()}")
    brain.plan_consolidation()
    brain.apply_consolidation()
    note(folder, "consolidation")


def share(folder: Path, store: Path) -> None:
    brain, mark = Brain(store, checkout(store)), new_mark()
    brain.remember(f"The release id is {mark}.", key=mark)
    note(folder, "share", mark)
    brain.move(f"global/{mark}", "team")


def checkout(store: Path) -> Path:
    return store.with_name(f"{store.name}-project")


@cache
def server_for(store: Path) -> Server:
    return Server(dict(os.environ, MDBRAIN_HOME=str(store)), checkout(store))


def chat(folder: Path, store: Path) -> None:
    server, name = server_for(store), new_mark()
    server.event("SessionStart", name, source="startup")
    for turn in map(str, range(3)):
        mark = new_mark()
        (checkout(store) / "notes" / "rule.md").write_text(f"---\npinned: true\n---\nSign with {mark}.\n")
        _, told = server.event("UserPromptSubmit", name, prompt="What is the build id?", prompt_id=turn)
        note_answer(folder, "served", mark in told, f"{store.name}, turn {turn}: {told}")
        server.event("Stop", name, prompt_id=turn)


def guard(folder: Path, store: Path) -> None:
    server, name, programs = server_for(store), new_mark(), (new_mark(), new_mark())
    for guarded in programs:
        Brain(store).remember(f"Never run {guarded}.", key="guarded", guard={"run": guarded})
        for program in programs:
            call = json.dumps({"command": f"cd src && {program} --for {guarded}"})
            _, told = server.event("PreToolUse", name, tool_name="Bash", tool_input=call, tool_use_id=new_mark())
            is_right = ('"deny"' in told) == (program == guarded)
            note_answer(folder, "guarded", is_right, f"{program} under a guard on {guarded}: {told}")


def write_rule_file(store: Path) -> str:
    mark = new_mark()
    (checkout(store) / RULE_FILE).write_text(f"- Keep commits small.\n- Always tag a release with {mark}.\n")
    return mark


def follow(folder: Path, store: Path) -> None:
    mark, name = write_rule_file(store), new_mark()
    _, told = server_for(store).event("UserPromptSubmit", name, prompt="Shall we begin?", prompt_id="0")
    is_right = re.findall(f"tag a release with ({MARK})", told) == [mark]
    note_answer(folder, "followed", is_right, f"{RULE_FILE} has {mark}: {told}")
    if random.random() < 0.3:
        import_rule_file(store)


def import_rule_file(store: Path) -> None:
    brain, file = Brain(store, checkout(store)), checkout(store) / RULE_FILE
    brain.import_memories(file, token=brain.import_memories(file).token)


def sync(folder: Path, store: Path) -> None:
    Brain(store).sync()
    note(folder, "sync")


def under_way(folder: Path, process_id: int) -> Path:
    """A worker is spared until its first step ends. On a busy machine, kills would else hit nothing but imports."""
    return folder / f"{process_id}.under-way"


def work(job: str, folder: Path, store: Path) -> None:
    steps = {"tools": use_tools, "hooks": send_prompt, "consolidate": consolidate, "sync": sync}
    steps |= {"share": share, "server": chat, "guard": guard, "follow": follow}
    while True:
        try:
            steps[job](folder, store)
        except BrainError as error:
            note(folder, "refused", error.message)
            if error.__cause__:
                traceback.print_exc()
        under_way(folder, os.getpid()).touch()
        time.sleep(random.uniform(0, 0.2 if job == "tools" else 1))


def start(job: str, folder: Path, store: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, __file__, "--work", job, str(folder), store]
    if job == "watch":
        command = [str(SCRIPTS / "mdbrain"), "--data-dir", str(folder / store), "watch"]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL if job == "watch" else None)


def save_by_hand(folder: Path, chance: random.Random) -> None:
    """Save as editors do: in place, or by renaming a new file over the old."""
    scope = folder / chance.choice(STORES) / "global"
    mark = new_mark()
    is_contested = chance.random() < 0.3
    file = scope / f"{CONTESTED if is_contested else mark}.md"
    line = f"Typed by hand: {mark}.\n".encode()
    try:
        if chance.random() < 0.5:
            with file.open("ab") as stream:
                stream.write(line)
        else:
            (scope / ".draft").write_bytes((file.read_bytes() if is_contested else b"") + line)
            (scope / ".draft").replace(file)
    except FileNotFoundError:  # mdbrain had just set the file aside
        return
    note(folder, "contested hand save" if is_contested else "hand save", mark)


def soak(folder: Path, seconds: float, chance: random.Random) -> None:
    running = {job: start(job[0], folder, job[1]) for job in JOBS}
    end = time.monotonic() + seconds
    try:
        while time.monotonic() < end:
            time.sleep(pause := chance.uniform(0, 0.6))
            save_by_hand(folder, chance)
            job = chance.choice(JOBS)
            may_kill = job[0] == "watch" or under_way(folder, running[job].pid).exists()
            if chance.random() < pause / MEAN_KILL_GAP_S and may_kill:
                note(folder, "kill" if running[job].poll() is None else "crash", job[0])
                running[job].kill()
                running[job].wait()
                running[job] = start(job[0], folder, job[1])
    finally:
        for job, process in running.items():
            if process.poll() is not None:
                note(folder, "crash", job[0])
            process.kill()
            process.wait()


def git(repository: Path, *arguments: str) -> str:
    done = subprocess.run(["git", "-C", repository, *arguments], capture_output=True, text=True)
    return done.stdout + done.stderr + ("failed" if done.returncode else "")


def marks_in(file: Path) -> list[str]:
    if file.name == "MEMORY.md" or not file.exists():
        return []
    return re.findall(MARK, file.read_text(encoding="utf-8"))


def account(folder: Path) -> list[str]:
    """Print what happened, and return what is wrong."""
    time.sleep(2.5)  # a save into a file that was set aside is looked for after two seconds
    took = git(folder / STORES[1], "log", "--merges", "--format=%h", "main").count("\n")
    print(f"{took:6} merges had reached the store that no command synced")
    for store in STORES:
        Brain(folder / store).configure({"sync.auto": False})
    for store in (*STORES, STORES[0]):
        Brain(folder / store).sync()
    ledger = [json.loads(line) for line in (folder / "ledger").read_text().splitlines()]
    counts = Counter(kind for kind, _ in ledger)
    for kind in sorted({*counts, *STEPS}):
        print(f"{counts[kind]:6} {kind}" + ("" if counts[kind] else ": no such step finished, so this was not tried"))
    refusals = Counter(re.sub(r"\b[0-9a-f]{8,}", "…", detail) for kind, detail in ledger if kind == "refused")
    for message, count in refusals.most_common():
        print(f"{count:6} refused: {message}")
    wrong = [f"{kind} {detail}" for kind, detail in ledger if kind in ("crash", "empty hook", "stale answer")]
    wrong += ["nothing was synced automatically"] * (not took)
    wrong += [message for message in refusals if not re.search(EXPECTED_REFUSALS, message)]
    for store in (folder / name for name in STORES):
        files = [*store.glob("global/*.md"), *checkout(folder / STORES[0]).glob("notes/mark*.md")]
        in_files = {mark for file in files for mark in marks_in(file)}
        anywhere = in_files | set(re.findall(MARK, git(store, "log", "--patch", "--diff-merges=first-parent")))
        wrong += [
            f"{store.name} lost the {kind} {mark}"
            for kind, mark in ledger
            if re.fullmatch(MARK, mark) and mark not in (anywhere if kind.startswith(CONTESTED) else in_files)
        ]
        logged = Counter(marks_in(store / "global" / f"{LOG}.md"))
        appended = (mark for kind, mark in ledger if kind == "append")
        wrong += [f"{store.name} has the append {mark} {logged[mark]} times" for mark in appended if logged[mark] != 1]
        wrong += [f"{store.name} has {file.name}" for file in store.glob(f"global/{LOG}?*.md")]
        faults = [f"{store.name}: {where}: {cause}" for _, where, cause in read_faults(Layout(store))]
        wrong += [fault for fault in faults if not re.search(HOST_KILLED, fault)]
        wrong += git(store, "status", "--porcelain").splitlines()
    for name in (*STORES, "remote"):
        wrong += git(folder / name, "fsck", "--strict", "--no-dangling").splitlines()
    if len({git(folder / name, "rev-parse", "main") for name in (*STORES, "remote")}) > 1:
        wrong.append("the stores and the remote are at different commits")
    return wrong


def main(seconds: str = "120", seed: str = "0") -> None:
    folder = Path(tempfile.mkdtemp(prefix="mdbrain-soak-"))
    os.environ.update(HOME=str(folder), USERPROFILE=str(folder), MDBRAIN_HOME=str(folder / STORES[0]))
    (folder / "remote").mkdir()
    (folder / "ledger").touch()
    Brain(folder / STORES[0]).remember("The build id changes daily.", key=CONTESTED)
    Brain(folder / STORES[0]).remember("Ask for the build id first.", pin=True)
    for store in STORES:
        Brain(folder / store).configure({"store.max_memory_bytes": 65536})
        Brain(folder / store).sync(folder / "remote")
        (checkout(folder / store) / "notes").mkdir(parents=True)
        Brain(folder / store, checkout(folder / store)).attach("notes")
        write_rule_file(folder / store)
        import_rule_file(folder / store)
        Brain(folder / store).configure({"sync.auto": True})
    soak(folder, float(seconds), random.Random(seed))
    if wrong := account(folder):
        sys.exit("\n".join([*wrong, f"The stores are kept in {folder}."]))
    print("Every write is accounted for, and git finds nothing wrong.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--work"]:
        work(sys.argv[2], Path(sys.argv[3]), Path(sys.argv[3], sys.argv[4]))
    else:
        main(*sys.argv[1:])
