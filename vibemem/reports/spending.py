"""The tokens that the filters let in, each by its own request's time, branch and model."""

from collections.abc import Collection
from typing import NamedTuple

from vibemem.base.filters import Filters
from vibemem.reports import sql
from vibemem.store.database import Database
from vibemem.store.filters import Selection, select


class Spent(NamedTuple):
    """Requests that are alike in all that a price or a row depends on, or the totals of a session that has none."""

    session: int
    branch: str | None
    model: str | None
    time: int | None
    """Of the earliest. None if it is not recorded."""
    started: int | None
    updated: int | None
    """Of the session."""
    size: int | None
    """The whole input of the largest. None for totals."""
    input: int
    output: int
    cache_read: int
    cache_write: int
    cache_write_1h: int

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


class Spending:
    def __init__(self, db: Database, filters: Filters) -> None:
        self._db = db
        self.selection = select(db, filters)
        # A request may lie outside its session's first and last message.
        self.at_any_time: Selection = select(db, {**filters, "since": None, "until": None}).of_whole_sessions()

    def gather(self, thresholds: Collection[int] = ()) -> tuple[list[Spent], list[Spent]]:
        """What counts, and what is left out because it has no time and its session lies only partly in the period.

        Requests on different sides of one of the `thresholds` of size are kept apart.
        """
        since, until = self.selection.since, self.selection.until
        rows = sql.requests(self._db, self.at_any_time, self.selection, thresholds)
        counted, undecided = [], []
        for each in map(Spent._make, rows + sql.bare_totals(self._db, self.selection)):
            first, last = each.started or 0, each.updated or 1 << 62
            if each.time is not None or ((since or 0) <= first and last <= (until or last)):
                counted.append(each)
            elif (since or 0) <= last and first <= (until or first):
                undecided.append(each)
        return counted, undecided
