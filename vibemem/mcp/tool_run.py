"""Running one tool call: on a thread and a connection of its own, for a bounded time, and into the audit log."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import anyio
import anyio.to_thread

from vibemem.api.memory import Memory
from vibemem.base import audit_log
from vibemem.base.errors import BusyError, CancelledError, InvalidInputError, VibememError
from vibemem.config import Settings
from vibemem.mcp import note_tools, session_tools
from vibemem.mcp.caller import Caller
from vibemem.mcp.catching_up import CatchingUp
from vibemem.mcp.tool import Answer, Call, Tool
from vibemem.mcp.upgrades import refuse_if_upgraded
from vibemem.mcp.wording import in_tool_terms
from vibemem.render.frame import defused
from vibemem.render.sections import shortened
from vibemem.text.clean import clean, one_line
from vibemem.text.scrub import Scrubber

_OPENING_SECONDS = 3
_ANSWERING_SECONDS = 25
_ERROR_BYTES = 1000
_CAVEAT_BYTES = 300
_LOGGED_LENGTH = 300
_LONGEST_READ = 65_536  # more is left out whole, since half a secret is not recognised

TOOLS = {tool.name: tool for tool in (*session_tools.TOOLS, *note_tools.TOOLS)}

_scrubber = lru_cache(maxsize=1)(Scrubber)


def open_memory(settings: Callable[[], Settings]) -> Memory:
    refuse_if_upgraded()
    return Memory(settings())


@dataclass
class ToolRun:
    settings: Callable[[], Settings]
    """Read for each call, so that a new exclusion or redaction rule holds in a server that is already running."""
    catching_up: CatchingUp
    caller: Caller
    name: str
    arguments: Mapping[str, Any]
    _given_up: bool = False

    async def run(self) -> tuple[str, bool]:
        """The text to send, and whether it is an error."""
        outcome = "cancelled"
        try:
            text, outcome = await self._in_time()
            return clean(text), False
        except VibememError as error:
            outcome = f"error: {type(error).__name__}"
            return defused(shortened(in_tool_terms(str(error)), _ERROR_BYTES)), True
        except Exception as error:
            logging.getLogger(__name__).exception("A tool call failed.")
            outcome = f"error: {type(error).__name__}"
            return f"vibemem failed ({type(error).__name__}). Try other arguments, or run `vibemem doctor`.", True
        finally:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(self._log, outcome)

    async def _in_time(self) -> Answer:
        """A wait for a lock may be longer than an agent waits for an answer."""
        if (tool := TOOLS.get(self.name)) is None:
            raise InvalidInputError(f"There is no such tool. Use one of: {', '.join(TOOLS)}.")
        arguments = tool.checked(self.arguments)
        with anyio.move_on_after(_OPENING_SECONDS) as opening:
            memory = await anyio.to_thread.run_sync(open_memory, self.settings, abandon_on_cancel=True)
        if opening.cancelled_caught:
            raise BusyError("The database is locked by another process. Try again in a moment.")
        try:
            with anyio.move_on_after(_ANSWERING_SECONDS):
                return await anyio.to_thread.run_sync(self._answer, memory, tool, arguments, abandon_on_cancel=True)
            raise BusyError("That took too long. Ask for less, or try again in a moment.")
        finally:
            self._given_up = True
            with suppress(Exception):  # it is closed by now, unless it is still at work
                memory.interrupt()

    def _answer(self, memory: Memory, tool: Tool, arguments: dict[str, Any]) -> Answer:
        with memory:
            caveat = self.catching_up.wait()
            if self._given_up:
                raise CancelledError("Nobody is waiting for the answer.")
            return tool.function(Call(memory, self.caller, shortened(caveat, _CAVEAT_BYTES)), **arguments)

    def _log(self, outcome: str) -> None:
        with suppress(VibememError):  # without the redaction rules, nothing can be logged safely
            settings = self.settings()
            scrubber = _scrubber(settings.redact_patterns, settings.redact_personal)
            asked = " ".join(
                "=".join(scrubber.field(text) if len(text) <= _LONGEST_READ else "…" for text in (name, str(value)))
                for name, value in list(self.arguments.items())[:20]
                if value not in (None, "")
            )
            actor, action = (one_line(scrubber.field(text), 40) for text in (self.caller.name, self.name))
            audit_log.record(settings.db, actor, action, one_line(asked, _LOGGED_LENGTH), outcome)
