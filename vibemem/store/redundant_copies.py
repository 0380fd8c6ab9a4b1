"""Keeping and sending a transcript once, though a lost or copied database has read it again under a new id."""

from vibemem.base import times
from vibemem.store import rereading
from vibemem.store.change import Change, changing
from vibemem.store.copies import CopyId, CopyWriter
from vibemem.store.database import Database

_DUPLICATES = "duplicate JOIN copy ON copy.key = duplicate.copy JOIN session ON session.key = copy.session"
_CANDIDATES = """SELECT own.session, own.key, other.key FROM copy AS own JOIN copy AS other USING (session)
                 WHERE own.writer = ? AND own.source IS NOT NULL AND other.writer != own.writer
                 AND other.fidelity IS own.fidelity AND other.messages BETWEEN 1 AND own.messages
                 AND other.updated <= own.updated"""


def generations(db: Database) -> dict[CopyId, int]:
    """Of every copy that need not be taken again: those that are stored, and those that a stored one holds."""
    rows = db.rows(f"SELECT id, duplicate.writer, duplicate.generation FROM {_DUPLICATES}")
    rows += db.rows("SELECT id, writer, generation FROM copy JOIN session ON session.key = session")
    return {CopyId(session, writer): generation for session, writer, generation in rows}


def equals(db: Database) -> dict[tuple[CopyId, int], CopyId]:
    """This machine's copies that say no more than another, by that one and its generation."""
    rows = db.rows(
        f"""SELECT id, duplicate.writer, duplicate.generation, copy.writer FROM {_DUPLICATES}
            WHERE equal_at = copy.generation"""
    )
    return {(CopyId(session, other), generation): CopyId(session, own) for session, other, generation, own in rows}


def fold(db: Database, host: str) -> None:
    """Drop the copies that add nothing to what this machine read. What is shown stays as it is."""
    for session, own, other in db.rows(_CANDIDATES, host):
        with changing(db) as change:
            if db.value("SELECT count(*) = 2 FROM copy WHERE key IN (?, ?)", own, other):
                _fold_if_contained(change, CopyWriter(session, own), CopyWriter(session, other))


def _fold_if_contained(change: Change, own: CopyWriter, other: CopyWriter) -> None:
    db = change.db
    ours, theirs = rereading.fingerprints(db, own.key), rereading.fingerprints(db, other.key)
    is_equal = ours == theirs and own.facts(db) == other.facts(db)
    if not (is_equal or (len(theirs) < len(ours) and set(theirs) <= set(ours))):
        return
    our_stamp, their_stamp = (db.rows("SELECT stamped, host FROM copy WHERE key = ?", it.key)[0] for it in (own, other))
    is_equal &= their_stamp <= our_stamp  # the earlier stamp has to travel
    if their_stamp < our_stamp:
        own.adopt(change, max(own.generation(db) + 1, times.now()), host=their_stamp[1], stamped=their_stamp[0])
    db.execute(
        """INSERT OR REPLACE INTO duplicate
           SELECT ?1, writer, generation, ?2 FROM copy WHERE key = ?3
           UNION ALL SELECT ?1, writer, generation, iif(equal_at = ?4, ?2, NULL) FROM duplicate WHERE copy = ?3""",
        (own.key, own.generation(db) if is_equal else None, other.key, other.generation(db)),
    )
    other.remove(change)
