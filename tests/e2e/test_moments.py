import os
import signal
import threading
from dataclasses import replace

from tests.e2e.rig.calls import create, delegate, read, shell
from tests.e2e.rig.model import DONE
from tests.e2e.rig.waiting import PATIENCE_S, processes_on
from tests.support import write

RULE = "Never force-push."
SOURCES = "Amounts are whole cents here."
MANUAL = "Headings take no full stop."
ERROR = "heronctl: ledger lease expired for shard walrus"
FIX = f"When it says `{ERROR}`, run `heronctl renew` and retry."
TASK = "Count the files."


def times(text, request):
    return (request.system + request.conversation).count(text)


def test_files_and_failures_bring_their_notes_once(host, model, brain, store, project):
    brain.configure({"context.index_bytes": 0})
    brain.remember(FIX, scope="workspace")
    write(store, "global/sources.md", f'---\npaths: ["src/**"]\n---\n{SOURCES}\n')
    write(store, "global/manual.md", f'---\npaths: ["docs/**"]\n---\n{MANUAL}\n')
    source = write(project, "src/pay.py", "total = 0\n")
    write(project, "report.sh", f"echo '{ERROR}' >&2; exit $1\n")
    calls = [
        read(host, source),
        read(host, write(project, "src/refund.py", "total = 1\n")),
        create(host, project / "docs" / "new.md"),
        shell(host, "sh report.sh 0"),
        shell(host, "sh report.sh 3"),
    ]
    model.on("Get going.", *calls)
    with host.open(project) as chat:
        requests = chat.say("Get going.") + chat.say("Thanks.")
    assert ERROR in requests[4].result_of(calls[3])
    assert [times(SOURCES, request) for request in requests] == [0, 1, 1, 1, 1, 1, 1]
    assert [MANUAL in request for request in requests] == [False] * 3 + [True] * 4
    assert ["heronctl renew" in request for request in requests] == [False] * 5 + [True] * 2


def test_an_error_behind_a_pipe_brings_its_note(host, model, brain, project):
    brain.configure({"context.index_bytes": 0})
    brain.remember(FIX, scope="workspace")
    write(project, "report.sh", f"echo 'Error: {ERROR}' >&2; exit 3\n")
    model.on("Get going.", shell(host, "cat report.sh"), shell(host, "sh report.sh 2>&1 | tail -20"))
    with host.open(project) as chat:
        assert ["heronctl renew" in request for request in chat.say("Get going.")] == [False, False, True]


def test_a_sub_agent_gets_the_rules_once_and_its_own_notes(host, model, brain, store, project):
    brain.remember(RULE, kind="instruction", scope="global")
    write(store, "global/sources.md", f'---\npaths: ["src/**"]\n---\n{SOURCES}\n')
    source = write(project, "src/pay.py", "total = 0\n")
    has_run = threading.Event()
    model.on(TASK, read(host, source), lambda: has_run.set() or DONE)
    model.on("Delegate this.", read(host, source), delegate(host, TASK), lambda: has_run.wait(PATIENCE_S) and DONE)
    host.chat(project, "Delegate this.")
    requests = [request for request in model.requests if request.tools and "Delegate this." not in request]
    assert [(times(RULE, request), times(SOURCES, request)) for request in requests] == [(1, 0), (1, 1)]


def test_an_open_chat_learns_of_an_edit_a_pin_an_invalidation_and_a_forgetting(host, model, brain, store, project):
    edited = write(store, "global/indent.md", "---\nkind: instruction\n---\nIndent with tabs.\n")
    # Until it is pinned, only its description stands.
    staging = "Try each change before it ships.\n\n" + "Wait for the checks. " * 20 + "The server is called Walrus."
    brain.remember(staging, key="staging", scope="workspace", description="How staging works")
    brain.remember("Squash before merging.", key="squash", kind="instruction", scope="global")
    brain.remember("Sign every tag.", key="signing", kind="instruction", scope="global")
    with host.open_running(project) as chat:
        (before,) = chat.say("Hello.")
        edited.write_text(edited.read_text().replace("tabs", "spaces"))
        brain.update("workspace/staging", pin=True)
        brain.invalidate("global/squash")
        brain.forget("global/signing")
        (after,) = chat.say("Go on.")
    told = after.system if host.name == "dsh" else after.turn
    texts = ("with tabs", "with spaces", "Walrus", "Squash before", "Sign every")
    assert [text in before for text in texts] == [True, False, False, True, True]
    assert [text in told for text in texts] == [False, True, True, False, False]
    if host.name != "dsh":  # these hosts cannot take text back, so they are told what no longer holds
        assert "global/squash" in told
        assert "global/signing" in told


def test_a_server_killed_in_mid_turn_breaks_no_turn(host, model, brain, store, project):
    brain.remember(RULE, kind="instruction", scope="global")
    killed = []

    def kill_server():
        killed.extend(pid for pid, arguments in processes_on(store).items() if {"mcp", "bridge"} & set(arguments))
        for pid in killed:
            os.kill(pid, signal.SIGKILL)

    reading = replace(read(host, write(project, "src/pay.py", "total = 0\n")), meanwhile=kill_server)
    model.on("Get going.", reading)
    with host.open_running(project) as chat:
        assert "total = 0" in chat.say("Get going.")[-1].result_of(reading)
        assert killed
        brain.remember("Sign every tag.", kind="instruction", scope="global")
        (after,) = chat.say("Go on.")
    assert RULE in after
    if host.name != "codex":  # which does not start a server again
        assert "Sign every tag." in after
