"""Which of the team's sessions match a query, and their rough order, from counts alone."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from heapq import nlargest

from vibemem.search import weights
from vibemem.search.bonuses import whole_phrase
from vibemem.search.counts import saturation
from vibemem.search.dates import DateHint
from vibemem.search.postings import Postings
from vibemem.search.query import AllOf, AnyOf, Query, every_term, satisfying
from vibemem.search.rarity import rarity
from vibemem.search.sql.archive import Facts, Totals
from vibemem.search.sql.words import TALK, TOOL
from vibemem.search.terms import Term
from vibemem.store.addresses import ORDINAL_SHIFT, TOOL_BIT
from vibemem.store.filters import Selection
from vibemem.team import words
from vibemem.team.sql import searching
from vibemem.team.sql.searching import Counted, Place
from vibemem.team.sql.server import Server

_BEST_PASSAGES = 5  # of a session, and as many again around them


class Shortlist:
    def __init__(self, server: Server, selection: Selection, query: Query, more: Sequence[Term] = ()) -> None:
        """`more` are further words that count as the loose ones do."""
        self._query = query
        self.terms = list(dict.fromkeys([*query.terms, *more, *query.optional]))
        self._finding = [*query.terms, *more]
        counted_terms = list(dict.fromkeys([*self.terms, *every_term(AllOf(query.required, query.excluded))]))
        phrase = whole_phrase(query.text, query.terms)
        self._phrase_bit = 1 << len(counted_terms) if phrase else 0
        self.tsqueries = [words.tsquery(each) for each in (*counted_terms, *filter(None, [phrase]))]
        rows = searching.count(server, selection, self.tsqueries, len(counted_terms)) if counted_terms else []
        self._counted = {row.facts[0]: row for row in rows}
        self.facts = {key: Facts(*row.facts[1:]) for key, row in self._counted.items()}
        self.postings = {term: _postings(rows, number) for number, term in enumerate(counted_terms)}
        self._totals = Totals(*searching.totals(server))
        self.rarity = {term: rarity(self._totals, it) for term in self.terms if (it := self.postings[term]).sessions}
        self._weights = [self.rarity.get(term, 0) / (sum(self.rarity.values()) or 1) for term in self.terms]
        self._worth = cache(self._worth_of)

        self.with_any = set(self.allowed(set[int]().union(*map(self._holders, self._finding))))
        self.whole = self.with_any.intersection(*map(self._holders, query.loose))

    def allowed(self, candidates: Iterable[int]) -> list[int]:
        """Those that the phrases and operators let through."""
        excluded, required = satisfying(AnyOf(self._query.excluded), self._holders), self._query.required
        wanted = satisfying(AllOf(required), self._holders) if required else None
        return [key for key in candidates if key not in excluded and (wanted is None or key in wanted)]

    def best_first(self, sessions: Iterable[int], hint: DateHint | None) -> list[int]:
        return sorted(sessions, key=lambda key: (self._estimate(key, hint), self.newness(key)), reverse=True)

    def newness(self, session: int) -> tuple[int, str, int]:
        return self.facts[session].updated or 0, self.facts[session].id, -session

    def matching(self, places: Iterable[Place]) -> int:
        """How many messages hold any of the words."""
        return len({place.at for place in places if self._worth(place.terms)})

    def worth_reading(self, places: Sequence[Place]) -> list[Place]:
        """Of one session's passages: the best with their neighbours, and for each word the best that holds it."""
        worth = {it: self._worth(it.terms) * weights.BY_KIND.get(it.address & weights.KIND_MASK, 0) for it in places}
        in_turn: dict[int, float] = defaultdict(float)
        for place in (it for it in places if not it.address & TOOL_BIT):
            in_turn[place.address >> ORDINAL_SHIFT] = max(worth[place], in_turn[place.address >> ORDINAL_SHIFT])

        def around(place: Place) -> float:
            return max(in_turn.get((place.address >> ORDINAL_SHIFT) + step, 0) for step in (-2, -1, 1, 2))

        ranked = sorted((it for it in places if worth[it]), key=lambda it: (-worth[it], it))
        holders = (next((it for it in ranked if it.terms >> number & 1), None) for number in range(len(self.terms)))
        neighbours = nlargest(_BEST_PASSAGES, ranked[_BEST_PASSAGES:], key=lambda it: worth[it] + around(it))
        return list({*ranked[:_BEST_PASSAGES], *neighbours, *filter(None, holders)})

    def _holders(self, term: Term) -> set[int]:
        return self.postings[term].holders

    def _worth_of(self, terms: int) -> float:
        """Of a passage that holds these."""
        held = sum(weight for number, weight in enumerate(self._weights) if terms >> number & 1)
        return held + weights.PHRASE * bool(held and terms & self._phrase_bit)

    def _estimate(self, session: int, hint: DateHint | None) -> float:
        row, facts = self._counted[session], self.facts[session]
        counts = (talk + weights.TOOL_SHARE * tool for talk, tool in zip(row.in_talk, row.in_tools, strict=True))
        enough = saturation(facts, self._totals)
        use = sum(weight * count / (count + enough) for weight, count in zip(self._weights, counts, strict=False))
        in_talk, in_tools = (max(map(self._worth, sets), default=0) for sets in (row.talk_terms, row.tool_terms))
        score = use + max(in_talk, weights.PHRASE_IN_TOOL_TEXT * in_tools) + weights.TITLE * self._worth(row.title)
        closeness = hint.closeness(facts.started, facts.updated) if hint else 0
        return score * (weights.AUTOMATED if facts.is_automated else 1) * (1 + weights.DATE * closeness)


def _postings(rows: Sequence[Counted], number: int) -> Postings:
    """A range as long as the count stands in for a session's addresses."""
    postings = Postings(titled={row.facts[0] for row in rows if row.title >> number & 1})
    postings.found[TALK] = {row.facts[0]: range(row.in_talk[number]) for row in rows if row.in_talk[number]}
    postings.found[TOOL] = {row.facts[0]: range(row.in_tools[number]) for row in rows if row.in_tools[number]}
    postings.rows = {table: sum(map(len, found.values())) for table, found in postings.found.items()}
    return postings
