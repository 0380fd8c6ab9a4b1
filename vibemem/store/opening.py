"""Opening the database, and creating or upgrading it as needed."""

import os
import time
from collections.abc import Callable
from pathlib import Path

import apsw

from vibemem.base import paths
from vibemem.base.errors import BusyError
from vibemem.base.files import create_private
from vibemem.store import ledger
from vibemem.store.database import FILE_LAYOUT, Database, explained
from vibemem.store.locks import exclusive
from vibemem.store.migrations import MIGRATIONS
from vibemem.store.schema import apply_missing_steps, migrate, not_ours, schema_version, seems_ours

_WAL_KEPT_BYTES = 8 << 20


def connect(path: Path, journal: str, before_upgrade: Callable[[Database], object]) -> Database:
    """One that is up to date is not written to. `before_upgrade` runs under the `snapshot` lock."""
    with explained(path):
        create_private(path)
        db = _open(path)
        try:
            version = schema_version(db)
            db.rows("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF")
            db.pragma("journal_size_limit", _WAL_KEPT_BYTES)
            if version == 0:
                db.execute(FILE_LAYOUT)
            if db.pragma("journal_mode") != journal and not db.readonly("main"):
                _set_journal(db, journal)
            db.pragma("synchronous", "normal" if journal == "wal" else "full")
            db.pragma("fullfsync", True)  # on macOS, a plain fsync leaves the data in the drive's cache
            if version == 0:
                _create(db)
            elif version < len(MIGRATIONS):
                _upgrade(db, before_upgrade)
        except BaseException:
            db.close()
            raise
    return db


def _open(path: Path) -> Database:
    """Even to read, SQLite makes files beside a WAL database. On a full or read-only disk it has to do without."""
    if os.path.getsize(path) == 1 and not seems_ours(path):  # SQLite would take it for empty, and write over it
        raise not_ours(path)
    db = Database(path)
    try:
        db.pragma("user_version")
    except (apsw.CantOpenError, apsw.ReadOnlyError, apsw.IOError):
        db.close()
        wal = paths.companions(path.resolve())[0]
        if wal.exists() and wal.stat().st_size:
            raise  # the latest commits would be missed
        return Database(path, frozen=True)
    except (apsw.NotADBError, apsw.CorruptError):
        db.close()
        if seems_ours(path):
            raise
        raise not_ours(path) from None
    except BaseException:
        db.close()
        raise
    return db


def _create(db: Database) -> None:
    """One transaction, so that no process ever meets a database that has forgotten its predecessor's deletes."""
    with db.transaction():
        is_first = schema_version(db) == 0
        apply_missing_steps(db)
        if is_first:
            ledger.seed(db)


def _upgrade(db: Database, before_upgrade: Callable[[Database], object]) -> None:
    with exclusive(db.path, "snapshot", wait=True):
        if schema_version(db) < len(MIGRATIONS):
            before_upgrade(db)
            migrate(db)


def _set_journal(db: Database, journal: str) -> None:
    # SQLite does not use the busy timeout here, and several processes may start on a new database at once.
    for _ in range(200):
        try:
            db.pragma("journal_mode", journal)
            return
        except apsw.BusyError:
            time.sleep(0.025)
    raise BusyError(f"Cannot change the journal mode of {db.path} while it is in use. Close other vibemem processes.")
