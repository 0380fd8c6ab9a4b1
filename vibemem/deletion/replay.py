"""Making a database agree with the ledger, after it was put back to an earlier state."""

from contextlib import suppress

from vibemem.config import Settings
from vibemem.deletion import ledger, prune, sources
from vibemem.deletion.ledger import Ledger
from vibemem.deletion.purge import erase_traces, purge_sessions
from vibemem.errors import StoreError
from vibemem.notes.removal import follow_tombstones
from vibemem.store import tombstones
from vibemem.store.change import Change
from vibemem.store.database import Database, explained


def follow_ledger(db: Database, settings: Settings) -> None:
    """Delete and purge again what a backup has brought back. If that cannot be written, nothing may be served."""
    if ledger.is_followed(db):
        return
    with db.snapshot():
        if not ledger.missed(db):
            return
    try:
        with explained(db.path), ledger.recording(db) as change:
            replay(change, ledger.current(db))
    except StoreError as error:
        raise type(error)(f"The database holds what was since deleted, and cannot be corrected. {error}") from error
    with suppress(StoreError), explained(db.path):  # what is left is noted, for `doctor` and the scheduled run
        erase_traces(db, settings)


def replay(change: Change, known: Ledger) -> None:
    db = change.db
    known = ledger.merged(ledger.of_database(db), known)
    for action in known.actions:
        tombstones.apply(db, action)

    lifted = [subject for subject in db.column("SELECT subject FROM purged") if subject not in known.purged]
    sources.read_afresh(db, sources.withholding(db, lifted))
    db.execute("DELETE FROM purged")
    db.executemany("INSERT INTO purged VALUES (?, ?, ?)", [(id, *entry) for id, entry in known.purged.items()])
    purge_sessions(change, [id for id in db.column("SELECT id FROM session") if tombstones.is_purged(db, id)])

    pruned = ledger.still_pruned(db, known)
    prune.drop(change, list(pruned))
    db.execute("DELETE FROM pruned")
    db.executemany("INSERT INTO pruned VALUES (?, ?, ?)", [(id, *entry) for id, entry in pruned.items()])

    _follow_tombstones(change)


def _follow_tombstones(change: Change) -> None:
    change.touched |= tombstones.refresh_hidden(change.db, change.db.column("SELECT key FROM session"))
    follow_tombstones(change.db)
