"""Answering what was already asked when stdin closes. The SDK would cancel it at once."""

from collections.abc import AsyncIterable, Awaitable, Callable
from typing import Any

import anyio
from mcp import types
from mcp.server import Server
from mcp.shared.message import SessionMessage

_DEADLINE_SECONDS = 10
_POLL_SECONDS = 0.02

Incoming = SessionMessage | Exception
Send = Callable[[SessionMessage], Awaitable[None]]


async def connect(server: Server[Any], wire: AsyncIterable[Incoming], send: Send) -> None:
    """Run the server on the wire, keeping the end of input back while a request is unanswered."""
    to_server, requests = anyio.create_memory_object_stream[Incoming]()
    answers, from_server = anyio.create_memory_object_stream[SessionMessage]()
    unanswered: set[str] = set()

    async def relay_requests() -> None:
        async with to_server:
            async for item in wire:
                match getattr(item, "message", None):
                    case types.JSONRPCRequest(id=id):
                        unanswered.add(str(id))
                    case types.JSONRPCNotification(method="notifications/cancelled", params={"requestId": id}):
                        unanswered.discard(str(id))
                await to_server.send(item)
            with anyio.move_on_after(_DEADLINE_SECONDS):
                while unanswered:
                    await anyio.sleep(_POLL_SECONDS)

    async def relay_answers() -> None:
        async with from_server:
            async for item in from_server:
                await send(item)
                if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                    unanswered.discard(str(item.message.id))

    async with anyio.create_task_group() as tasks, answers:
        tasks.start_soon(relay_requests)
        tasks.start_soon(relay_answers)
        await server.run(requests, answers, server.create_initialization_options())
