"""What is found in a session's history. The field names are those of the JSON output."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Quote:
    """A message that the handoff repeats."""

    index: int
    text: str
    """Of a long message, only the start."""


@dataclass
class PlanItem:
    """A line of the agent's own plan."""

    status: str
    text: str


@dataclass
class FailedCommand:
    """All the failures of one command."""

    command: str
    count: int
    index: int
    """Of its last failure."""
    error: str
    """The most telling line of that output. Empty if none tells of an error."""
    passed_later: bool
    """The same command or a broader one did."""
    since: str | None = None
    """What else happened that may have settled it, in a few words."""


@dataclass(frozen=True)
class Commit:
    """A git commit that a session made."""

    hash: str | None
    """As git printed it. None if git was told to be quiet."""
    subject: str


@dataclass(frozen=True)
class FileDiff:
    """What became of one file."""

    path: str
    """From the top of the project."""
    patch: str
    exact: bool
    """Otherwise the record lacks something, such as line numbers or what a command did."""


@dataclass(frozen=True)
class Diff:
    """What a session changed. Its files' patches, joined in this order, are for `git apply`."""

    session: str
    files: list[FileDiff]
    notices: list[str]
    """What is left out, or could not be made exact."""


@dataclass(frozen=True)
class FileText:
    """A file, rebuilt from the record."""

    path: str
    text: str
    session: str
    index: int
    time: datetime | None
    """These three tell of the call that last wrote it or read it whole."""
    redacted: bool
    notices: list[str]
