"""What the memory answers with. The field names are those of the JSON output."""

from dataclasses import dataclass
from datetime import datetime

from vibemem_providers.model import Kind


@dataclass(frozen=True)
class Session:
    """One run of an agent, or of a sub-agent."""

    session: str
    """The id, `<provider>:<native id>`."""
    provider: str
    parent: str | None
    """The session that started this sub-agent."""
    title: str
    project: str | None
    project_path: str | None
    cwd: str | None
    """The folder it started in, which may be a worktree or a subfolder of `project_path`."""
    branch: str | None
    model: str | None
    host: str
    """The machine that first indexed it."""
    started: datetime | None
    updated: datetime | None
    headless: bool
    message_count: int
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    source_gone: bool
    """This machine has no transcript of it."""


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


@dataclass(frozen=True)
class Transcript:
    """A session with some or all of its messages."""

    session: Session
    messages: list[Message]
