"""Requests to models, with their tokens."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from vibemem.store.database import Database
from vibemem.store.environments import UNKNOWN, Environment, Environments
from vibemem.store.lists import IN_LIST, as_json
from vibemem.store.showing import BEST_FIRST


class RequestRow(NamedTuple):
    """Its environment must have been scrubbed."""

    id: int
    time: int | None
    input: int
    output: int
    cache_read: int
    cache_write: int
    cache_write_1h: int
    environment: Environment


_COLUMNS = ", ".join(RequestRow._fields)
_NEWS = ", ".join(f"excluded.{column}" for column in RequestRow._fields)
_PUT = f"""INSERT INTO request (copy, {_COLUMNS}) VALUES (?{", ?" * len(RequestRow._fields)})
           ON CONFLICT DO UPDATE SET ({_COLUMNS}) = ({_NEWS}) WHERE ({_COLUMNS}) IS NOT ({_NEWS})"""
_TOTALS = f"""UPDATE session SET (input_tokens, output_tokens, cached_tokens) = (
                  SELECT sum((input + cache_write) * counted), sum(output * counted), sum(cache_read * counted)
                  FROM request WHERE copy {IN_LIST})
              WHERE key = ?"""


def id_of(native: str) -> int:
    return xxh3_64_intdigest(native.encode(errors="surrogatepass")) - (1 << 63)


def of_copy(db: Database, copy: int) -> list[RequestRow]:
    listed = Environments(db, copy).listed
    rows = db.rows(f"SELECT {_COLUMNS} FROM request WHERE copy = ? ORDER BY time, id", copy)
    return [RequestRow._make((*row, listed.get(number, UNKNOWN))) for *row, number in rows]


def lacking(db: Database, theirs: int, ours: int) -> list[RequestRow]:
    """The requests of one copy that another does not have."""
    held = set(db.column("SELECT id FROM request WHERE copy = ?", ours))
    return [row for row in of_copy(db, theirs) if row.id not in held]


def put(db: Database, copy: int, rows: Sequence[RequestRow]) -> bool:
    """Whether anything changed."""
    environments, before = Environments(db, copy), db.total_changes()
    latest = {row.id: row for row in rows}
    db.executemany(_PUT, [(copy, *row[:-1], environments.number(row.environment)) for _, row in sorted(latest.items())])
    return db.total_changes() > before


def keep_only(db: Database, copy: int, ids: Collection[int]) -> bool:
    """Whether there were others."""
    return bool(db.rows(f"DELETE FROM request WHERE copy = ? AND id NOT {IN_LIST} RETURNING 1", copy, as_json(ids)))


def count_once(db: Database, eldest_first: Sequence[int]) -> None:
    """Count each request in the best copy of the eldest session that has it. Then total each session's."""
    seen: set[int] = set()
    for session in eldest_first:
        copies = db.column(f"SELECT key FROM copy WHERE session = ? {BEST_FIRST}", session)
        for copy in copies:
            counted = dict(db.rows("SELECT id, counted FROM request WHERE copy = ?", copy))
            wrong = [(copy, id) for id, is_counted in counted.items() if is_counted == (id in seen)]
            db.executemany("UPDATE request SET counted = NOT counted WHERE copy = ? AND id = ?", wrong)
            seen.update(counted)
        db.execute(_TOTALS, (as_json(copies), session))
