"""Dates named in a question, such as "in March" or "last week". They favour sessions and never hide one."""

import math
import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from vibemem.base.times import DAY_MS, days_between

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, None)}
_WEEKDAY_NUMBERS = {name: number for number, name in enumerate(_WEEKDAYS.split())}
_COUNTS = {"a": 1, "one": 1, "two": 2, "couple": 2, "three": 3, "few": 3, "four": 4, "five": 5, "six": 6}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_LEAD_INS = ("in", "during", "from", "since", "around", "of", "last", "this", "early", "mid", "late")
_YEARS_BACK = 6  # for a month that is named with no year
_LEAST_BLUR_DAYS = 3

_DAY = re.compile(r"([0-9]{1,2})(?:st|nd|rd|th)?")
_YEAR = re.compile(r"20[0-9][0-9]")
_ISO = re.compile(r"(20[0-9][0-9])-([01][0-9])(?:-([0-3][0-9]))?")

Days = tuple[date, date]
"""The first day, and the one after the last."""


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
    today = date.today()
    for at in range(len(words)):
        try:
            for start, stop, periods in (*_calendar(words, at, today), *_relative(words, at, today)):
                return DateHint(tuple(words[start:stop]), tuple(days_between(*days) for days in periods))
        except (ValueError, OverflowError, OSError):  # the 31st of June
            continue
    return None


def _calendar(words: list[str], at: int, today: date) -> Iterator[tuple[int, int, list[Days]]]:
    def word(place: int) -> str:
        return words[place] if 0 <= place < len(words) else ""

    if iso := _ISO.fullmatch(words[at]):  # as likely to be text from a log, so it stays a word of the query
        yield at, at, [_day_or_month(int(iso[1]), int(iso[2]), int(iso[3] or 0))]
    elif month := _MONTH_NUMBERS.get(words[at]):
        start, stop, day = at, at + 1, 0
        before = at - 2 if word(at - 1) == "of" else at - 1
        if found := _DAY.fullmatch(word(stop)):
            stop, day = stop + 1, int(found[1])
        elif found := _DAY.fullmatch(word(before)):
            start, day = before, int(found[1])
        if _YEAR.fullmatch(word(stop)):
            yield start, stop + 1, [_day_or_month(int(words[stop]), month, day)]
        elif day or word(at - 1) in _LEAD_INS:  # alone, `may` and `march` are only words
            latest = today.year - (month > today.month)
            years = [latest] if word(at - 1) in ("last", "this") else range(latest - _YEARS_BACK, latest + 1)
            start -= word(start - 1) in _LEAD_INS
            yield start, stop, [_day_or_month(year, month, day) for year in years]
    elif _YEAR.fullmatch(words[at]) and word(at - 1) in _LEAD_INS and int(words[at]) <= today.year:
        yield at, at + 1, [(date(int(words[at]), 1, 1), date(int(words[at]) + 1, 1, 1))]


def _relative(words: list[str], at: int, today: date) -> Iterator[tuple[int, int, list[Days]]]:
    def back(most: int, least: int) -> list[Days]:
        return [(today - timedelta(most), today - timedelta(least - 1))]

    into = {"week": today.weekday(), "month": today.day - 1, "year": today.timetuple().tm_yday - 1}
    match words[at : at + 3]:
        case ["today", *_]:
            yield at, at + 1, back(0, 0)
        case ["yesterday", *_]:
            yield at, at + 1, back(1, 1)
        case ["this", "morning" | "afternoon", *_] | ["last", "night", *_]:
            yield at, at + 2, back(words[at] == "last", 0)
        case ["this", unit, *_] if unit in into:
            yield at, at + 2, back(into[unit], 0)
        case ["last", unit, *_] if unit in into:
            yield at, at + 2, back(into[unit] + _UNIT_DAYS[unit], into[unit] + 1)
        case ["last" | "on", name, *_] if name in _WEEKDAY_NUMBERS:
            days = (today.weekday() - _WEEKDAY_NUMBERS[name]) % 7 or 7
            yield at, at + 2, back(days, days)
        case [count, unit, "ago"] if unit.removesuffix("s") in _UNIT_DAYS:
            size = _UNIT_DAYS[unit.removesuffix("s")]
            number = int(count) if count.isdecimal() else _COUNTS.get(count)
            days, slack = (number * size, size // 2) if number else (4 * size, 2 * size)  # "weeks ago"
            yield at if number else at + 1, at + 3, back(days + slack, days - slack)


def _day_or_month(year: int, month: int, day: int) -> Days:
    first = date(year, month, day or 1)
    return first, first + timedelta(1) if day else (first + timedelta(31)).replace(day=1)
