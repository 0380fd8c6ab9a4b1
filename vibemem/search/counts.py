"""The parts and factors of a score that can be told from counts and dates, with no look at a message.

Up to a thousand sessions are scored at each keystroke, so the work goes by column: one list for all the sessions.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat
from typing import TypeAlias

from vibemem.search import weights
from vibemem.search.clues import Word
from vibemem.search.dates import DateHint
from vibemem.search.matching import Matches
from vibemem.search.postings import TALK, TOOL, Index
from vibemem.store.addresses import SESSION_SHIFT, SLOT_MASK
from vibemem.times import DAY_MS

Columns: TypeAlias = dict[str, list[float]]
"""By name, a value for each of the sessions that were asked about."""


class Counts:
    def __init__(
        self, index: Index, matches: Matches, words: list[Word], hint: DateHint | None, rivals: list[int]
    ) -> None:
        """A session is recent by how it compares with the newest of `rivals`."""
        self._totals, self._facts = index.totals, index.scope.facts
        self._matches, self._words, self._hint = matches, words, hint
        self._automated = index.scope.automated
        self._newest = max([self._facts[session].updated or 0 for session in rivals], default=0)

    def parts(self, sessions: list[int]) -> Columns:
        title, opening = dict[int, float](), dict[int, float]()
        for _, postings, weight in self._words:
            talk = postings.found[TALK]
            opened = {key for key in talk.keys() & sessions if talk[key][0] <= key << SESSION_SHIFT | SLOT_MASK}
            _add(title, postings.titled, weights.TITLE * weight)
            _add(opening, opened - postings.titled, weights.OPENING * weight)
        every_word = dict.fromkeys(self._matches.whole, weights.EVERY_WORD / self._matches.size)
        return {
            "session": self._use_of_words(sessions),
            "title": column(title, sessions),
            "opening": column(opening, sessions),
            "every word": column(every_word, sessions),
            "id": column(dict.fromkeys(self._matches.named, weights.SESSION_ID), sessions),
        }

    def factors(self, sessions: list[int]) -> Columns:
        facts, newest = [self._facts[session] for session in sessions], self._newest
        halving = weights.RECENCY_HALVES_DAYS * DAY_MS
        ages = [newest - updated if (updated := each.updated or 0) < newest else 0 for each in facts]
        factors = {
            "recency": [1 + weights.RECENCY / (1 + age / halving) for age in ages],
            "automated": [weights.AUTOMATED if session in self._automated else 1.0 for session in sessions],
        }
        if hint := self._hint:
            factors["date"] = [1 + weights.DATE * hint.closeness(each.started, each.updated) for each in facts]
        return factors

    def _use_of_words(self, sessions: list[int]) -> list[float]:
        used, saturations, share = [0.0] * len(sessions), self._saturations(sessions), weights.TOOL_SHARE
        for _, postings, weight in self._words:
            most = weights.SESSION * weight
            talk, tool = (_sizes(postings.found[table], sessions) for table in (TALK, TOOL))
            used = [
                so_far + most * (count := in_talk + share * in_tools) / (count + saturation)
                for so_far, in_talk, in_tools, saturation in zip(used, talk, tool, saturations, strict=True)
            ]
        return used

    def _saturations(self, sessions: list[int]) -> list[float]:
        """The count at which a word earns half its weight. A long session needs more."""
        totals, share = self._totals, weights.TOOL_SHARE
        usual = max(1, totals.talk + share * (totals.messages - totals.talk)) / max(1, totals.sessions)
        least = weights.SESSION_SATURATION * (1 - weights.SESSION_LENGTH)
        per_turn = weights.SESSION_SATURATION * weights.SESSION_LENGTH / usual
        sizes = map(self._facts.__getitem__, sessions)
        return [least + per_turn * (size.talk + share * (size.messages - size.talk)) for size in sizes]


def column(values: Mapping[int, float], sessions: list[int]) -> list[float]:
    """0 for a session that has no value."""
    return list(map(values.get, sessions, repeat(0.0)))


def by_session(columns: Columns) -> Iterator[dict[str, float]]:
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _sizes(found: Mapping[int, list[int]], sessions: list[int]) -> Iterator[int]:
    return map(len, map(found.get, sessions, repeat(list[int]())))


def _add(values: dict[int, float], sessions: Iterable[int], more: float) -> None:
    values |= {session: values.get(session, 0.0) + more for session in sessions}
