"""The log of changes. Writers take turns, so a reader that follows the sequence misses none."""

from collections.abc import Callable, Sequence

import orjson

from vibemem.base import times
from vibemem.notes.content import author_from
from vibemem.notes.models import Author
from vibemem.store.database import Database
from vibemem.store.lists import IN_LIST, as_json


def latest(db: Database) -> int:
    return int(db.value("SELECT coalesce(max(sequence), 0) FROM note_change"))


def record(db: Database, note: str, action: str, author: Author | None) -> None:
    row = max(times.now(), latest(db) + 1), note, action, _encoded(author)
    db.execute("INSERT INTO note_change VALUES (?, ?, ?, ?)", row)


def after(
    db: Database, cursor: int, limit: int, scopes: Sequence[str] | None, not_by: Author | None
) -> list[tuple[int, str, str, Author | None, str | None]]:
    """The sequence, note, action and author of each, and the note's scope unless it is gone."""
    # A purged note's project is no longer known, and a note that has left this project must be heard of too.
    select = f"""SELECT sequence, note, action, author, iif(deleted, NULL, project) FROM note_change
                 LEFT JOIN note ON id = note
                 WHERE sequence > ? AND coalesce(author != ?, TRUE) AND note NOT IN (SELECT id FROM note_aside)
                   AND (? OR note.id IS NULL OR action = 'rescoped' OR project {IN_LIST}) ORDER BY sequence LIMIT ?"""
    values = min(cursor, 1 << 62), _encoded(not_by), scopes is None, as_json(scopes or ()), min(limit, 1 << 62)
    return [(time, id, action, by and _decoded(by), scope) for time, id, action, by, scope in db.rows(select, *values)]


def redact(db: Database, sanitized: Callable[[Author], Author]) -> None:
    for author in db.column("SELECT DISTINCT author FROM note_change WHERE author NOT NULL"):
        redacted = _encoded(sanitized(_decoded(author)))
        db.execute("UPDATE note_change SET author = ?1 WHERE author = ?2 AND ?1 != ?2", (redacted, author))


def _encoded(author: Author | None) -> str | None:
    return orjson.dumps(author).decode() if author else None


def _decoded(author: str) -> Author:
    return author_from(orjson.loads(author))
