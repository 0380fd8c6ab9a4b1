"""Telling an agent's calls to vibemem from its other work. Indexed, they would crowd out what they found."""

import re
from dataclasses import replace

from vibemem.agents.shell import MODEL_RUN_OPENING
from vibemem.render.frame import CLOSING, OPENING
from vibemem.shell.command import Command, split_options
from vibemem.shell.lines import commands_in
from vibemem.shell.programs import is_glue, only_looks
from vibemem.shell.writes import written_by
from vibemem_providers.model import Message
from vibemem_providers.values import describe_call

_OWN_TOOLS = ("search_memory", "get_session_context")
_ANSWERING = re.compile("search|context|show|diff|cat|sessions|excluded|brief|why|note|log|review|dream|map")
_REMEMBERED = 64
_MIXED = "+"  # before the id of a command that does other work too
_ASKED = "?"  # before the id of a session in which a dream's prompt is the latest


class OwnCalls:
    def __init__(self, calls: list[str], tool_search: str | None) -> None:
        self.calls = calls
        """The latest such calls, since an answer may come in a later read."""
        self._tool_search = tool_search

    def include(self, message: Message) -> bool:
        """Whether it is a call to vibemem and nothing else, a dream's prompt, or the answer to either."""
        if self._is_dreamt(message):
            return True
        if message.kind == "tool_result" or message.polls:
            return message.call in self.calls
        if message.kind != "tool_call":
            return False
        tool, line = message.tool or "", message.command or ""
        commands = commands_in(line) if "vibemem" in line else []
        asks = any(map(_asks_vibemem, commands))
        own = (
            "vibemem" in tool.lower()
            or tool in _OWN_TOOLS
            or (tool == self._tool_search and "vibemem" in (message.text or describe_call(message.input)))
            or (asks and all(map(_does_no_more, commands)))
        )
        if self.calls:  # some models use one call id again and again
            self.calls = [call for call in self.calls if call.removeprefix(_MIXED) != message.call]
        if (own or asks) and message.call:
            self.calls = [*self.calls[-_REMEMBERED:], message.call if own else _MIXED + message.call]
        return own

    def _is_dreamt(self, message: Message) -> bool:
        """For a run whose folder is not recorded, or is another. What a person goes on to type there is kept."""
        if message.kind == "user":
            self.calls = [call for call in self.calls if call != _ASKED + message.session]
            self.calls += [_ASKED + message.session] * message.text.startswith(MODEL_RUN_OPENING)
        return bool(self.calls) and _ASKED + message.session in self.calls

    def without_answer(self, message: Message) -> Message:
        """Of vibemem's share in a mixed command's output, only what stands in its frame can be told from the rest."""
        if not self.calls or message.kind != "tool_result" or f"{_MIXED}{message.call}" not in self.calls:
            return message
        kept, *framed = message.text.split(OPENING)
        rests = (part.partition(f"\n{CLOSING}") for part in framed)
        return replace(
            message, text=kept + "".join(rest if closed else OPENING + quoted for quoted, closed, rest in rests)
        )


def _asks_vibemem(command: Command) -> bool:
    operands = split_options(command.words[1:], ("--db",))[1]
    return bool(command.program == "vibemem" and operands and _ANSWERING.fullmatch(operands[0]))


def _does_no_more(command: Command) -> bool:
    """It is vibemem, a filter of its answer, what it is fed, or the glue between."""
    feeds = command.stdin is not None and (command.position.captured or command.piped_to)
    passes_on = only_looks(command) and command.program != "xargs" and (command.piped_from or feeds)
    is_inert = is_glue(command) and command.program not in ("source", ".")
    return bool(_asks_vibemem(command) or passes_on or is_inert) and not written_by(command)
