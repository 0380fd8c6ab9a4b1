"""What the list is a list of, and reading it from the memory."""

from dataclasses import dataclass, field, replace
from typing import Any, cast

from vibemem import Filters, Memory, NoteHit, NotFoundError, Results, Session
from vibemem.base.session import DOCUMENT
from vibemem.search.request import Sort

PAGE = 40
THIS_PROJECT = "."
_EVER = "2000-01-01"
_LINES_PER_HIT = 4  # or two, in a list that has half the screen


@dataclass(frozen=True)
class Scope:
    query: str = ""
    filters: Filters = field(default_factory=Filters)
    like: Session | None = None
    sort: Sort = "relevance"
    team: bool = False

    @property
    def is_search(self) -> bool:
        return bool(self.query.strip() or self.like or self.team or self.filters.get("provider") == DOCUMENT)

    def filtered(self, changes: Filters) -> "Scope":
        """A value of None lifts that filter."""
        merged: dict[str, Any] = {**self.filters, **changes}
        return replace(self, filters=cast(Filters, {name: value for name, value in merged.items() if value}))


@dataclass(frozen=True)
class Listing:
    scope: Scope
    rows: list[Session] = field(default_factory=list)
    """They are `Hit`s if the scope is a search."""
    read: int = 0
    """The offset of the next page."""
    more: bool = False
    results: Results | None = None
    hidden_by_filters: bool = False
    """There are no rows, and without the filters there would be."""

    @property
    def notes(self) -> list[NoteHit]:
        return self.results.notes if self.results else []

    @property
    def words(self) -> str:
        """What to mark in a session: the query and its corrections, in the kind of message that was asked for."""
        if not self.scope.query.strip():
            return ""
        kind = self.scope.filters.get("kind")
        corrected = self.results.corrections.values() if self.results else ()
        return " ".join([*([f"kind:{kind}"] if kind else []), *corrected, self.scope.query])

    def position(self, id: str | None) -> int | None:
        return next((at for at, row in enumerate(self.rows) if row.reference == id), None)


def screenful(lines: int) -> int:
    """Enough rows to fill the list in a terminal of so many lines, and to let it scroll."""
    return lines // _LINES_PER_HIT + 2


def fetch(memory: Memory, scope: Scope, limit: int = PAGE, offset: int = 0) -> Listing:
    results = None
    if scope.is_search:
        like = scope.like.session if scope.like else None
        is_blank = scope.team and not (scope.query.strip() or scope.filters)
        filters = Filters(since=_EVER) if is_blank else scope.filters  # a search of nothing finds nothing
        results = memory.search(
            scope.query, limit=limit, offset=offset, sort=scope.sort, like=like, team=scope.team, **filters
        )
    rows = list(results.hits) if results else memory.sessions(limit=limit, offset=offset, **scope.filters)
    hidden = bool(not rows and not offset and scope.filters and fetch(memory, replace(scope, filters={}), 1).rows)
    return Listing(scope, list(rows), offset + len(rows), len(rows) == limit, results, hidden)


def extended(memory: Memory, listing: Listing) -> Listing:
    """With the next page. A session that was indexed meanwhile shifts the pages, so a row may come twice."""
    page = fetch(memory, listing.scope, offset=listing.read)
    listed = {row.reference for row in listing.rows}
    rows = listing.rows + [row for row in page.rows if row.reference not in listed]
    return replace(listing, rows=rows, read=page.read, more=page.more)


def refreshed(memory: Memory, listing: Listing, selected: Session | None) -> Listing:
    """The same list again. If newer rows have pushed the selected one off its end, that one keeps its place."""
    fresh = fetch(memory, listing.scope, max(PAGE, listing.read))
    if selected and fresh.more and fresh.position(selected.reference) is None:
        try:
            now = memory.session(selected.reference)
        except NotFoundError:
            return fresh
        fresh.rows.insert(listing.position(selected.reference) or 0, replace(selected, **vars(now)))
    return fresh
