import json
import re

import pytest

from mdbrain.errors import InputError
from mdbrain.hosts.adapter import adapter_for
from mdbrain.install.installing import HOSTS
from mdbrain.store.layout import Layout
from tests.support import problems, run, write

RULE = "Never force-push."
PREFERENCE = "I prefer tabs over spaces."


@pytest.fixture
def send(brain, project, tmp_path):
    """Send an event as a host does, whose files are below tmp_path/host, and return the parsed output."""
    brain.remember(RULE, kind="instruction")

    def send(host, name, **fields):
        chat = {"session_id": "one", "cwd": str(project), "transcript_path": str(tmp_path / "host/chats/one.jsonl")}
        event = json.dumps({"hook_event_name": name} | chat | fields).encode()
        return json.loads(run("mdbrain-hook", *(["--host", host] if host else []), stdin=event).stdout or "{}")

    return send


def log(tmp_path, typed, chat="one"):
    """Add a line to the history of Gemini CLI's input box."""
    file = tmp_path / "host/logs.json"
    lines = json.loads(file.read_bytes()) if file.exists() else []
    write(tmp_path, "host/logs.json", json.dumps([*lines, {"sessionId": chat, "message": typed}]))


@pytest.fixture
def origin(brain, store, tmp_path):
    """Pass an event through an adapter, and return whose words its prompt counts as."""
    brain.remember(RULE)

    def origin(host, name, **fields):
        chat = {"hook_event_name": name, "session_id": "one", "transcript_path": str(tmp_path / "host/chats/one.jsonl")}
        adapter = adapter_for(host, chat | fields)
        event = adapter.expand(Layout(store), adapter.read())[-1]
        return "other" if not event.is_typed else "script" if event.is_unattended else "person"

    return origin


@pytest.mark.parametrize("first", ["person", "script"])
def test_another_hooks_reason_is_not_typed_in_gemini(origin, tmp_path, first):
    origin("gemini", "SessionStart", source="startup")
    for prompt in ("Fix the cart.", "Fix the cart.")[: 2 if first == "person" else 1]:
        log(tmp_path, prompt, "one" if first == "person" else "elsewhere")
        assert origin("gemini", "BeforeAgent", prompt=prompt if first == "person" else "Triage.") == first
        origin("gemini", "AfterAgent", prompt_response="Done.")
        assert origin("gemini", "BeforeAgent", prompt=PREFERENCE) == "other"


def test_gemini_follows_the_person_into_a_chat_with_another_id(origin, tmp_path):
    log(tmp_path, "/clear", "old")
    origin("gemini", "SessionStart", source="clear")
    log(tmp_path, "/review it", "old")
    log(tmp_path, "Hello.", "another window")
    assert origin("gemini", "BeforeAgent", prompt="Review this: it") == "person"

    log(tmp_path, PREFERENCE, "old")
    assert origin("gemini", "BeforeAgent", prompt=PREFERENCE, session_id="resumed") == "person"
    assert origin("gemini", "BeforeAgent", prompt=RULE, session_id="resumed") == "other"


def test_a_script_that_resumes_a_persons_gemini_chat_is_not_the_person(origin, tmp_path):
    log(tmp_path, "/quit")
    origin("gemini", "SessionStart", source="resume")
    assert origin("gemini", "BeforeAgent", prompt=PREFERENCE) == "script"


@pytest.mark.parametrize("typed", [{"submitted_prompt": PREFERENCE}, {}])
def test_another_hooks_reason_is_not_typed_in_qwen(origin, tmp_path, typed):
    write(tmp_path, "host/chats/one.runtime.json", "{}")
    for turn in ("1", "2"):
        assert origin("qwen", "UserPromptSubmit", prompt=PREFERENCE, prompt_id=turn, **typed) == "person"
        origin("qwen", "Stop", prompt_id=turn)
        assert origin("qwen", "UserPromptSubmit", prompt=RULE, prompt_id=turn) == "other"


def test_gemini_takes_only_what_was_typed_for_the_users_words(send, brain, tmp_path):
    def turn(typed, prompt):
        log(tmp_path, typed)
        send("gemini", "BeforeAgent", prompt=prompt)

    turn("See @a.md", f"<hook_context>x</hook_context>See @a.md\n--- Content from referenced files ---\n{PREFERENCE}")
    turn("/review it", PREFERENCE)
    assert brain.handoff().asked == ["See @a.md", "/review it"]


@pytest.mark.parametrize(
    ("host", "prompt_event", "sign"),
    [("gemini", "BeforeAgent", "logs.json"), ("qwen", "UserPromptSubmit", "chats/one.runtime.json")],
)
def test_a_save_at_the_terminal_is_not_held(send, tool, tmp_path, host, prompt_event, sign):
    send(host, "SessionStart", source="startup")
    write(tmp_path, f"host/{sign}", json.dumps([{"sessionId": "one", "message": PREFERENCE}]))
    assert "If this message states" in str(send(host, prompt_event, prompt=PREFERENCE))
    assert tool("brain_remember", text="Use tabs.")["action"] != "pending"
    assert "To undo" in send(host, {"gemini": "AfterAgent", "qwen": "Stop"}[host])["systemMessage"]


@pytest.mark.parametrize(
    ("host", "event", "name", "arguments"),
    [
        ("gemini", "AfterTool", "replace", {"file_path": "src/pay.ipynb"}),
        ("gemini", "AfterTool", "run_shell_command", {"command": "cat pay.ipynb", "dir_path": "src"}),
        ("qwen", "PostToolUse", "edit", {"file_path": "src/pay.ipynb"}),
        ("qwen", "PostToolUse", "notebook_edit", {"notebook_path": "src/pay.ipynb"}),
        ("qwen", "PostToolUse", "run_shell_command", {"command": "cat pay.ipynb", "directory": "src"}),
    ],
)
def test_an_edit_or_a_shell_read_brings_the_files_note(send, store, project, host, event, name, arguments):
    write(store, "global/cents.md", '---\npaths: ["src/**"]\n---\nAmounts are whole cents.\n')
    write(project, "src/pay.ipynb", "{}")
    assert re.search(HOSTS[host].wanted_hooks[event].matcher, name)
    send(host, "SessionStart", source="startup")
    output = send(host, event, tool_name=name, tool_input=arguments, tool_response={"llmContent": ""})
    assert "whole cents" in output["hookSpecificOutput"]["additionalContext"]


def test_gemini_shows_a_brain_command_without_asking_the_model(send):
    output = send("gemini", "BeforeAgent", prompt="/brain list")
    assert (set(output), output["decision"], RULE in output["reason"]) == ({"decision", "reason"}, "block", True)


def test_the_user_sees_a_brain_commands_result_whatever_the_model_does(send):
    assert "workspace/" in send("", "UserPromptSubmit", prompt="/brain remember Lint with ruff")["systemMessage"]


@pytest.mark.parametrize(
    ("host", "name"),
    [("", "beforeSubmitPrompt"), ("", "sessionStart"), ("gemini", "BeforeModel"), ("qwen", "Notification")],
)
def test_an_unknown_event_leaves_nothing(send, brain, store, host, name):
    before = set(store.rglob("*"))
    assert send(host, name, prompt=PREFERENCE, cwd="/no/such/folder", workspace_roots=["/a"]) == {}
    assert set(store.rglob("*")) == before
    assert not problems(brain)


@pytest.mark.parametrize("host", [name for name, installer in HOSTS.items() if installer.wanted_hooks])
def test_each_installed_hook_has_an_adapter_that_knows_its_event(host):
    assert set(HOSTS[host].wanted_hooks) <= set(adapter_for(host, {}).moments)


@pytest.mark.parametrize("host", ["dsh", "gemini_family", "../hook", "a.b"])
def test_a_host_without_an_adapter_is_refused(host):
    with pytest.raises(InputError, match="Unknown host"):
        adapter_for(host, {})


@pytest.mark.parametrize(
    ("fields", "host"),
    [
        ({"transcript_path": "/u/.claude/projects/-u-shop/one.jsonl"}, "claude-code"),
        ({"transcript_path": "/u/.codex/sessions/2026/rollout-one.jsonl"}, "codex"),
        ({"transcript_path": None}, "codex"),
        ({"turn_id": "1"}, "codex"),
        ({"transcript_path": "/u/.cursor/one.jsonl"}, ""),
    ],
)
def test_a_hook_that_names_no_host_is_told_by_its_message(fields, host):
    assert adapter_for("", {"hook_event_name": "Stop"} | fields).read().host == host


@pytest.mark.parametrize(("host", "tool"), [("claude-code", "Edit"), ("gemini", "replace"), ("qwen", "edit")])
def test_an_edit_reads_the_same_from_each_host(project, host, tool):
    arguments = {"file_path": "a.py", "old_string": "x", "new_string": "y"}
    message = {"hook_event_name": "PostToolUse", "cwd": str(project), "tool_name": tool, "tool_input": arguments}
    call = adapter_for(host, message | {"tool_response": {}}).read().call
    assert (call.kind, call.files, call.old_text, call.new_text) == ("edit", [str(project / "a.py")], "x", "y")
    assert call.succeeded


def test_copilots_answer_is_waited_for_until_it_reaches_the_transcript(tmp_path, monkeypatch):
    def row(content, calls):
        return json.dumps({"type": "assistant.message", "data": {"content": content, "toolRequests": calls}}) + "\n"

    file = write(tmp_path, "events.jsonl", row("An earlier answer.", []) + row("Let me look.", [{"name": "view"}]))
    monkeypatch.setattr("time.sleep", lambda _: file.write_text(file.read_text() + row("Done.", [])))
    message = {"hook_event_name": "Stop", "session_id": "one", "cwd": str(tmp_path), "transcript_path": str(file)}
    assert adapter_for("copilot", message).read().answer == "Done."
