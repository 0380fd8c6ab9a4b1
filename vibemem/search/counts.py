"""The parts and factors of a score that can be told from counts and dates, with no look at a message.

Thousands of sessions may be scored at each keystroke, so the work goes by column: one list for all the sessions.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat
from typing import TypeAlias

from vibemem.search import weights
from vibemem.search.clues import Word
from vibemem.search.dates import DateHint
from vibemem.search.matching import Matches
from vibemem.search.postings import TALK, TOOL, Index, Postings
from vibemem.search.reading import Addresses
from vibemem.store.addresses import SESSION_SHIFT, SLOT_MASK
from vibemem.times import DAY_MS

Columns: TypeAlias = dict[str, list[float]]
"""By name, a value for each of the sessions that were asked about."""


class Counts:
    def __init__(self, index: Index, matches: Matches, words: list[Word], hint: DateHint | None) -> None:
        self._totals, self._facts = index.totals, index.scope.facts
        self._words, self._hint = words, hint
        self._automated = index.scope.automated
        self._bonuses = {
            "every word": (matches.whole, weights.EVERY_WORD / matches.size),
            "id": (matches.named, weights.SESSION_ID),
        }

    def parts(self, sessions: list[int]) -> Columns:
        parts = {name: [worth * (key in keys) for key in sessions] for name, (keys, worth) in self._bonuses.items()}
        for _, postings, weight in self._words:
            titled, opened = postings.titled, _opened(postings, sessions)
            for name, most, shares in (
                ("session", weights.SESSION, self._use(postings, sessions)),
                ("title", weights.TITLE, map(titled.__contains__, sessions)),
                ("opening", weights.OPENING, map(opened.__contains__, sessions)),
            ):
                parts[name] = _plus(parts.get(name, repeat(0.0)), most * weight, shares)
        return parts

    def estimate(self, sessions: list[int]) -> list[float]:
        """The sum of the parts, in which the counts stand in for the best window too."""
        sums = [0.0] * len(sessions)
        for keys, worth in self._bonuses.values():
            sums = _plus(sums, worth, map(keys.__contains__, sessions)) if keys else sums
        for _, postings, weight in self._words:
            if not postings.estimates:
                postings.estimates.update(self._estimates(postings))
            sums = _plus(sums, weight, map(postings.estimates.get, sessions, repeat(0.0)))
        return sums

    def factors(self, sessions: list[int], newest: int) -> Columns:
        """A session is recent by how it compares with the time `newest`."""
        facts = [self._facts[session] for session in sessions]
        halving = weights.RECENCY_HALVES_DAYS * DAY_MS
        ages = [newest - updated if (updated := each.updated or 0) < newest else 0 for each in facts]
        factors = {"recency": [1 + weights.RECENCY / (1 + age / halving) for age in ages]}
        if not self._automated.isdisjoint(sessions):
            factors["automated"] = [weights.AUTOMATED if key in self._automated else 1.0 for key in sessions]
        if hint := self._hint:
            factors["date"] = [1 + weights.DATE * hint.closeness(each.started, each.updated) for each in facts]
        return factors

    def _estimates(self, postings: Postings) -> dict[int, float]:
        sayers, most = list(postings.sayers), weights.SESSION + weights.WINDOW
        estimates = dict(zip(sayers, [most * share for share in self._use(postings, sayers)], strict=True))
        for keys, worth in ((postings.titled, weights.TITLE), (_opened(postings, sayers), weights.OPENING)):
            for key in keys:
                estimates[key] += worth
        return estimates

    def _use(self, postings: Postings, sessions: list[int]) -> list[float]:
        """From 0 to 1, as in BM25. A long session needs more mentions for the same."""
        totals, share = self._totals, weights.TOOL_SHARE
        usual = max(1, totals.talk + share * (totals.messages - totals.talk)) / max(1, totals.sessions)
        least = weights.SESSION_SATURATION * (1 - weights.SESSION_LENGTH)
        per_turn = weights.SESSION_SATURATION * weights.SESSION_LENGTH / usual
        talk, tool = (_sizes(postings.found[table], sessions) for table in (TALK, TOOL))
        return [
            (count := in_talk + share * in_tools) / (count + least + per_turn * facts.length)
            for in_talk, in_tools, facts in zip(talk, tool, map(self._facts.__getitem__, sessions), strict=True)
        ]


def by_session(columns: Columns) -> Iterator[dict[str, float]]:
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _plus(sums: Iterable[float], times: float, more: Iterable[float]) -> list[float]:
    return [so_far + times * value for so_far, value in zip(sums, more, strict=False)]


def _opened(postings: Postings, sessions: list[int]) -> set[int]:
    """Those that have the word in their first message, and not in their title."""
    talk = postings.found[TALK]
    return {key for key in talk.keys() & sessions if talk[key][0] <= key << SESSION_SHIFT | SLOT_MASK} - postings.titled


def _sizes(found: Mapping[int, Addresses], sessions: list[int]) -> Iterator[int]:
    return map(len, map(found.get, sessions, repeat(())))
