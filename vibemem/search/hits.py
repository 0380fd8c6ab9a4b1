"""What a search finds."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from vibemem.base.session import Session
from vibemem.search.terms import Term
from vibemem_providers.model import Kind

Match: TypeAlias = Literal["all", "some", "corrected", "meaning"]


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
class Page:
    hits: list[Hit]
    total: int
    """Of all pages."""
    partial: int
    """How many of them lack a word."""
    more_may_match: bool
    corrections: dict[str, Term]
    """By the word as it was typed, what was searched for in its place."""
    notices: list[str]
    why_lexical: str | None
    """Set if search by meaning is on but could not be used."""
