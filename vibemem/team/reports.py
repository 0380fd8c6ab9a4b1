"""What the team's commands answer with. The field names are those of the JSON output."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from vibemem.base.session import Session
from vibemem.text.phrases import counted_each


@dataclass(frozen=True)
class TeamMember:
    name: str
    """That of the PostgreSQL role."""
    active: bool
    """False once dismissed."""
    sessions: int
    notes: int


@dataclass(frozen=True)
class TeamStore:
    server: str
    version: int
    """Of its schema."""
    meaning: bool
    """It has pgvector, so it can search by meaning."""
    members: list[TeamMember]


@dataclass(frozen=True)
class SharedProject:
    """With what goes of it from this machine."""

    project: str
    path: str
    remote: str | None
    thinking: bool
    tool_output: bool
    sessions: int
    notes: int


@dataclass(frozen=True)
class SharePreview:
    share: SharedProject
    sessions: list[Session]
    """Newest first."""
    notes: list[str]
    """Their slugs."""
    replaces: bool
    """It is shared already with other options, so it will first be taken off, for all of the user's machines."""


@dataclass
class TeamSyncReport:
    sessions: int = 0
    messages: int = 0
    notes: int = 0
    """These three were sent."""
    removed: int = 0
    """Sessions and notes that were taken off the server."""
    warnings: list[str] = field(default_factory=list)

    def in_words(self) -> str:
        sent = counted_each({"session": self.sessions, "note": self.notes})
        parts = [sent and f"sent {sent}", self.removed and f"took {self.removed:,} off the server"]
        return ", and ".join(str(part) for part in parts if part) or "nothing to send"


@dataclass(frozen=True)
class TeamStatus:
    store: TeamStore
    member: str
    projects: list[SharedProject]
    unsent: int
    """Sessions and notes that the next sync will send or take off."""
    synced: datetime | None


@dataclass(frozen=True)
class Insight:
    """Something that at least three members have in common."""

    kind: Literal["file", "error"]
    project: str | None
    """Of a file."""
    subject: str
    members: int
    sessions: int
    failures: int
    """How often the error came, or a call failed right after the file was changed."""
