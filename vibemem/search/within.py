"""Finding the matching messages of one session."""

from collections.abc import Sequence

from vibemem.search.query import Query
from vibemem.search.scope import Scope, as_filters
from vibemem.search.terms import Term
from vibemem.store.addresses import SESSION_SHIFT
from vibemem.store.database import Database
from vibemem.store.lists import IN_LIST, as_json


def matching_indexes(db: Database, session: int, query: Query) -> list[int]:
    """The messages that hold any of the terms, since a session's match may be spread over several."""
    scope = Scope(db, as_filters(pair for pair in query.filters if pair[0] == "kind"))
    bounds = session << SESSION_SHIFT, (session + 1) << SESSION_SHIFT

    def holding(terms: Sequence[Term]) -> list[int]:
        expression = Query(loose=tuple(terms), excluded=query.excluded).expression()
        select = "SELECT rowid FROM {0} WHERE {0} MATCH ? AND rowid >= ? AND rowid < ?"
        tables = scope.tables if expression else []
        return [address for table in tables for address in db.column(select.format(table), expression, *bounds)]

    found = scope.sift(session, holding(query.terms) or holding(query.fragments))
    return db.column(f"SELECT idx FROM message WHERE address {IN_LIST} ORDER BY idx", as_json(found))
