"""Driving `vibemem mcp` as a subprocess, with the SDK's client."""

from contextlib import contextmanager
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from support.home import VIBEMEM


class Agent:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def tools(self):
        return self._portal.call(self.client.list_tools).tools

    def result(self, tool, meta=None, **arguments):
        return self._portal.call(partial(self.client.call_tool, tool, arguments, meta=meta))

    def ask(self, tool, **arguments):
        """The text of an answer. On a busy machine the server may say that it is behind, and is then asked again."""
        for _ in range(200):
            [block] = (result := self.result(tool, **arguments)).content
            if "Ask again shortly" not in block.text:
                break
        assert not result.is_error, block.text
        return block.text

    def refusal(self, tool, **arguments):
        """The text of a tool error."""
        result = self.result(tool, **arguments)
        [block] = result.content
        assert result.is_error, block.text
        return block.text


@contextmanager
def connected(home, *flags, name="test-client", mode="auto", cwd=None, **variables):
    """`mode` is "auto" for the `server/discover` handshake and "legacy" for `initialize`. Each start takes a second."""
    program, *arguments = VIBEMEM
    server = StdioServerParameters(
        command=program, args=[*arguments, *flags, "mcp"], env=home.env | variables, cwd=cwd or home.path
    )
    client = Client(server, mode=mode, client_info=Implementation(name=name, version="1"))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Agent(portal, client)
