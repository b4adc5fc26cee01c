import asyncio
import json
import os

import pytest
from mcp import Client, StdioServerParameters

from mdbrain.hosts.tools.calls import TOOLS
from mdbrain.hosts.tools.paging import encode
from mdbrain.recall.budget import estimate_tokens
from tests.support import SCRIPTS, assert_clean, write


def pages(tool, name, **arguments):
    page = {"next_cursor": ""}
    while page["next_cursor"] is not None:
        page = tool(name, cursor=page["next_cursor"], **arguments)
        yield page


def test_all_schemas_fit_8_kb():
    assert len(json.dumps([tool.definition() for tool in TOOLS])) < 8000


def test_a_save_stays_in_the_project_unless_it_asks_for_global(tool, brain):
    assert tool("brain_remember", text="This project uses pnpm", key="pm")["id"] == "workspace/pm"
    assert tool("brain_remember", text="本项目使用 Go")["id"].startswith("workspace/")
    assert tool("brain_remember", text="I like tea", kind=None, scope="global")["id"] == "global/i-like-tea"
    assert tool("brain_remember", text="i like tea.")["merged"]
    assert tool("brain_remember", text="Never npm", key="pm", mode="append")["id"] == "workspace/pm"
    assert (brain.show("pm").source, brain.history()[0].actor) == ("tool", "tool")


def test_a_tool_cannot_bring_back_a_forgotten_text(tool, brain):
    tool("brain_forget", id=tool("brain_remember", text="Staging is on port 7100", scope="global")["id"], mode="remove")
    assert "forgotten" in tool("brain_remember", text="staging is on port 7100.", scope="workspace", fails=True)
    assert brain.list() == []


def test_a_full_store_stops_tools_but_not_the_person(tool, brain):
    brain.configure({"store.max_memories": 1})
    brain.remember("one")
    assert "store.max_memories" in tool("brain_remember", text="two", fails=True)
    assert brain.remember("two").commit


def test_an_invalidated_memory_is_listed_only_on_request(tool, brain):
    tool("brain_forget", id=tool("brain_remember", text="old")["id"], reason="moved")
    assert tool("brain_list")["total"] == 0
    assert tool("brain_list", include_invalid=True)["records"][0]["state"] == "invalid"


def test_every_page_fits_and_pages_join_to_the_whole(tool, brain, store):
    brain.configure({"tools.page_chars": 512, "tools.page_tokens": 128})
    text = '长 "quoted"\n\\ 😀' * 100
    for number in range(5):
        write(store, f"global/n{number}.md", text)
    read = list(pages(tool, "brain_read", id="n1"))
    listed = list(pages(tool, "brain_search", query="quoted"))
    assert "".join(page["text"] for page in read) == text
    assert sorted(record["id"] for page in listed for record in page["records"]) == [f"global/n{n}" for n in range(5)]
    assert all(record["truncated"] for page in listed for record in page["records"])
    assert all(len(encode(page)) <= 512 and estimate_tokens(encode(page)) <= 128 for page in read + listed)


def test_a_cursor_goes_stale_only_when_its_results_change(tool, brain, tmp_path):
    for number in range(3):
        brain.remember(f"deploy step {number}")
    cursor = tool("brain_search", query="deploy", limit=1)["next_cursor"]
    brain.remember("unrelated")
    assert tool("brain_search", query="deploy", cursor=cursor)["next_cursor"] is None
    assert "not from this query" in tool("brain_search", query="step", cursor=cursor, fails=True)
    assert "not from this query" in tool("brain_search", query="deploy", cursor=cursor, directory=tmp_path, fails=True)
    brain.remember("deploy step 9")
    assert "Start again" in tool("brain_search", query="deploy", cursor=cursor, fails=True)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("brain_read", {}),
        ("brain_search", {"query": "x", "limit": 21}),
        ("brain_list", {"scope": "/etc"}),
        ("brain_remember", {"text": "x", "paths": '["db","ops"]'}),
    ],
)
def test_bad_arguments_are_named(tool, name, arguments):
    assert "Bad arguments" in tool(name, fails=True, **arguments)


def test_a_tool_reaches_no_other_project_and_no_path(tool, brain, tmp_path):
    path = brain.show(brain.remember("ours", scope="workspace").id).path
    assert tool("brain_list", directory=tmp_path)["total"] == 0
    for memory_id in ("workspace/ours", path, "../" + path.partition("store/")[2]):
        assert "no memory" in tool("brain_read", id=memory_id, directory=tmp_path, fails=True)
    assert "cannot be a key" in tool("brain_remember", text="x", key="../x", fails=True)


def test_with_no_directory_only_global_works(tool):
    assert "no workspace" in tool("brain_remember", text="x", scope="workspace", directory=None, fails=True)
    assert tool("brain_remember", text="x", directory=None)["id"] == "global/x"


def test_tools_are_off_in_a_disabled_workspace(tool, brain):
    brain.enable_workspace(False)
    assert "turned memory off" in tool("brain_list", fails=True)


def test_the_mcp_server_serves_parallel_calls_from_two_clients(brain, store, project):
    brain.configure({"store.lock_timeout_ms": 120000})  # so that a slow machine makes no call give up
    server = StdioServerParameters(command=str(SCRIPTS / "mdbrain"), args=["mcp"], env=dict(os.environ), cwd=project)

    async def session(name):
        async with Client(server) as client:
            calls = [client.call_tool("brain_remember", {"text": f"This project has {name} {n}"}) for n in range(10)]
            assert [result.content for result in await asyncio.gather(*calls) if result.is_error] == []
            assert (await client.call_tool("brain_read", {"id": "absent"})).is_error
            return {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}

    async def both():
        return await asyncio.gather(session("red"), session("blue"))

    hints, _ = asyncio.run(both())
    assert (hints["brain_search"], hints["brain_remember"]) == (True, False)
    assert len(brain.list(scope="workspace")) == 20
    assert_clean(store)


def test_an_argument_that_a_client_adds_is_ignored_and_named(tool, brain):
    answer = tool("brain_remember", text="Herons nest here", wait_for_previous=True)
    assert (answer["action"], answer["ignored_arguments"]) == ("created", ["wait_for_previous"])
    assert len(tool("brain_search")["records"]) == 1


def test_a_memory_comes_with_its_age_and_why_it_is_invalid(tool, brain, store):
    brain.configure({"context.stale_after_days": 90})
    (store / "global/old.md").write_text("---\nupdated: 2001-01-01\n---\nWe use MySQL.")
    brain.invalidate("old", reason="moved to SQLite")
    answer = tool("brain_read", id="old")
    assert (answer["state"], answer["invalid_reason"]) == ("invalid", "moved to SQLite")
    assert answer["age"].endswith("days old")
