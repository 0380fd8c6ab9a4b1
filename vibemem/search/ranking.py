"""Putting sessions in order: all of them roughly, from counts, and then the best few closely.

Nothing here depends on the page that was asked for, so pages neither overlap nor leave gaps.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Protocol

from vibemem.search import weights
from vibemem.search.answers import Answers
from vibemem.search.bonuses import ScoreBonus
from vibemem.search.candidates import Candidate
from vibemem.search.counts import Counts
from vibemem.search.dates import DateHint
from vibemem.search.index import Index
from vibemem.search.literal import literal_bonuses
from vibemem.search.matching import Matches
from vibemem.search.rarity import Word
from vibemem.search.texts import Texts
from vibemem.search.variety import demote_repeats
from vibemem.search.windows import best_windows

_LOOKED_INTO = 40
_MOST_ROUNDS = 4  # of looking further, while nearly all that was looked into is one answer repeated
_ENOUGH_ANSWERS = 8
_MOST_BY_MEANING = 10


class Nearness(NamedTuple):
    cosine: float
    """Of the session: the mean of its gist's and of its nearest few texts'."""
    best_cosine: float
    address: int | None
    """Its nearest message."""


class Meaning(Protocol):
    def nearest(self) -> list[int]:
        """The sessions that may be nearest in meaning to the query."""

    def measure(self, sessions: Iterable[int]) -> dict[int, Nearness]:
        """Those that are not embedded yet are left out."""


class Ranking:
    def __init__(
        self,
        index: Index,
        texts: Texts,
        matches: Matches,
        words: list[Word],
        bonuses: list[ScoreBonus],
        hint: DateHint | None,
    ) -> None:
        self._texts, self._matches, self._newness = texts, matches, index.scope.newness
        self._words, self._bonuses = words, bonuses
        self._counts = Counts(index, matches, words, hint)
        self.scored: dict[int, Candidate] = {}
        """The sessions that were looked into, and so scored in full."""

    def order(self, meaning: Meaning | None, typed_words: int) -> list[int]:
        """Every session that matches, the best first."""
        rough = self._roughly()
        if literal := literal_bonuses(self._texts, self._words, self._bonuses, rough, _LOOKED_INTO):
            self._bonuses = self._bonuses + literal
            typed = {session for bonus in literal for session in bonus.postings.sessions}
            rough.sort(key=lambda session: session not in typed and session not in self._matches.named)
        near = self._matches.allowed(meaning.nearest()) if meaning else []
        looked_into: dict[int, Candidate] = {}
        for count in range(_LOOKED_INTO, _LOOKED_INTO * _MOST_ROUNDS + 1, _LOOKED_INTO):
            looked_into |= self.look_into({*rough[:count], *near} - looked_into.keys())
            self.scored = self._with_meaning(looked_into, meaning, typed_words) if meaning else looked_into
            for candidate in self.scored.values():
                candidate.factors.pop("repeated", None)
            if demote_repeats(self._texts, self._best_first()) >= _ENOUGH_ANSWERS or count >= len(rough):
                break
        head = [candidate.session for candidate in self._best_first()]
        return [*head, *(session for session in rough if session not in self.scored)]

    def look_into(self, sessions: Iterable[int]) -> dict[int, Candidate]:
        """Score these sessions in full, apart from their meaning."""
        sessions = set(sessions)
        candidates = {key: Candidate(key, self._counts.parts(key), self._counts.factors(key)) for key in sessions}
        for bonus in self._bonuses:
            if bonus.part not in ("close", "together"):  # the window tells of these
                for session, worth in bonus.best_worth(sessions).items():
                    parts = candidates[session].parts
                    parts[bonus.part] = parts.get(bonus.part, 0) + worth
        for session, window in best_windows(self._texts, self._words, self._bonuses, sessions).items():
            candidates[session].address = window.address
            candidates[session].parts |= {"window": weights.WINDOW * window.score, "close": window.closeness}
        return candidates

    def answers(self) -> Answers:
        return Answers(self._texts, self._words, self._bonuses)

    def _roughly(self) -> list[int]:
        """How much a session uses the words stands in for its best window. Of equals, the newest is first."""
        earned: dict[int, float] = defaultdict(float)
        for bonus in self._bonuses:
            for session, worth in bonus.first_worth().items():
                earned[session] += worth

        def estimate(session: int) -> float:
            parts = self._counts.parts(session)
            window = parts["session"] * weights.WINDOW / weights.SESSION
            return (sum(parts.values()) + window + earned[session]) * math.prod(self._counts.factors(session).values())

        return sorted(self._matches.sessions, key=lambda key: (estimate(key), self._newness(key)), reverse=True)

    def _with_meaning(
        self, candidates: dict[int, Candidate], meaning: Meaning, typed_words: int
    ) -> dict[int, Candidate]:
        """Add it to their scores. Of the sessions that share no word with the query, keep the few that are near."""
        nearness, by_words = meaning.measure(candidates), self._matches.sessions
        for candidate in candidates.values():
            candidate.parts.pop("meaning", None)
        lexical = {session: sum(candidates[session].parts.values()) for session in candidates.keys() & by_words}
        weight = _weight_of_meaning([candidates[session] for session in lexical], typed_words)
        for session, candidate in candidates.items():
            if session in nearness:
                cosine, candidate.address = nearness[session].cosine, candidate.address or nearness[session].address
            else:  # so as not to be buried for being new, it is taken to be as near as its peers in words
                peers = sorted(lexical.keys() & nearness, key=lambda peer: abs(lexical[peer] - lexical.get(session, 0)))
                cosine = sum(nearness[peer].cosine for peer in peers[:3]) / max(1, len(peers[:3]))
            candidate.parts["meaning"] = weight * max(0, cosine - weights.UNRELATED)
        related = [key for key in nearness.keys() - by_words if nearness[key].best_cosine >= weights.RELATED]
        related.sort(key=lambda session: (candidates[session].score, self._newness(session)), reverse=True)
        return {session: candidates[session] for session in (*lexical, *related[:_MOST_BY_MEANING])}

    def _best_first(self) -> list[Candidate]:
        return sorted(self.scored.values(), key=lambda each: (each.score, self._newness(each.session)), reverse=True)


def _weight_of_meaning(by_words: list[Candidate], typed_words: int) -> float:
    """A sentence that no session matches well was put in other words. A word or two are meant as they stand.

    Here tool text counts in full: it is not embedded, so more weight on meaning would bury an error found there.
    """
    scores = (sum(each.parts.values()) / weights.BY_KIND[(each.address or 0) & weights.KIND_MASK] for each in by_words)
    weakness = (weights.WELL_WORDED / max([0.01, *scores])) ** 2
    return max(weights.MEANING, min(weakness, typed_words - 1, weights.MOST_MEANING))
