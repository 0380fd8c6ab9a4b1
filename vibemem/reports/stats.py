"""Totals."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from vibemem.base.filters import Filters
from vibemem.notes.models import NoteCounts
from vibemem.reports import sql
from vibemem.reports.grouping import Project, projects_of
from vibemem.reports.spending import Spending
from vibemem.store.database import Database
from vibemem.store.filters import Selection


@dataclass(frozen=True)
class Tally:
    name: str
    sessions: int
    messages: int
    path: str | None = None
    """Of a project, since two may have one name. Of several clones, this machine's first."""


@dataclass(frozen=True)
class Stats:
    sessions: int
    messages: int
    bytes: int
    """The size of the database."""
    path: str
    input_tokens: int
    """With what was written to the cache. Tokens are those of the requests that pass the filters."""
    output_tokens: int
    cached_tokens: int
    providers: list[Tally]
    projects: list[Tally]
    hosts: list[Tally]
    models: list[Tally]
    days: dict[str, int]
    """Sessions by the local date on which they were last active."""
    notes: NoteCounts | None
    """Of all projects, whatever the filters. None if notes are turned off."""


def gather(db: Database, filters: Filters, notes: NoteCounts | None) -> Stats:
    spending = Spending(db, filters)
    selection = spending.selection.of_whole_sessions()
    sessions, messages, input_tokens, output_tokens, cached_tokens = sql.totals(db, selection)
    if any(map(filters.get, ("since", "until", "branch", "model"))):  # these can take a part of a session
        spent, _ = spending.gather()
        input_tokens = sum(each.input + each.cache_write for each in spent)
        output_tokens, cached_tokens = sum(each.output for each in spent), sum(each.cache_read for each in spent)
    return Stats(
        sessions=sessions,
        messages=messages,
        bytes=db.pragma("page_count") * db.pragma("page_size"),
        path=str(db.path),
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cached_tokens=cached_tokens,
        providers=_largest_first(sql.grouped(db, selection, "provider")),
        projects=_largest_first(_by_project(db, selection)),
        hosts=_largest_first(sql.grouped(db, selection, "host")),
        models=_largest_first(sql.grouped(db, selection, "model")),
        days=dict(sorted((day, count) for day, count, _ in sql.grouped(db, selection, "day") if day)),
        notes=notes,
    )


def _by_project(db: Database, selection: Selection) -> list[tuple[str, int, int, str]]:
    projects, counts = projects_of(db, selection), sql.message_counts(db)
    messages: Counter[Project] = Counter()
    for session, project in projects.items():
        messages[project] += counts[session]
    return [(it.name, sessions, messages[it], it.path) for it, sessions in Counter(projects.values()).items()]


def _largest_first(rows: list[Any]) -> list[Tally]:
    return sorted((Tally(*row) for row in rows), key=lambda tally: (-tally.sessions, tally.name))
