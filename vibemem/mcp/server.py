"""The server, and serving it over stdio. The SDK speaks both handshakes, and keeps stray output off the wire."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from vibemem.base.errors import ConfigError, InvalidInputError
from vibemem.base.version import __version__
from vibemem.config import Settings
from vibemem.mcp import session_tools
from vibemem.mcp.caller import Caller
from vibemem.mcp.catching_up import CatchingUp
from vibemem.mcp.handshake import Handshake
from vibemem.mcp.lines import Lines
from vibemem.mcp.tool import Tool
from vibemem.mcp.tool_run import TOOLS, ToolRun, open_memory

_INSTRUCTIONS = (
    "vibemem remembers the past sessions of all of the user's coding agents. Search it before solving what may "
    "have been solved before, and whenever the user refers to earlier work."
)


def serve(settings: Callable[[], Settings], folder: str, started: int) -> None:
    """Until stdin closes. `folder` is the agent's, and `started` is when it started this process."""
    with CatchingUp(partial(open_memory, settings)) as catching_up:
        server = tool_server(settings, catching_up, partial(caller_of, folder, started))
        try:
            anyio.run(_over_stdio, server)
        except* (BrokenPipeError, anyio.BrokenResourceError):
            pass  # the client was killed


def caller_of(folder: str, started: int, context: ServerRequestContext[Any], is_parent: bool = True) -> Caller:
    client = context.session.client_params
    return Caller(client.client_info.name if client else "", context.meta or {}, folder, started, is_parent)


def tool_server(
    settings: Callable[[], Settings], catching_up: CatchingUp, identify: Callable[[ServerRequestContext[Any]], Caller]
) -> Server[Any]:
    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listed(tool) for tool in _offered(settings)])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            run = ToolRun(settings, catching_up, identify(context), params.name, params.arguments or {})
            text, failed = await run.run()
        except InvalidInputError as error:
            text, failed = str(error), True
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    return Server(
        "vibemem", version=__version__, instructions=_INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )


def _offered(settings: Callable[[], Settings]) -> list[Tool]:
    with suppress(ConfigError):  # a call will say what is wrong
        if not settings().notes_enabled:
            return session_tools.TOOLS
    return list(TOOLS.values())


def _listed(tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(read_only_hint=tool.read_only)
    return types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema, annotations=hints)


async def _over_stdio(server: Server[Any]) -> None:
    async def send(answer: SessionMessage) -> None:
        await wire_out.send(answer)

    async with stdio_server(Lines(sys.stdin.buffer, send)) as (wire_in, wire_out), wire_in, wire_out:
        await Handshake(server, send).serve(aiter(wire_in))
