"""Totals."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from vibemem.notes.results import NoteCounts
from vibemem.projects import comparable, project_name
from vibemem.reports import sql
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
    sessions, messages, input_tokens, output_tokens, cached_tokens = sql.totals(db, selection)
    return Stats(
        sessions=sessions,
        messages=messages,
        bytes=db.pragma("page_count") * db.pragma("page_size"),
        path=str(db.path),
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cached_tokens=cached_tokens,
        providers=_largest_first(sql.grouped(db, selection, "provider")),
        projects=_largest_first(_by_project(sql.grouped(db, selection, "project"))),
        hosts=_largest_first(sql.grouped(db, selection, "host")),
        models=_largest_first(sql.grouped(db, selection, "model")),
        days=dict(sorted((day, count) for day, count, _ in sql.grouped(db, selection, "day") if day)),
        notes=notes,
    )


def _by_project(rows: list[Any]) -> list[tuple[str, int, int, str]]:
    """The clones of a remote are one project. A session that had no remote yet has the first that its folder got."""
    on_host = {(host, comparable(path)): remote for path, remote, host, _, _ in reversed(rows) if remote}
    anywhere = {comparable(path): remote for path, remote, _, _, _ in reversed(rows) if remote}
    paths: dict[str, str] = {}
    sessions: Counter[str] = Counter()
    messages: Counter[str] = Counter()
    for path, remote, host, session_count, message_count in rows:
        folder = comparable(path)
        project = remote or on_host.get((host, folder)) or anywhere.get(folder) or folder
        paths.setdefault(project, path)
        sessions[project] += session_count
        messages[project] += message_count
    return [(project_name(path) or path, sessions[it], messages[it], path) for it, path in paths.items()]


def _largest_first(rows: list[Any]) -> list[Tally]:
    return sorted((Tally(*row) for row in rows), key=lambda tally: (-tally.sessions, tally.name))
