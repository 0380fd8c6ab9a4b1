"""Whether there is any note to show. Searches and briefings ask before they import the rest."""

from vibemem.config import Settings
from vibemem.store.database import Database


def has_notes(db: Database, settings: Settings) -> bool:
    return settings.notes_enabled and bool(db.value("SELECT 1 FROM note LIMIT 1"))


def notes_match(db: Database, expression: str) -> bool:
    """`expression` is for FTS5's MATCH."""
    return bool(db.value("SELECT 1 FROM note_words WHERE note_words MATCH ? LIMIT 1", expression))
