"""Telling a damaged database of ours from a file that a repair must not touch."""

from contextlib import closing, suppress
from pathlib import Path

from vibemem.backup.integrity import SIGNS_OF_DAMAGE
from vibemem.base import paths
from vibemem.base.errors import StoreError
from vibemem.store import ledger
from vibemem.store.database import Database
from vibemem.store.migrations import APPLICATION_ID, MIGRATIONS
from vibemem.store.schema import not_ours, schema_version, seems_ours


def refuse_unless_ours(path: Path) -> None:
    """Raise StoreError for another program's file or a newer vibemem's, even one that cannot be opened."""
    paths.require_regular(path)
    if not path.exists():
        return
    application = version = 0
    with suppress(*SIGNS_OF_DAMAGE), closing(Database(path)) as db:
        application, version = db.pragma("application_id"), db.pragma("user_version")  # these need only the header
        schema_version(db)
        return
    if application != APPLICATION_ID and not seems_ours(path):
        raise not_ours(path)
    known = ledger.load(path)
    if max(version * (application == APPLICATION_ID), known.schema if known else 0) > len(MIGRATIONS):
        raise StoreError(f"{path} is damaged, and was written by a newer vibemem. Upgrade before you repair it.")
