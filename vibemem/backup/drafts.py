"""Databases that only this process uses, on their way to becoming a snapshot or a replacement."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from vibemem.store.database import FILE_LAYOUT, Database


@contextmanager
def draft(path: Path, like: Database | None = None) -> Iterator[Database]:
    """A new database in one file: empty, or a consistent copy of `like`, which may be in use."""
    path.touch(0o600)
    with closing(Database(path)) as db:
        # A draft that fails is thrown away, and one that succeeds is flushed as it is put in place.
        db.execute(f"{FILE_LAYOUT}; PRAGMA synchronous = OFF; PRAGMA trusted_schema = OFF")
        if like is not None:
            with db.backup("main", like, "main") as backup:
                backup.step()
        db.pragma("journal_mode", "delete")
        yield db
