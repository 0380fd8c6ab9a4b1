"""Which sessions match a query, and which of them hold every word. The words may be spread over a session."""

import re
from collections.abc import Iterable

from vibemem.base.typed import bare_id
from vibemem.search.index import Index
from vibemem.search.query import AllOf, AnyOf, Query, satisfying
from vibemem.search.terms import Term
from vibemem.store import sessions

_ID = re.compile(r"(?:[a-z]+:)?(?=\S*[0-9_]|[a-f]{8})[\w/-]{8,}|[a-z]+:\S{8,}", re.IGNORECASE)
_MOST_IDS = 3


class Matches:
    def __init__(self, index: Index, query: Query, *, strict: bool) -> None:
        self._index, self._query = index, query
        loose = list(query.loose)
        if query.fragments and not strict and not all(index.of(term).holders for term in loose):
            loose += query.fragments
        self.postings = {term: index.of(term) for term in [*query.terms, *loose]}
        self.size = max(1, len(query.loose) + len(query.required))
        self._excluded = satisfying(AnyOf(query.excluded), self._holders)
        self._required = satisfying(AllOf(query.required), self._holders) if query.required else None

        self.named = set(self.allowed(self._named_by_id()))
        """Sessions whose id is in the query."""
        found = set(self.allowed(self._with_any_word()))
        self.whole = found.intersection(*(self.postings[term].holders for term in query.loose))
        self.sessions = (self.whole if strict else found) | self.named
        self.postings |= {term: index.of(term) for term in query.optional}

    def allowed(self, candidates: Iterable[int]) -> list[int]:
        """Those that the phrases and operators let through."""
        required = self._required
        return [key for key in candidates if key not in self._excluded and (required is None or key in required)]

    def ruled_out(self) -> int:
        """How many sessions hold a wanted word, but an excluded one too."""
        return len(self._excluded & self._with_any_word())

    def messages(self, session: int) -> int:
        """How many hold any of the words."""
        return len({address for postings in self.postings.values() for address in postings.addresses(session)})

    def _with_any_word(self) -> set[int]:
        return set[int]().union(*(postings.sessions for postings in self.postings.values()))

    def _holders(self, term: Term) -> set[int]:
        return self._index.of(term).holders

    def _named_by_id(self) -> set[int]:
        ids = ids_in(self._query)
        return self._index.scope.admit(key for id in ids for key, _ in sessions.starting_with(self._index.db, id))


def ids_in(query: Query) -> list[str]:
    """The words that may be the start of a session's id."""
    return [term.typed for term in query.loose if _ID.fullmatch(bare_id(term.typed))][:_MOST_IDS]
