"""Finding the matching messages of one session."""

from collections.abc import Sequence

from vibemem.search.query import Query
from vibemem.search.scope import Scope, as_filters
from vibemem.search.sql import archive, words
from vibemem.search.terms import Term
from vibemem.store.database import Database


def matching_indexes(db: Database, session: int, query: Query) -> list[int]:
    """The messages that hold any of the terms, since a session's match may be spread over several."""
    scope = Scope(db, as_filters(pair for pair in query.filters if pair[0] == "kind"))

    def holding(terms: Sequence[Term]) -> list[int]:
        expression = Query(loose=tuple(terms), excluded=query.excluded).expression()
        if expression is None:
            return []
        return [found for table in scope.tables for found in words.rowids_in_session(db, table, expression, session)]

    return archive.indexes(db, scope.sift(session, holding(query.terms) or holding(query.fragments)))
