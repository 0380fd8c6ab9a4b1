"""Checking, rebuilding and redacting the stored notes. What writes needs a transaction."""

from collections.abc import Iterator

from vibemem.config import Settings
from vibemem.notes import derived, removal, revisions
from vibemem.notes.revisions import Revision
from vibemem.notes.sanitizer import Sanitizer
from vibemem.notes.sql import changes, index, records
from vibemem.store.database import Database
from vibemem.store.traces import note_traces


def damaged_revisions(db: Database) -> list[tuple[str, str]]:
    """The note and the id of each revision that does not match its checksum."""
    return [(row.note, row.id) for row in records.all_revisions(db) if not revisions.is_intact(row)]


def lacking(db: Database, other: Database, *, damaged_too: bool = False) -> list[str]:
    """The notes of which `other` has a revision that `db` has not. A sound one, unless `damaged_too`."""
    held = records.revision_ids(db)
    missing = (row for row in records.all_revisions(other) if row.id not in held)
    return sorted({row.note for row in missing if damaged_too or revisions.is_intact(row)})


def is_in_step(db: Database) -> bool:
    """Whether the derived tables cover exactly the stored notes and agree with the tombstones."""
    return not any(revisions.of_note(db, id) for id in index.unlisted(db)) and not index.has_wrong_rows(db)


def rebuild(db: Database) -> None:
    """Make all that is derived again."""
    index.clear(db)
    for id in records.all_notes(db):
        derived.refresh(db, id)
    removal.follow_tombstones(db)


def redactions(db: Database, settings: Settings) -> Iterator[tuple[Revision, Revision]]:
    """Each revision that today's patterns would change, before and after. It only reads."""
    sanitizer = Sanitizer(settings)
    for id in records.all_notes(db):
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
