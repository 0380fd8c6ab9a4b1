"""A session as the memory tells of it. The field names are those of the JSON output."""

from dataclasses import dataclass, field
from datetime import datetime

DOCUMENT = "document"
"""The provider of the files in the folders that the setting `documents` names."""


def is_document(id: str) -> bool:
    return id.startswith(f"{DOCUMENT}:")


@dataclass(frozen=True)
class Session:
    """One run of an agent, or of a sub-agent. In a search it may be a document, whose messages are its sections."""

    session: str
    """The id, `<provider>:<native id>`."""
    provider: str
    parent: str | None
    """The session that started this sub-agent."""
    title: str
    project: str | None
    project_path: str | None
    cwd: str | None
    """The folder it started in, which may be a worktree or a subfolder of `project_path`. A document's file."""
    checkout: str | None
    """The top of the working tree that `cwd` is in."""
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
    prompts_only: bool
    """No machine has given its transcript. What the person typed was recovered from the agent's prompt history."""
    starred: bool
    tags: tuple[str, ...]
    revived_from: str | None
    """The session that it goes on from, which has the earlier turns."""
    foreign: bool = field(default=False, kw_only=True)
    """It came from someone else's file, so it is not briefed, dreamt of, shared or counted as the user's work."""
    member: str | None = field(default=None, kw_only=True)
    """Who shared it, if it was read from the team's server."""

    @property
    def reference(self) -> str:
        """What names it in a command or a call. Two members may have shared the same session."""
        return f"{self.member}@{self.session}" if self.member else self.session
