"""Which version of each copy is stored, and which other versions it is known to contain."""

from typing import NamedTuple

from vibemem.base.session import is_document
from vibemem.store.database import Database

_COPIES = """SELECT id, session, copy.key, parent, writer, generation, copy.messages, coalesce(updated, 0)
             FROM copy JOIN session ON session.key = session"""


class StoredCopy(NamedTuple):
    id: str
    session: int
    key: int
    parent: str | None
    writer: str
    generation: int
    messages: int
    updated: int

    @property
    def version(self) -> tuple[int, int, int]:
        return self.generation, self.messages, self.updated


def copies_in(db: Database, after: int = 0) -> list[StoredCopy]:
    """In the order of their keys."""
    return [StoredCopy(*row) for row in db.rows(f"{_COPIES} WHERE copy.key > ? ORDER BY copy.key", after)]


def archived_in(db: Database) -> list[StoredCopy]:
    """Those that may exist nowhere else. A document is read from its file again."""
    return [copy for copy in copies_in(db) if not is_document(copy.id)]


def find_copy(db: Database, session: str, writer: str) -> StoredCopy | None:
    rows = db.rows(f"{_COPIES} WHERE id = ? AND writer = ?", session, writer)
    return StoredCopy(*rows[0]) if rows else None


def is_stored(db: Database, session: str) -> bool:
    """As any machine read it."""
    return bool(db.rows(f"{_COPIES} WHERE id = ?", session))


def is_familiar(db: Database, copy: int, version: tuple[int, ...]) -> bool:
    select = "SELECT 1 FROM familiar_version WHERE (copy, generation, messages, updated) = (?, ?, ?, ?)"
    return bool(db.value(select, copy, *version))


def mark_familiar(db: Database, copy: int, version: tuple[int, ...]) -> None:
    """Note that this version, found in a file, holds nothing that the copy lacks."""
    db.execute("INSERT OR IGNORE INTO familiar_version VALUES (?, ?, ?, ?)", (copy, *version))
