"""Days as people name them: `monday`, `last week`, `3 March`, `two months ago`. Weeks start on Monday."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, None)}
_WEEKDAY_NUMBERS = {name: number for number, name in enumerate(_WEEKDAYS.split())}
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_ROUGH_COUNTS = {"couple": 2, "few": 3}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_LEAD_INS = ("in", "during", "from", "since", "around", "of", "last", "this", "early", "mid", "late")
_YEARS_BACK = 6  # for a month that a question names with no year

_DAY = re.compile(r"([0-9]{1,2})(?:st|nd|rd|th)?")
_YEAR = re.compile(r"20[0-9][0-9]")
_ISO = re.compile(r"(20[0-9][0-9])-([01][0-9])(?:-([0-3][0-9]))?")

Days = tuple[date, date]
"""The first day, and the one after the last."""


class Mention(NamedTuple):
    start: int
    stop: int
    """The words that name it."""
    periods: list[Days]
    """Each time that it may mean."""


def mentions(words: list[str], *, exact: bool = False) -> Iterator[Mention]:
    """Among words in lower case. A question is taken loosely; `exact` is for words that are known to be a date."""
    today = date.today()
    for at in range(len(words)):
        with suppress(ValueError, OverflowError):  # the 31st of June
            yield from _calendar(words, at, today, exact)
            yield from _relative(words, at, today, exact)


def days_named(words: list[str]) -> Days | None:
    """What all of the words name together. Of several Mondays or Marches, it is the latest that has begun."""
    return next((it.periods[0] for it in mentions(words, exact=True) if (it.start, it.stop) == (0, len(words))), None)


def start_of(unit: str, day: date) -> date:
    """The first day of its week, month or year. For any other unit, itself."""
    into = {"week": day.weekday(), "month": day.day - 1, "year": day.timetuple().tm_yday - 1}
    return day - timedelta(into.get(unit, 0))


def day_or_month(year: int, month: int, day: int = 0) -> Days:
    first = date(year, month, day or 1)
    return first, first + timedelta(1) if day else (first + timedelta(31)).replace(day=1)


def _calendar(words: list[str], at: int, today: date, exact: bool) -> Iterator[Mention]:
    def word(place: int) -> str:
        return words[place] if 0 <= place < len(words) else ""

    if iso := _ISO.fullmatch(words[at]):  # as likely to be text from a log, so it stays a word of the query
        yield Mention(at, at, [day_or_month(int(iso[1]), int(iso[2]), int(iso[3] or 0))])
    elif month := _MONTH_NUMBERS.get(words[at]):
        start, stop, day = at, at + 1, 0
        before = at - 2 if word(at - 1) == "of" else at - 1
        if found := _DAY.fullmatch(word(stop)):
            stop, day = stop + 1, int(found[1])
        elif found := _DAY.fullmatch(word(before)):
            start, day = before, int(found[1])
        if _YEAR.fullmatch(word(stop)):
            yield Mention(start, stop + 1, [day_or_month(int(words[stop]), month, day)])
        elif exact or day or word(at - 1) in _LEAD_INS:  # alone in a question, `may` and `march` are only words
            is_to_come = (month, day) > (today.month, today.day) or (word(at - 1), month) == ("last", today.month)
            latest, is_pinned = today.year - is_to_come, word(at - 1) in ("last", "this")
            years = [latest] if exact or is_pinned else range(latest - _YEARS_BACK, latest + 1)
            start -= is_pinned if exact else word(start - 1) in _LEAD_INS
            yield Mention(start, stop, [day_or_month(year, month, day) for year in years])
    elif _YEAR.fullmatch(words[at]) and word(at - 1) in _LEAD_INS and int(words[at]) <= today.year:
        yield Mention(at, at + 1, [(date(int(words[at]), 1, 1), date(int(words[at]) + 1, 1, 1))])


def _relative(words: list[str], at: int, today: date, exact: bool) -> Iterator[Mention]:
    def back(length: int, days: int, slack: int = 0) -> Mention:
        return Mention(at, at + length, [(today - timedelta(days + slack), today - timedelta(days - slack - 1))])

    match words[at : at + 3]:
        case ["today" | "yesterday" as name, *_]:
            yield back(1, name == "yesterday")
        case ["this", "morning" | "afternoon", *_] | ["last", "night", *_] if not exact:
            yield Mention(at, at + 2, [(today - timedelta(words[at] == "last"), today + timedelta(1))])
        case ["this" | "last" as which, "week" | "month" | "year" as unit, *_]:
            end = today + timedelta(1) if which == "this" else start_of(unit, today)
            yield Mention(at, at + 2, [(start_of(unit, end - timedelta(1)), end)])
        case ["last" | "on", name, *_] if name in _WEEKDAY_NUMBERS:
            yield back(2, (today.weekday() - _WEEKDAY_NUMBERS[name]) % 7 or 7)
        case [name] if exact and name in _WEEKDAY_NUMBERS:
            yield back(1, (today.weekday() - _WEEKDAY_NUMBERS[name]) % 7)
        case [count, unit, "ago"] if size := _UNIT_DAYS.get(unit.removesuffix("s")):
            counts = _COUNTS if exact else _COUNTS | _ROUGH_COUNTS
            if (number := int(count) if count.isdecimal() else counts.get(count)) is not None:
                yield back(3, number * size, 0 if exact else size // 2)
            else:  # "weeks ago"
                yield back(3, 4 * size, 2 * size)._replace(start=at + 1)
