"""Which sessions match a query, and which of them hold every word. The words may be spread over a session."""

import re
from collections.abc import Iterable

from vibemem.search.postings import TALK, TOOL, Index
from vibemem.search.query import AllOf, AnyOf, Query, satisfying
from vibemem.search.reading import Addresses
from vibemem.search.terms import Term
from vibemem.store import sessions
from vibemem.typed import bare_id

_ID = re.compile(r"(?:[a-z]+:)?(?=\S*[0-9_]|[a-f]{8})[\w/-]{8,}|[a-z]+:\S{8,}", re.IGNORECASE)
_MOST_IDS = 3


class Matches:
    def __init__(self, index: Index, query: Query, *, strict: bool, exact: bool) -> None:
        """Unless `exact`, old sessions that hold nothing but very common words may be missed."""
        self._index, self._query = index, query
        loose = list(query.loose)
        if query.fragments and not strict and not all(index.of(term, whole=exact).is_held for term in loose):
            loose += query.fragments
        self.postings = {term: index.of(term, whole=exact or term not in loose) for term in [*query.terms, *loose]}
        self.size = max(1, len(query.loose) + len(query.required))
        self._excluded = satisfying(AnyOf(query.excluded), self._holders)
        self._required = satisfying(AllOf(query.required), self._holders) if query.required else None

        self.named = set(self.allowed(self._named_by_id()))
        """Sessions whose id is in the query."""
        found = set(self.allowed(self._sayers()))
        self.whole = found.intersection(*(self.postings[term].holders for term in query.loose))
        self.sessions = (self.whole if strict else found) | self.named
        self.postings |= {term: index.of(term, whole=False) for term in query.optional}

    def allowed(self, candidates: Iterable[int]) -> list[int]:
        """Those that the phrases and operators let through."""
        required = self._required
        if required is None and not self._excluded:
            return list(candidates)
        return [key for key in candidates if key not in self._excluded and (required is None or key in required)]

    def recall(self, sessions: Iterable[int]) -> None:
        """Take in sessions where the words stand together, which may be older than a common word was read for."""
        if any(self.postings[term].is_unfinished for term in self._query.loose):
            self.sessions.update(self.allowed(sessions))

    def catch_up(self, sessions: set[int]) -> None:
        """Make what is known of these sessions exact, where a common word was not read to the end."""
        if unfinished := [postings for postings in self.postings.values() if postings.is_unfinished]:
            for postings in unfinished:
                self._index.catch_up(postings, sessions)
            for session in sessions & self.sessions:
                if all(self.postings[term].held_by(session) for term in self._query.loose):
                    self.whole.add(session)

    def ruled_out(self) -> int:
        """How many sessions hold a wanted word, but an excluded one too."""
        return len(self._excluded & self._sayers())

    def messages(self, session: int) -> int:
        """How many hold any of the words."""
        words = self.postings.values()
        return sum(_count_distinct([word.found[table].get(session, ()) for word in words]) for table in (TALK, TOOL))

    def _sayers(self) -> set[int]:
        return set[int]().union(*(postings.sayers for postings in self.postings.values()))

    def _holders(self, term: Term) -> set[int]:
        return self._index.of(term).holders

    def _named_by_id(self) -> set[int]:
        ids = [term.typed for term in self._query.loose if _ID.fullmatch(bare_id(term.typed))][:_MOST_IDS]
        return self._index.scope.admit(key for id in ids for key, _ in sessions.starting_with(self._index.db, id))


def _count_distinct(lists: list[Addresses]) -> int:
    """None has repeats, so the longest need not be put into a set."""
    *others, longest = sorted([(), *lists], key=len)
    if rest := set[int]().union(*others):
        rest.difference_update(longest)
    return len(longest) + len(rest)
