"""Making a database agree with the ledger, after it was put back to an earlier state."""

from vibemem.notes.removal import follow_tombstones
from vibemem.store import ledger, sources, tombstones
from vibemem.store.change import Change
from vibemem.store.ledger import Ledger
from vibemem.store.removal import prune_sessions, purge_sessions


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
    prune_sessions(change, list(pruned))
    db.execute("DELETE FROM pruned")
    db.executemany("INSERT INTO pruned VALUES (?, ?, ?)", [(id, *entry) for id, entry in pruned.items()])

    change.refresh_all_hidden()
    follow_tombstones(db)
