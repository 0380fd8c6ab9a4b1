"""Making again all that is derived from the stored copies and notes."""

from vibemem.base.progress import OnProgress, Progress
from vibemem.notes import maintenance as notes
from vibemem.store.change import changing
from vibemem.store.database import Database
from vibemem.store.migrations.m1_sessions import FULL_TEXT_TABLES
from vibemem.store.migrations.m5_notes import NOTE_WORDS


def rebuild(db: Database, progress: OnProgress | None) -> None:
    """One transaction, so that a search never meets half an index."""
    with changing(db) as change:
        for table, create in {**FULL_TEXT_TABLES, "note_words": NOTE_WORDS}.items():
            _drop(db, table)
            db.execute(create)
        total = db.value("SELECT count(address) FROM message")
        addresses = db.execute("SELECT address FROM message WHERE address NOT NULL ORDER BY address")
        for done, (address,) in enumerate(addresses, 1):
            change.fulltext.add_stored(address)
            if progress and done % 1000 == 0:
                progress(Progress("Rebuilding the index", done, total))
        change.fulltext.flush()
        db.execute("UPDATE session SET titled = 0, hidden = 0")
        sessions = db.column("SELECT key FROM session")
        change.touched.update(sessions)
        change.disordered.update(sessions)
        notes.rebuild(db)


def _drop(db: Database, table: str) -> None:
    """DROP TABLE has to open a virtual table first, which a damaged one refuses."""
    version = db.pragma("schema_version")
    db.pragma("writable_schema", True)
    try:
        db.execute("DELETE FROM sqlite_schema WHERE name = ?", (table,))
        db.pragma("schema_version", version + 1)
    finally:
        db.pragma("writable_schema", "reset")
    for part in db.column("SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB ?", f"{table}_*"):
        db.execute(f"DROP TABLE {part}")
