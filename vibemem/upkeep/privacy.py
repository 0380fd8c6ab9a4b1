"""Keeping the database, and all that lies beside it, readable by its owner only."""

import sys
from contextlib import suppress
from pathlib import Path

from vibemem import places

_OTHERS = 0o077


def open_to_others(db: Path) -> list[Path]:
    if sys.platform == "win32":  # access lists decide there, and the user's folder is private
        return []
    folders = (places.snapshot_folder(db), places.set_aside_folder(db))
    logs = (places.ledger(db), Path(places.activity_log(db)), places.schedule_log(db), places.sync_keys(db))
    found = []
    for path in (db, *places.companions(db), *logs, *folders, *places.snapshots(db), *places.set_aside(db)):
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
