"""The daily snapshot, and what has to be finished before it."""

from vibemem.backup import snapshots
from vibemem.base.errors import StoreError
from vibemem.config import Settings
from vibemem.deletion.purge import erase_traces
from vibemem.store import ledger
from vibemem.store.database import Database
from vibemem.store.locks import exclusive
from vibemem.store.traces import has_traces


def snapshot_if_due(db: Database, settings: Settings) -> bool:
    left = erase_traces(db, settings)
    ledger.save(db)
    with exclusive(db.path, "snapshot", wait=True):
        if due := snapshots.is_due(db.path):
            snapshots.rotate(db, settings, snapshots.take(db, "daily"))
    if left and has_traces(db):
        raise StoreError(f"A purge or redaction is not finished. {left[0]}")
    return due
