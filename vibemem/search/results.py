"""What a search answers with."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

from vibemem.session import Session
from vibemem_providers.model import Kind

if TYPE_CHECKING:
    from vibemem.notes.reports import NoteHit

Match: TypeAlias = Literal["all", "some", "corrected", "meaning"]
Sort: TypeAlias = Literal["relevance", "recent"]


@dataclass(frozen=True)
class Hit(Session):
    """A session, with its best message."""

    index: int
    kind: Kind
    snippet: str
    highlights: list[tuple[int, int]]
    """Half-open ranges of code points in `snippet`."""
    match: Match
    matches: int
    """How many of the session's messages match."""
    score: float
    """Only orders the hits of one answer."""
    explanation: list[str] = field(default_factory=list)
    """Why it ranks where it does, if that was asked for."""


@dataclass(frozen=True)
class Results:
    query: str
    match: Match | Literal["none"]
    """That of the first hit."""
    total: int
    """Sessions that match. Above 1,000, or from 200 with `typing`, it may be a lower bound."""
    hits: list[Hit]
    corrections: dict[str, str] = field(default_factory=dict)
    """Each misspelt word, and what was searched for in its place."""
    notices: list[str] = field(default_factory=list)
    """Sentences for the reader, such as why nothing was found."""
    notes: "list[NoteHit]" = field(default_factory=list)
    """Up to three that match, on the first page. `match` and `total` are of the sessions alone."""
    why_lexical: str | None = None
    """The notice, if there is one, that search by meaning could not be used. It is given once only."""
