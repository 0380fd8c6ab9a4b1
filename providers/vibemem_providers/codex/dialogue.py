"""One message per turn, although Codex writes most turns twice: as sent to the model, and as shown on screen.

Rows are lists and text is present only as checksums, because all of this goes into the checkpoint.
"""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeAlias

from vibemem_providers.codex.tools import Call, Output, script_call, script_tools
from vibemem_providers.model import Kind, Message, Rewind
from vibemem_providers.values import checksum

Side: TypeAlias = Literal["response", "event", "item"]

_MAX_SAYINGS = 24
_MAX_TURNS = 100
_MAX_CALLS = 48
_SPLIT_AT_ONCE = 1 << 20  # characters; a list of words is ten times the size of their text


class Place(NamedTuple):
    """Where and when a record was written."""

    session: str
    position: str
    time: int | None
    ordinal: int

    def id(self, content: str) -> str:
        return f"{self.position}-{checksum(content)}"


@dataclass(eq=False)
class Speech:
    """Prompts, replies and reasoning."""

    sayings: list[list[str]] = field(default_factory=list)
    """[checksum, message id, *sides that had it], since the speaker last changed."""
    prompting: bool = False
    turns: list[list[Any]] = field(default_factory=list)
    """[ordinal, message id] of the latest prompts that were not taken back."""

    def say(self, place: Place, side: Side, kind: Kind, text: str) -> list[Message]:
        """The message, unless another side has just told it. What one side tells twice was said twice."""
        if not (text := text.strip()):
            return []
        self.pass_to(prompting=kind in ("user", "tool_call"))
        mark = _mark(kind, text)
        for saying in reversed(self.sayings):
            if saying[0] == mark and side not in saying:
                saying.append(side)
                return []
        id = f"{place.position}-{mark}"
        self.sayings = [*self.sayings[-_MAX_SAYINGS:], [mark, id, side]]
        if self.prompting:
            self.turns = [*self.turns[-_MAX_TURNS:], [place.ordinal, id]]
        return [Message(place.session, id, kind, text, place.time, "spawn_agent" if kind == "tool_call" else None)]

    def pass_to(self, prompting: bool) -> None:
        if prompting != self.prompting:
            self.prompting, self.sayings = prompting, []

    def summarize(self, place: Place, text: str) -> Message:
        """A compaction summary. It was first written as a reply, which it now replaces."""
        as_reply = _mark("assistant", text)
        id = next((saying[1] for saying in reversed(self.sayings) if saying[0] == as_reply), place.id(text))
        return Message(place.session, id, "summary", text, place.time)

    def take_back(self, session: str, turns: int) -> list[Rewind]:
        if not turns or not self.turns:
            return []
        first = self.turns[-turns:][0][1]
        del self.turns[-turns:]
        self.sayings = []
        return [Rewind(session, first)]

    def turns_since(self, ordinal: int) -> int:
        return sum(start >= ordinal for start, _ in self.turns)


def _mark(kind: Kind, text: str) -> str:
    if kind in ("user", "tool_call"):  # the two sides join the parts of a prompt with different white space
        text = "".join(["".join(text[at : at + _SPLIT_AT_ONCE].split()) for at in range(0, len(text), _SPLIT_AT_ONCE)])
    return checksum(kind + text)


@dataclass(eq=False)
class ToolUse:
    """Calls and results. An event may repeat a direct call, or be the only trace of one that a script made."""

    calls: list[str] = field(default_factory=list)
    """The ids of the latest calls."""
    early_results: list[list[Any]] = field(default_factory=list)
    """[call id, message id, length, failed] of the events that came ahead of their call's output."""
    open_calls: list[str] = field(default_factory=list)
    script: str = ""
    """The call id of the latest script that does nothing but call tools that have events."""
    script_message: str = ""
    """The id of that script's message, until its first event takes that place."""
    script_events_due: int = 0
    script_event_failed: bool = False
    user_command: str = ""
    """The checksum of a `!` command that an event told, and a response item is about to repeat."""

    def call(self, place: Place, call_id: str, call: Call) -> Message:
        self.calls = [*self.calls[-_MAX_CALLS:], call_id]
        self.open_calls = [*self.open_calls[-_MAX_CALLS:], call_id]
        self.script_message = ""
        return _call(place, place.id(call_id), call_id, call)

    def run_script(self, place: Place, call_id: str, script: str, commands_have_events: bool) -> Message:
        tools = script_tools(script)
        message = self.call(place, call_id, script_call(script, tools))
        evented = ("apply_patch", "mcp__", *(("exec_command", "shell_command") if commands_have_events else ()))
        if tools and all(tool.startswith(evented) for tool in tools):
            self.script, self.script_message, self.script_events_due = call_id, message.id, len(tools)
            self.script_event_failed = False
            message.preview = True  # its first event says the same more plainly
        else:
            self.script = ""
        return message

    def output(self, place: Place, call_id: str, output: Output) -> list[Message]:
        if call_id in self.open_calls:
            self.open_calls.remove(call_id)
        all_told = self.script_events_due <= 0 and (self.script_event_failed or not output.failed)
        if self.script and call_id == self.script and all_told:
            return []  # what the script printed is an escaped copy of its events
        for early in self.early_results:
            if early[0] == call_id:
                self.early_results.remove(early)
                _, id, length, failed = early
                fuller = Output(output.text, failed or output.failed)
                return [_result(place, id, call_id, fuller)] if len(output.text) > length else []
        return [_result(place, place.id(f"={call_id}"), call_id, output)]

    def event(self, place: Place, call_id: str, call: Call, output: Output) -> list[Message]:
        result_id = place.id(f"={call_id}")
        if call_id in self.open_calls:
            self.open_calls.remove(call_id)
            early = [call_id, result_id, len(output.text), output.failed]
            self.early_results = [*self.early_results[-_MAX_CALLS:], early]
            return [replace(_result(place, result_id, call_id, output, call.reads), preview=True)]
        if call_id in self.calls:
            return []  # a long command has ended, and the polls on the way have told its output
        self.calls = [*self.calls[-_MAX_CALLS:], call_id]
        self.script_events_due -= 1
        self.script_event_failed |= output.failed
        id = place.id(call_id)
        if self.script_message:
            id, call_id, self.script_message = self.script_message, self.script, ""
        return [_call(place, id, call_id, call), _result(place, result_id, call_id, output)]

    def user_shell(self, place: Place, side: Side, call: Call, output: Output) -> list[Message]:
        command = checksum(call.text.strip())
        repeated = side == "response" and command == self.user_command
        self.user_command = "" if side == "response" else command
        id = place.id(call.text)
        return [] if repeated else [_call(place, id, id, call), _result(place, f"{id}=", id, output)]


def _call(place: Place, id: str, call_id: str, call: Call) -> Message:
    tool, text, reads, writes = call
    return Message(place.session, id, "tool_call", text, place.time, tool, call_id or None, False, reads, writes)


def _result(place: Place, id: str, call_id: str, output: Output, reads: tuple[str, ...] = ()) -> Message:
    text, failed = output
    return Message(place.session, id, "tool_result", text, place.time, None, call_id or None, failed, reads)
