"""An agent changes only a memory that its chat was shown, as it is now."""

import asyncio
import json
import os
import subprocess

import pytest
from mcp import Client, StdioServerParameters

from tests.support import SCRIPTS, git, hook

SAVE = {"key": "global/deploy", "text": "Deploy with the new script"}


def add_line(store, line="Never on Fridays"):
    with (store / "global/deploy.md").open("a", encoding="utf-8") as file:
        file.write(line + "\n")


@pytest.fixture(autouse=True)
def memory(brain):
    brain.remember("Deploy with make", key="deploy", tags=["ci"])


@pytest.mark.parametrize("meanwhile", ["nothing", "command", "git", "tag", "append", "undo"])
@pytest.mark.parametrize("learned_by", ["read", "search", "hook", "save"])
def test_a_save_over_a_hand_edit_gets_the_new_text_and_then_goes_through(tool, brain, store, learned_by, meanwhile):
    {
        "read": lambda: tool("brain_read", id="deploy"),
        "search": lambda: tool("brain_search", query="deploy"),
        "hook": lambda: hook("deploy"),
        "save": lambda: tool("brain_remember", key="global/deploy", text="Deploy with make"),
    }[learned_by]()
    add_line(store)
    {
        "nothing": lambda: None,
        "command": brain.list,
        "git": lambda: git(store, "commit", "-am", "Edit"),
        "tag": lambda: brain.update("deploy", tags=["release"]),
        "append": lambda: tool("brain_remember", key="global/deploy", text="Tag it", mode="append"),
        "undo": lambda: (brain.remember("Other", key="deploy"), brain.undo()),
    }[meanwhile]()
    refusal = json.loads(tool("brain_remember", **SAVE, fails=True))
    assert "Never on Fridays" in refusal["text"]
    assert refusal["text"] == brain.show("deploy").text
    assert tool("brain_remember", **SAVE)["action"] == "replaced"


@pytest.mark.parametrize(("name", "arguments"), [("brain_read", {"id": "deploy"}), ("brain_list", {})])
def test_an_edit_that_was_shown_may_be_replaced(tool, store, name, arguments):
    add_line(store)
    tool(name, **arguments)
    assert tool("brain_remember", **SAVE)["action"] == "replaced"


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("brain_remember", SAVE),
        ("brain_remember", {"text": "Use the VPN", "scope": "global", "replaces": ["global/deploy"]}),
        ("brain_remember", {"text": "Use the VPN", "key": "global/deploy", "mode": "append", "paths": ["none/**"]}),
        ("brain_forget", {"id": "deploy"}),
    ],
)
def test_a_note_that_was_never_shown_stays_whoever_wrote_it(tool, brain, name, arguments):
    assert json.loads(tool(name, **arguments, fails=True))["text"] == brain.show("deploy").text == "Deploy with make"
    assert tool(name, **arguments)["commit"]


def test_a_line_that_was_appended_since_the_read_stays(tool, brain):
    tool("brain_read", id="deploy")
    brain.remember("Page the on-call", key="deploy", append=True)
    assert "on-call" in tool("brain_remember", **SAVE, fails=True)


def test_what_stands_whole_in_a_chat_has_been_shown(tool, project):
    hook("Hello", session_id="one", cwd=project)
    assert tool("brain_remember", **SAVE)["action"] == "replaced"


def test_a_change_to_the_header_alone_is_no_conflict(tool, store):
    file = store / "global/deploy.md"
    tool("brain_read", id="deploy")
    file.write_text(file.read_text().replace("kind: fact", "kind: decision"))
    assert tool("brain_remember", **SAVE)["action"] == "replaced"


def test_putting_the_old_text_back_by_hand_is_an_edit(tool, store):
    file = store / "global/deploy.md"
    original = file.read_bytes()
    tool("brain_read", id="deploy")
    tool("brain_remember", key="global/deploy", text="Deploy by hand")
    file.write_bytes(original)
    assert "Deploy with make" in tool("brain_remember", **SAVE, fails=True)


def test_a_text_that_fits_a_page_is_given_whole_though_a_preview_was_not(tool, store):
    add_line(store, "Check the build. " * 100 + "Never on Fridays")
    assert tool("brain_search", query="deploy")["records"][0]["truncated"]
    assert json.loads(tool("brain_remember", **SAVE, fails=True))["text"].endswith("Never on Fridays")


def test_a_text_longer_than_a_page_must_be_read_to_its_end(tool, brain, store):
    brain.configure({"tools.page_chars": 512, "tools.page_tokens": 128})
    add_line(store, "Check the build. " * 100 + "Never on Fridays")
    refusal = tool("brain_remember", **SAVE, fails=True)
    assert len(refusal) <= 512
    assert tool("brain_remember", **SAVE, fails=True) == refusal
    pages = [json.loads(refusal)]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(tool("brain_read", id="deploy", cursor=cursor))
    assert "".join(page["text"] for page in pages) == brain.show("deploy").text
    assert tool("brain_remember", **SAVE)["action"] == "replaced"


def test_the_mcp_server_refuses_once(store, project):
    server = StdioServerParameters(command=str(SCRIPTS / "mdbrain"), args=["mcp"], env=dict(os.environ), cwd=project)

    async def session():
        async with Client(server) as client:
            await client.call_tool("brain_read", {"id": "deploy"})
            add_line(store)
            return [await client.call_tool("brain_remember", SAVE) for _ in range(2)]

    refused, saved = asyncio.run(session())
    assert (refused.is_error, saved.is_error) == (True, False)
    assert "Never on Fridays" in refused.content[0].text


def test_the_bridge_keeps_apart_what_each_chat_was_shown(store):
    add_line(store)
    with subprocess.Popen([SCRIPTS / "mdbrain", "bridge"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as bridge:

        def fails(session, name, arguments):
            request = {"id": 1, "method": "tool", "params": {"session": session, "name": name, "args": arguments}}
            bridge.stdin.write(json.dumps(request).encode() + b"\n")
            bridge.stdin.flush()
            return json.loads(bridge.stdout.readline())["result"]["failed"]

        assert not fails("first", "brain_read", {"id": "deploy"})
        assert [fails("second", "brain_remember", SAVE) for _ in range(2)] == [True, False]
