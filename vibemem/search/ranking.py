"""Putting sessions in order: all of them roughly, from counts, and then the best few closely.

Nothing here depends on the page that was asked for, so pages neither overlap nor leave gaps.
"""

from collections.abc import Iterable
from itertools import filterfalse
from operator import add, mul
from typing import NamedTuple, Protocol

from vibemem.search import weights
from vibemem.search.candidates import Candidate
from vibemem.search.clues import Clue, Word
from vibemem.search.counts import Counts, by_session, column
from vibemem.search.dates import DateHint
from vibemem.search.literal import literal_clues
from vibemem.search.matching import Matches
from vibemem.search.postings import Index
from vibemem.search.texts import Texts
from vibemem.search.variety import demote_repeats
from vibemem.search.windows import best_windows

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
        rows = zip(keys, by_session(self._counts.parts(keys)), by_session(self._counts.factors(keys)), strict=True)
        candidates = {session: Candidate(session, parts, factors) for session, parts, factors in rows}
        for clue in self._clues:
            if clue.part not in ("close", "together"):  # the window tells of these
                for session, worth in clue.best_worth(sessions).items():
                    parts = candidates[session].parts
                    parts[clue.part] = parts.get(clue.part, 0) + worth
        for session, window in best_windows(self._texts, self._words, self._clues, sessions).items():
            candidates[session].address = window.address
            candidates[session].parts |= {"window": weights.WINDOW * window.score, "close": window.closeness}
        return candidates

    def _roughly(self) -> list[int]:
        """Of equals, the newest is first."""
        sessions = sorted(self._matches.sessions, reverse=True)
        scores: Iterable[float] = self._counts.estimate(sessions)
        for clue in self._clues:
            scores = map(add, scores, column(clue.first_worth(), sessions))
        for factor in self._counts.factors(sessions).values():
            scores = map(mul, scores, factor)
        return sorted(sessions, key=dict(zip(sessions, scores, strict=True)).__getitem__, reverse=True)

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
