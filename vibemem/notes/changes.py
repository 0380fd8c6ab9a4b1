"""The log of changes. Writers take turns, so a reader that follows the sequence misses none."""

from collections.abc import Callable

import orjson

from vibemem.base import times
from vibemem.notes import reading
from vibemem.notes.content import author_from
from vibemem.notes.context import NoteContext
from vibemem.notes.models import Author
from vibemem.notes.results import NoteChange, NoteChanges
from vibemem.notes.scopes import GLOBAL
from vibemem.projects import ALL
from vibemem.store.database import Database
from vibemem.store.lists import IN_LIST, as_json


def latest(db: Database) -> int:
    return int(db.value("SELECT coalesce(max(sequence), 0) FROM note_change"))


def record(db: Database, note: str, action: str, author: Author | None) -> None:
    row = max(times.now(), latest(db) + 1), note, action, _encoded(author)
    db.execute("INSERT INTO note_change VALUES (?, ?, ?, ?)", row)


def since(context: NoteContext, cursor: int, limit: int, all_projects: bool, excluding: Author | None) -> NoteChanges:
    # A purged note's project is no longer known, and a note that has left this project must be heard of too.
    concerns_us = f"note.id IS NULL OR action = 'rescoped' OR project {IN_LIST}"
    own = _encoded(excluding) if excluding and excluding.session else None
    rows = context.db.rows(
        f"""SELECT sequence, note, action, author, iif(deleted, NULL, project) FROM note_change
            LEFT JOIN note ON id = note
            WHERE sequence > ? AND coalesce(author != ?, TRUE) AND (? OR {concerns_us})
              AND note NOT IN (SELECT id FROM note_aside) ORDER BY sequence LIMIT ?""",
        min(cursor, 1 << 62),
        own,
        all_projects or context.within == ALL,
        as_json([GLOBAL, *context.scopes_named(context.within or ".")]),
        min(limit, 1 << 62) + 1,
    )
    page, more = rows[:limit], len(rows) > limit
    shown = {id for _, id, _, _, scope in page if scope is not None and context.reaches(scope)}
    notes = {note.id: note for note in reading.notes(context, shown)}
    changes = [
        NoteChange(id, action, reading.as_datetime(time), author and author_from(orjson.loads(author)), notes.get(id))
        for time, id, action, author, _ in page
    ]
    return NoteChanges(changes, page[-1][0] if more else latest(context.db), more)


def redact(db: Database, sanitized: Callable[[Author], Author]) -> None:
    for author in db.column("SELECT DISTINCT author FROM note_change WHERE author NOT NULL"):
        redacted = _encoded(sanitized(author_from(orjson.loads(author))))
        db.execute("UPDATE note_change SET author = ?1 WHERE author = ?2 AND ?1 != ?2", (redacted, author))


def _encoded(author: Author | None) -> str | None:
    return orjson.dumps(author).decode() if author else None
