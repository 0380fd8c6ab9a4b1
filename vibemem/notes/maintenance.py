"""Checking, rebuilding and redacting the stored notes. What writes needs a transaction."""

from collections.abc import Iterator

from vibemem.config import Settings
from vibemem.notes import changes, derived, removal, revisions
from vibemem.notes.revisions import Revision, Row
from vibemem.notes.sanitizer import Sanitizer
from vibemem.store.database import Database
from vibemem.store.traces import note_traces


def damaged_revisions(db: Database) -> list[tuple[str, str]]:
    """The note and the id of each revision that does not match its checksum."""
    return [(row.note, row.id) for row in _rows(db) if not row.is_intact]


def lacking(db: Database, other: Database, *, damaged_too: bool = False) -> list[str]:
    """The notes of which `other` has a revision that `db` has not. A sound one, unless `damaged_too`."""
    held = set(db.column("SELECT id FROM note_revision"))
    return sorted({row.note for row in _rows(other) if row.id not in held and (damaged_too or row.is_intact)})


def is_in_step(db: Database) -> bool:
    """Whether the derived tables cover exactly the stored notes and agree with the tombstones."""
    unlisted = db.column("SELECT note FROM note_revision EXCEPT SELECT id FROM note EXCEPT SELECT id FROM note_aside")
    return not any(revisions.of_note(db, id) for id in unlisted) and not db.value(
        """SELECT 1 FROM note LEFT JOIN tombstone ON subject = 'note:' || id
               WHERE revision NOT IN (SELECT id FROM note_revision) OR key NOT IN (SELECT rowid FROM note_words)
                  OR note.deleted != coalesce(tombstone.deleted, FALSE)
           UNION ALL SELECT 1 FROM note_words WHERE rowid NOT IN (SELECT key FROM note) LIMIT 1"""
    )


def rebuild(db: Database) -> None:
    """Make all that is derived again."""
    db.execute("DELETE FROM note_label; DELETE FROM note; DELETE FROM note_aside")
    db.execute("INSERT INTO note_words (note_words) VALUES ('delete-all')")
    for id in _stored(db):
        derived.refresh(db, id)
    removal.follow_tombstones(db)


def redactions(db: Database, settings: Settings) -> Iterator[tuple[Revision, Revision]]:
    """Each revision that today's patterns would change, before and after. It only reads."""
    sanitizer = Sanitizer(settings)
    for id in _stored(db):
        history = revisions.of_note(db, id)
        yield from ((old, new) for old, new in zip(history, sanitizer.history(history), strict=True) if old != new)


def redact(db: Database, settings: Settings) -> None:
    """Redact every revision, of deleted notes too. Call `erase_traces` afterwards."""
    redacted = [new for _, new in redactions(db, settings)]
    for revision in redacted:
        revisions.put(db, revision)
    for id in dict.fromkeys(revision.note for revision in redacted):
        derived.refresh(db, id)
        changes.record(db, id, "redacted", None)
    changes.redact(db, Sanitizer(settings).author)
    note_traces(db)


def _stored(db: Database) -> list[str]:
    return db.column("SELECT DISTINCT note FROM note_revision")


def _rows(db: Database) -> Iterator[Row]:
    if db.table_exists("main", "note_revision"):  # a snapshot may be older than the table
        yield from map(Row._make, db.execute("SELECT * FROM note_revision"))
