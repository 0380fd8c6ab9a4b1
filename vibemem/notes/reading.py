"""Reading notes. Expiry, strength and the state of the evidence are worked out here, and never stored."""

from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime
from itertools import islice

from vibemem.base import times
from vibemem.notes import revisions
from vibemem.notes.context import NoteContext
from vibemem.notes.evidence import CitationChecker
from vibemem.notes.finding import NoteFilters, select
from vibemem.notes.models import KINDS, Note
from vibemem.notes.scopes import GLOBAL
from vibemem.notes.sql.expressions import LEADS, strength
from vibemem.projects import ALL
from vibemem.store.filters import Selection
from vibemem.store.lists import IN_LIST, as_json

_MOST_STALE_PASSED_OVER = 150  # so that thousands of stale notes cannot hold up an agent's start


def as_datetime(millis: int) -> datetime:
    return datetime.fromtimestamp(millis / 1000, UTC)


def get(context: NoteContext, id: str) -> Note:
    return next(notes(context, [id]))


def notes(context: NoteContext, ids: Iterable[str]) -> Iterator[Note]:
    """One at a time, since checking a note's evidence reads files."""
    checker, now = CitationChecker(context), times.now()
    query = f"SELECT revision, slug, clashes, proposals, twin_of, deleted, doubted, {strength()} FROM note WHERE id = ?"
    for id in ids:
        [(revision, slug, clashes, proposals, twin_of, deleted, doubted, force)] = context.db.rows(query, id)
        shown = revisions.get(context.db, revision)
        content = shown.content
        evidence = checker.evidence(content)
        yield Note(
            id=id,
            slug=slug,
            revision=revision,
            kind=content.kind,
            state=content.state,
            text=content.text,
            aliases=content.aliases,
            tags=content.tags,
            project=content.project.name if content.project else None,
            project_path=content.project.path if content.project else None,
            author=content.author,
            pinned=content.pinned,
            created=as_datetime(content.created),
            updated=as_datetime(shown.time),
            expires=times.to_datetime(content.expires),
            expired=content.expires is not None and content.expires <= now,
            due=date.fromisoformat(content.due) if content.due else None,
            evidence=evidence,
            stale=bool(doubted) or any(each.validity == "stale" for each in evidence),
            strength=round(force, 4),
            superseded_by=content.superseded_by or twin_of,
            clashes=tuple(clashes.split()),
            deleted=bool(deleted),
            proposals=tuple(proposals.split()),
            withheld=shown.is_withheld,
        )


def newest(context: NoteContext, filters: NoteFilters, limit: int | None = None, offset: int = 0) -> list[Note]:
    """Pinned notes first."""
    selection = select(context, filters)
    query = f"SELECT id FROM note WHERE {selection.where} ORDER BY pinned DESC, updated DESC, id LIMIT ? OFFSET ?"
    page = -1 if limit is None else min(limit, 1 << 62), min(offset, 1 << 62)
    return list(notes(context, context.db.column(query, *selection.values, *page)))


def briefing(context: NoteContext, limit: int, project: str | None = None) -> list[Note]:
    """Pins, then preferences, then the rest by strength."""
    selection = select(context, {"state": "active", "project": project})
    selection.require("NOT doubted AND NOT withheld")
    if project == ALL:  # one project's rules are not for another
        selection.require(f"(kind != 'preference' OR project {IN_LIST})", as_json([GLOBAL, *context.at("~").scopes]))
    best = _strongest(context, selection, limit := min(limit, 1 << 32))
    if len(found := _not_stale(context, best, limit)) < len(best) == limit:
        others = [id for id in _strongest(context, selection, limit + _MOST_STALE_PASSED_OVER) if id not in best]
        found += _not_stale(context, others, limit - len(found))
    return found


def _strongest(context: NoteContext, selection: Selection, limit: int) -> list[str]:
    # Unless it is pinned or has proved useful, a note is weaker than every one of its kind that was used later.
    favoured = f"SELECT key FROM note WHERE (pinned OR useful) AND {selection.where}"
    latest = f"SELECT key FROM note WHERE kind = ? AND {selection.where} ORDER BY used DESC LIMIT ?"
    contenders = context.db.column(favoured, *selection.values)
    contenders += [key for kind in KINDS for key in context.db.column(latest, kind, *selection.values, limit)]
    ranked = f"""SELECT id FROM note WHERE key {IN_LIST}
                 ORDER BY {LEADS} DESC, pinned DESC, {strength()} DESC, updated DESC LIMIT ?"""
    return context.db.column(ranked, as_json(contenders), limit)


def due(context: NoteContext, limit: int, project: str | None = None) -> list[Note]:
    """The most overdue first."""
    selection = select(context, {"state": "active", "kind": "todo", "project": project})
    selection.require("NOT withheld")
    query = f"SELECT id FROM note WHERE due <= ? AND {selection.where} ORDER BY due, id LIMIT ?"
    ids = context.db.column(query, date.today().isoformat(), *selection.values, limit + _MOST_STALE_PASSED_OVER)
    return _not_stale(context, ids, limit)


def _not_stale(context: NoteContext, ids: list[str], limit: int) -> list[Note]:
    return list(islice((note for note in notes(context, ids) if not note.stale), min(limit, len(ids))))
