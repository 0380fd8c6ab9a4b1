"""Reading notes. Expiry, strength and the state of the evidence are worked out here, and never stored."""

from collections.abc import Iterable, Iterator
from datetime import date
from itertools import islice

from vibemem.base import times
from vibemem.base.times import to_datetime
from vibemem.notes import revisions
from vibemem.notes.context import NoteContext
from vibemem.notes.evidence import CitationChecker
from vibemem.notes.finding import NoteFilters, criteria
from vibemem.notes.models import Note
from vibemem.notes.scopes import GLOBAL
from vibemem.notes.sql import rows, selecting
from vibemem.projects import ALL

_MOST_STALE_PASSED_OVER = 150  # so that thousands of stale notes cannot hold up an agent's start


def get(context: NoteContext, id: str) -> Note:
    return next(notes(context, [id]))


def notes(context: NoteContext, ids: Iterable[str]) -> Iterator[Note]:
    """One at a time, since checking a note's evidence reads files."""
    checker, now = CitationChecker(context), times.now()
    for id in ids:
        row = rows.get(context.db, id)
        shown = revisions.get(context.db, row.revision)
        content = shown.content
        evidence = checker.evidence(content) or checker.implied(shown)
        yield Note(
            id=id,
            slug=row.slug,
            revision=row.revision,
            kind=content.kind,
            state=content.state,
            text=content.text,
            aliases=content.aliases,
            tags=content.tags,
            project=content.project.name if content.project else None,
            project_path=content.project.path if content.project else None,
            author=content.author,
            pinned=content.pinned,
            created=to_datetime(content.created),
            updated=to_datetime(shown.time),
            expires=times.to_datetime(content.expires),
            expired=content.expires is not None and content.expires <= now,
            due=date.fromisoformat(content.due) if content.due else None,
            evidence=evidence,
            stale=bool(row.doubted) or any(each.validity == "stale" for each in evidence),
            strength=round(row.strength, 4),
            superseded_by=content.superseded_by or row.twin_of,
            clashes=tuple(row.clashes.split()),
            deleted=bool(row.deleted),
            proposals=tuple(row.proposals.split()),
            withheld=shown.is_withheld,
        )


def newest(context: NoteContext, filters: NoteFilters, limit: int | None = None, offset: int = 0) -> list[Note]:
    """Pinned notes first."""
    return list(notes(context, selecting.newest(context.db, criteria(context, filters), limit, offset)))


def briefing(context: NoteContext, limit: int, project: str | None = None) -> list[Note]:
    """Pins, then preferences, then the rest by strength."""
    active = criteria(context, {"state": "active", "project": project})
    # One project's rules are not for another.
    preferences_of = [GLOBAL, *context.at("~").scopes] if project == ALL else None
    best = selecting.strongest(context.db, active, preferences_of, limit + _MOST_STALE_PASSED_OVER)
    return _not_stale(context, best, limit)


def fit_to_brief(context: NoteContext, expression: str, limit: int) -> list[Note]:
    """The best matches of an FTS5 expression, less any note that a briefing would leave out."""
    active, own = criteria(context, {"state": "active"}), [GLOBAL, *context.scopes]
    best = selecting.best_matches(context.db, active, expression, own, limit)
    return [note for note in _not_stale(context, list(best), limit) if not note.withheld]


def due(context: NoteContext, limit: int, project: str | None = None) -> list[Note]:
    """The most overdue first."""
    todos = criteria(context, {"state": "active", "kind": "todo", "project": project})
    return _not_stale(context, selecting.due(context.db, todos, limit + _MOST_STALE_PASSED_OVER), limit)


def _not_stale(context: NoteContext, ids: list[str], limit: int) -> list[Note]:
    return list(islice((note for note in notes(context, ids) if not note.stale), min(limit, len(ids))))
