"""What `brief` answers with. The field names are those of the JSON output."""

from dataclasses import dataclass

from vibemem.base.session import Session
from vibemem.history.results import Commit, FailedCommand, PlanItem, Quote
from vibemem.notes.models import Note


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


@dataclass
class Brief:
    """Where a project stands."""

    text: str
    """For an agent to read: framed as quoted data, and empty when there is nothing to say."""
    project: str | None
    last_session: Handoff | None
    other_sessions: list[Session]
    """The project's next most recent ones."""
    notes: "list[Note]"
    """Those that the text has room for, in its order."""
    reviews: int
    """How many things wait for a person in `review`, in all projects."""
