"""The parts and factors of a score that can be told from counts and dates, with no look at a message."""

from vibemem.base.times import DAY_MS
from vibemem.search import weights
from vibemem.search.dates import DateHint
from vibemem.search.index import Index
from vibemem.search.matching import Matches
from vibemem.search.rarity import Word
from vibemem.search.sql.archive import Facts, Totals
from vibemem.search.sql.words import TALK, TOOL
from vibemem.store import marks, visits


class Counts:
    def __init__(self, index: Index, matches: Matches, words: list[Word], hint: DateHint | None) -> None:
        self._facts, self._matches, self._words, self._hint = index.scope.facts, matches, words, hint
        self._totals = index.totals
        self._starred, self._visited = set(marks.starred(index.db)), visits.counted(index.db)
        self._newest = max((self._facts[session].updated or 0 for session in matches.sessions), default=0)

    def parts(self, session: int) -> dict[str, float]:
        enough = saturation(self._facts[session], self._totals)
        use = title = 0.0
        for _, postings, weight in self._words:
            count = _in_turns(len(postings.found[TALK].get(session, [])), len(postings.found[TOOL].get(session, [])))
            use += weight * count / (count + enough)
            if session in postings.titled:
                title += weight
        return {
            "every word": weights.EVERY_WORD / self._matches.size * (session in self._matches.whole),
            "id": weights.SESSION_ID * (session in self._matches.named),
            "session": weights.SESSION * use,
            "title": weights.TITLE * title,
        }

    def factors(self, session: int) -> dict[str, float]:
        """A session is recent by how it compares with the newest that matches."""
        facts = self._facts[session]
        days = max(0, self._newest - (facts.updated or 0)) / DAY_MS
        factors = {"recency": 1 + weights.RECENCY / (1 + days / weights.RECENCY_HALVES_DAYS)}
        if facts.is_automated:
            factors["automated"] = weights.AUTOMATED
        if facts.id in self._starred:
            factors["starred"] = weights.STARRED
        elif session in self._visited:
            factors |= {"resumed": weights.RESUMED} if self._visited[session] else {"read": weights.READ}
        if self._hint:
            factors["date"] = 1 + weights.DATE * self._hint.closeness(facts.started, facts.updated)
        return factors


def saturation(facts: Facts, totals: Totals) -> float:
    """As in BM25: a long session needs more mentions for the same."""
    usual = max(1, _in_turns(totals.talk, totals.messages - totals.talk)) / max(1, totals.sessions)
    length = _in_turns(facts.talk, facts.messages - facts.talk) / usual
    return weights.SESSION_SATURATION * (1 + weights.SESSION_LENGTH * (length - 1))


def _in_turns(talk: int, tool: int) -> float:
    return talk + weights.TOOL_SHARE * tool
