"""The full-text tables, as one search sees them.

Only rowids are read. They are addresses, so they give counts, kinds and neighbours with no join, for a small part
of what bm25() would cost.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping

from vibemem.search.memo import until_changed
from vibemem.search.postings import Addresses, Postings
from vibemem.search.scope import Scope
from vibemem.search.sql import archive
from vibemem.search.sql.words import TALK, TITLES, TOOL, rowids
from vibemem.search.terms import Phrase, Term
from vibemem.store.addresses import SESSION_SHIFT
from vibemem.store.database import Database

# FTS5 merges all the words with a prefix before it gives one row, so one that is too broad counts as a whole word.
_ENOUGH_TALK_ROWS = 2000
_AFFORDABLE_ROWS = 750
_NARROWING_PER_LETTER = 8


class Index:
    def __init__(self, db: Database, scope: Scope, *, exact: bool) -> None:
        """With `exact`, no prefix is too broad."""
        self.db, self.scope, self.totals, self._exact = db, scope, archive.totals(db), exact
        self._terms: dict[str, Postings] = {}

    def of(self, term: Term) -> Postings:
        if term.expression not in self._terms:
            self._terms[term.expression] = self._read_term(term)
        return self._terms[term.expression]

    def matching(self, expression: str, tables: Iterable[str] = (TALK, TOOL)) -> Postings:
        postings = Postings()
        for table in tables:
            self.add_matches(postings, expression, table)
        return postings

    def add_matches(self, postings: Postings, expression: str, table: str) -> None:
        if table not in self.scope.tables:
            return
        postings.rows[table], found = _matches(self.db, table, expression)
        for session in self.scope.admit(found):
            if own := self.scope.sift(session, found[session]):
                postings.found[table][session] = own
            elif self.scope.sift(session, found[session], copies=True):
                postings.inherited.add(session)

    def _read_term(self, term: Term) -> Postings:
        postings, expression = Postings(), term.expression
        for table in self.scope.tables:
            if term.prefix and not self._exact and self._is_too_broad(term, table, postings):
                expression, postings.narrowed = Phrase(term.spelt).expression, True
            self.add_matches(postings, expression, table)
        if self.scope.has_every_kind:
            titled = self.scope.admit(rowids(self.db, TITLES, term.expression))
            postings.titled = titled - self.scope.with_inherited_title
            postings.inherited |= titled & self.scope.with_inherited_title
        return postings

    def _is_too_broad(self, term: Term, table: str, so_far: Postings) -> bool:
        is_common = sum(map(len, so_far.found[TALK].values())) >= _ENOUGH_TALK_ROWS
        if term.starred:
            return is_common and term.is_short_prefix
        messages = self.totals.talk if table == TALK else self.totals.messages - self.totals.talk
        return is_common or messages > _AFFORDABLE_ROWS * int(_NARROWING_PER_LETTER ** len(term.spelt[-1].encode()))


@until_changed(most=64)
def _matches(db: Database, table: str, expression: str) -> tuple[int, Mapping[int, Addresses]]:
    """How many there are, and those of each session."""
    addresses = rowids(db, table, expression)
    found, start = {}, 0
    while start < len(addresses):
        session = addresses[start] >> SESSION_SHIFT
        end = bisect_left(addresses, (session + 1) << SESSION_SHIFT, start)
        found[session], start = addresses[start:end], end
    return len(addresses), found
