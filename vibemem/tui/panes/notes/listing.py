"""Which notes are listed, and reading them from the memory."""

from contextlib import suppress
from dataclasses import dataclass, field

from vibemem import Memory, Note, NotFoundError

PAGE = 60


@dataclass(frozen=True)
class NoteScope:
    query: str = ""
    kind: str | None = None
    state: str | None = None
    this_project: bool = False


@dataclass(frozen=True)
class NoteListing:
    scope: NoteScope
    notes: list[Note] = field(default_factory=list)
    """They are `NoteHit`s if there is a query."""
    limit: int = PAGE
    more: bool = False
    notices: list[str] = field(default_factory=list)

    def position(self, id: str | None) -> int | None:
        return next((at for at, note in enumerate(self.notes) if note.id == id), None)


def fetch(memory: Memory, scope: NoteScope, limit: int = PAGE, always_listed: str | None = None) -> NoteListing:
    """The note `always_listed` is listed even if it is out of scope, as when a link leads to one that is archived."""
    notes, kind, state, everywhere = memory.notes, scope.kind, scope.state, not scope.this_project
    found: list[Note] = (
        [*notes.search(scope.query, limit=limit, kind=kind, state=state, all_projects=everywhere)]
        if scope.query.strip()
        else notes.list(limit=limit, kind=kind, state=state, all_projects=everywhere)
    )
    listing = NoteListing(scope, found, limit, len(found) == limit, notes.notices(scope.query))
    if always_listed and listing.position(always_listed) is None:
        with suppress(NotFoundError):
            found.insert(0, notes.get(always_listed))
    return listing
