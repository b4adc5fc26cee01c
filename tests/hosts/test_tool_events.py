import json
import os

import pytest

from mdbrain.hosts.adapter import adapter_for
from mdbrain.hosts.event_tool import answer_event
from mdbrain.hosts.hook import answer
from mdbrain.install.installing import HOSTS
from mdbrain.store.layout import Layout
from mdbrain.store.store import Store
from tests.support import hook, run, write

SCOPED = '---\npaths: ["src/**"]\n---\nAmounts are whole cents.\n'
ERROR = "heronctl: ledger lease expired for shard walrus"


def event(project, tool, arguments, **fields):
    common = {"hook_event_name": "PostToolUse", "session_id": "chat", "cwd": str(project)}
    return common | {"tool_name": tool, "tool_input": arguments} | fields


def read_tool_event(message):
    return adapter_for("", message).read().call


def transcript(folder, *commands, name="rollout.jsonl"):
    items = [{"id": call, "aggregated_output": output, "exit_code": code} for call, output, code in commands]
    rows = [json.dumps({"payload": {"item": item}}, separators=(",", ":")) + "\n" for item in items]
    return str(write(folder, name, "".join(rows)))


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("cat a.py 'src/my file.py'", ["a.py", "src/my file.py"]),
        ("sed -n '1,20p;30p' a.py|head -n 5", ["a.py"]),
        ("cd src && /usr/bin/tail -n3 b.py 2>/dev/null; nl ../a.py", ["src/b.py", "a.py"]),
        ("ls # look\nhead \\\n a.py", ["a.py"]),
        ("cat >a.py <<'EOF'\ncat src/b.py\nEOF", ["a.py"]),
        ("cat a.py; echo 'open", ["a.py"]),
        ("echo 'cat a.py'; python a.py | cat", []),
        ("cd src 2>/dev/null && cd -P .. && cat a.py; cd - && cat b.py", ["a.py", "src/b.py"]),
        ("(cd src && cat b.py); cat a.py", ["src/b.py", "a.py"]),
        ("pushd src >/dev/null; cat b.py; popd; cat a.py", ["src/b.py", "a.py"]),
        ("cat gone.py src '' \0", []),
    ],
)
def test_a_command_that_shows_files_names_them(project, command, files):
    for name in ("a.py", "src/b.py", "src/my file.py"):
        write(project, name, "")
    assert read_tool_event(event(project, "Bash", {"command": command})).files == [str(project / f) for f in files]


@pytest.mark.parametrize(
    ("command", "began", "ended", "files"),
    [
        ("cd a && cd b && cat x", "", "a/b", ["a/b/x"]),
        ("cat x; cd a; cat x; cd b", "", "a/b", ["x", "a/x"]),
        ("cd .. && cat x", "a/b", "a", ["a/x"]),
        ("cd ../../a && cat x", "a/b", "a", ["a/x"]),
    ],
)
def test_each_host_has_its_own_meaning_of_cwd_after_a_cd(project, command, began, ended, files):
    for name in ("x", "a/x", "a/b/x", "a/b/a/b/x"):
        write(project, name, "")
    claude = event(project / ended, "Bash", {"command": command})
    codex = event(project / began, "Bash", {"command": command}, turn_id="1")
    assert read_tool_event(claude).files == read_tool_event(codex).files == [str(project / file) for file in files]


def test_a_patch_names_its_files(project):
    patch = "*** Update File: a b.py\r\n*** Move to: c.py\n+*** Add File: text\n*** Delete File: d.py"
    files = read_tool_event(event(project, "apply_patch", {"command": patch})).files
    assert [os.path.relpath(file, project) for file in files] == ["a b.py", "c.py", "d.py"]


def test_codexs_transcript_tells_whether_a_command_failed(project, tmp_path):
    file = transcript(tmp_path, ("old", "", 0), ("long", "x" * 100_000, 1), ("bad", "", 2), ("good", '"id":"bad"', 0))

    def failure(call, path=file):
        fields = {"tool_use_id": call, "tool_response": ERROR, "transcript_path": path}
        return read_tool_event(event(project, "Bash", {"command": "make"}, **fields)).failure

    assert [failure(call) for call in ("old", "long", "bad", "good", "unknown")] == ["", ERROR, ERROR, "", ""]
    for unusable in (None, str(tmp_path), str(write(tmp_path, "cut.jsonl", '{"id":"bad' + '"'))):
        assert failure("bad", unusable) == ""


@pytest.mark.parametrize("arguments", [{"command": "ls"}, {"file_path": 3}, "text", None])
def test_an_event_with_no_file_and_no_failure_opens_no_store(project, tmp_path, arguments):
    layout = Layout(write(tmp_path, "not a folder", ""))
    assert answer(layout, event(project, "Bash", arguments), 0) == b""
    with pytest.raises(Exception, match="not a folder"):
        answer(layout, event(project, "Read", {"file_path": "a.py"}), 0)


def test_context_comes_once_for_each_agent_and_decides_no_permission(brain, store, project):
    brain.remember("Never force-push.", kind="instruction", scope="global")
    write(store, "global/cents.md", SCOPED)
    reading = event(project, "Read", {"file_path": str(project / "src/a.py")})
    starting = reading | {"hook_event_name": "SubagentStart", "agent_id": "sub"}
    for each, text in ((reading, "cents"), (starting, "force-push"), (reading | {"agent_id": "sub"}, "cents")):
        (output,) = json.loads(answer(Layout(store), each, 0)).values()
        assert text in output.pop("additionalContext")
        assert output == {"hookEventName": each["hook_event_name"]}
        assert answer(Layout(store), each, 0) == b""


def test_a_sub_agents_task_brings_no_rules_when_they_are_turned_off(brain, project):
    brain.remember("Never force-push.", kind="instruction", scope="global")
    brain.configure({"context.subagents": False})
    assert ["force-push" in hook("Count.", agent_id=agent, cwd=project) for agent in ("sub", "")] == [False, True]


def test_the_server_reads_only_the_transcript_of_the_thread_that_calls(brain, store, project, tmp_path):
    brain.remember(f"When it says `{ERROR}`, run `heronctl renew`.", scope="workspace")
    file = transcript(tmp_path, ("call", ERROR, 1), name="rollout-chat.jsonl")
    failed = event(project, "Bash", {"command": "make"}, tool_use_id="call", tool_response=ERROR, transcript_path=file)
    served = Store(Layout(store), str(project))
    told = ["renew" in answer_event(served, failed, thread=thread) for thread in (None, "other", "chat")]
    assert told == [False, False, True]


def test_the_bridge_tells_of_a_file_once_until_the_chat_is_compacted(brain, store, project):
    brain.remember("Never force-push.", kind="instruction", scope="global")
    write(store, "global/cents.md", SCOPED)

    def ask(method, **params):
        request = {"id": 1, "method": method, "params": {"cwd": str(project), "session": "chat", **params}}
        return json.loads(run("mdbrain", "bridge", stdin=json.dumps(request).encode()).stdout)["result"]

    assert "cents" in ask("used", file="src/a.py")
    assert ask("used", file="src/b.py") == ""
    ask("compaction")
    assert "cents" in ask("used", file="src/b.py")
    brain.configure({"context.subagents": False})
    assert ask("standing", subagent=True) == ""


@pytest.mark.parametrize("shell", ["Bash", "PowerShell"])
def test_a_failure_in_either_of_claude_codes_shells_is_read(project, shell):
    failed = event(project, shell, {"command": "heronctl sync"}, error=f"Exit code 1\n{ERROR}")
    use = read_tool_event(failed | {"hook_event_name": "PostToolUseFailure"})
    assert (use.command, use.failure) == ("heronctl sync", ERROR)
    for name in ("PostToolUse", "PostToolUseFailure"):
        assert shell in HOSTS["claude-code"].wanted_hooks[name].matcher.split("|")
