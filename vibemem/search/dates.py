"""Dates named in a question, such as "in March" or "last week". They favour sessions and never hide one."""

import math
from contextlib import suppress
from typing import NamedTuple

from vibemem.base.dates import mentions
from vibemem.base.times import DAY_MS, days_between

_LEAST_BLUR_DAYS = 3


class DateHint(NamedTuple):
    words: tuple[str, ...]
    """Those of the question that name it."""
    periods: tuple[tuple[int, int], ...]
    """The first and last millisecond of each time it may mean."""

    def closeness(self, started: int | None, updated: int | None) -> float:
        """1 for a session within the period. People misremember, so it fades outside, the slower the longer that is."""
        if started is None or updated is None:
            return 0.0
        return max(
            math.exp(-max(0, first - updated, started - last) / max(_LEAST_BLUR_DAYS * DAY_MS, (last - first) / 5))
            for first, last in self.periods
        )


def date_hint(words: list[str]) -> DateHint | None:
    """The first date named among `words`, which are in lower case."""
    for start, stop, periods in mentions(words):
        with suppress(ValueError, OverflowError, OSError):  # before the clock's first day
            return DateHint(tuple(words[start:stop]), tuple(days_between(*days) for days in periods))
    return None
