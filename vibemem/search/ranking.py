"""Putting sessions in order: all of them roughly, from counts, and then the best few closely.

Nothing here depends on the page that was asked for, so pages neither overlap nor leave gaps.
"""

from collections.abc import Iterable
from itertools import filterfalse
from operator import mul
from typing import NamedTuple, Protocol

from vibemem.search import weights
from vibemem.search.candidates import Candidate
from vibemem.search.clues import Clue, Word
from vibemem.search.counts import Counts, by_session
from vibemem.search.dates import DateHint
from vibemem.search.literal import literal_clues
from vibemem.search.matching import Matches
from vibemem.search.postings import Index
from vibemem.search.texts import Texts
from vibemem.search.variety import demote_repeats
from vibemem.search.windows import best_windows

_MOST_RIVALS = 1000
_LOOKED_INTO = 40
_MOST_ROUNDS = 4  # of looking further, while nearly all that was looked into is one answer repeated
_ENOUGH_ANSWERS = 8
_MOST_BY_MEANING = 10


class Nearness(NamedTuple):
    cosine: float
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
        clues: list[Clue],
        hint: DateHint | None,
    ) -> None:
        self._index, self._texts, self._matches = index, texts, matches
        self._words, self._clues = words, clues
        self._counts = Counts(index, matches, words, hint)
        self._sums = self._estimate()
        self._rivals, self._outsiders = list(self._sums), list[int]()
        if len(self._sums) > _MOST_RIVALS and not hint:  # a date can lift any session to the top
            lowered = {key: self._sums[key] * weights.AUTOMATED for key in index.scope.automated & matches.sessions}
            sessions = _highest_first(self._sums | lowered)
            self._rivals, self._outsiders = sessions[:_MOST_RIVALS], sessions[_MOST_RIVALS:]
        self._newest = max([index.scope.facts[session].updated or 0 for session in self._rivals], default=0)
        self.close: dict[int, Candidate] = {}
        """The sessions that were looked into."""

    def order(self, meaning: Meaning | None) -> list[int]:
        """Every session that matches, the best first."""
        rough = self._roughly()
        if literal := literal_clues(self._texts, self._words, self._clues, rough, _LOOKED_INTO):
            self._clues = self._clues + literal
            typed = {session for clue in literal for session in clue.postings.sayers}
            rough.sort(key=lambda session: session not in typed and session not in self._matches.named)
        near = self._matches.allowed(meaning.nearest()) if meaning else []
        looked_into: dict[int, Candidate] = {}
        for count in range(_LOOKED_INTO, _LOOKED_INTO * _MOST_ROUNDS + 1, _LOOKED_INTO):
            looked_into |= self.look_into({*rough[:count], *near} - looked_into.keys())
            self.close = self._with_meaning(looked_into, meaning) if meaning else looked_into
            for candidate in self.close.values():
                candidate.factors.pop("repeated", None)
            if demote_repeats(self._texts, self._best_first()) >= _ENOUGH_ANSWERS or count >= len(rough):
                break
        head = [candidate.session for candidate in self._best_first()]
        return [*head, *filterfalse(self.close.__contains__, rough)]

    def look_into(self, sessions: Iterable[int]) -> dict[int, Candidate]:
        """Score these sessions in full, apart from their meaning."""
        sessions = set(sessions)
        self._matches.catch_up(sessions)
        for clue in self._clues:
            self._index.catch_up(clue.postings, sessions)
        keys = list(sessions)
        columns = self._counts.parts(keys), self._counts.factors(keys, self._newest)
        candidates = {row[0]: Candidate(*row) for row in zip(keys, *map(by_session, columns), strict=True)}
        for clue in self._clues:
            if clue.part not in ("close", "together"):  # the window tells of these
                for session, worth in clue.best_worth(sessions).items():
                    parts = candidates[session].parts
                    parts[clue.part] = parts.get(clue.part, 0) + worth
        for session, window in best_windows(self._texts, self._words, self._clues, sessions).items():
            candidates[session].address = window.address
            candidates[session].parts |= {"window": weights.WINDOW * window.score, "close": window.closeness}
        return candidates

    def _estimate(self) -> dict[int, float]:
        """The score of each session that matches, less its factors. The newest session is first."""
        sessions = sorted(self._matches.sessions, reverse=True)
        sums = dict(zip(sessions, self._counts.estimate(sessions), strict=True))
        for clue in self._clues:
            for session, worth in clue.first_worth().items():
                if session in sums:
                    sums[session] += worth
        return sums

    def _roughly(self) -> list[int]:
        scores: Iterable[float] = map(self._sums.__getitem__, self._rivals)
        for factor in self._counts.factors(self._rivals, self._newest).values():
            scores = map(mul, scores, factor)
        return _highest_first(dict(zip(self._rivals, scores, strict=True))) + self._outsiders

    def _with_meaning(self, candidates: dict[int, Candidate], meaning: Meaning) -> dict[int, Candidate]:
        """Add it to their scores. Of the sessions that share no word with the query, keep the few that are near."""
        nearness, by_words = meaning.measure(candidates), self._matches.sessions
        for candidate in candidates.values():
            candidate.parts.pop("meaning", None)
        lexical = {session: sum(candidates[session].parts.values()) for session in candidates.keys() & by_words}
        for session, candidate in candidates.items():
            if session in nearness:
                cosine, candidate.address = nearness[session].cosine, candidate.address or nearness[session].address
            else:  # so as not to be buried for being new, it is taken to be as near as its peers in words
                peers = sorted(lexical.keys() & nearness, key=lambda peer: abs(lexical[peer] - lexical.get(session, 0)))
                cosine = sum(nearness[peer].cosine for peer in peers[:3]) / max(1, len(peers[:3]))
            candidate.parts["meaning"] = weights.MEANING * max(0, cosine - weights.UNRELATED)
        related = [session for session in nearness.keys() - by_words if nearness[session].cosine >= weights.RELATED]
        related.sort(key=lambda session: -candidates[session].score)
        return {session: candidates[session] for session in (*lexical, *related[:_MOST_BY_MEANING])}

    def _best_first(self) -> list[Candidate]:
        return sorted(self.close.values(), key=lambda candidate: (candidate.score, candidate.session), reverse=True)


def _highest_first(scores: dict[int, float]) -> list[int]:
    return sorted(scores, key=scores.__getitem__, reverse=True)
