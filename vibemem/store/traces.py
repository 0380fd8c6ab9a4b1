"""Keeping word of text that was removed from the tables, until `purge.erase_traces` has been through every file."""

from pathlib import Path

from vibemem.base import paths
from vibemem.store.database import Database


def note_traces(db: Database) -> None:
    """Call it in the transaction that removes text, so that a process that is killed leaves word of what is owed."""
    db.execute("INSERT INTO erasure DEFAULT VALUES")


def has_traces(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM erasure"))


def set_spared_files(db: Database, paths: list[Path]) -> None:
    db.set_meta("spared", "\n".join(path.name for path in paths))


def spared_files(db: Database) -> list[Path]:
    """The damaged files that may hold erased text, and were kept because they may hold the only copy of other text."""
    names = (db.meta("spared") or "").splitlines()
    return [path for path in (*paths.snapshots(db.path), *paths.set_aside(db.path)) if path.name in names]
