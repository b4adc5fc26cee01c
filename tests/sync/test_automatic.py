"""`sync.auto` from end to end: real hooks and workers, and real servers on loopback."""

import json
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from mdbrain import Brain
from mdbrain.store.layout import Layout
from mdbrain.store.state.auto_sync import load_record, save_record
from tests.e2e.rig.waiting import PROCESSES, processes_on, until, wait_for_workers
from tests.support import MARKER, git, hook, keys, problems, run, traces, write
from tests.sync.servers import GitOverHttp, Silence, save_logins, serving, serving_ssh

pytestmark = pytest.mark.skipif(not PROCESSES.is_dir(), reason="the workers are found through /proc")


class Machine:
    def __init__(self, store, project):
        self.store, self.project = store, project
        self.brain = Brain(store, project)
        self.env = {"MDBRAIN_HOME": str(store)}

    def turn_on(self):
        self.brain.configure({"sync.auto": True, "learning.mode": "off"})

    def event(self, name):
        """Send the hook an event, and return what the user is shown."""
        event = {"hook_event_name": name, "session_id": "chat", "cwd": str(self.project)}
        done = run("mdbrain-hook", stdin=json.dumps(event).encode(), env=self.env)
        assert (done.returncode, done.stderr) == (0, b"")
        return json.loads(done.stdout or "{}").get("systemMessage", "")

    def record(self):
        return load_record(Layout(self.store))

    def let_time_pass(self):
        record = self.record()
        record.tried_at = 0.0
        save_record(Layout(self.store), record)

    def start_chat(self):
        """Start a chat a long while later, let its sync end, and return what the start showed."""
        self.let_time_pass()
        shown = self.event("SessionStart")
        self.rest()
        return shown

    def rest(self):
        wait_for_workers(self.store)

    def turn_off(self):
        self.brain.configure({"sync.auto": False})
        self.rest()


@pytest.fixture
def machines(store, other, project):
    both = Machine(store, project), Machine(other, project)
    yield both
    for machine in both:
        machine.turn_off()


def join(machines, url):
    machines[0].brain.remember("base", key="note")
    for machine in machines:
        machine.brain.sync(url)
        machine.turn_on()
    return machines


@pytest.fixture
def joined(machines, remote):
    return join(machines, remote)


@pytest.fixture
def bare(remote):
    git(remote.parent, "init", "-q", "--bare", "-b", "main", remote)
    return remote


@pytest.fixture
def sshd(tmp_path, bare, monkeypatch):
    with serving_ssh(tmp_path / "ssh") as server:
        monkeypatch.setenv("GIT_SSH_COMMAND", server.command)
        server.remote = f"box:{bare}"
        yield server


@pytest.fixture
def httpd(tmp_path, bare, home):
    with serving(GitOverHttp, root=tmp_path) as server:
        save_logins(home, (server, server.login))
        server.remote = f"{server.url}/remote"
        yield server


@pytest.fixture
def asked(tmp_path, home, monkeypatch):
    """A file that is made if anything asks the person a question in a window."""
    program = write(tmp_path, "askpass", f"#!/bin/sh\ntouch '{tmp_path}/asked'\n")
    program.chmod(0o755)
    git(home, "config", "--global", "core.askPass", program)
    for name, value in {"GIT_ASKPASS": program, "SSH_ASKPASS": program, "SSH_ASKPASS_REQUIRE": "force"}.items():
        monkeypatch.setenv(name, str(value))
    return tmp_path / "asked"


def files_of(remote):
    return git(remote, "ls-tree", "-r", "--name-only", "main").split()


@pytest.mark.parametrize("server", ["sshd", "httpd"])
def test_a_memory_travels_with_no_command_typed(request, server, machines, tool, project):
    first, second = join(machines, request.getfixturevalue(server).remote)
    tool("brain_remember", text="Always deploy from the release branch.", kind="instruction")
    assert "sync" not in first.event("Stop")
    until(lambda: not first.brain.status().unsent, "the memory to be sent")

    assert second.start_chat() == ""
    assert "release branch" in hook("Ship it", session_id="chat", cwd=project, env=second.env)
    assert second.brain.status().auto_sync.failure is None


def test_a_change_from_the_shell_travels(joined, remote):
    assert run("mdbrain", "remember", "Tea at four.", "--key", "tea").returncode == 0
    joined[0].rest()
    assert "global/tea.md" in files_of(remote)


def test_a_hand_edit_is_sent_after_a_turn_and_a_quiet_turn_starts_nothing(joined, remote):
    first, _ = joined
    first.event("Stop")
    first.rest()
    assert first.record().tried_at == 0

    write(first.store, "global/tea.md", "Tea at four.\n")
    first.event("Stop")
    first.rest()
    assert "global/tea.md" in files_of(remote)


def test_nothing_is_synced_while_it_is_off(joined, remote):
    first, _ = joined
    first.turn_off()
    first.brain.remember("Tea at four.", key="tea")
    first.start_chat()
    assert "global/tea.md" not in files_of(remote)
    assert first.brain.status().auto_sync is None


def test_a_burst_of_changes_waits_as_one_sync(joined, remote):
    first, _ = joined
    first.start_chat()
    record = first.record()
    record.tried_at, record.failures = time.time(), 9  # the longest wait, which no slow test outlasts
    save_record(Layout(first.store), record)
    for number in range(5):
        first.brain.remember(f"Fact {number}", key=f"fact-{number}")
    assert len([words for words in processes_on(first.store).values() if "sync" in words]) == 1
    assert "global/fact-0.md" not in files_of(remote)

    first.let_time_pass()
    first.rest()
    assert {f"global/fact-{number}.md" for number in range(5)} <= set(files_of(remote))


def test_a_conflict_is_told_once(joined):
    first, second = joined
    for machine in joined:
        machine.brain.remember(f"Written in {machine.store.name}", key="note")
        machine.rest()
    assert "global/note.conflict-" in second.event("Stop")
    assert second.start_chat() + second.event("Stop") == ""
    first.start_chat()
    assert first.brain.status().conflicts == second.brain.status().conflicts != []


def test_being_offline_is_quiet_and_the_change_follows_by_itself(joined, remote, tmp_path):
    first, _ = joined
    remote.rename(tmp_path / "unplugged")
    first.brain.remember("Tea at four.", key="tea")
    until(lambda: processes_on(first.store) and first.record().failures, "the first try")
    assert first.event("Stop") == ""
    state = first.brain.status().auto_sync
    assert "Cannot sync with" in state.failure and not state.needs_attention
    assert "sync" not in problems(first.brain)

    (tmp_path / "unplugged").rename(remote)
    first.let_time_pass()
    first.rest()
    assert "global/tea.md" in files_of(remote)
    assert first.brain.status().auto_sync.failure is None


def test_the_loss_of_a_scope_waits_for_the_person(machines, remote, cli):
    for number in range(25):
        write(machines[0].store, f"global/old/{number}.md", f"Fact {number}\n")
    first, _ = join(machines, remote)
    shutil.rmtree(first.store / "global/old")
    first.start_chat()

    assert "global/old/0.md" in files_of(remote)
    assert "needs you. This would remove 25 of the 26" in first.start_chat()
    assert first.start_chat() == ""
    assert "sync --force" in problems(first.brain) and "needs you" in cli("status")
    first.brain.sync(force=True)
    assert "sync" not in problems(first.brain)


def test_a_purge_is_not_sent_unasked_but_is_followed(machines, remote):
    machines[0].brain.remember(f"The code is {MARKER}", key="code")
    first, second = join(machines, remote)
    first.brain.purge("code", token=first.brain.purge("code", dry_run=True).token)
    first.rest()
    assert "A purge made here has not been sent" in first.start_chat()
    assert traces(first.store) == [] and "global/code.md" in files_of(remote)

    first.brain.sync(force=True)
    second.brain.remember("Tea at four.", key="tea")
    second.rest()
    assert "code" not in keys(second.brain.list()) and "global/code.md" not in files_of(remote)
    assert "Erased 1 memory that another machine had purged" in second.start_chat()
    assert first.start_chat() == ""
    assert traces(second.store) == [] and "tea" in keys(first.brain.list())


@pytest.mark.parametrize(("fault", "hint"), [("host", "about the server's key"), ("passphrase", "SSH agent")])
def test_ssh_asks_nothing(machines, sshd, asked, fault, hint):
    first, _ = join(machines, sshd.remote)
    if fault == "host":
        write(sshd.folder, "known_hosts", "")
    else:
        subprocess.run(["ssh-keygen", "-q", "-p", "-P", "", "-N", "dummy", "-f", sshd.folder / "key"], check=True)
    shown = first.start_chat() + first.start_chat() + first.start_chat()
    assert shown.count(hint) == 1 and not asked.exists()


@pytest.mark.parametrize("fault", ["missing", "refused"])
def test_http_asks_nothing_and_drops_no_saved_login(machines, httpd, asked, home, fault):
    first, _ = join(machines, httpd.remote)
    httpd.login = "me:another"
    if fault == "missing":
        write(home, ".git-credentials", "")
    saved = (home / ".git-credentials").read_text()
    shown = first.start_chat() + first.start_chat()
    assert shown.count("did not accept your login") == 1 and not asked.exists()
    assert (home / ".git-credentials").read_text() == saved


@pytest.mark.parametrize("way", ["http", "ssh", "ssh after the login"])
def test_a_server_that_hangs_delays_nothing_and_is_given_up(request, machines, remote, way, monkeypatch, project):
    sshd = request.getfixturevalue("sshd") if way != "http" else None
    first, _ = join(machines, sshd.remote if sshd else remote)
    with ExitStack() as stack:
        silence = stack.enter_context(serving(Silence))
        if way == "http":
            git(first.store, "remote", "set-url", "origin", f"{silence.url}/remote")
        elif way == "ssh":
            monkeypatch.setenv("GIT_SSH_COMMAND", f"{sshd.command} -p {silence.server_port}")
        else:
            script = f"import os, socket; s = socket.create_connection({silence.server_address}); os.read(0, 1)"
            with (sshd.folder / "sshd_config").open("a") as config:
                config.write(f"ForceCommand '{sys.executable}' -c \"{script}\"\n")

        # The worker's time limit is made to end when the test says so.
        script = (
            "import sys, threading; from mdbrain.jobs.runner import main;"
            "threading.Timer = lambda _, end: threading.Thread(target=lambda: (sys.stdin.read(), end()));"
            "main(sys.argv[1], 'sync')"
        )
        command = [sys.executable, "-c", script, first.store]
        worker = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True))
        until(lambda: silence.seen, "the call")
        first.brain.remember("Always use tabs.", kind="instruction")
        assert "Always use tabs" in hook("Hello", session_id="chat", cwd=project)
        assert first.event("Stop") == "" and silence.seen == ["called"]

        worker.stdin.close()
        until(lambda: silence.seen == ["called", "gone"], "the connection to end")
    state = first.brain.status().auto_sync
    assert "did not finish within 120 seconds" in state.failure and not state.needs_attention
