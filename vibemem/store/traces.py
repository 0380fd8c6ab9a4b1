"""Keeping word of text that was removed from the tables, until `purge.erase_traces` has been through every file."""

from pathlib import Path

from vibemem.base import paths
from vibemem.store.database import Database


def note_traces(db: Database) -> None:
    """Call it in the transaction that removes text, so that a process that is killed leaves word of what is owed."""
    db.execute("INSERT INTO erasure DEFAULT VALUES")


def has_traces(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM erasure"))


def erasure_progress(db: Database, steps: int) -> tuple[int, int]:
    """The key of the latest erasure that is owed, and how many of the steps are done for all of them."""
    [(last, done)] = db.rows("SELECT max(key), coalesce(min(steps_done), ?) FROM erasure", steps)
    return last, done


def set_erasure_progress(db: Database, last: int, done: int, steps: int) -> None:
    db.execute("UPDATE erasure SET steps_done = ? WHERE key <= ?", (done, last))
    db.execute("DELETE FROM erasure WHERE steps_done = ?", (steps,))


def set_spared_files(db: Database, paths: list[Path]) -> None:
    db.set_meta("spared", "\n".join(path.name for path in paths))


def spared_files(db: Database) -> list[Path]:
    """The damaged files that may hold erased text, and were kept because they may hold the only copy of other text."""
    names = (db.meta("spared") or "").splitlines()
    return [path for path in (*paths.snapshots(db.path), *paths.set_aside(db.path)) if path.name in names]
