"""An archive in memory, for text that is to be read by the usual code and never stored."""

from collections.abc import Mapping
from pathlib import Path

from vibemem.store.addresses import SESSION_SHIFT
from vibemem.store.change import Change
from vibemem.store.copies import CopyWriter
from vibemem.store.database import IN_MEMORY, Database
from vibemem.store.rows import ROW_COLUMNS, Row
from vibemem.store.schema import migrate

_INSERT = f"""INSERT INTO message (copy, seq, session, idx, address, {", ".join(ROW_COLUMNS)})
              VALUES ({", ".join("?" * (5 + len(ROW_COLUMNS)))})"""


def scratch_archive() -> Database:
    db = Database(Path(IN_MEMORY))
    db.rows("PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY")
    migrate(db)
    return db


def put_excerpt(
    change: Change, copy: CopyWriter, rows: Mapping[tuple[int, int], Row], messages: int, talk: int
) -> None:
    """Some of a session's messages, by the index and the address that they have within the whole of it."""
    db = change.db
    for (index, within), row in rows.items():
        address = copy.session << SESSION_SHIFT | within
        db.execute(_INSERT, (copy.key, index, copy.session, index, address, *row[: len(ROW_COLUMNS)]))
        change.fulltext.add(address, row.words)
    db.execute("UPDATE copy SET messages = ? WHERE key = ?", (messages, copy.key))
    db.execute("UPDATE session SET messages = ?, talk = ? WHERE key = ?", (messages, talk, copy.session))
