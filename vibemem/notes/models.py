"""A note as it is read. The field names are those of the JSON output."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal, TypeAlias, TypedDict, get_args

from vibemem.base.errors import InvalidInputError

NoteKind: TypeAlias = Literal["decision", "fact", "failure", "architecture", "preference", "todo"]
NoteState: TypeAlias = Literal["candidate", "active", "archived"]
Validity: TypeAlias = Literal["valid", "moved", "stale", "unverifiable"]
Verdict: TypeAlias = Literal["useful", "stale", "wrong"]

KINDS: tuple[NoteKind, ...] = get_args(NoteKind)
STATES: tuple[NoteState, ...] = get_args(NoteState)
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


class OutdatedError(InvalidInputError):
    """The note has changed since it was read, or an agent did not say which revision it read."""

    def __init__(self, message: str, current: str) -> None:
        super().__init__(message)
        self.current = current


@dataclass(frozen=True)
class Author:
    """Who writes or reads a note."""

    kind: Literal["person", "agent", "import"] = "person"
    name: str | None = None
    """The agent, or the tool that the note was imported from."""
    session: str | None = None
    """The agent's session, where it is known."""

    @property
    def label(self) -> str:
        if self.kind == "import":
            return f"{self.name} import"
        return self.name or self.kind


PERSON = Author()


class NoteAttributes(TypedDict, total=False):
    """What `add` and `edit` can set. An edit adds to the lists, and None leaves a value as it is."""

    kind: str | None
    project: str | None
    """A project's name or folder. The current one by default."""
    is_global: bool | None
    slug: str | None
    aliases: Sequence[str] | None
    tags: Sequence[str] | None
    pinned: bool | None
    ttl: str | None
    """How long until it expires, such as `30d`, or `never`."""
    due: str | None
    """For a todo: a date, `today`, `tomorrow`, or a time from now such as `2w`."""
    cite: Sequence[str] | None
    """Each `PATH`, `PATH:FIRST-LAST` or `PATH#symbol`. These replace earlier citations of the same file."""
    messages: Sequence[str] | None
    """Each `SESSION:INDEX`."""


@dataclass(frozen=True)
class Evidence:
    """A citation as it stands now: lines or a symbol in a file, a message, or the work of an agent's turn."""

    validity: Validity
    path: str | None = None
    """From the top of the project. If the lines have moved, this and the next two say where to."""
    first_line: int | None = None
    last_line: int | None = None
    session: str | None = None
    message: str | None = None
    index: int | None = None
    symbol: str | None = None
    commits: tuple[str, ...] = ()
    """With `files`, the work of the turn that the message began. A note without a citation rests on that."""
    files: tuple[str, ...] = ()

    @property
    def place(self) -> str:
        if self.path is None:
            work = [*(f"commit {commit}" for commit in self.commits), *self.files]
            named = ", ".join(work[:3]) + ", …" * (len(work) > 3)
            return f"{self.session}:{self.index}" + (f" (that turn's {named})" if work else "")
        if self.symbol:
            return f"{self.path}#{self.symbol}"
        lines = dict.fromkeys(str(line) for line in (self.first_line, self.last_line) if line)
        return f"{self.path}:{'-'.join(lines)}" if lines else self.path


@dataclass(frozen=True)
class Note:
    """Something that a person or an agent chose to remember, as its current revision has it."""

    id: str
    slug: str
    revision: str
    kind: NoteKind
    state: NoteState
    text: str
    aliases: tuple[str, ...]
    tags: tuple[str, ...]
    project: str | None
    """None for a global note."""
    project_path: str | None
    """On the machine where it was written."""
    author: Author
    """Who wrote this wording."""
    pinned: bool
    created: datetime
    updated: datetime
    expires: datetime | None
    expired: bool
    due: date | None
    evidence: list[Evidence]
    stale: bool
    """Code that it cites has changed, the work that it rests on is gone, or the last feedback called it stale."""
    strength: float
    """1 when fresh, up to 2 if it has proved useful, and towards 0 as it goes unused."""
    superseded_by: str | None
    clashes: tuple[str, ...]
    """Revisions that were made alongside this one, and wait for a person to choose."""
    deleted: bool
    proposals: tuple[str, ...]
    """Revisions that propose to change the user's note, and wait in the review queue."""
    withheld: bool
    """It is pinned or global and came from someone else's file, so it is not briefed until it is approved."""


@dataclass(frozen=True)
class NoteHit(Note):
    snippet: str
    highlights: list[tuple[int, int]]
    match: Literal["all", "some", "corrected", "meaning"]
    score: float
    """Only orders the hits of one answer."""


@dataclass(frozen=True)
class NoteCounts:
    active: int
    candidate: int
    archived: int
    deleted: int
    clashes: int
    due: int
    """Active todos that are due today or earlier."""
    recalls: int
    recalled: int
    """Notes that were ever recalled or given feedback."""
    proved_useful: int
    """Those of them that were called useful."""


def check_choice(name: str, value: str, known: Sequence[str]) -> None:
    if value not in known:
        raise InvalidInputError(f"There is no {name} {value[:40]!r}. Use one of: {', '.join(known)}.")
