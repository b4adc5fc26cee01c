"""Two identities on one machine: nothing of one reaches the other's prompts, files or remote."""

import asyncio
import json
import os
import re
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters
from starlette.testclient import TestClient

from mdbrain import Brain, InputError
from mdbrain.chat.place import follow
from mdbrain.cli.app import App
from mdbrain.errors import StoreError
from mdbrain.store.layout import Layout
from mdbrain.store.projects.identities import choose_store
from mdbrain.web.server import make_app
from tests.e2e.rig.waiting import learned
from tests.support import SCRIPTS, all_objects, git, hook, make_project, run, traces, write

PRIVATE, WORK = "Otterkin", "Heronsoft"


def whose(text):
    return [word for word in (PRIVATE, WORK) if word in text]


def bridge(*requests):
    """Return the reply to each request, which a bridge takes one after another."""
    with subprocess.Popen([SCRIPTS / "mdbrain", "bridge"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        replies = []
        for method, params in requests:
            process.stdin.write(json.dumps({"id": 1, "method": method, "params": params}, default=str).encode() + b"\n")
            process.stdin.flush()
            replies.append(process.stdout.readline().decode())
        return replies


def server(directory, *calls):
    """Return the text of each call to one MCP server. A call is a tool's name, its arguments and maybe a thread."""
    start = StdioServerParameters(command=str(SCRIPTS / "mdbrain"), args=["mcp"], env=dict(os.environ), cwd=directory)

    async def session():
        async with Client(start) as client:
            return [
                (await client.call_tool(name, given, meta={"threadId": thread[0]} if thread else None)).content[0].text
                for name, given, *thread in calls
            ]

    return asyncio.run(session())


def prompt(chat, directory, *thread):
    event = {"hook_event_name": "UserPromptSubmit", "prompt": "hello", "session_id": chat, "cwd": str(directory)}
    return ("brain_event", event, *thread)


def test_a_chat_leaves_traces_in_its_own_store_only(work, brain, store, work_store, office, project):
    for chat, directory, word in (("a", project, PRIVATE), ("b", office, WORK)):
        where = {"session_id": chat, "cwd": directory}
        assert whose(hook(name="SessionStart", source="startup", **where)) == [word]
        hook(f"From now on, always put {word} in commit titles.", **where)
        hook(name="Stop", last_assistant_message=f"{word} it is.", **where)
        assert whose(hook("/brain list", **where)) == [word]
    assert [whose(text) for text in learned(brain, store)] == [[PRIVATE]] * 2
    assert [whose(text) for text in learned(work, work_store)] == [[WORK]] * 2
    assert traces(store, WORK) == traces(store, office.name) == traces(work_store, PRIVATE) == []


def test_a_fault_is_logged_in_the_store_of_its_chat(work, brain, work_store, office):
    write(work_store, "config.toml", "[context]\nmax_chars = 'many'\n")
    hook("hello", cwd=office)
    assert (work_store / ".git/mdbrain/errors.jsonl").exists()
    assert not [finding for finding in brain.doctor() if "max_chars" in finding.message]


def test_an_unknown_identity_tells_the_user_and_not_the_model(work, store, office):
    event = {
        "hook_event_name": "UserPromptSubmit",
        "prompt": "Always say Quokka.",
        "session_id": "a",
        "cwd": str(office),
    }
    done = run("mdbrain-hook", stdin=json.dumps(event).encode(), env={"MDBRAIN_IDENTITY": "wrok"})
    assert (done.returncode, list(json.loads(done.stdout))) == (0, ["systemMessage"])
    assert b"no identity wrok" in done.stdout
    assert traces(store, "Quokka") == []


@pytest.mark.parametrize("has_identities", [False, True])
def test_a_prompt_parses_no_toml_for_the_list(brain, office, has_identities):
    brain.configure({"context.max_chars": 5000})
    brain.remember("tea")
    if has_identities:
        brain.add_identity("work", under=office)
    hook("hello")
    script = "import sys; import mdbrain.hosts.hook as h; h.serve(); print('tomllib' in sys.modules, file=sys.stderr)"
    event = b'{"hook_event_name": "UserPromptSubmit", "prompt": "tea", "session_id": "a"}'
    done = subprocess.run([sys.executable, "-c", script], input=event, capture_output=True)
    assert (b"tea" in done.stdout, done.stderr.strip()) == (True, b"False")


def test_a_chat_keeps_its_identity_in_a_folder_that_none_claims(work, office, project):
    hook(name="SessionStart", source="startup", session_id="a", cwd=office)
    assert whose(hook(name="SessionStart", source="compact", session_id="a", cwd=project)) == [WORK]
    assert whose(hook(name="SubagentStart", session_id="a", agent_id="sub", cwd=project)) == [WORK]


def talk(word, **where):
    """A turn that would be learned from and handed on, and a compaction."""
    hook(f"Remember that the VPN is called {word}.", **where)
    hook(f"/brain remember The proxy is called {word}", **where)
    hook(name="Stop", last_assistant_message=f"The {word} merger closes in May", **where)
    hook(name="PostCompact", compact_summary=f"We spoke of the {word} merger.", **where)


@pytest.mark.parametrize("named", [None, {"MDBRAIN_IDENTITY": "main"}])
def test_a_work_chat_that_is_resumed_elsewhere_leaves_nothing_in_the_main_store(work, store, office, project, named):
    hook(name="SessionStart", source="startup", session_id="a", cwd=office)
    where = {"session_id": "a", "cwd": project, "env": {"CLAUDE_PROJECT_DIR": str(project), **(named or {})}}
    assert PRIVATE not in hook(name="SessionStart", source="resume", **where)
    talk("Quokka", **where)
    assert "Quokka" not in hook("where did we leave off?", session_id="b", cwd=project)
    assert traces(store, "Quokka") == []
    assert whose(hook(name="SessionStart", source="compact", session_id="a", cwd=office)) == [WORK]


@pytest.mark.parametrize("way", ["from home", "from a project", "resumed"])
def test_a_personal_chat_keeps_nothing_of_a_work_folder(work, store, work_store, home, office, project, way):
    hook(name="SessionStart", source="startup", session_id="a", cwd=home if way == "from home" else project)
    if way == "resumed":
        assert hook(name="SessionStart", source="resume", session_id="a", cwd=office) == ""
    talk("Quokka", session_id="a", cwd=office)
    assert traces(store, "Quokka") == traces(work_store, "Quokka") == []


@pytest.mark.parametrize("way", ["went", "read"])
def test_a_chat_that_has_been_in_another_identitys_folder_stays_without_memory(work, store, office, project, way):
    hook(name="SessionStart", source="startup", session_id="a", cwd=project)
    layout = choose_store(Layout(store), str(project))
    current, files = (office, []) if way == "went" else (project, [str(office / "plan.md")])
    with pytest.raises(InputError, match="two identities"):
        follow(layout, str(project), str(current), 0, "a", files)
    talk("Quokka", session_id="a", cwd=project)
    assert traces(store, "Quokka") == []
    assert whose(hook("hello", session_id="b", cwd=project)) == [PRIVATE]


def test_a_chat_whose_identity_is_removed_does_not_fall_to_the_main_one(work, brain, office):
    hook(name="SessionStart", source="startup", session_id="a", cwd=office)
    brain.remove_identity("work")
    assert hook("/brain list", session_id="a", cwd=office) == ""


def test_an_opt_out_holds_against_a_chat_from_another_identity(work, office, project):
    work.enable_workspace(False)
    hook(name="SessionStart", source="startup", session_id="a", cwd=project)
    assert hook(name="SessionStart", source="compact", session_id="a", cwd=office) == ""


def test_a_chat_keeps_its_project_in_a_nested_repository(store, tmp_path):
    outer = make_project(tmp_path / "outer")
    inner = make_project(outer / "vendor")
    Brain(store, outer).remember("Indent with tabs", kind="instruction", scope="workspace")
    Brain(store, inner).remember("Indent with spaces", kind="instruction", scope="workspace")
    assert "tabs" in hook(name="SessionStart", source="startup", session_id="a", cwd=outer)
    assert hook("How do I indent?", session_id="a", cwd=inner) == ""
    hook("/brain remember Vendored code is read-only", session_id="a", cwd=inner)
    assert [len(Brain(store, place).list()) for place in (outer, inner)] == [2, 1]


def test_a_servers_tools_and_events_use_the_identity_of_its_directory(work, store, office, project):
    saving = ("brain_remember", {"text": "Quokka builds run nightly"})
    told, _, listed = server(office, prompt("a", office), saving, ("brain_list", {}))
    assert whose(told) == whose(listed) == [WORK]
    assert ("Quokka" in listed, traces(store, "Quokka")) == (True, [])


def test_a_shared_server_refuses_the_chat_of_another_identity(work, store, office, project):
    listing = ("brain_list", {})
    own, other, others_call, own_call, unnamed_call, moved = server(
        project,
        prompt("a", project, "a"),
        prompt("b", office, "b"),
        (*listing, "b"),
        (*listing, "a"),
        listing,
        ("brain_event", prompt("a", office)[1] | {"prompt": "/brain list"}),
    )
    assert (whose(own), whose(own_call), whose(moved)) == ([PRIVATE], [PRIVATE], [])
    assert list(json.loads(other)) == ["systemMessage"]
    for refused in (other, others_call, unnamed_call):
        assert (whose(refused), "belongs to the identity work" in refused) == ([], True)


def test_a_server_that_was_not_given_the_hooks_variable_refuses(work, project):
    hook(name="SessionStart", source="startup", session_id="a", cwd=project, env={"MDBRAIN_IDENTITY": "work"})
    (told,) = server(project, prompt("a", project))
    assert (whose(told), "belongs to the identity work" in told) == ([], True)


def test_one_bridge_serves_each_chat_from_its_own_identity(work, store, office, project):
    saving = {"name": "brain_remember", "args": {"text": "Quokka builds run nightly"}}
    replies = bridge(
        ("standing", {"session": "a", "cwd": project}),
        ("standing", {"session": "b", "cwd": office}),
        ("standing", {"session": "c", "cwd": project, "identity": "work"}),
        ("standing", {"session": "d", "cwd": project, "parent": "c", "subagent": True}),
        ("command", {"session": "c", "cwd": project, "identity": "work", "line": "list"}),
        ("standing", {"session": "e", "cwd": project, "identity": "guest"}),
        ("standing", {"session": "f", "cwd": project, "identity": 7}),
        ("tool", {"session": "e", "cwd": project, "identity": "guest", **saving}),
        ("tool", {"session": "c", "cwd": project, "identity": "work", **saving}),
    )
    assert [whose(reply) for reply in replies] == [[PRIVATE], *[[WORK]] * 4, *[[]] * 4]
    assert "no identity guest" in json.loads(replies[-2])["result"]["text"]
    assert (len(Brain(store, project, "work").search("Quokka")), traces(store, "Quokka")) == (1, [])


def test_the_page_shows_one_identity_and_names_it(work):
    client = TestClient(make_app(work._store, "token", 80), headers={"host": "127.0.0.1:80"})
    page = client.get("/token/").text
    assert (whose(page), "Identity: work" in page) == ([WORK], True)


def test_remotes_and_exports_hold_neither_the_others_memories_nor_the_list(work, brain, tmp_path):
    for owner, name, word in ((brain, "own", PRIVATE), (work, "firm", WORK)):
        owner.sync(tmp_path / f"{name}.git")
        owner.export(tmp_path / f"{name}.json")
        for text in (all_objects(tmp_path / f"{name}.git").decode("latin-1"), (tmp_path / f"{name}.json").read_text()):
            assert (whose(text), "[identities" in text, str(tmp_path / "work") in text) == ([word], False, False)


def test_one_identity_cannot_take_anothers_remote(work, brain, store, work_store, tmp_path):
    brain.sync(tmp_path / "own.git")
    (tmp_path / "link").symlink_to(tmp_path / "own.git")
    for address in (tmp_path / "own.git", tmp_path / "link"):
        with pytest.raises(InputError, match="remote of another identity, main"):
            work.sync(address)
    git(work_store, "remote", "add", "origin", "https://127.0.0.1:1/firm/memory.git")
    with pytest.raises(InputError, match="remote of another identity, work"):
        brain.sync("ssh://git@127.0.0.1:1/firm/memory")
    assert traces(work_store, PRIVATE) == traces(store, WORK) == []


def test_a_store_cloned_from_anothers_remote_does_not_sync_with_it(brain, store, tmp_path):
    brain.remember(f"Call me {PRIVATE}")
    brain.sync(tmp_path / "own.git")
    git(tmp_path, "clone", "-q", tmp_path / "own.git", f"{store}-guest")
    brain.add_identity("guest")
    guest = Brain(store, identity="guest")
    guest.remember(f"Sign off as {WORK}")
    with pytest.raises(InputError, match="remote of another identity, main"):
        guest.sync()
    assert WORK.encode() not in all_objects(tmp_path / "own.git")


def test_anothers_store_is_no_remote(work, store):
    with pytest.raises(InputError, match="store of another identity, main"):
        work.sync(store / ".git")


def test_remotes_are_compared_by_where_they_lead(work, brain, home, work_store, monkeypatch):
    monkeypatch.setenv("GIT_SSH_COMMAND", "false")
    write(home, ".ssh/config", "Host nas\n  HostName 127.0.0.1\n  User firm\n")
    git(work_store, "remote", "add", "origin", "nas:memory.git")
    with pytest.raises(InputError, match="remote of another identity, work"):
        brain.sync("firm@127.0.0.1:memory.git")
    with pytest.raises(StoreError):
        brain.sync("own@127.0.0.1:memory.git")


def test_a_terminal_asks_whose_memories_a_new_remote_is_for(work, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(App, "can_ask", True)
    remote = tmp_path / "firm.git"
    assert "--identity" in cli("sync", remote, stdin="n\n", fails=True)
    assert not remote.exists()
    assert "The identity here is main" in cli("sync", remote, stdin="y\n")
    assert "identity" not in cli("sync", remote) + cli("sync", tmp_path / "other.git", "--identity", "work")


def test_rules_in_a_plain_folder_of_another_identity_are_left_out(work, brain, office):
    preview = brain.import_memories(write(office.parent, "CLAUDE.md", f"Always say {WORK}."))
    assert preview.added == []
    assert "--identity work" in preview.warnings[0]


@pytest.mark.parametrize("scope", [None, "global"])
@pytest.mark.parametrize("origin", ["work/notes", "work/notes/vpn.md", "link", "."])
def test_notes_in_a_folder_of_another_identity_are_left_out(brain, store, home, origin, scope):
    write(home, "work/notes/vpn.md", f"The VPN is called {WORK}.")
    write(home, "diary/monday.md", f"Call me {PRIVATE}.")
    (home / "link").symlink_to(home / "work/notes")
    brain.add_identity("work", under=home / "work")
    preview = Brain(store, home).import_memories(home / origin, scope=scope)
    assert whose(preview.diff) == ([PRIVATE] if origin == "." else [])
    assert "--identity work" in preview.warnings[0]
    assert WORK in Brain(store, home, "work").import_memories(home / origin, scope=scope).diff


def test_an_import_of_many_projects_leaves_out_those_of_another_identity(work, brain, home, office, project):
    for directory, word in ((project, PRIVATE), (office, WORK)):
        write(home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(directory)), "memory/note.md", word)
    for owner, word, other in ((brain, PRIVATE, "work"), (work, WORK, "main")):
        preview = owner.import_memories(home / ".claude/projects")
        assert (whose(preview.diff), len(preview.unmatched)) == ([word], 1)
        assert f"--identity {other}" in " ".join(preview.warnings)
