"""Taking sessions out of the tables, by a purge or a prune."""

from collections.abc import Iterable

from vibemem.store import sources, tombstones
from vibemem.store.change import Change
from vibemem.store.copies import CopyWriter
from vibemem.store.database import Database
from vibemem.store.traces import note_traces


def purge_sessions(change: Change, ids: Iterable[str]) -> list[str]:
    """Remove these sessions and their sub-agents, and bar them from being stored again. Returns all their ids.

    It writes no tombstone. Call `erase_traces` once the transaction has committed.
    """
    db = change.db
    change.settle()  # a sub-agent that arrived in this transaction does not show its parent yet
    family = tombstones.with_descendants(db, ids)
    for id in family:
        parent = next(iter(tombstones.ancestry(db, id)[1:]), None)
        tombstones.mark_purged(db, id, parent)
        read_from = "SELECT source FROM copy WHERE session = (SELECT key FROM session WHERE id = ?) AND source NOT NULL"
        for source in db.column(read_from, id):
            sources.withhold(db, source, id)
    remove_sessions(change, family)
    if family:
        note_traces(db)
    return family


def remove_sessions(change: Change, ids: list[str]) -> None:
    db = change.db
    keys = [key for id in ids for key in db.column("SELECT key FROM session WHERE id = ?", id)]
    for key in keys:
        for copy in db.column("SELECT key FROM copy WHERE session = ?", key):
            CopyWriter(key, copy).remove(change)
    change.settle()  # while their lineage still leads to the forks that now show the text
    db.executemany("DELETE FROM session WHERE key = ?", [(key,) for key in keys])


def prune_sessions(change: Change, ids: list[str]) -> None:
    db = change.db
    for id in ids:
        copies = "SELECT source, generation FROM copy WHERE session = (SELECT key FROM session WHERE id = ?)"
        for source, generation in db.rows(copies, id):
            sources.read_afresh(db, [source])  # should it come back
            parent = db.value("SELECT parent FROM any_session WHERE id = ?", id)
            db.execute("INSERT OR REPLACE INTO pruned VALUES (?, ?, ?)", (id, parent, generation))
    remove_sessions(change, ids)
    db.shrink()


def is_pruned(db: Database, id: str) -> bool:
    return bool(db.value("SELECT 1 FROM pruned WHERE subject = ?", id))


def lift_purges(db: Database, ids: Iterable[str]) -> list[str]:
    """Let these be stored again, and have the next reindex read their transcripts. Returns those that were purged."""
    lifted = [id for id in ids if tombstones.lift_purge(db, id)]
    sources.read_afresh(db, sources.withholding(db, lifted))
    return lifted


def lift_prunes(db: Database, ids: list[str]) -> list[str]:
    """Let an import bring these sessions again, with the sub-agents that were pruned too. Returns those it freed."""
    lifted = [id for id in ids if db.rows("DELETE FROM pruned WHERE subject = ? RETURNING 1", id)]
    for id in lifted:
        lifted += db.column("DELETE FROM pruned WHERE parent = ? RETURNING subject", id)
    return lifted
