"""What `brief`, `recall` and `why` answer with. The field names are those of the JSON output."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from vibemem.base.session import Session
from vibemem.history.results import Commit, FailedCommand, PlanItem, Quote
from vibemem.notes.models import Note
from vibemem.text.phrases import counted


@dataclass(frozen=True)
class Handoff(Session):
    """A session, and how it left things. Lists of files, failures and commits start with the latest."""

    goal: Quote | None
    last_prompt: Quote | None
    """None if that is the goal."""
    last_answer: Quote | None
    open_items: list[PlanItem]
    files_written: list[str]
    failed_commands: list[FailedCommand]
    commits: list[Commit]
    cut_off: str | None
    """How it broke off, if it did not end with an answer."""
    read_from: int
    """The index that the lists start at. It is 0 unless the session is very long."""
    structured: bool
    """False if calls were kept as text only, as by an earlier release. Then the lists lack all but edited files."""


@dataclass(frozen=True)
class Recall:
    """What is offered to a prompt."""

    text: str
    """For an agent to read: framed as quoted data, and empty when there is nothing to offer."""
    ids: list[str]
    """Of the notes and sessions in it."""


@dataclass
class Brief:
    """Where a project stands."""

    text: str
    """For an agent to read: framed as quoted data, and empty when there is nothing to say."""
    project: str | None
    last_session: Handoff | None
    other_sessions: list[Session]
    """The project's next most recent ones."""
    notes: list[Note]
    """Those that the text has room for, in its order."""
    reviews: int
    """How many things wait for a person in `review`, in all projects."""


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
    notes: list[Note]
    """Up to ten that cite the path, on the first page."""
