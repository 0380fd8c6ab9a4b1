"""Opening someone else's SQLite file so that nothing in it runs and nothing appears beside it."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

import apsw

from vibemem.base.paths import sqlite_uri
from vibemem.sync.checks import MalformedError

_MAX_VALUE_BYTES = 128 << 20
_NO_LOCKS = "win32-none" if sys.platform == "win32" else "unix-none"
_SAFEGUARDS = {
    apsw.SQLITE_DBCONFIG_DEFENSIVE: 1,
    apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE: 1,
    apsw.SQLITE_DBCONFIG_TRUSTED_SCHEMA: 0,
    apsw.SQLITE_DBCONFIG_ENABLE_VIEW: 0,
    apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER: 0,
}


def is_in_use(path: Path) -> bool:
    """Whether a program may be writing it, so that it has to be read under SQLite's locks."""
    return _has(path, "-journal") or (_has(path, "-wal") and _has(path, "-shm"))


def open_untrusted(path: Path, in_use: bool) -> apsw.Connection:
    """All reads see one state. Left to itself, even a read-only SQLite makes files beside a WAL database."""
    orphaned_wal = not in_use and _has(path, "-wal")
    options = "readonly_shm=1" if in_use else f"vfs={_NO_LOCKS}" if orphaned_wal else "immutable=1"
    db = apsw.Connection(f"{sqlite_uri(path.resolve())}?{options}", apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)
    return _guarded(db, orphaned_wal)


def open_bytes(data: bytes) -> apsw.Connection:
    db = apsw.Connection(":memory:")
    db.deserialize("main", data)
    return _guarded(db, orphaned_wal=False)


def _guarded(db: apsw.Connection, orphaned_wal: bool) -> apsw.Connection:
    try:
        for safeguard, value in _SAFEGUARDS.items():
            db.config(safeguard, value)
        db.drop_modules(None)
        db.limit(apsw.SQLITE_LIMIT_LENGTH, _MAX_VALUE_BYTES)
        db.set_busy_timeout(5000)
        if orphaned_wal:
            db.pragma("locking_mode", "exclusive")  # keeps the WAL's index in memory
        db.execute("PRAGMA cell_size_check = ON; BEGIN; SELECT count(*) FROM sqlite_schema").fetchall()
    except BaseException:
        db.close()
        raise
    return db


def check_plain(db: apsw.Connection, tables: Iterable[str]) -> None:
    """Views and virtual tables cannot run on this connection, but a computed column could."""
    for table in tables:
        if any(hidden for *_, hidden in db.execute(f"PRAGMA table_xinfo({table})").fetchall()):
            raise MalformedError(f"its table `{table}` has a computed column")


def _has(path: Path, suffix: str) -> bool:
    return os.path.isfile(f"{path.resolve()}{suffix}")
