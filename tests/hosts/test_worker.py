import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from filelock import FileLock

from mdbrain.chat.life import Chat
from mdbrain.chat.moment import Delivery
from mdbrain.jobs.table import start_worker
from mdbrain.store.layout import Layout
from mdbrain.store.state.notices import take_notices
from tests.e2e.rig.waiting import PATIENCE_S, learned, until, wait_for_workers
from tests.support import SCRIPTS, hook, run, write

TABS, PNPM, TEA = "I prefer tabs over spaces.", "I prefer pnpm over yarn.", "I prefer green tea over coffee."
NOTHING = {"memories": []}


@pytest.fixture(autouse=True)
def no_worker_is_left(brain, store):
    brain.configure({"learning.max_chars": 4000})  # makes the store
    yield
    wait_for_workers(store)


@pytest.fixture
def turn(project):
    def take(number, prompt=None, *, stop=True):
        ids = {"session_id": "chat", "prompt_id": f"turn-{number}", "cwd": project}
        if prompt:
            hook(prompt, **ids)
        if stop:
            assert hook(name="Stop", **ids) == ""

    return take


@pytest.fixture
def busy_worker(store):
    """While this is held, turns stay in the queue."""
    return FileLock(Layout(store).state_file("worker.lock"))


def waiting_turns(store):
    folders = (Path(Layout(store).state_file(name)) for name in ("open-turns", "queue"))
    return [file for folder in folders for file in folder.glob("*")]


def use_script(brain, script, *arguments):
    brain.configure(
        {"model.command": [sys.executable, "-c", script, *map(str, arguments)], "learning.timeout_ms": 120000}
    )


def test_each_turn_is_learned_once(brain, store, turn, stub_model):
    prompts = stub_model({"memories": [{"quote": text, "value": 1} for text in (TABS, PNPM, TEA)]})
    for number, text in enumerate((TABS, PNPM, TEA)):
        turn(number, text)
        turn(number)
    turn(0, TABS)
    assert learned(brain, store) == sorted([TABS, PNPM, TEA])
    assert prompts.read_text("utf-8").count("\f") == 3


def test_a_secret_never_reaches_the_queue(store, turn, busy_worker):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    with busy_worker:
        turn(1, f"{TABS} Remember that my token is {secret}.", stop=False)
        turn(2, f"{TABS} Remember that my token is {secret}.")
        opened, queued = (file.read_text() for file in waiting_turns(store))
        assert TABS in opened
        assert TABS in queued
        assert secret not in opened + queued


def test_a_burst_of_turns_is_learned_whole(brain, store, project, busy_worker, monkeypatch):
    monkeypatch.setattr("mdbrain.jobs.table.start_worker", lambda *_: None)
    with busy_worker:
        for number in range(40):
            chat = Chat(Layout(store), str(project), time.time(), Delivery("hook", stays=True), f"chat {number}")
            chat.prompt(f"Remember that service number {number} is called svc{number}x.", "turn")
            chat.turn_ended("turn")
    start_worker(Layout(store))
    assert len(learned(brain, store)) == 40


def test_a_model_that_fails_again_is_told_of_once(brain, store):
    use_script(brain, "raise SystemExit(3)")
    told = []
    for text in (TABS, PNPM, TEA):
        brain.learn(text)
        told.append("exited with status 3" in take_notices(Layout(store)))
    assert told == [False, True, False]


def test_a_store_that_cannot_be_written_is_told_of_and_loses_no_turn(brain, store, turn):
    head = (store / ".git/HEAD").read_bytes()
    write(store, ".git/HEAD", "ref: refs/heads/other\n")
    turn(1, TABS)
    until(lambda: "Learning is held up" in take_notices(Layout(store)), "the notice")
    wait_for_workers(store)
    write(store, ".git/HEAD", head)
    turn(2, PNPM)
    assert learned(brain, store) == sorted([TABS, PNPM])


def test_a_setting_that_stops_learning_is_told_of(store, project, turn):
    write(store, "config.toml", '[context]\nmax_chars = "lots"\n')
    turn(1, TABS, stop=False)
    stop = {"hook_event_name": "Stop", "session_id": "chat", "cwd": str(project)}
    assert b"Nothing is learned until" in run("mdbrain-hook", stdin=json.dumps(stop).encode()).stdout


def test_a_turn_past_the_queues_limit_is_told_of(brain, store, project, turn, busy_worker):
    brain.configure({"learning.max_queue": 2})
    with busy_worker:
        for number, text in enumerate((TABS, PNPM, TEA)):
            turn(number, text, stop=text != TEA)
        stop = {"hook_event_name": "Stop", "session_id": "chat", "prompt_id": "turn-2", "cwd": str(project)}
        assert b"was not learned" in run("mdbrain-hook", stdin=json.dumps(stop).encode()).stdout
        assert brain.status().learning.queued == 2
        assert "learning.max_queue" in brain.status().learning.last_failure
    start_worker(Layout(store))
    assert learned(brain, store) == sorted([TABS, PNPM])


def test_a_turn_that_never_completes_expires(brain, store, turn):
    turn(1, TABS, stop=False)
    (file,) = waiting_turns(store)
    os.utime(file, (0, 0))
    turn(2, PNPM)
    assert not file.exists()
    turn(1)
    assert learned(brain, store) == [PNPM]


def test_turning_learning_off_cancels_queued_work_and_keeps_memories(brain, store, turn, busy_worker):
    brain.learn(TEA)
    with busy_worker:
        turn(1, TABS)
        turn(2, PNPM, stop=False)
        assert len(waiting_turns(store)) == 2
        brain.configure({"learning.mode": "off"})
        assert waiting_turns(store) == []
    brain.configure({"learning.mode": "auto"})
    turn(2)
    assert learned(brain, store) == [TEA]


def test_queued_work_obeys_new_settings(brain, store, turn, busy_worker, stub_model):
    prompts = stub_model(NOTHING)
    with busy_worker:
        turn(1, TABS)
        brain.configure({"learning.mode": "review", "model.command": None})
    start_worker(Layout(store))
    assert learned(brain, store) == []
    assert [memory.text for memory in brain.review()] == [TABS]
    assert not prompts.exists()


def test_a_disabled_workspace_teaches_nothing(brain, store, turn):
    brain.enable_workspace(False)
    turn(1, TABS)
    brain.enable_workspace()
    turn(2, PNPM)
    assert learned(brain, store) == [PNPM]


def test_a_task_notification_teaches_nothing(brain, store, turn):
    turn(1, f"<task-notification>\n<result>\n{TABS}\n</result>\n</task-notification>\n{TEA}")
    turn(2, PNPM)
    assert learned(brain, store) == [PNPM]


def test_a_model_that_is_an_agent_does_not_set_off_the_hook(brain, store, turn, tmp_path):
    script = """
import json, subprocess, sys
hook, log, prompt = sys.argv[1:]
events = [{"hook_event_name": name, "session_id": "inner", "prompt": prompt} for name in ("UserPromptSubmit", "Stop")]
printed = [subprocess.check_output([hook], input=json.dumps(event), text=True) for event in events]
with open(log, "a") as file:
    print(json.dumps(printed), file=file)
print('{"memories": []}')
"""
    brain.learn(TEA)
    log = tmp_path / "calls"
    use_script(brain, script, SCRIPTS / "mdbrain-hook", log, PNPM)
    turn(1, TABS)
    assert learned(brain, store) == [TEA]
    assert log.read_text().splitlines() == ['["", ""]']
    assert waiting_turns(store) == []


def test_a_slow_model_does_not_hold_the_hooks_output(brain, store, turn, tmp_path):
    script = """
import os, sys, time
gate, answer = sys.argv[1:]
open(gate, "w").close()
while os.path.exists(gate):
    time.sleep(0.05)
print(answer)
"""
    gate = tmp_path / "thinking"
    use_script(brain, script, gate, json.dumps({"memories": [{"quote": TABS, "value": 1}]}))
    try:
        turn(1, TABS)  # reads the hook's output to its end
        until(gate.exists, "the model to be asked")
        assert (brain.status().learning.queued, brain.list()) == (1, [])
    finally:
        gate.unlink(missing_ok=True)
    assert learned(brain, store) == [TABS]
    assert brain.status().learning.last_failure is None


def test_a_hung_call_to_the_hosts_model_blocks_a_second(brain, store, project):
    brain.configure({"model.provider": "", "learning.timeout_ms": 50})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([SCRIPTS / "mdbrain", "bridge"], **pipes) as bridge:
        deadline = threading.Timer(PATIENCE_S, bridge.kill)
        deadline.daemon = True
        deadline.start()
        messages = []
        for number, text in enumerate((TABS, PNPM)):
            route = {"provider": "scripted", "model": "slow"}
            params = {"cwd": str(project), "session": "chat", "turn": number, "text": text, "route": route}
            print(json.dumps({"id": number, "method": "turn", "params": params}), file=bridge.stdin, flush=True)
            while not messages or messages[-1].get("id") != number:
                messages.append(json.loads(bridge.stdout.readline()))
            until(lambda: not brain.status().learning.queued, "the queue to drain")
            wait_for_workers(store)
        bridge.stdin.close()
        messages += map(json.loads, bridge.stdout)
        deadline.cancel()
    (question,) = (message for message in messages if "ask" in message)
    assert TABS in question["prompt"]
    assert "has not ended" in brain.status().learning.last_failure
    assert learned(brain, store) == sorted([TABS, PNPM])
