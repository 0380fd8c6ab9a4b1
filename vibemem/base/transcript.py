"""What was said in a session. The field names are those of the JSON output."""

from dataclasses import dataclass, field
from datetime import datetime

from vibemem.base.session import Session
from vibemem_providers.calls import Outcome
from vibemem_providers.model import Json, Kind


@dataclass(frozen=True)
class Message:
    """One turn: a prompt, a reply, thinking, a tool call, its result, or a summary."""

    id: str
    """From the transcript. Unlike `index`, it never changes."""
    index: int
    kind: Kind
    time: datetime | None
    text: str
    tool: str | None
    failed: bool
    """A tool call or its result, where the call failed."""
    rewound: bool
    """Taken back in the agent, or no longer in the transcript."""
    files_read: tuple[str, ...]
    files_written: tuple[str, ...]
    is_center: bool
    """The message that a context window was asked for."""
    input: Json | None = field(hash=False)
    """A tool call's arguments. None if they were not recorded, or its transcript went before they were kept."""
    command: str | None
    """The shell command that a call ran, or that the person typed."""
    outcome: Outcome | None
    exit_status: int | None
    """Of a tool call or its result."""
    call: int | None
    """On a result, and on a call that only polls a command: the index of that call, if it is in the same range."""
    branch: str | None
    folder: str | None
    model: str | None


@dataclass(frozen=True)
class Transcript:
    """A session with some or all of its messages."""

    session: Session
    messages: list[Message]


@dataclass(frozen=True)
class Image:
    """A picture that is kept with a message."""

    index: int
    """Of that message."""
    media_type: str
    data: bytes
