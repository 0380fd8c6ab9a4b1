"""Writing and checking the tables that are derived from the revisions."""

from collections.abc import Iterable, Mapping
from typing import Any

from vibemem.store.database import Database

_DISAGREEING = """note LEFT JOIN tombstone ON subject = 'note:' || id
                  WHERE note.deleted != coalesce(tombstone.deleted, FALSE)"""


def insert(db: Database, row: Mapping[str, Any], labels: Iterable[tuple[str, str]], names: str, words: str) -> None:
    db.execute(f"INSERT INTO note ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", tuple(row.values()))
    key = db.last_insert_rowid()
    db.executemany("INSERT OR IGNORE INTO note_label VALUES (?, ?, ?)", [(*label, key) for label in labels])
    db.execute("INSERT INTO note_words (rowid, names, words) VALUES (?, ?, ?)", (key, names, words))


def remove(db: Database, id: str) -> list[tuple[str, str]]:
    """Returns the fingerprint and the slug that it laid claim to, if it was there."""
    db.execute("DELETE FROM note_words WHERE rowid = (SELECT key FROM note WHERE id = ?)", (id,))
    db.execute("DELETE FROM note_aside WHERE id = ?", (id,))
    return db.rows("DELETE FROM note WHERE id = ? RETURNING fingerprint, wanted_slug", id)


def clear(db: Database) -> None:
    db.execute("DELETE FROM note_label; DELETE FROM note; DELETE FROM note_aside")
    db.execute("INSERT INTO note_words (note_words) VALUES ('delete-all')")


def optimize(db: Database) -> None:
    """Afterwards it keeps no word of a note that was removed."""
    db.execute("INSERT INTO note_words (note_words) VALUES ('optimize')")


def set_twin(db: Database, id: str, twin_of: str | None) -> None:
    db.execute("UPDATE note SET twin_of = ?1 WHERE id = ?2 AND twin_of IS NOT ?1", (twin_of, id))


def set_slug(db: Database, id: str, slug: str) -> None:
    db.execute("UPDATE note SET slug = ?1 WHERE id = ?2 AND slug != ?1", (slug, id))


def set_aside(db: Database, id: str) -> None:
    db.execute("INSERT INTO note_aside VALUES (?)", (id,))


def kept_aside(db: Database, id_start: str = "") -> list[str]:
    """The notes that an `exclude` rule covers. Ids are hexadecimal, so `g` ends the range."""
    return db.column("SELECT id FROM note_aside WHERE id >= ?1 AND id < ?1 || 'g'", id_start)


def behind_tombstones(db: Database) -> list[tuple[str, str]]:
    """Each note that is yet to be `deleted` or `restored`, and which."""
    return db.rows(f"SELECT id, iif(note.deleted, 'restored', 'deleted') FROM {_DISAGREEING}")


def unlisted(db: Database) -> list[str]:
    return db.column("SELECT note FROM note_revision EXCEPT SELECT id FROM note EXCEPT SELECT id FROM note_aside")


def has_wrong_rows(db: Database) -> bool:
    select = f"""SELECT 1 FROM {_DISAGREEING}
                 OR revision NOT IN (SELECT id FROM note_revision) OR key NOT IN (SELECT rowid FROM note_words)
                 UNION ALL SELECT 1 FROM note_words WHERE rowid NOT IN (SELECT key FROM note) LIMIT 1"""
    return bool(db.value(select))
