"""Telling an agent's calls to vibemem from its other work. Indexed, they would crowd out what they found."""

import re

from vibemem.agents.tools import is_a
from vibemem_providers.model import Message

_OWN_TOOLS = ("search_memory", "get_session_context")
_SOUNDS_LIKE_A_SHELL = re.compile(r"(?i)bash|shell|exec|terminal|command|^!?$")  # MCP servers offer shells too
_OWN_COMMAND = re.compile(r"""(?xm)
        (?: ^ | [;&|(] | \b(?:cmd|command)["']?:\s*["'`] | \s-l?c\s++["']? ) [ \t]*+  # where a command starts
        (?: \w+=\S{0,500}+\s++ | (?:uvx|uv\s+run|pipx\s+run|python3?\s+-m|timeout\s+\d+)\s+ ){0,8}
        (?: [^\s;&|(]{0,200}/ )? vibemem \s+ (?: --(?:demo|db[=\s]\S+)\s+ )*
        (?: search|context|show|sessions|excluded|brief|why|note|log|review|dream|map ) \b
      | \btools (?: \.mcp__vibemem__ | \.vibemem\. | \[["']vibemem["']\] )""")
_REMEMBERED = 64


class OwnCalls:
    def __init__(self, calls: list[str]) -> None:
        self.calls = calls
        """The latest such calls, since an answer may come in a later read."""

    def include(self, message: Message) -> bool:
        if message.kind == "tool_result" or message.polls:
            return message.call in self.calls
        if message.kind != "tool_call":
            return False
        tool = message.tool or ""
        own = (
            "vibemem" in tool.lower()
            or tool in _OWN_TOOLS
            or ("vibemem" in message.text and (is_a("load_tools", tool) or _runs_vibemem(tool, message.text)))
        )
        if message.call in self.calls:
            self.calls.remove(message.call)  # some models use one call id again and again
        if own and message.call:
            self.calls = [*self.calls[-_REMEMBERED:], message.call]
        return own


def _runs_vibemem(tool: str, text: str) -> bool:
    is_shell = is_a("shell", tool) or _SOUNDS_LIKE_A_SHELL.search(tool)
    return bool(is_shell and _OWN_COMMAND.search(text[:20_000]))
