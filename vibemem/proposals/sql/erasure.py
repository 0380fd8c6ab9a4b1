"""Dropping the text that dreaming has copied from sessions and notes."""

from vibemem.store.database import Database


def forget_quotes(db: Database) -> None:
    """Call it in the transaction of a purge or a redaction. The next dream finds again whatever still holds."""
    for table in ("proposal_ground", "proposal", "sighting", "dreamt_session", "dreamt_note"):
        db.execute(f"DELETE FROM {table}")
    db.set_meta("dreamt", None)  # so that the next scheduled run fills the queue again
    db.set_meta("dream_erasures", erasures(db) + 1)


def erasures(db: Database) -> int:
    """A dream that sees this change has been thinking about text that it must no longer store."""
    return int(db.meta("dream_erasures") or 0)
