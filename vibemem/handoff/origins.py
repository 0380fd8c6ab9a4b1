"""What `why` answers with. The field names are those of the JSON output."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from vibemem.base.session import Session
from vibemem.history.results import Commit, Quote
from vibemem.notes.models import Note
from vibemem.text.phrases import counted


@dataclass(frozen=True)
class Origin(Session):
    """A session that wrote the file or made the commit."""

    index: int
    """The call that last did so, and the place to read on from."""
    time: datetime | None
    prompt: str
    """What was last asked before that call. A sub-agent's is its task."""
    prompt_index: int | None
    earlier_prompts: list[Quote]
    """Those behind its earlier writes, or the request that a mere go-ahead refers to. Oldest first."""
    writes: int
    files: list[str]
    commit: Commit | None

    @property
    def summary(self) -> str:
        """What it did, in a few words."""
        if self.commit:
            return " ".join(filter(None, ("committed", (self.commit.hash or "")[:12], self.commit.subject)))
        others = f" and {counted(len(self.files) - 1, 'other file')}" if len(self.files) > 1 else ""
        return f"{counted(self.writes, 'write')} to {self.files[0]}{others}"


@dataclass(frozen=True)
class Origins:
    target: str
    kind: Literal["path", "commit"]
    total: int
    sessions: list[Origin]
    """Latest first."""
    notices: list[str]
    """Sentences for the reader, such as why nothing was found."""
    notes: "list[Note]"
    """Up to ten that cite the path, on the first page."""
