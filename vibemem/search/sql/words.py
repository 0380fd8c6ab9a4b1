"""Reading the full-text tables. An expression is for FTS5's MATCH."""

from array import array
from collections.abc import Iterable, Sequence

import orjson

from vibemem.store.addresses import SESSION_SHIFT
from vibemem.store.database import Database
from vibemem.store.lists import IN_LIST, as_json

TALK, TOOL, TITLES, NOTES = "talk_words", "tool_words", "title_words", "note_words"


def rowids(db: Database, table: str, expression: str) -> Sequence[int]:
    """In order. One JSON array crosses into Python several times faster than a row for each number.

    A common word has tens of thousands, and an `array` of them is quicker than a list to cut up and to free.
    """
    return array("q", orjson.loads(db.value(f"SELECT json_group_array(rowid) FROM {table}(?)", expression)))


def rowids_in_session(db: Database, table: str, expression: str, session: int) -> list[int]:
    select = f"SELECT rowid FROM {table}(?) WHERE rowid >= ? AND rowid < ?"
    return db.column(select, expression, session << SESSION_SHIFT, (session + 1) << SESSION_SHIFT)


def first_rowids(db: Database, table: str, expression: str, most: int) -> list[int]:
    return db.column(f"SELECT rowid FROM {table}(?) LIMIT ?", expression, most)


def has_match(db: Database, table: str, expression: str) -> bool:
    return bool(db.value(f"SELECT 1 FROM {table}(?) LIMIT 1", expression))


def lengths(db: Database, table: str, addresses: Iterable[int]) -> dict[int, int]:
    """In words. FTS5 keeps them in a table far smaller than that of the messages."""
    rows = db.rows(f"SELECT id, sz FROM {table}_docsize WHERE id {IN_LIST}", as_json(addresses))
    return {address: _varint(size) for address, size in rows}


def stems(db: Database, table: str, start: str, others: Iterable[str]) -> list[tuple[str, int]]:
    """How many messages hold each stem of letters that begins with `start`, and each of `others`."""
    select = f"SELECT term, doc FROM {_vocabulary(db, table)} WHERE"
    beginning = db.rows(f"{select} term >= ?1 AND term < ?1 || '{{' AND term NOT GLOB '*[^a-z]*'", start)
    return beginning + db.rows(f"{select} term {IN_LIST}", as_json(others))


def stems_around(db: Database, table: str, start: str, longer: int) -> list[str]:
    """Those that are up to `longer` letters more than `start`, and those that the index may have cut it down to."""
    select = f"SELECT term FROM {_vocabulary(db, table)} WHERE"
    beginning = f"{select} term >= ?1 AND term < ?1 || char(1114111) AND length(term) <= length(?1) + ?2"
    shorter = [start[:end] for end in range(3, len(start))] if start.isascii() else []
    return db.column(beginning, start, longer) + db.column(f"{select} term {IN_LIST}", as_json(shorter))


def _vocabulary(db: Database, table: str) -> str:
    db.execute(f"CREATE VIRTUAL TABLE IF NOT EXISTS temp.{table}_stems USING fts5vocab(main, {table}, row)")
    return f"temp.{table}_stems"


def _varint(data: bytes) -> int:
    number = 0
    for byte in data:
        number = number << 7 | byte & 0x7F
    return number
