"""The calls that `why` finds."""

from dataclasses import dataclass
from typing import NamedTuple

from vibemem.history.results import Commit


@dataclass(frozen=True)
class WriteOrCommit:
    """A tool call that wrote a file or made a commit."""

    session: int
    index: int
    time: int
    """Failing its own, the session's. 0 if neither is known."""
    path: str | None = None
    commit: Commit | None = None


class Findings(NamedTuple):
    calls: list[WriteOrCommit]
    notices: list[str]
