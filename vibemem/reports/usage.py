"""Tokens and their cost at list prices. The field names are those of the JSON output."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from operator import attrgetter
from typing import Literal, get_args

from vibemem.base.dates import start_of
from vibemem.base.errors import InvalidInputError
from vibemem.base.filters import Filters
from vibemem.config import Settings
from vibemem.reports import sql, strangers
from vibemem.reports.grouping import UNKNOWN, projects_of, top_of
from vibemem.reports.prices import Tariff, rates_for, tariffs_of
from vibemem.reports.spending import Spending, Spent
from vibemem.store.database import Database
from vibemem.store.filters import Selection
from vibemem.text.phrases import counted

By = Literal["day", "week", "month", "project", "branch", "model", "provider", "session"]
PERIODS = ("day", "week", "month")
_Group = tuple[str, str | None]


@dataclass(frozen=True)
class UsageRow:
    key: str
    """A local date, a week's Monday, a month such as `2026-03`, a name, a session's id, or `unknown`."""
    detail: str | None
    """A project's path or a session's title."""
    input_tokens: int
    """Neither read from the cache nor written to it."""
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    tokens: int
    """All four."""
    cost: float | None
    """US dollars at list prices, for the tokens that have one. None if none has."""
    unpriced_tokens: int


@dataclass(frozen=True)
class Usage:
    by: By
    rows: list[UsageRow]
    """Periods in order, and anything else dearest first."""
    total: UsageRow
    unpriced: list[str]
    """The models whose price is not known."""
    notices: list[str]
    """Sentences on what the figures lack."""


def usage(db: Database, settings: Settings, by: By, filters: Filters) -> Usage:
    if by not in get_args(By):
        raise InvalidInputError(f"Usage cannot be grouped by {by!r}. Use one of: {', '.join(get_args(By))}.")
    spending = Spending(db, filters)
    for selection in (spending.selection, spending.at_any_time):
        strangers.leave_out(selection, filters)
    tariffs = tariffs_of(sql.models(db, spending.at_any_time), settings.prices)
    spent, undecided = spending.gather({size for each in tariffs.values() for it in each for size, _ in it.tiers[1:]})
    priced = [(each, _cost(each, tariffs.get(each.model or "", []))) for each in spent]
    group_of = _grouping(db, spending.at_any_time, by)
    groups = defaultdict(list)
    for each, cost in priced:
        groups[group_of(each)].append((each, cost))
    rows = [_row(*group, members) for group, members in groups.items()]
    rows.sort(key=lambda row: (0, 0, row.key) if by in PERIODS else (-(row.cost or 0), -row.tokens, row.key))
    unpriced = sorted({each.model or UNKNOWN for each, cost in priced if cost is None and each.size is not None})
    notices = _notices(spent, undecided, unpriced, sql.count_without_tokens(db, spending.selection))
    return Usage(by, rows, _row("total", None, priced), unpriced, notices + strangers.notices(db, filters))


def _cost(spent: Spent, tariffs: list[Tariff]) -> float | None:
    if spent.size is None or not (rates := rates_for(tariffs, spent.time, spent.size)):
        return None
    return (
        spent.input * rates.input
        + spent.output * rates.output
        + spent.cache_read * rates.cache_read
        + (spent.cache_write - spent.cache_write_1h) * rates.cache_write
        + spent.cache_write_1h * rates.cache_write_1h
    ) / 1e6


def _grouping(db: Database, selection: Selection, by: By) -> Callable[[Spent], _Group]:
    if by in ("branch", "model"):
        return lambda spent: (getattr(spent, by) or UNKNOWN, None)
    if by == "project":
        projects = projects_of(db, selection)
        return lambda spent: projects[spent.session][:2]
    if by in ("provider", "session"):
        names, parents = sql.names(db), sql.parents(db)
        if by == "provider":
            return lambda spent: (names[spent.session][0].partition(":")[0], None)
        return lambda spent: names[top_of(spent.session, parents)]

    @cache
    def named(day: date) -> str:
        return start_of(by, day).isoformat()[: len("2026-03") if by == "month" else None]

    def period(spent: Spent) -> _Group:
        ends = (spent.started, spent.updated) if spent.time is None else (spent.time,)
        keys = {UNKNOWN if end is None else named(date.fromtimestamp(end // 1000)) for end in ends}
        return keys.pop() if len(keys) == 1 else UNKNOWN, None

    return period


def _row(key: str, detail: str | None, members: Sequence[tuple[Spent, float | None]]) -> UsageRow:
    spent, costs = [each for each, _ in members], [cost for _, cost in members if cost is not None]
    input, output, read, written = (
        sum(map(attrgetter(kind), spent)) for kind in ("input", "output", "cache_read", "cache_write")
    )
    cost = round(sum(costs, 0.0), 8) if costs or not members else None
    unpriced = sum(each.tokens for each, cost in members if cost is None)
    return UsageRow(key, detail, input, output, read, written, input + output + read + written, cost, unpriced)


def _notices(spent: list[Spent], undecided: list[Spent], unpriced: list[str], silent: int) -> list[str]:
    def amount(some: list[Spent]) -> str:
        sessions = len({each.session for each in some})
        return f"{counted(sum(each.tokens for each in some), 'token')} of {counted(sessions, 'session')}"

    totals = [each for each in spent if each.size is None]
    notices = {
        f"Unpriced: {', '.join(unpriced)}. `prices` in the config sets a model's price.": unpriced,
        f"{amount(totals)} are known only as totals. They have no price, their cache writes count as input, and they "
        "go by the session's last model and branch, and by a date only if all of the session lies in it.": totals,
        f"{amount(undecided)} are left out: they have no time, and may lie outside the period.": undecided,
        f"No tokens are recorded for {counted(silent, 'session')}.": silent,
    }
    return [notice for notice, applies in notices.items() if applies]
