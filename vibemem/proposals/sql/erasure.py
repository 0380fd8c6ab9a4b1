"""Dropping the text that dreaming has copied from sessions and notes."""

from vibemem.proposals.sql.asked import ask_again
from vibemem.store.database import Database


def forget_quotes(db: Database) -> None:
    """Call it in the transaction of a purge or a redaction. The next dream finds again whatever still holds."""
    ask_again(db, db.column("SELECT mark FROM proposal"))
    for table in ("proposal_ground", "proposal", "sighting", "dreamt_session", "dreamt_note"):
        db.execute(f"DELETE FROM {table}")
    for clock in ("dreamt", "dreamt_light"):  # so that the next scheduled run fills the queue again
        db.set_meta(clock, None)
    db.set_meta("dream_erasures", erasures(db) + 1)


def model_words(db: Database) -> list[str]:
    """Unlike the rest, they stand in no session or note, so a new pattern may match them alone."""
    select = """SELECT part.atom FROM proposal, json_tree(body) AS part
                WHERE json_valid(body) AND body ->> '$.sources[0]' NOT NULL AND part.type = 'text'"""
    return db.column(select)


def erasures(db: Database) -> int:
    """A dream that sees this change has been thinking about text that it must no longer store."""
    return int(db.meta("dream_erasures") or 0)
