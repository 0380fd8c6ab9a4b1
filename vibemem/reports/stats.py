"""Totals."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from vibemem.notes.counts import NoteCounts
from vibemem.projects import comparable, project_name
from vibemem.store.database import Database
from vibemem.store.filters import Selection


@dataclass(frozen=True)
class Tally:
    name: str
    sessions: int
    messages: int
    path: str | None = None
    """Of a project, since two may have one name."""


@dataclass(frozen=True)
class Stats:
    sessions: int
    messages: int
    bytes: int
    """The size of the database."""
    path: str
    input_tokens: int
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


def gather(db: Database, selection: Selection, notes: NoteCounts | None) -> Stats:
    selection = selection.of_whole_sessions()
    chosen = f"FROM active_session s WHERE {selection.where}"

    def grouped(name: str, key: str) -> list[Any]:
        select = f"SELECT coalesce({name}, 'unknown'), count(*), sum(messages) {chosen} GROUP BY {key}"
        return db.rows(select, *selection.values)

    def tallies(name: str, key: str | None = None) -> list[Tally]:
        return _largest_first([Tally(*row) for row in grouped(name, key or name)])

    totals = "count(*), total(messages), total(input_tokens), total(output_tokens), total(cached_tokens)"
    sessions, messages, *tokens = map(int, db.rows(f"SELECT {totals} {chosen}", *selection.values)[0])
    day = "date(updated / 1000, 'unixepoch', 'localtime')"
    return Stats(
        sessions=sessions,
        messages=messages,
        bytes=db.pragma("page_count") * db.pragma("page_size"),
        path=str(db.path),
        input_tokens=tokens[0],
        output_tokens=tokens[1],
        cached_tokens=tokens[2],
        providers=tallies("provider"),
        projects=_projects(grouped("project_path", "project_path")),
        hosts=tallies("host", "host_id"),
        models=tallies("model"),
        days={name: count for name, count, _ in sorted(grouped(day, day)) if name != "unknown"},
        notes=notes,
    )


def _projects(rows: list[Any]) -> list[Tally]:
    """One folder may have been recorded in several spellings."""
    paths: dict[str, str] = {}
    sessions: Counter[str] = Counter()
    messages: Counter[str] = Counter()
    for spelling, session_count, message_count in rows:
        path = paths.setdefault(comparable(spelling), spelling)
        sessions[path] += session_count
        messages[path] += message_count
    return _largest_first(
        [Tally(project_name(path) or path, sessions[path], messages[path], path) for path in sessions]
    )


def _largest_first(tallies: list[Tally]) -> list[Tally]:
    return sorted(tallies, key=lambda tally: (-tally.sessions, tally.name))
