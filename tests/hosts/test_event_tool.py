import asyncio
import json
import os

import pytest
from mcp import Client, StdioServerParameters

from mdbrain import Brain
from mdbrain.hosts.event_tool import answer_event
from mdbrain.hosts.hook import answer
from mdbrain.store.layout import Layout
from mdbrain.store.state.faults import read_faults
from mdbrain.store.store import Store
from tests.support import SCRIPTS, write


@pytest.fixture
def send(store, project, brain):
    write(project, ".git/HEAD", "ref: refs/heads/main\n")
    brain.remember("Deploy the shop with blue pelicans", scope="workspace", key="deploy")
    server = Store(Layout(store), str(project))
    return lambda prompt="hello", **fields: answer_event(
        server, {"hook_event_name": "UserPromptSubmit", "prompt": prompt} | fields
    )


@pytest.fixture
def other(store, tmp_path):
    (tmp_path / "bank").mkdir()
    other = Brain(store, tmp_path / "bank")
    other.remember("The vault opens at nine", scope="workspace", key="vault")
    return other


def test_the_server_answers_an_event_through_a_tool_that_it_does_not_list(send, project):
    server = StdioServerParameters(command=str(SCRIPTS / "mdbrain"), args=["mcp"], env=dict(os.environ), cwd=project)

    async def session():
        async with Client(server) as client:
            assert "brain_event" not in [tool.name for tool in (await client.list_tools()).tools]
            event = {"hook_event_name": "UserPromptSubmit", "prompt": "hello", "agent_id": "", "cwd": ""}
            return await client.call_tool("brain_event", event), await client.call_tool("brain_event", {})

    good, bad = asyncio.run(session())
    assert "blue pelicans" in json.loads(good.content[0].text)["hookSpecificOutput"]["additionalContext"]
    assert (bad.is_error, bad.content[0].text) == (False, "")


def test_two_servers_follow_each_others_writes_and_a_purge(send, brain, project):
    server = StdioServerParameters(command=str(SCRIPTS / "mdbrain"), args=["mcp"], env=dict(os.environ), cwd=project)

    async def told(client):
        event = {"hook_event_name": "UserPromptSubmit", "prompt": "hello"}
        return (await client.call_tool("brain_event", event)).content[0].text

    async def session():
        async with Client(server) as first, Client(server) as second:
            assert "pelicans" in await told(first)
            await second.call_tool("brain_remember", {"text": "Herons nest here"})
            assert "Herons" in await told(first)
            brain.purge("workspace/deploy")
            return await asyncio.gather(told(first), told(second))

    for text in asyncio.run(session()):
        assert "Herons" in text
        assert "pelicans" not in text


@pytest.mark.parametrize("prompt", ["how do we deploy?", "/brain list"])
def test_a_sub_folder_gets_the_answer_of_the_hook(send, store, project, prompt):
    (project / "src").mkdir()
    event = {"hook_event_name": "UserPromptSubmit", "prompt": prompt, "cwd": str(project / "src")}
    assert "workspace/deploy" in send(**event)
    assert send(**event) == answer(Layout(store), event, Store(Layout(store)).clock()).decode()


@pytest.mark.parametrize("prompt", ["when does the vault open?", "/brain list", "/brain show workspace/vault"])
def test_another_projects_directory_shows_nothing_of_it(send, other, tmp_path, project, prompt):
    (project / "link").symlink_to(tmp_path / "bank")
    for directory in (tmp_path / "bank", project / "link", project / ".." / "bank"):
        assert "nine" not in send(prompt, cwd=str(directory))


def test_an_opt_out_holds_on_both_sides(send, brain, other, tmp_path, home):
    brain.remember("I like tea")
    other.enable_workspace(False)
    assert send(cwd=str(tmp_path / "bank")) == ""
    brain.enable_workspace(False)
    assert send(cwd=str(home)) == ""


def test_a_command_that_the_person_types_is_run(send):
    send("/brain config set context.max_recalled 1")
    assert "1" in send("/brain config get context.max_recalled")


def test_a_bad_event_is_only_recorded(send, store):
    assert send(hook_event_name="") == ""
    assert "no hook_event_name" in read_faults(Layout(store))[0][2]


def test_an_agent_that_mdbrain_started_gets_nothing(send, monkeypatch):
    monkeypatch.setenv("MDBRAIN_INNER", "1")
    assert send() == ""
