"""Serves the tools to any MCP client, on stdio."""

import asyncio
import threading
from contextlib import closing
from importlib.metadata import version

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from mdbrain.hosts.event_tool import EVENT_TOOL, answer_event, warm_up
from mdbrain.hosts.toolbox import call_tool, offered_tools
from mdbrain.hosts.tools import Tool
from mdbrain.memory.off_record import is_switched_off
from mdbrain.semantic.resident import with_background_encoder
from mdbrain.store.store import Store
from mdbrain.store.warm import Warm
from mdbrain.template import read_template


def _described(tool: type[Tool]) -> types.Tool:
    definition = tool.definition()
    return types.Tool(
        name=tool.name,
        description=definition["description"],
        input_schema=definition["parameters"],
        annotations=types.ToolAnnotations(read_only_hint=tool.read_only, open_world_hint=False),
        # Without this, Claude Code leaves a tool out of the request until the model searches for it.
        _meta={"anthropic/alwaysLoad": True},
    )


def serve(store: Store) -> None:
    """Answer until stdin ends. A broken store fails each call, but does not stop a host from starting."""
    store = with_background_encoder(store)
    warm = Warm(store.encoder)

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool) for tool in offered_tools(store)])

    async def call(_context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        thread = (params.meta or {}).get("threadId")
        if params.name == EVENT_TOOL and (params.arguments or {}).get("tool_name"):
            # A tool's event takes no write lock, and is over so soon that passing it to a thread would show.
            text, failed = answer_event(store, params.arguments, warm, thread), False
        elif params.name == EVENT_TOOL:
            text, failed = await asyncio.to_thread(answer_event, store, params.arguments, warm, thread), False
        else:
            text, failed = await asyncio.to_thread(call_tool, store, params.name, params.arguments)
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    server: Server[object] = Server(
        "mdbrain",
        version=version("mdbrain"),
        instructions=None if is_switched_off() else read_template("mcp-instructions.txt").strip(),
        on_list_tools=list_tools,
        on_call_tool=call,
    )

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with closing(warm):
        threading.Thread(target=warm_up, args=(store, warm), daemon=True).start()
        asyncio.run(run())
