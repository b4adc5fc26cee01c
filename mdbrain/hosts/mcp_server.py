"""Serves the tools to any MCP client, on stdio."""

import asyncio
import threading
from contextlib import closing
from importlib.metadata import version

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from mdbrain.errors import InputError
from mdbrain.hosts.event_tool import EVENT_TOOL, serve_event, warm_up
from mdbrain.hosts.served import Served
from mdbrain.hosts.tools.calls import TOOLS, call_tool, offered_tools
from mdbrain.hosts.tools.tool import Tool
from mdbrain.store.layout import Layout
from mdbrain.store.state.faults import cause_of
from mdbrain.template import read_template
from mdbrain.text.privacy.off_record import is_switched_off

_PROBE = "server/discover"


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


def _offered(served: Served) -> tuple[type[Tool], ...]:
    try:
        return offered_tools(served.own()[0])
    except (InputError, OSError):
        return offered_tools(None)


def _call(served: Served, name: str, arguments: object, thread: object) -> tuple[str, bool]:
    # With mdbrain switched off no tool is offered, and a call to one is told why.
    if name not in {tool.name for tool in _offered(served) or TOOLS}:
        raise MCPError(types.INVALID_PARAMS, f"There is no tool named {name!r:.60}.")
    try:
        store, _ = served.own(thread)
    except (InputError, OSError) as error:
        return cause_of(error), True
    return call_tool(store, name, arguments, chat=served.chat_of(thread))


async def _converse(server: Server[object]) -> None:
    """Serve stdio as two connections: one for the probes of which protocol is spoken, and one for the rest.

    The library holds a connection to the protocol of its first request. But a host that tires of waiting for the answer
    to its probe goes on with `initialize`, of the older protocol, which would then be refused.
    """
    to_probed, probes = anyio.create_memory_object_stream[SessionMessage | Exception]()
    to_main, others = anyio.create_memory_object_stream[SessionMessage | Exception]()
    options = server.create_initialization_options()
    async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as connections:
        connections.start_soon(server.run, probes, outgoing.clone(), options)
        connections.start_soon(server.run, others, outgoing, options)
        async with to_probed, to_main:
            async for item in incoming:
                is_probe = isinstance(item, SessionMessage) and getattr(item.message, "method", "") == _PROBE
                await (to_probed if is_probe else to_main).send(item)


def serve(home: Layout, directory: str | None, identity: str | None) -> None:
    """Answer until stdin ends. A broken store or an unknown identity fails each call, but lets a host start."""
    served = Served(home, directory, identity)

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool) for tool in _offered(served)])

    async def call(context: ServerRequestContext[object], params: types.CallToolRequestParams) -> types.CallToolResult:
        thread = (params.meta or {}).get("threadId")
        client = greeting.client_info.name if (greeting := context.session.client_params) else ""
        if params.name == EVENT_TOOL and (params.arguments or {}).get("tool_name"):
            # A tool's event takes no write lock, and is over so soon that passing it to a thread would show.
            text, failed = serve_event(served, params.arguments, thread, client), False
        elif params.name == EVENT_TOOL:
            text, failed = await asyncio.to_thread(serve_event, served, params.arguments, thread, client), False
        else:
            text, failed = await asyncio.to_thread(_call, served, params.name, params.arguments, thread)
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    server: Server[object] = Server(
        "mdbrain",
        version=version("mdbrain"),
        instructions=None if is_switched_off() else read_template("mcp-instructions.txt").strip(),
        on_list_tools=list_tools,
        on_call_tool=call,
    )

    with closing(served):
        threading.Thread(target=warm_up, args=(served,), daemon=True).start()
        try:
            asyncio.run(_converse(server))
        except* BrokenPipeError:  # the host went away while it was being answered
            pass
