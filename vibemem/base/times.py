"""Times: stored as Unix milliseconds, typed as dates or ages, shown as people say them."""

import re
import time
from datetime import UTC, date, datetime, timedelta
from typing import overload

from vibemem.base.dates import day_or_month, days_named
from vibemem.base.errors import InvalidInputError
from vibemem.base.typed import unquoted

DAY_MS = 86_400_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LOCAL_YEARS = range(1971, 3000)  # Windows knows the local time of no others
_UNITS_MS = {
    name: millis
    for names, millis in (
        ("min mins minute minutes", 60_000),
        ("h hr hrs hour hours", DAY_MS // 24),
        ("d day days", DAY_MS),
        ("w wk wks week weeks", 7 * DAY_MS),
        ("mo mos month months", 30 * DAY_MS),
        ("y yr yrs year years", 365 * DAY_MS),
    )
    for name in names.split()
}


class AmbiguousAgeError(InvalidInputError):
    """`30m` is minutes to some and months to others, and a wrong guess could purge years."""


def now() -> int:
    return time.time_ns() // 1_000_000


@overload
def to_datetime(millis: int) -> datetime: ...
@overload
def to_datetime(millis: int | None) -> datetime | None: ...
def to_datetime(millis: int | None) -> datetime | None:
    return None if millis is None else _EPOCH + timedelta(milliseconds=millis)


def to_local(moment: datetime) -> datetime:
    return moment.astimezone() if moment.year in _LOCAL_YEARS else moment


def to_millis(moment: datetime) -> int:
    """A time with no zone is local."""
    if not moment.tzinfo and moment.year not in _LOCAL_YEARS:
        moment = moment.replace(tzinfo=UTC)
    return round(moment.timestamp() * 1000)


def parse_duration(text: str) -> int | None:
    """Milliseconds in `30min`, `12h`, `3d`, `2w`, `6mo` or `1y`; None for anything else. It refuses a bare `m`."""
    match = re.fullmatch(r"([0-9]{1,6}) ?([a-z]+)", unquoted(text).lower())
    if not match:
        return None
    count, unit = match.groups()
    if unit == "m":
        raise AmbiguousAgeError(f"{count}m could be minutes or months. Write {count}min or {count}mo.")
    return int(count) * _UNITS_MS[unit] if unit in _UNITS_MS else None


def parse_period(value: str | datetime) -> tuple[int, int]:
    """The first and last millisecond of a typed date. Days and months are local."""
    if isinstance(value, datetime):
        return to_millis(value), to_millis(value)
    text = unquoted(value)
    words = re.split(r"[\s,_-]+", text.lower())
    try:
        if days := days_named(words):
            return days_between(*days)
        if (duration := parse_duration(" ".join(words[:-1]) if words[-1] == "ago" else text)) is not None:
            return now() - duration, now() - duration
        if month := re.fullmatch(r"(\d{4})-(\d\d)", text):
            return days_between(*day_or_month(int(month[1]), int(month[2])))
        if len(text) <= len("2026-03-01"):
            first = date.fromisoformat(text)
            return days_between(first, first + timedelta(days=1))
        return parse_period(datetime.fromisoformat(text))
    except AmbiguousAgeError:
        raise
    except (ValueError, OverflowError, OSError):
        raise InvalidInputError(
            f"{text!r} is not a date. Use 2026-03-01, 2026-03, 2026-03-01T09:30, yesterday, monday, 'last week', "
            "march, '3 days ago', or an age: 30min, 12h, 3d, 2w, 6mo or 1y."
        ) from None


def days_between(first: date, after_last: date) -> tuple[int, int]:
    start, end = (to_millis(datetime(day.year, day.month, day.day)) for day in (first, after_last))
    return start, end - 1


def age(moment: datetime | None) -> str:
    """`5m ago`, `3d ago`, or the date once it is over a month old."""
    if moment is None:
        return "undated"
    minutes = (now() - to_millis(moment)) // 60_000
    if -5 <= minutes < 1:
        return "just now"
    for unit, size, limit in (("m", 1, 60), ("h", 60, 24), ("d", 24 * 60, 31)):
        if 0 < minutes // size < limit:
            return f"{minutes // size}{unit} ago"
    local = to_local(moment)
    return f"{local.day} {local:%b %Y}"


def local_time(moment: datetime | None) -> str:
    return "" if moment is None else f"{to_local(moment):%Y-%m-%d %H:%M}"
