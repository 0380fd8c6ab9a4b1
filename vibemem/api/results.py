"""What `Memory.search` answers with: a page of sessions, and the notes beside them."""

from dataclasses import dataclass, field
from typing import Literal

from vibemem.notes.models import NoteHit
from vibemem.search.hits import Hit, Match


@dataclass(frozen=True)
class Results:
    query: str
    match: Match | Literal["none"]
    """That of the first hit."""
    total: int
    """The sessions that paging reaches, partial matches included."""
    hits: list[Hit]
    corrections: dict[str, str] = field(default_factory=dict)
    """Each misspelt or unfinished word, and what was searched for in its place, such as `kube*` for `kube`."""
    notices: list[str] = field(default_factory=list)
    """Sentences for the reader, such as why nothing was found."""
    notes: list[NoteHit] = field(default_factory=list)
    """Up to three that match, on the first page. `match` and `total` are of the sessions alone."""
    why_lexical: str | None = None
    """The notice, if there is one, that search by meaning could not be used. It is given once only."""
    partial: int = 0
    """How many of `total` lack a word of the query: their `match` is `some` or `meaning`."""
    more_may_match: bool = False
    """`total` is only a lower bound, since a prefix was too common to look for everywhere."""
