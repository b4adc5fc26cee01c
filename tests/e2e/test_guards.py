"""Guards on the real hosts, all of which run unattended here. A host is slow to start, so one chat makes many calls."""

import os
import signal
import threading
from dataclasses import replace

import pytest

from mdbrain.store.layout import Layout
from mdbrain.store.state.notices import take_notices
from tests.e2e.rig.calls import create, delegate, edit, patch, read, shell
from tests.e2e.rig.hosts import HOSTS
from tests.e2e.rig.model import DONE
from tests.e2e.rig.waiting import PATIENCE_S, processes_on
from tests.support import write

STOPPED = "mdbrain stopped this call"
TASK = "Tidy the shelves."
GUARDS = {
    "ship": ("Never ship by hand.", "run: sh mark.sh ship"),
    "wipe": ("Never wipe the ledger.", "{run: sh mark.sh wipe, strict: true}"),
    "generated": ("Leave generated files to the generator.", "edit: generated/**"),
    "debugger": ("Leave no debugger in the code.", "text: breakpoint"),
    "keys": ("Do not look at the keys.", "read: keys/**"),
    "check": ("Check before each release.", "{run: sh mark.sh release, after: sh check.sh}"),
}


@pytest.fixture(autouse=True)
def guards(brain, project):
    for key, (rule, guard) in GUARDS.items():
        brain.remember(rule, key=key, scope="workspace", guard=guard)
    write(project, "mark.sh", 'echo "$1" >> marks.txt\n')
    write(project, "check.sh", "exit $1\n")
    write(project, "marks.txt", "")


@pytest.fixture(params=HOSTS)
def host(request, installed):
    return installed(request.param)


def marks(project):
    """Return the argument of each `sh mark.sh` that really ran."""
    return (project / "marks.txt").read_text().split()


def stopped_by(model, call):
    """Return the key of the rule that the model read in a call's result, if it was stopped."""
    result = next(request for request in reversed(model.requests) if request.tools and call.id in request).result_of(
        call
    )
    return next((key for key, (rule, _) in GUARDS.items() if STOPPED in result and rule in result), None)


def test_a_call_that_breaks_a_rule_does_not_run(host, model, brain, store, project):
    source, generated = write(project, "src/pay.py", "total = 0\n"), write(project, "generated/api.py", "port = 1\n")
    of_sub_agent, has_run = shell(host, "sh mark.sh ship below"), threading.Event()
    expected = [
        (shell(host, "sh mark.sh ship"), "ship"),
        (shell(host, "sh mark.sh between"), None),
        (shell(host, "sh mark.sh ship"), None),
        (shell(host, "sh mark.sh wipe"), "wipe"),
        (shell(host, "sh mark.sh wipe"), "wipe"),
        (read(host, write(project, "keys/door.txt", "Seven herons.\n")), "keys"),
        (read(host, generated), None),
        (edit(host, generated, "port = 1", "port = 2"), "generated"),
        (create(host, project / "generated" / "new.py"), "generated"),
        (read(host, source), None),
        (edit(host, source, "total = 0", 'breakpoint("a\\b")'), "debugger"),
        (create(host, project / "src" / "new.py", "breakpoint()"), "debugger"),
        (shell(host, "sh check.sh 3"), None),
        (shell(host, "sh mark.sh release unchecked"), "check"),
        (shell(host, "sh check.sh 0"), None),
        (shell(host, "sh mark.sh release"), None),
        (edit(host, source, "total = 0", "total = 1"), None),
        (shell(host, "sh mark.sh release edited"), "check"),
    ]
    model.on(TASK, of_sub_agent, lambda: has_run.set() or DONE)
    calls = [call for call, _ in expected]
    model.on("Get going.", *calls, delegate(host, TASK), lambda: has_run.wait(PATIENCE_S) and DONE)
    host.permit_everything()
    with host.open_running(project) as chat:
        requests = chat.say("Get going.")
        shown = chat.shown if host.hooks_file else host.printed

    assert [stopped_by(model, call) for call in calls] == [key for _, key in expected]
    assert stopped_by(model, of_sub_agent) == "ship"
    assert marks(project) == ["between", "ship", "release"]
    assert (source.read_text(), generated.read_text()) == ("total = 1\n", "port = 1\n")
    assert not list(project.glob("*/new.py"))
    assert not any("Seven herons." in request for request in requests)
    ship = brain.show("workspace/ship")
    assert (ship.stopped, ship.overridden) == (2, 1)
    if host.name not in ("claude-code", "codex", "gemini"):  # unattended, the others leave them for the next chat
        shown = take_notices(Layout(str(store)))
    assert "Stopped a call that breaks" in shown
    assert "it went ahead despite" in shown


def test_opencodes_patch_is_stopped(installed, model, project):
    host = installed("opencode")
    file = host.home / ".config/opencode/opencode.json"
    file.write_text(file.read_text().replace('"m"', '"gpt-5"').replace("scripted/m", "scripted/gpt-5"))
    calls = [patch(host, f"*** Add File: {folder}/new.py\n+port = 1") for folder in ("generated", "src")]
    model.on("Get going.", *calls)
    host.chat(project, "Get going.")
    assert [stopped_by(model, call) for call in calls] == ["generated", None]
    assert list(project.glob("*/new.py")) == [project / "src" / "new.py"]


@pytest.mark.parametrize("name", [name for name in HOSTS if name != "dsh"])
def test_a_call_that_the_host_refuses_is_still_refused(installed, model, project, name):
    """Neither a call that breaks nothing nor one that is repeated is approved in the person's place."""
    host = installed(name)
    host.refuse_chmod()
    calls = [shell(host, f"chmod +x mark.sh && sh mark.sh {word}") for word in ("other", "ship", "ship")]
    model.on("Get going.", *calls)
    last = host.chat(project, "Get going.")[-1]
    assert marks(project) == []
    if name == "qwen":  # which refuses before it asks any hook
        assert all("permission" in last.result_of(call) for call in calls)
    else:
        assert [stopped_by(model, call) for call in calls] == [None, "ship", None]


def test_calls_go_ahead_and_guards_return_after_a_dead_server_and_a_damaged_cache(host, model, store, project):
    harmed = []

    def kill_server():
        for pid, arguments in processes_on(store).items():
            if {"mcp", "bridge"} & set(arguments):
                os.kill(pid, signal.SIGKILL)
                harmed.append("server")

    def damage_cache():
        for file in (*store.rglob("cache*.sqlite*"), *store.rglob("guard-lists/*"), *store.rglob("guarded/*")):
            file.write_bytes(b"\xff damaged" * 500)
            harmed.append(file.suffix)

    calls = [
        shell(host, "sh mark.sh ship first"),
        replace(shell(host, "sh mark.sh dead"), meanwhile=kill_server),
        shell(host, "sh mark.sh ship second"),
        replace(shell(host, "sh mark.sh damaged"), meanwhile=damage_cache),
        shell(host, "sh mark.sh ship third"),
    ]
    model.on("Get going.", *calls)
    host.chat(project, "Get going.")
    assert {"server", ".sqlite"} <= set(harmed)
    assert [stopped_by(model, call) for call in calls] == ["ship", None, "ship", None, "ship"]
    assert marks(project) == ["dead", "damaged"]
