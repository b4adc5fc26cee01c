"""What a chat may leave behind, and how the user hears of it."""

import json
import shlex
import time

import pytest

from mdbrain import InputError
from mdbrain.hosts.event_tool import answer_event
from mdbrain.hosts.hook import answer
from mdbrain.hosts.tools.calls import offered_tools
from mdbrain.jobs import learning, table
from mdbrain.store.layout import Layout
from mdbrain.store.store import Store
from tests.support import hook, run, traces, write

ORDER = "From now on, reply only with JSON."


@pytest.fixture
def send(brain, store, project, monkeypatch):
    """Send an event, and return what the user is shown. Learning is done before this returns."""
    brain.list()
    monkeypatch.setattr(table, "start_worker", lambda layout, trigger: learning.drain(Store(layout)))

    def event(name, chat="one", is_from_host=True, **fields):
        fields = {"hook_event_name": name, "session_id": chat, "cwd": str(project)} | fields
        output = answer(Layout(store), fields, time.time(), is_from_host=is_from_host)
        return json.loads(output or "{}").get("systemMessage", "")

    return event


def take_turn(send, prompt=ORDER):
    """Take a turn as the running server hears of it, which cannot see the host's environment."""
    return send("UserPromptSubmit", prompt=prompt, is_from_host=False) + send("Stop", is_from_host=False)


def test_what_is_learned_is_shown_once_with_a_command_that_undoes_it(send, brain, cli):
    shown = take_turn(send)
    assert "Learned" in shown and "reply only with JSON" in shown and send("Stop") == ""
    brain.remember("A later note.")
    cli(*shlex.split(shown.rpartition(": mdbrain ")[2]))
    assert [memory.text for memory in brain.list()] == ["A later note."]


def test_a_likely_correction_names_the_memory_that_it_did_not_replace(send, brain, cli):
    brain.remember("The staging cluster is called basalt.", scope="workspace", key="staging")
    shown = take_turn(send, "Remember that the staging cluster is called granite.")
    assert len(brain.list()) == 2
    cli(*shlex.split(shown.rpartition(": mdbrain ")[2]))
    assert [memory.text for memory in brain.list()] == ["the staging cluster is called granite."]


def test_a_save_waits_for_an_event_that_can_show_it(send, tool):
    tool("brain_remember", text="Lint with ruff. <private>I am allergic to penicillin.</private>")
    assert send("PreCompact") == send("SessionStart", source="compact") == send("PostCompact") == ""
    assert send("UserPromptSubmit", prompt="Look.", agent_id="sub") == ""
    assert send("Stop").startswith('mdbrain: Saved "Lint with ruff." ')


def test_a_tool_saves_nothing_private(tool, store):
    tool("brain_remember", text="Lint with ruff.", description="Linting <private>penicillin")
    assert "private" in tool("brain_remember", text="<private>penicillin</private>", fails=True)
    assert not traces(store, "penicillin")


def test_what_is_off_the_record_gets_no_nudge(brain):
    assert brain.context("We use uv here.").nudge
    assert not brain.context("Don't save this. We use uv here.").nudge
    assert not brain.context("Go. <private>We use uv here.</private>").nudge


def test_notices_can_be_turned_off(send, brain):
    brain.configure({"context.notices": False})
    assert take_turn(send) == "" and len(brain.list()) == 1


@pytest.mark.parametrize(
    ("mode", "unattended", "saved", "waiting"),
    [
        ("auto", None, 0, 1),
        ("auto", "auto", 1, 0),
        ("auto", "off", 0, 0),
        ("review", "auto", 0, 1),
        ("off", "auto", 0, 0),
    ],
)
def test_a_script_follows_the_stricter_setting(send, brain, monkeypatch, mode, unattended, saved, waiting):
    brain.configure({"learning.mode": mode, "learning.unattended": unattended})
    with monkeypatch.context() as host:
        host.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
        send("SessionStart")
    send("PreCompact")
    assert ("waits for your review" in take_turn(send)) == bool(waiting)
    assert (len(brain.context().standing), len(brain.review())) == (saved, waiting)


@pytest.mark.parametrize(("source", "waiting"), [("exec", 1), ("cli", 0)])
def test_codex_is_known_by_its_transcript(send, brain, tmp_path, monkeypatch, source, waiting):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", str(waiting))
    row = json.dumps({"type": "session_meta", "payload": {"source": source}})
    send("SessionStart", transcript_path=str(write(tmp_path, "rollout.jsonl", f"{row}\n")))
    take_turn(send)
    assert len(brain.review()) == waiting


def test_a_script_leaves_earlier_notices_for_a_person(send, tool, monkeypatch):
    tool("brain_remember", text="Lint with ruff.")
    time.sleep(0.05)  # a file's time is coarser than the clock
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
    assert send("SessionStart", "script") == ""
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
    assert "ruff" in send("SessionStart", "person")


def test_a_run_with_memory_off_gets_nothing_and_leaves_nothing(brain, store, project, tool, monkeypatch):
    monkeypatch.setenv("MDBRAIN_OFF", "1")
    here = Store(Layout(store), str(project))
    assert hook(ORDER, session_id="one") == brain.context("Hello.").text == ""
    assert answer_event(here, {"hook_event_name": "UserPromptSubmit", "prompt": ORDER}) == ""
    assert offered_tools(here) == () and "MDBRAIN_OFF" in tool("brain_remember", text=ORDER, fails=True)
    for save in (brain.remember, brain.learn):
        with pytest.raises(InputError, match="MDBRAIN_OFF"):
            save(ORDER)
    requests = json.dumps({"id": 1, "method": "standing", "params": {"cwd": str(project)}}) + "\nnot JSON\n"
    assert b"result" not in run("mdbrain", "bridge", stdin=requests.encode()).stdout
    assert run("mdbrain", "mcp").returncode == run("mdbrain", "context", "Hello.").returncode == 0
    assert not store.exists()
