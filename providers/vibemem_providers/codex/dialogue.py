"""One message per turn, although Codex writes most turns twice: as sent to the model, and as shown on screen.

Rows are lists and text is present only as checksums, because all of this goes into the checkpoint.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from vibemem_providers.model import Image, Kind, Message, Rewind
from vibemem_providers.values import checksum

Side: TypeAlias = Literal["response", "event", "item", "goal"]

_MAX_SAYINGS = 24
_MAX_TURNS = 100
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

    def say(self, place: Place, side: Side, kind: Kind, text: str, images: tuple[Image, ...] = ()) -> list[Message]:
        """The message, unless another side has just told as much. What one side tells twice was said twice."""
        if not (text := text.strip()) and not images:
            return []
        self.pass_to(prompting=kind in ("user", "tool_call"))
        mark = _mark(kind, text)
        if saying := next((each for each in reversed(self.sayings) if each[0] == mark and side not in each), None):
            saying.append(side)
            return [_message(place, saying[1], kind, text, images)] if images else []
        id = f"{place.position}-{mark}"
        self.sayings = [*self.sayings[-_MAX_SAYINGS:], [mark, id, side]]
        if self.prompting and side != "goal":
            self.turns = [*self.turns[-_MAX_TURNS:], [place.ordinal, id]]
        return [_message(place, id, kind, text, images)]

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


def _message(place: Place, id: str, kind: Kind, text: str, images: tuple[Image, ...]) -> Message:
    message = Message(place.session, id, kind, text, place.time, images=images)
    if kind == "tool_call":
        message.tool, message.input = "spawn_agent", {"message": text}
    elif kind == "tool_result":
        message.outcome = "unknown"
    return message


def _mark(kind: Kind, text: str) -> str:
    if kind in ("user", "tool_call"):  # the two sides join the parts of a prompt with different white space
        text = "".join(["".join(text[at : at + _SPLIT_AT_ONCE].split()) for at in range(0, len(text), _SPLIT_AT_ONCE)])
    return checksum(kind + text)
