"""Reading requests within limits. The SDK would hold a line of any size, and leave a deep one's id unanswered."""

import re
from contextlib import suppress
from typing import IO, Any

import anyio
import pydantic_core
from anyio.to_thread import run_sync
from mcp import types
from mcp.shared.message import SessionMessage

from vibemem.mcp.draining import Send

MAX_BYTES = 1 << 20

_EDGE_BYTES = 1024
_TOO_LONG = f"The request is longer than {MAX_BYTES >> 20} MiB, which is the limit. Send less at once."
_TOO_DEEP = "The request is nested more than 200 deep, which is the limit."  # of the SDK's parser

# Clients write the id either ahead of `params` or after it, so the two ends of a line are enough to find it.
_ID = rb'"id"\s*:\s*(-?\d+|"(?:[^"\\]|\\.)*")\s*'
_LEADING_ID = re.compile(rb"\s*\{[^{\[]*?" + _ID + b",")
_TRAILING_ID = re.compile(_ID + rb"(?:,[^{}\[\]]*)?\}\s*$")


class Lines(anyio.AsyncFile[str]):
    """A line that is past a limit is answered with an error, and passed over."""

    def __init__(self, wire: IO[Any], answer: Send) -> None:
        super().__init__(wire)
        self._wire, self._answer = wire, answer

    async def readline(self) -> str:
        while True:
            line: bytes = await run_sync(self._wire.readline, MAX_BYTES + 1)
            if len(line) > MAX_BYTES:
                await self._refuse(line, await run_sync(self._skip_rest, line), _TOO_LONG)
            elif _is_too_deep(text := line.decode(errors="replace")):
                await self._refuse(line, line, _TOO_DEEP)
            else:
                return text

    def _skip_rest(self, end: bytes) -> bytes:
        """Gives the end of the line."""
        while not end.endswith(b"\n") and (more := self._wire.readline(MAX_BYTES)):
            end = end[-_EDGE_BYTES:] + more
        return end

    async def _refuse(self, start: bytes, end: bytes, reason: str) -> None:
        error = types.ErrorData(code=types.INVALID_REQUEST, message=reason)
        id = _request_id(start[:_EDGE_BYTES], end[-_EDGE_BYTES:])
        await self._answer(SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=id, error=error)))


def _is_too_deep(line: str) -> bool:
    try:
        pydantic_core.from_json(line)
    except ValueError as error:
        return "recursion limit" in str(error)
    return False


def _request_id(start: bytes, end: bytes) -> int | str | None:
    if match := _LEADING_ID.match(start) or _TRAILING_ID.search(end):
        with suppress(ValueError):
            id: int | str = pydantic_core.from_json(match[1])
            return id
    return None
