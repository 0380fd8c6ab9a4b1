"""What this machine has read: each source, how far it got, its problems, and the sessions that were not stored."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from vibemem.base import times
from vibemem.base.errors import DamagedError
from vibemem.base.session import DOCUMENT
from vibemem.store import bodies
from vibemem.store.database import Database
from vibemem.store.lists import IN_LIST, as_json
from vibemem_providers.history import KEY_PREFIX

IS_TRANSCRIPT = f"source.name NOT GLOB '{KEY_PREFIX}*'"
IMPORTED = "imported:"
"""It starts the name of a source that `import` read once. Its hints have its events under the same key."""

_SMALL_BYTES = 256 << 10
_SMALL_CHECKPOINTS = 500
_WITHHELD = "source, json_each(source.withheld) AS held"
# In time most sources are gone, and of the rest few have changed, so this fetches no more than tells which.
# One that is due whatever its files say has no stamp here. The `+` rules out the index, by way of which a large
# table is read out of order, four times as slowly. The subquery spares the scan for an agent with no sources.
_LAST_SEEN = """SELECT name, iif(version != ?2 OR failed <= ?3, NULL, stamp), path
                FROM source WHERE +provider = ?1 AND NOT gone AND (SELECT 1 FROM source WHERE provider = ?1)"""


class StoredSource(NamedTuple):
    key: int
    stamp: str | None
    version: int
    done: int
    failed: int | None


class Location(NamedTuple):
    key: int
    provider: str
    name: str
    root: str
    path: str
    """Of the file that the agent would resume from."""


def last_seen(db: Database, provider: str, version: int, retry_before: int) -> dict[str, Any]:
    """The name, the stamp and the path in bytes of each source that is not gone, by name."""
    return {row[0]: row for row in db.rows(_LAST_SEEN, provider, version, retry_before)}


def find(db: Database, provider: str, name: str) -> StoredSource | None:
    select = f"SELECT {', '.join(StoredSource._fields)} FROM source WHERE provider = ? AND name = ?"
    return next(map(StoredSource._make, db.rows(select, provider, name)), None)


def has_any(db: Database, provider: str) -> bool:
    return bool(db.value("SELECT 1 FROM source WHERE provider = ? LIMIT 1", provider))


def locations(db: Database) -> list[Location]:
    rows = db.rows("SELECT key, provider, name, root, path FROM source")
    return [Location(*row[:3], *map(os.fsdecode, row[3:])) for row in rows]


def checkouts(db: Database) -> list[str]:
    """The working trees of the sessions that were read on this machine."""
    return db.column("SELECT DISTINCT checkout FROM copy WHERE +source NOT NULL AND checkout NOT NULL")


def count_sessions(db: Database) -> int:
    """Those whose sources are still there."""
    select = (
        "SELECT count(*) FROM copy JOIN source ON source.key = source WHERE messages AND NOT gone AND provider != ?"
    )
    return int(db.value(select, DOCUMENT))


def histories(db: Database) -> list[int]:
    """The keys of the prompt histories."""
    return db.column(f"SELECT key FROM source WHERE NOT ({IS_TRANSCRIPT})")


def holds_messages(db: Database, source: int) -> bool:
    return bool(db.value("SELECT 1 FROM copy WHERE source = ? AND messages", source))


def begin(db: Database, provider: str, name: str, root: str, path: str, version: int, from_start: bool) -> int:
    """Note that a read is under way, and return the source's key."""
    key: int = db.value(
        """INSERT INTO source (provider, name, root, path, version) VALUES (?1, ?2, ?3, ?4, ?5)
           ON CONFLICT DO UPDATE SET root = ?3, path = ?4, version = ?5, stamp = NULL, gone = 0 RETURNING key""",
        *(provider, name, os.fsencode(root), os.fsencode(path), version),
    )
    db.execute("DELETE FROM problem WHERE source = ? AND (? OR kind IN ('unreadable', 'empty'))", (key, from_start))
    if from_start:
        set_checkpoint(db, key, None)
        db.execute("UPDATE source SET withheld = NULL WHERE key = ?", (key,))
    return key


def end(db: Database, source: int, stamp: str, failed: bool) -> None:
    db.execute(
        "UPDATE source SET stamp = ?, failed = ? WHERE key = ?", (stamp, times.now() if failed else None, source)
    )


def mark_gone(db: Database, sources: Iterable[tuple[str, str]]) -> None:
    """By provider and name."""
    db.executemany("UPDATE source SET gone = 1 WHERE provider = ? AND name = ?", sources)


def checkpoint(db: Database, source: int) -> bytes | None:
    with suppress(DamagedError):  # the source is then read whole
        if state := db.value("SELECT state FROM checkpoint WHERE source = ?", source):
            return bodies.unpack(state).encode()
    return None


def set_checkpoint(db: Database, source: int, state: bytes | None, done: int = 0) -> None:
    db.execute("DELETE FROM checkpoint WHERE source = ?", (source,))
    if state:
        db.execute("INSERT INTO checkpoint VALUES (?, ?)", (source, bodies.pack("state", state)))
    db.execute("UPDATE source SET done = ? WHERE key = ?", (done, source))


def thin_checkpoints(db: Database) -> None:
    """Of the small sources, only the latest keep theirs. The others seldom grow, and are quick to read again whole."""
    select = f"""SELECT checkpoint.source FROM checkpoint CROSS JOIN source ON source.key = checkpoint.source
                 WHERE done < {_SMALL_BYTES} AND {IS_TRANSCRIPT} AND withheld IS NULL
                 ORDER BY (SELECT max(updated) FROM copy WHERE copy.source = source.key) DESC
                 LIMIT -1 OFFSET {_SMALL_CHECKPOINTS}"""
    for source in db.column(select):
        set_checkpoint(db, source, None)


def read_afresh(db: Database, sources: Iterable[int]) -> None:
    """Make the next reindex read these sources from their start."""
    for source in sources:
        set_checkpoint(db, source, None)
        db.execute("UPDATE source SET stamp = NULL WHERE key = ?", (source,))


def add_problem(db: Database, source: int, kind: str, detail: str, path: str, line: int | None, count: int) -> None:
    db.execute(
        "INSERT INTO problem VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
        (source, kind, detail, path, line, count),
    )


def withheld(db: Database, source: int) -> set[str]:
    """The sessions that it gave and that are not stored."""
    return set(orjson.loads(db.value("SELECT withheld FROM source WHERE key = ?", source) or "[]"))


def withhold(db: Database, source: int, *sessions: str) -> None:
    listed = as_json(sorted({*sessions, *withheld(db, source)}))
    db.execute("UPDATE source SET withheld = ? WHERE key = ?", (listed, source))


def withholding(db: Database, sessions: list[str]) -> list[int]:
    """The keys of the sources that gave these sessions, which are not stored."""
    return db.column(f"SELECT DISTINCT source.key FROM {_WITHHELD} WHERE held.value {IN_LIST}", as_json(sessions))


def giving(db: Database, sessions: list[str]) -> set[int]:
    """The keys of the sources of these sessions, be they stored or withheld."""
    select = f"SELECT source FROM copy JOIN session ON session.key = session WHERE id {IN_LIST} AND source NOT NULL"
    return {*db.column(select, as_json(sessions)), *withholding(db, sessions)}


def all_withholding(db: Database) -> list[int]:
    return db.column("SELECT key FROM source WHERE withheld NOTNULL")


def readable(db: Database) -> set[str]:
    """The sessions that are not stored although their transcripts are there."""
    rows = db.rows(f"SELECT held.value, source.path FROM {_WITHHELD} WHERE NOT gone")
    return {session for session, path in rows if os.path.exists(path)}
