"""Remembering which transcript a removed session came from, so that it can be named and read again."""

import os
from collections.abc import Iterable

import orjson

from vibemem.store.database import Database

_WITHHELD = "source, json_each(source.withheld) AS held"


def withhold(db: Database, source: int, session: str) -> None:
    withheld = {session, *orjson.loads(db.value("SELECT withheld FROM source WHERE key = ?", source) or "[]")}
    db.execute("UPDATE source SET withheld = ? WHERE key = ?", (orjson.dumps(sorted(withheld)).decode(), source))


def withholding(db: Database, sessions: list[str]) -> list[int]:
    """The keys of the sources that gave these sessions, which are not stored."""
    select = f"SELECT DISTINCT source.key FROM {_WITHHELD} WHERE held.value IN (SELECT value FROM json_each(?))"
    return db.column(select, orjson.dumps(sessions).decode())


def readable(db: Database) -> set[str]:
    """The sessions that are not stored although their transcripts are there."""
    rows = db.rows(f"SELECT held.value, source.path FROM {_WITHHELD} WHERE NOT gone")
    return {session for session, path in rows if os.path.exists(path)}


def read_afresh(db: Database, sources: Iterable[int]) -> None:
    """Make the next reindex read these sources from their start."""
    for source in sources:
        db.execute("DELETE FROM checkpoint WHERE source = ?", (source,))
        db.execute("UPDATE source SET stamp = NULL, done = 0 WHERE key = ?", (source,))
