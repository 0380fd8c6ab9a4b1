"""Keeping the choice of protocol open after `server/discover`.

The SDK lets the first request fix it, but a client that tires of waiting for its probe goes on with `initialize`.
"""

from collections.abc import AsyncIterator
from typing import Any

import anyio
from mcp import types
from mcp.server import Server
from mcp.shared.message import SessionMessage

from vibemem.mcp.draining import Incoming, Send, connect

_GLANCE_SECONDS = 0.2


class Handshake:
    """Opening probes are answered on a connection of their own, and all else on the main one."""

    def __init__(self, server: Server[Any], send: Send) -> None:
        self._server, self._send = server, send
        self._probes: list[Incoming] = []
        self._answered = anyio.Event()

    async def serve(self, wire: AsyncIterator[Incoming]) -> None:
        await connect(self._server, self._requests(wire), self._answer)

    async def _answer(self, answer: SessionMessage) -> None:
        await self._send(answer)
        self._answered.set()

    async def _requests(self, wire: AsyncIterator[Incoming]) -> AsyncIterator[Incoming]:
        while item := await self._next(wire):
            message = getattr(item, "message", None)
            if not isinstance(message, types.JSONRPCRequest):
                yield item
            elif message.method == "server/discover":
                self._probes.append(item)
            else:
                yield item
                if message.method == "initialize":  # some clients hang up if the stale probe's answer comes first
                    await self._answered.wait()
                break
        await self._answer_probes()
        async for item in wire:
            yield item

    async def _next(self, wire: AsyncIterator[Incoming]) -> Incoming | None:
        """A probe is answered once nothing is waiting behind it."""
        if self._probes:
            with anyio.move_on_after(_GLANCE_SECONDS):
                return await anext(wire, None)
            await self._answer_probes()
        return await anext(wire, None)

    async def _answer_probes(self) -> None:
        async def probes() -> AsyncIterator[Incoming]:
            while self._probes:
                yield self._probes.pop(0)

        if self._probes:
            await connect(self._server, probes(), self._send)
