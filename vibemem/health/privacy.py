"""Keeping the database, and all that lies beside it, readable by its owner only."""

import sys
from contextlib import suppress
from pathlib import Path

from vibemem.base import paths

_OTHERS = 0o077


def open_to_others(db: Path) -> list[Path]:
    if sys.platform == "win32":  # access lists decide there, and the user's folder is private
        return []
    folders = (paths.snapshot_folder(db), paths.set_aside_folder(db))
    logs = (paths.ledger(db), paths.audit_log(db), paths.schedule_log(db), paths.sync_keys(db))
    found = []
    for path in (db, *paths.companions(db), *logs, *folders, *paths.snapshots(db), *paths.set_aside(db)):
        with suppress(FileNotFoundError):
            if path.stat().st_mode & _OTHERS:
                found.append(path)
    return found


def make_private(db: Path) -> list[Path]:
    """Returns what it changed. Some file systems have no modes."""
    before = open_to_others(db)
    for path in before:
        with suppress(OSError):
            path.chmod(path.stat().st_mode & 0o700)
    return sorted(set(before) - set(open_to_others(db)))
